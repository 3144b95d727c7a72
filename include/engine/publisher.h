/* From what a tracker knows to generations, with mtimes that move to a later second with each
 * version, never run ahead of the clock, and survive a restart. Only the tracker's thread uses it.
 */
#pragma once

#include "engine/tracker.h"
#include "stats/generation.h"

typedef struct
{
  Tracker *tracker;
  GHashTable *served;     /* by table name: what its files show */
  MtimeRecord top_record; /* of @top, or at first of the last run's */
  Snapshot *top;          /* these three are NULL until there is one */
  Snapshot *tables;
  Snapshot *segments;
  guint unpublished; /* changed segments that some file does not show yet */
  bool is_behind;    /* something waits for the next second */
  gint64 updated_at;
} Publisher;

Publisher *publisher_new (Tracker *tracker);
void publisher_free (Publisher *publisher);

/* Brings the snapshots as far up to date as the clock allows. Returns whether there are new ones.
 * They must not be served before the ledger is flushed. */
bool publisher_update (Publisher *publisher);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (Publisher, publisher_free)
