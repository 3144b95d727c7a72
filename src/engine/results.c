/* What the result of a look changes: the slot, the sums and the ledger. */
#include "engine/tracker.h"

#define CHECKS_AVERAGED 32

bool
tracker_may_change (const Tracker *tracker, const Slot *slot)
{
  gint64 now = time (NULL);
  return slot->segment == NULL || tracker->patience == PATIENCE_NONE
         || (slot->segment->mtime != now
             && (tracker->epoch != now || tracker->patience != PATIENCE_FULL));
}

static bool
shows_the_same (const Segment *a, const Segment *b)
{
  return a == b || (a != NULL && b != NULL && a->digest == b->digest);
}

/* Returns: (transfer full): @segment, or a copy if it is shared, with the right mtime. */
static Segment *
date_segment (Segment *segment, const Segment *before)
{
  Segment *dated = segment->mtime == 0
                       ? segment_ref (segment)
                       : segment_restore (
                           &segment->info, segment->shape, segment->packed, segment->packed_length,
                           segment->problems != NULL ? g_ptr_array_ref (segment->problems) : NULL);
  dated->mtime = shows_the_same (segment, before) ? before->mtime : time (NULL);
  return dated;
}

static bool
remembers_the_same (const Segment *a, const Segment *b)
{
  return shows_the_same (a, b)
         && (a == b
             || (a->info.provisional == b->info.provisional
                 && a->info.inspected == b->info.inspected
                 && a->info.data_fingerprint == b->info.data_fingerprint
                 && a->info.tier_root == b->info.tier_root));
}

static bool
stat_cache_is_the_same (const StatCache *a, const StatCache *b)
{
  return a == b
         || (a != NULL && b != NULL && a->fingerprint == b->fingerprint
             && a->expires_ns == b->expires_ns);
}

static void
note_if_awaiting_values (Tracker *tracker, Slot *slot)
{
  bool awaits = tracker->context.mode == COMPRESSION_FULL && slot->segment != NULL
                && !slot->segment->info.inspected && !slot->kept;
  tracker->awaiting_values += awaits - slot->awaits_values;
  slot->awaits_values = awaits;
  if (awaits && !slot->inspecting && tracker->to_inspect != NULL)
    {
      slot->inspecting = true;
      g_ptr_array_add (tracker->to_inspect, segment_ref (slot->segment));
    }
}

static void
update (Tracker *tracker, Slot *slot, Segment *found, StatCache *stat_cache)
{
  if (slot->shelf->is_alias)
    stat_cache = NULL;
  Ledger *ledger = tracker->context.ledger;
  Segment *before = slot->segment;
  g_autoptr (Segment) dated =
      found != NULL && !remembers_the_same (found, before) ? date_segment (found, before) : NULL;
  Segment *after = found == NULL ? NULL : dated ?: before;

  if (before != NULL && (after == NULL || after->info.crc != before->info.crc))
    ledger_put_gone (ledger, before);
  if (after != NULL && (after != before || !stat_cache_is_the_same (stat_cache, slot->stat_cache)))
    ledger_put (ledger, after, slot->stale_stat_cache ? NULL : stat_cache);
  if (!shows_the_same (before, after))
    {
      tracker->changed_segments++;
      if (tracker->logs_changes)
        ledger_log_changes (ledger, before, after);
    }

  tracker->changed |= !slot->counted || after != before
                      || !stat_caches_show_the_same (stat_cache, slot->stat_cache);
  tracker->uncounted -= !slot->counted;
  tracker->updates++;
  slot_set (slot, tracker->context.dirs->server, after, stat_cache);
  note_if_awaiting_values (tracker, slot);
}

void
tracker_amend (Tracker *tracker, Slot *slot, Segment *segment)
{
  update (tracker, slot, segment, slot->stat_cache);
}

void
tracker_correct (Tracker *tracker, Slot *slot, Segment *segment)
{
  if (slot->busy || !tracker_may_change (tracker, slot))
    return;
  slot->stale_stat_cache = true;
  tracker_amend (tracker, slot, segment);
  tracker_touch (tracker, slot, 0);
}

/* The look may have numbered a new place otherwise than the shelf now does. */
static void
take_presence (Tracker *tracker, Slot *slot, const Look *look)
{
  EntrySet presence = 0, considered = 0;
  for (guint i = 0; i < look->places.n; i++)
    {
      EntrySet parts = look->presence >> i * N_SUFFIXES & entries_in_dir (0);
      int place = i < look->target.location.table_dirs.n
                      ? (int)i
                      : tracker_place (tracker, slot->shelf, look->places.roots[i]);
      if (place < 0)
        continue;
      presence |= parts << place * N_SUFFIXES;
      considered |= entries_in_dir (place);
    }
  slot->presence = presence | (slot->presence & ~considered);

  if (look->tier_root != NULL
      && ledger_put_tier_directory (tracker->context.ledger, look->tier_root))
    tracker_root (tracker, server_dirs_root (tracker->context.dirs, look->tier_root));
}

gint64
tracker_take_result (Tracker *tracker, Slot *slot, const Look *look)
{
  tracker->segments_read += look->was_read;
  if (look->transient_error != 0 && look->wait_ns == 0)
    tracker->shortage = look->transient_error;
  if (look->unchanged)
    {
      tracker->check_ns += (look->check_ns - tracker->check_ns) / CHECKS_AVERAGED;
      if (!slot->counted)
        update (tracker, slot, slot->segment, slot->stat_cache);
      return 0;
    }

  gint64 wait_ns = look->wait_ns;
  if (wait_ns == 0 && !shows_the_same (look->segment, slot->segment)
      && !tracker_may_change (tracker, slot))
    wait_ns = clock_until_next_second_ns ();
  if (look->has_stat_cache)
    take_presence (tracker, slot, look);

  /* The disk usage is true at once, but the stat cache then vouches for stats that were not taken.
   */
  slot->stale_stat_cache = wait_ns > 0 || !look->has_stat_cache;
  if (wait_ns == 0)
    slot->kept = look->kept;
  update (tracker, slot, wait_ns == 0 ? look->segment : slot->segment,
          look->has_stat_cache ? look->stat_cache : slot->stat_cache);
  return wait_ns;
}
