/* The parts of the refresh rule that work on records alone, without a copy to read. */
#include "rule.h"

/* Under one CRC a column's rows never change, so equal sizes and encoding mean an equal index. */
static bool
same_index_data (const SegmentStats *a, const ColumnStats *x, const SegmentStats *b,
                 const ColumnStats *y)
{
  return x->has_forward_index && y->has_forward_index && x->on_disk_size == y->on_disk_size
         && x->on_disk_size != UNKNOWN && x->dictionary_encoded == y->dictionary_encoded
         && x->data_type == y->data_type && x->multi_value == y->multi_value
         && segment_stats_column_index (a, x, ID_FORWARD_INDEX)->size
                == segment_stats_column_index (b, y, ID_FORWARD_INDEX)->size;
}

static void
adopt_column (const SegmentStats *stats, ColumnStats *column, const ColumnStats *earlier)
{
  Values *values = &column->known;
  bool from_header =
      earlier->known.codec != CODEC_UNKNOWN && earlier->known.codec != earlier->key_codec;
  if (from_header || values->codec == CODEC_UNKNOWN)
    values->codec = earlier->known.codec;
  /* A key counts unless the index was measured in spite of it, as after a change of format. */
  if (from_header && earlier->known.provenance != PROVENANCE_RECORDED
      && earlier->key_codec != CODEC_UNKNOWN && column->multi_value)
    *values = earlier->known;
  if (values->provenance == PROVENANCE_RECORDED || earlier->known.size == UNKNOWN)
    return;

  bool local = segment_stats_column_index (stats, column, ID_FORWARD_INDEX)->provenance
               == PROVENANCE_MEASURED;
  /* A size that was only ever a key is measured again, where that can be done. */
  if (local && earlier->known.provenance == PROVENANCE_RECORDED && !stats->info.partial)
    return;
  if (values->size == UNKNOWN)
    values->size = earlier->known.size;
  values->provenance = local ? PROVENANCE_MEASURED : PROVENANCE_REMEMBERED;
}

void
refresh_adopt_values (SegmentStats *stats, const SegmentStats *earlier)
{
  for (guint i = 0; i < stats->columns->len; i++)
    {
      ColumnStats *column = segment_stats_column (stats, i);
      const ColumnStats *before =
          i < earlier->columns->len ? segment_stats_column (earlier, i) : NULL;
      if (before == NULL || before->name != column->name)
        before = segment_stats_find_column (earlier, column->name);
      if (before != NULL && same_index_data (stats, column, earlier, before))
        adopt_column (stats, column, before);
    }

  if (stats->info.inspected || !earlier->info.inspected
      || earlier->info.data_fingerprint != stats->info.data_fingerprint)
    return;
  stats->info.inspected = true;
  bool has_findings = problem_array_has_cause (stats->problems, CAUSE_INDEX_DATA);
  for (guint i = 0; i < earlier->problems->len && !has_findings; i++)
    if (((Problem *)earlier->problems->pdata[i])->cause == CAUSE_INDEX_DATA)
      g_ptr_array_add (stats->problems, problem_ref (earlier->problems->pdata[i]));
}

SegmentStats *
refresh_hold (const SegmentInfo *info, const GPtrArray *problems, const Segment *memory)
{
  SegmentStats *stats = memory != NULL ? segment_to_stats (memory) : segment_stats_new ();
  if (memory == NULL)
    stats->info = *info;
  for (guint i = 0; i < stats->indexes->len; i++)
    if (segment_stats_index (stats, i)->size != UNKNOWN)
      segment_stats_index (stats, i)->provenance = PROVENANCE_REMEMBERED;
  for (guint i = 0; i < stats->columns->len; i++)
    if (segment_stats_column (stats, i)->known.provenance == PROVENANCE_MEASURED)
      segment_stats_column (stats, i)->known.provenance = PROVENANCE_REMEMBERED;

  for (guint i = stats->problems->len; i-- > 0;)
    {
      const Problem *problem = stats->problems->pdata[i];
      if (problem_kind_severity (problem->kind) == SEVERITY_CRITICAL
          && problem->cause != CAUSE_INDEX_DATA)
        g_ptr_array_remove_index (stats->problems, i);
    }
  problem_array_extend (stats->problems, problems);
  if (memory == NULL && stats->problems->len == 0)
    segment_stats_add_problem (stats, PROBLEM_UNKNOWN_SIZE, NULL, UNKNOWN,
                               "its .tier file names no copy that could be read");

  /* Nothing can be inspected now. Once the copy can be read, its fingerprint will differ. */
  stats->info.inspected = true;
  stats->info.data_fingerprint = 0;
  return stats;
}

bool
refresh_forget (SegmentStats *stats, const char *column, const char *id)
{
  const IndexStats *index = index_list_find (stats->indexes, intern (column), intern (id));
  if (index == NULL || index->provenance == PROVENANCE_MEASURED)
    return false;
  IndexStats removed = index_as_removed (index);
  g_array_sort (g_array_append_val (stats->removed, removed), index_stats_compare);
  g_array_remove_index (stats->indexes, index - segment_stats_index (stats, 0));
  return true;
}

/* Whether the other record's view of an index replaces ours. */
static bool
knows_better (const SegmentStats *ours, const SegmentStats *theirs, const IndexPair *pair)
{
  const IndexStats *own = pair->a, *other = pair->b;
  if (other == NULL || other->size == UNKNOWN)
    return false;
  if (own != NULL)
    return own->size == UNKNOWN
           || (own->provenance == PROVENANCE_RECORDED && !own->packed && own->key == other->key
               && own->size != other->size);
  if (index_list_find (ours->removed, other->column, other->id) != NULL
      || (other->column != NULL && segment_stats_find_column (ours, other->column) == NULL))
    return false;
  return ours->info.partial || other->absence == ABSENCE_EVICTED
         || ours->info.history.directory_id == theirs->info.history.directory_id;
}

/* Whether we know an index only from a key that the other record saw to be stale. */
static bool
is_stale_key (const IndexStats *own, const SegmentStats *theirs)
{
  const IndexStats *removed = index_list_find (theirs->removed, own->column, own->id);
  return own->provenance == PROVENANCE_RECORDED && !own->packed && removed != NULL
         && removed->absence != ABSENCE_REMOVED_FOR_NOW && removed->key == own->key;
}

Segment *
refresh_merge (Segment *ours, const Segment *theirs)
{
  if (theirs->info.provisional || theirs->info.rows == UNKNOWN)
    return segment_ref (ours);
  g_autoptr (SegmentStats) merged = segment_to_stats (ours);
  g_autoptr (SegmentStats) other = segment_to_stats (theirs);
  if (ours->info.provisional || ours->info.rows == UNKNOWN)
    return segment_new (other);

  GArray *indexes = g_array_new (false, false, sizeof (IndexStats));
  for (IndexPair pair = { 0 }; segment_stats_next_pair (merged, other, &pair);)
    if (knows_better (merged, other, &pair))
      {
        IndexStats index = *pair.b;
        index.provenance = PROVENANCE_REMEMBERED;
        index.remote_size = index.size;
        g_array_append_val (indexes, index);
        merged->info.partial = true;
      }
    else if (pair.a != NULL && is_stale_key (pair.a, other))
      {
        IndexStats removed = index_as_removed (pair.a);
        g_array_sort (g_array_append_val (merged->removed, removed), index_stats_compare);
      }
    else if (pair.a != NULL)
      g_array_append_vals (indexes, pair.a, 1);
  g_array_unref (merged->indexes);
  merged->indexes = indexes;
  /* A stub alone cannot show whether a column's forward index is disabled or remote. */
  for (guint i = 0; i < merged->columns->len; i++)
    {
      ColumnStats *column = segment_stats_column (merged, i);
      const ColumnStats *known = segment_stats_find_column (other, column->name);
      column->forward_index_lost &= known == NULL || known->forward_index_lost;
    }

  segment_stats_derive (merged);
  refresh_adopt_values (merged, other);
  g_autoptr (Segment) result = segment_new (merged);
  return segment_ref (result->digest != ours->digest ? result : ours);
}
