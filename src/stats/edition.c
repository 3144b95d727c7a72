#include "stats/edition.h"

Edition *
edition_new (Snapshot *top, Snapshot *tables, Snapshot *segments, const Status *status)
{
  Edition *edition = g_atomic_rc_box_new0 (Edition);
  edition->top = snapshot_ref (top);
  edition->tables = snapshot_ref (tables);
  edition->segments = snapshot_ref (segments);
  edition->access = tables->access;
  edition->has_status = status != NULL;
  if (status != NULL)
    edition->status = *status;
  return edition;
}

static void
edition_clear (Edition *edition)
{
  snapshot_unref (edition->top);
  snapshot_unref (edition->tables);
  snapshot_unref (edition->segments);
}

Edition *
edition_ref (Edition *edition)
{
  return g_atomic_rc_box_acquire (edition);
}

void
edition_unref (Edition *edition)
{
  g_atomic_rc_box_release_full (edition, (GDestroyNotify)edition_clear);
}
