#include "stats/generation.h"

Generation *
generation_new (Snapshot *top, Snapshot *tables, Snapshot *segments, const Status *status)
{
  Generation *generation = g_atomic_rc_box_new0 (Generation);
  generation->top = snapshot_ref (top);
  generation->tables = snapshot_ref (tables);
  generation->segments = snapshot_ref (segments);
  generation->access = tables->access;
  generation->has_status = status != NULL;
  if (status != NULL)
    generation->status = *status;
  return generation;
}

static void
generation_clear (Generation *generation)
{
  snapshot_unref (generation->top);
  snapshot_unref (generation->tables);
  snapshot_unref (generation->segments);
}

Generation *
generation_ref (Generation *generation)
{
  return g_atomic_rc_box_acquire (generation);
}

void
generation_unref (Generation *generation)
{
  g_atomic_rc_box_release_full (generation, (GDestroyNotify)generation_clear);
}
