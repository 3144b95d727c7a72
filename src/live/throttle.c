#include "throttle.h"

#include "base/clock.h"
#include "base/size.h"

/* After a pause, this much unused time may be spent at once. */
#define BURST_NS (250 * MILLISECOND_NS)

struct Throttle
{
  gint64 rate;
  GMutex lock;
  gint64 reserved_until_ns;
  gint64 bytes;
};

Throttle *
throttle_new (gint64 rate)
{
  Throttle *throttle = g_new0 (Throttle, 1);
  throttle->rate = rate;
  g_mutex_init (&throttle->lock);
  return throttle;
}

void
throttle_free (Throttle *throttle)
{
  g_mutex_clear (&throttle->lock);
  g_free (throttle);
}

gint64
throttle_reserve (Throttle *throttle, gsize bytes, gint64 max_wait_ns)
{
  g_autoptr (GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new (&throttle->lock);
  gint64 wait_ns = 0;
  if (throttle->rate > 0)
    {
      gint64 now_ns = clock_steady_ns ();
      gint64 until_ns = MAX (throttle->reserved_until_ns, now_ns - BURST_NS)
                        + (gint64)((Sum)bytes * SECOND_NS / throttle->rate);
      if ((wait_ns = MAX (until_ns - now_ns, 0)) > max_wait_ns)
        return -1;
      throttle->reserved_until_ns = until_ns;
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
