#include "engine/backfill.h"

#include "segment/refresh.h"

/* Enough for small segments between two steps. A new segment waits behind these. */
#define MAX_IN_FLIGHT 16

/* Before a segment that changed while it was read is tried again. */
#define RETRY_NS (300 * MILLISECOND_NS)

struct Backfill
{
  Tracker *tracker;
  GSequence *waiting; /* of Segment, newest first */
  GPtrArray *found;   /* of Segment, with values */
};

typedef struct
{
  Job job;
  Backfill *backfill;
  Look look;
} InspectJob;

Backfill *
backfill_new (Tracker *tracker)
{
  Backfill *backfill = g_new (Backfill, 1);
  *backfill = (Backfill){ tracker, g_sequence_new ((GDestroyNotify)segment_unref),
                          g_ptr_array_new_with_free_func ((GDestroyNotify)segment_unref) };
  tracker->to_inspect = g_ptr_array_new_with_free_func ((GDestroyNotify)segment_unref);
  return backfill;
}

void
backfill_free (Backfill *backfill)
{
  g_sequence_free (backfill->waiting);
  g_ptr_array_unref (backfill->found);
  g_free (backfill);
}

static Slot *
slot_of (const Backfill *backfill, const Segment *segment)
{
  return tracker_find_slot (backfill->tracker, segment->info.table, segment->info.name);
}

/* The next look hands it over again, if it still lacks values. */
static void
release (Backfill *backfill, Slot *slot)
{
  slot->inspecting = false;
  if (slot->awaits_values)
    tracker_touch (backfill->tracker, slot, RETRY_NS);
}

static void
run_inspection (Job *job, SegmentReader *reader)
{
  look_inspect (&((InspectJob *)job)->look, reader);
}

static void
finish_inspection (Job *job, bool given_up)
{
  InspectJob *done = (InspectJob *)job;
  Slot *slot = slot_of (done->backfill, done->look.previous);
  if (!given_up && done->look.segment != NULL)
    g_ptr_array_add (done->backfill->found, segment_ref (done->look.segment));
  else if (slot != NULL)
    release (done->backfill, slot);
}

static void
free_inspection (Job *job)
{
  look_clear (&((InspectJob *)job)->look);
  g_free (job);
}

static int
compare_ages (gconstpointer a, gconstpointer b, gpointer user_data G_GNUC_UNUSED)
{
  gint64 x = ((const Segment *)a)->info.created_ms, y = ((const Segment *)b)->info.created_ms;
  return (x < y) - (x > y);
}

void
backfill_step (Backfill *backfill)
{
  Tracker *tracker = backfill->tracker;
  for (guint i = 0; i < tracker->to_inspect->len; i++)
    g_sequence_insert_sorted (backfill->waiting, segment_ref (tracker->to_inspect->pdata[i]),
                              compare_ages, NULL);
  g_ptr_array_set_size (tracker->to_inspect, 0);

  while (!g_sequence_is_empty (backfill->waiting)
         && pool_count (tracker->pool, true) < MAX_IN_FLIGHT)
    {
      GSequenceIter *first = g_sequence_get_begin_iter (backfill->waiting);
      Slot *slot = slot_of (backfill, g_sequence_get (first));
      g_sequence_remove (first);
      if (slot == NULL || !(slot->inspecting = slot->awaits_values))
        continue;

      InspectJob *job = g_new (InspectJob, 1);
      job->job = (Job){ run_inspection, finish_inspection, free_inspection, .class = JOB_IDLE };
      job->backfill = backfill;
      slot_prepare_look (tracker, slot, slot->segment->info.name, &job->look);
      pool_submit (tracker->pool, &job->job);
    }
}

void
backfill_deliver (Backfill *backfill)
{
  g_autoptr (SegmentStats) stats = segment_stats_new ();
  g_autoptr (SegmentStats) found = segment_stats_new ();
  for (guint i = backfill->found->len; i-- > 0;)
    {
      const Segment *inspected = backfill->found->pdata[i];
      Slot *slot = slot_of (backfill, inspected);
      if (slot != NULL && (slot->busy || !tracker_may_change (backfill->tracker, slot)))
        continue;

      if (slot != NULL && slot->segment != NULL && inspected->info.has_zeroed_entries
          && slot->segment->info.data_fingerprint == inspected->info.data_fingerprint)
        tracker_amend (backfill->tracker, slot, (Segment *)inspected);
      else if (slot != NULL && slot->segment != NULL
               && slot->segment->info.crc == inspected->info.crc
               && (!inspected->info.provisional
                   || slot->segment->info.data_fingerprint == inspected->info.data_fingerprint))
        {
          segment_unpack (slot->segment, stats);
          segment_unpack (inspected, found);
          refresh_adopt_values (stats, found);
          g_autoptr (Segment) segment = segment_new (stats);
          tracker_amend (backfill->tracker, slot, segment);
        }
      if (slot != NULL)
        release (backfill, slot);
      g_ptr_array_remove_index_fast (backfill->found, i);
    }
}
