#include "backfill.h"

#include "scan-job.h"

/* This many small segments keep the thread busy between two steps. More would delay a new
 * segment. */
#define MAX_IN_FLIGHT 16

/* The delay before a segment that changed while it was read is tried again. */
#define RETRY_NS (300 * MILLISECOND_NS)

struct Backfill
{
  const TrackerParts *parts;
  GSequence *waiting; /* of Segment, the newest first */
  GPtrArray *found;   /* of Segment, with value sizes */
};

static int
compare_ages (gconstpointer a, gconstpointer b, gpointer user_data G_GNUC_UNUSED)
{
  gint64 x = ((const Segment *)a)->info.created_ms, y = ((const Segment *)b)->info.created_ms;
  return (x < y) - (x > y);
}

static void
add_waiting (SegmentState *state, gpointer user_data)
{
  Backfill *backfill = user_data;
  if (!state->in_backfill)
    g_sequence_insert_sorted (backfill->waiting, segment_ref (state->segment), compare_ages, NULL);
  state->in_backfill = true;
}

Backfill *
backfill_new (const TrackerParts *parts)
{
  Backfill *backfill = g_new (Backfill, 1);
  *backfill = (Backfill){ parts, g_sequence_new ((GDestroyNotify)segment_unref),
                          g_ptr_array_new_with_free_func ((GDestroyNotify)segment_unref) };
  catalog_on_uninspected (parts->catalog, add_waiting, backfill);
  return backfill;
}

void
backfill_free (Backfill *backfill)
{
  g_sequence_free (backfill->waiting);
  g_ptr_array_unref (backfill->found);
  g_free (backfill);
}

/* If the segment still lacks value sizes, its next scan adds it again. */
static void
release (Catalog *catalog, SegmentState *state)
{
  if (state == NULL)
    return;
  state->in_backfill = false;
  if (segment_state_is_uninspected (catalog, state))
    catalog_rescan (catalog, state, RETRY_NS);
}

static void
finish_inspection (Job *base, bool given_up)
{
  const ScanJob *job = (ScanJob *)base;
  Backfill *backfill = job->owner;
  Catalog *catalog = backfill->parts->catalog;
  if (!given_up && job->result.segment != NULL)
    g_ptr_array_add (backfill->found, segment_ref (job->result.segment));
  else
    release (catalog, catalog_find_segment (catalog, &job->previous->info));
}

void
backfill_step (Backfill *backfill)
{
  const TrackerParts *parts = backfill->parts;
  while (!g_sequence_is_empty (backfill->waiting) && pool_count (parts->pool, true) < MAX_IN_FLIGHT)
    {
      GSequenceIter *first = g_sequence_get_begin_iter (backfill->waiting);
      SegmentState *state =
          catalog_find_segment (parts->catalog, &((Segment *)g_sequence_get (first))->info);
      g_sequence_remove (first);
      if (state != NULL
          && (state->in_backfill = segment_state_is_uninspected (parts->catalog, state)))
        pool_submit (
            parts->pool,
            &scan_job_new_inspection (parts->context, state, finish_inspection, backfill)->job);
    }
}

/* Returns false if the segment cannot change now. */
static bool
deliver (Catalog *catalog, SegmentState *state, const Segment *inspected)
{
  const SegmentInfo *found = &inspected->info,
                    *info = state->segment != NULL ? &state->segment->info : NULL;
  if (info == NULL || info->crc != found->crc
      || (found->provisional && info->data_fingerprint != found->data_fingerprint))
    return true;

  g_autoptr (SegmentStats) stats = segment_to_stats (state->segment);
  g_autoptr (SegmentStats) values = segment_to_stats (inspected);
  refresh_adopt_values (stats, values);
  /* Entries that were punched out are not local, so a scan must work out the sizes again. */
  bool rescan = found->has_zeroed_entries && !info->has_zeroed_entries;
  stats->info.has_zeroed_entries |= rescan;
  g_autoptr (Segment) segment = segment_new (stats);
  return catalog_replace (catalog, state, segment, rescan);
}

void
backfill_deliver (Backfill *backfill)
{
  Catalog *catalog = backfill->parts->catalog;
  for (guint i = backfill->found->len; i-- > 0;)
    {
      const Segment *inspected = backfill->found->pdata[i];
      SegmentState *state = catalog_find_segment (catalog, &inspected->info);
      if (state != NULL && !deliver (catalog, state, inspected))
        continue;
      release (catalog, state);
      g_ptr_array_remove_index_fast (backfill->found, i);
    }
}
