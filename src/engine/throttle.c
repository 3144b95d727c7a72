#include "engine/throttle.h"

#include "base/clock.h"
#include "base/size.h"

/* What a rest may save up. */
#define BURST_NS (250 * MILLISECOND_NS)

gint64
throttle_admit (Throttle *throttle, gsize bytes, gint64 patience_ns)
{
  g_autoptr (GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new (&throttle->lock);
  gint64 wait_ns = 0;
  if (throttle->rate > 0)
    {
      gint64 now_ns = clock_steady_ns ();
      gint64 until_ns = MAX (throttle->paid_until_ns, now_ns - BURST_NS)
                        + (gint64)((Sum)bytes * SECOND_NS / throttle->rate);
      if ((wait_ns = MAX (until_ns - now_ns, 0)) > patience_ns)
        return -1;
      throttle->paid_until_ns = until_ns;
    }
  throttle->bytes += bytes;
  return wait_ns;
}

gint64
throttle_count (Throttle *throttle)
{
  g_autoptr (GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new (&throttle->lock);
  return throttle->bytes;
}
