#include "model/change.h"

Change *
change_new (const Change *fields)
{
  gsize name_size = strlen (fields->segment) + 1;
  Change *change = g_atomic_rc_box_alloc (sizeof *change + name_size);
  *change = *fields;
  change->segment = memcpy (change + 1, fields->segment, name_size);
  return change;
}

Change *
change_ref (Change *change)
{
  return g_atomic_rc_box_acquire (change);
}

void
change_unref (Change *change)
{
  g_atomic_rc_box_release (change);
}

const char *
change_kind_name (ChangeKind kind)
{
  static const char *const names[N_CHANGE_KINDS] = {
    [CHANGE_SEGMENT_ADDED] = "segmentAdded",       [CHANGE_SEGMENT_REMOVED] = "segmentRemoved",
    [CHANGE_SEGMENT_REPLACED] = "segmentReplaced", [CHANGE_TIER_CHANGED] = "tierChanged",
    [CHANGE_INDEX_ADDED] = "indexAdded",           [CHANGE_INDEX_REMOVED] = "indexRemoved",
    [CHANGE_INDEX_RESIZED] = "indexResized",       [CHANGE_BECAME_PARTIAL] = "becamePartial",
    [CHANGE_BECAME_WHOLE] = "becameWhole",
  };
  return names[kind];
}

static void
add (GPtrArray *changes, Change change, ChangeKind kind, gint64 old_size, gint64 new_size)
{
  change.kind = kind;
  change.old_size = old_size;
  change.new_size = new_size;
  g_ptr_array_add (changes, change_new (&change));
}

static void
add_index_changes (GPtrArray *changes, Change change, const Segment *before, const Segment *after)
{
  g_autoptr (SegmentStats) old = segment_to_stats (before);
  g_autoptr (SegmentStats) new = segment_to_stats (after);

  for (IndexPair pair = { 0 }; segment_stats_next_pair (old, new, &pair);)
    {
      change.column = pair.either->column;
      change.index = pair.either->id;
      if (pair.b == NULL)
        add (changes, change, CHANGE_INDEX_REMOVED, pair.either->size, 0);
      else if (pair.a == NULL)
        add (changes, change, CHANGE_INDEX_ADDED, 0, pair.b->size);
      else if (pair.a->size != pair.b->size)
        add (changes, change, CHANGE_INDEX_RESIZED, pair.a->size, pair.b->size);
    }
}

void
changes_between (const Segment *before, const Segment *after, gint64 time_ms, GPtrArray *changes)
{
  if (before == NULL && after == NULL)
    return;
  const SegmentInfo *latest = after != NULL ? &after->info : &before->info;
  Change change = {
    .time_ms = time_ms, .table = latest->table, .segment = latest->name, .tier = latest->tier
  };
  gint64 old_size = before != NULL ? segment_info_size (&before->info) : 0;
  gint64 new_size = after != NULL ? segment_info_size (&after->info) : 0;
  if (before == NULL || after == NULL)
    {
      add (changes, change, after != NULL ? CHANGE_SEGMENT_ADDED : CHANGE_SEGMENT_REMOVED, old_size,
           new_size);
      return;
    }

  const SegmentInfo *old = &before->info;
  Change move = change;
  if (old->tier != latest->tier)
    move.old_tier = old->tier;
  if (old->crc != latest->crc && old->crc != UNKNOWN)
    {
      add (changes, move, CHANGE_SEGMENT_REPLACED, old_size, new_size);
      return;
    }

  if (move.old_tier != NULL)
    add (changes, move, CHANGE_TIER_CHANGED, old_size, new_size);
  if (old->partial != latest->partial)
    add (changes, change, latest->partial ? CHANGE_BECAME_PARTIAL : CHANGE_BECAME_WHOLE,
         old->disk_size, latest->disk_size);
  add_index_changes (changes, change, before, after);
}
