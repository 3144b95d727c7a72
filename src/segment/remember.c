/* The parts of the refresh rule that need no look. */
#include "segment/refresh.h"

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
  for (guint i = 0; i < earlier->problems->len; i++)
    if (((Problem *)earlier->problems->pdata[i])->in_index_data)
      g_ptr_array_add (stats->problems, problem_ref (earlier->problems->pdata[i]));
}

void
refresh_hold (SegmentStats *stats, const GPtrArray *problems)
{
  for (guint i = 0; i < stats->indexes->len; i++)
    if (segment_stats_index (stats, i)->size != UNKNOWN)
      segment_stats_index (stats, i)->provenance = PROVENANCE_REMEMBERED;
  for (guint i = 0; i < stats->columns->len; i++)
    if (segment_stats_column (stats, i)->known.provenance == PROVENANCE_MEASURED)
      segment_stats_column (stats, i)->known.provenance = PROVENANCE_REMEMBERED;

  for (guint i = stats->problems->len; i-- > 0;)
    {
      const Problem *problem = stats->problems->pdata[i];
      if (problem_kind_severity (problem->kind) == SEVERITY_CRITICAL && !problem->in_index_data)
        g_ptr_array_remove_index (stats->problems, i);
    }
  problem_array_extend (stats->problems, problems);
}

bool
refresh_forget (SegmentStats *stats, const char *column, const char *id)
{
  IndexStats removed = INDEX_STATS_INIT;
  removed.column = intern (column);
  removed.id = intern (id);
  guint position;
  if (!g_array_binary_search (stats->indexes, &removed, index_stats_compare, &position)
      || segment_stats_index (stats, position)->provenance == PROVENANCE_MEASURED)
    return false;

  removed.key = segment_stats_index (stats, position)->key;
  g_array_remove_index (stats->indexes, position);
  if (removed.key != UNKNOWN)
    g_array_sort (g_array_append_val (stats->removed, removed), index_stats_compare);
  return true;
}

Segment *
refresh_merge (Segment *ours, const Segment *theirs)
{
  g_autoptr (SegmentStats) merged = segment_stats_new ();
  g_autoptr (SegmentStats) other = segment_stats_new ();
  segment_unpack (ours, merged);
  segment_unpack (theirs, other);
  if (!merged->info.partial || other->info.provisional)
    return segment_ref (ours);

  g_autoptr (GArray) indexes = g_array_new (FALSE, FALSE, sizeof (IndexStats));
  for (IndexPair pair = { 0 }; segment_stats_next_pair (merged, other, &pair);)
    {
      IndexStats index = *pair.either;
      if (pair.b != NULL && pair.b->size != UNKNOWN && (pair.a == NULL || pair.a->size == UNKNOWN))
        {
          index = *pair.b;
          index.provenance = PROVENANCE_REMEMBERED;
          index.remote_size = index.size;
        }
      if (index.column == NULL || segment_stats_find_column (merged, index.column) != NULL)
        g_array_append_val (indexes, index);
    }
  g_array_append_vals (g_array_set_size (merged->indexes, 0), indexes->data, indexes->len);
  segment_stats_derive (merged);
  refresh_adopt_values (merged, other);
  g_autoptr (Segment) result = segment_new (merged);
  return segment_ref (result->digest != ours->digest ? result : ours);
}
