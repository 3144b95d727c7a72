/* The parts of the refresh rule that need no look. */
#include "ledger/refresh.h"

/* Under one CRC a column's rows never change, so equal sizes and encoding mean an equal index. */
static bool
same_index_data (const Figures *a, const ColumnFigures *x, const Figures *b, const ColumnFigures *y)
{
  return x->has_forward_index && y->has_forward_index && x->on_disk_size == y->on_disk_size
         && x->on_disk_size != UNKNOWN && x->dictionary_encoded == y->dictionary_encoded
         && x->data_type == y->data_type && x->multi_value == y->multi_value
         && figures_column_index (a, x, ID_FORWARD_INDEX)->size
                == figures_column_index (b, y, ID_FORWARD_INDEX)->size;
}

static void
adopt_column (const Figures *figures, ColumnFigures *column, const ColumnFigures *earlier)
{
  Values *values = &column->known;
  bool from_header =
      earlier->known.codec != CODEC_UNKNOWN && earlier->known.codec != earlier->key_codec;
  if (from_header || values->codec == CODEC_UNKNOWN)
    values->codec = earlier->known.codec;
  if (values->provenance == PROVENANCE_RECORDED || earlier->known.size == UNKNOWN)
    return;

  bool local =
      figures_column_index (figures, column, ID_FORWARD_INDEX)->provenance == PROVENANCE_MEASURED;
  /* A size that was only ever a key is measured again, where that can be done. */
  if (local && earlier->known.provenance == PROVENANCE_RECORDED && !figures->info.partial)
    return;
  if (values->size == UNKNOWN)
    values->size = earlier->known.size;
  values->provenance = local ? PROVENANCE_MEASURED : PROVENANCE_REMEMBERED;
}

void
refresh_adopt_values (Figures *figures, const Figures *earlier)
{
  for (guint i = 0; i < figures->columns->len; i++)
    {
      ColumnFigures *column = figures_column (figures, i);
      const ColumnFigures *before = i < earlier->columns->len ? figures_column (earlier, i) : NULL;
      if (before == NULL || before->name != column->name)
        before = figures_find_column (earlier, column->name);
      if (before != NULL && same_index_data (figures, column, earlier, before))
        adopt_column (figures, column, before);
    }

  if (figures->info.inspected || !earlier->info.inspected
      || earlier->info.data_stamp != figures->info.data_stamp)
    return;
  figures->info.inspected = true;
  for (guint i = 0; i < earlier->problems->len; i++)
    if (((Problem *)earlier->problems->pdata[i])->in_index_data)
      g_ptr_array_add (figures->problems, problem_ref (earlier->problems->pdata[i]));
}

void
refresh_hold (Figures *figures, const GPtrArray *problems)
{
  for (guint i = 0; i < figures->indexes->len; i++)
    if (figures_index (figures, i)->size != UNKNOWN)
      figures_index (figures, i)->provenance = PROVENANCE_REMEMBERED;
  for (guint i = 0; i < figures->columns->len; i++)
    if (figures_column (figures, i)->known.provenance == PROVENANCE_MEASURED)
      figures_column (figures, i)->known.provenance = PROVENANCE_REMEMBERED;

  for (guint i = figures->problems->len; i-- > 0;)
    {
      const Problem *problem = figures->problems->pdata[i];
      if (problem_kind_severity (problem->kind) == SEVERITY_CRITICAL && !problem->in_index_data)
        g_ptr_array_remove_index (figures->problems, i);
    }
  problem_array_extend (figures->problems, problems);
}

bool
refresh_forget (Figures *figures, const char *column, const char *id)
{
  IndexFigures removed = INDEX_FIGURES_INIT;
  removed.column = intern (column);
  removed.id = intern (id);
  guint position;
  if (!g_array_binary_search (figures->indexes, &removed, index_figures_compare, &position)
      || figures_index (figures, position)->provenance == PROVENANCE_MEASURED)
    return false;

  removed.key = figures_index (figures, position)->key;
  g_array_remove_index (figures->indexes, position);
  if (removed.key != UNKNOWN)
    g_array_sort (g_array_append_val (figures->removed, removed), index_figures_compare);
  return true;
}

Segment *
refresh_merge (Segment *ours, const Segment *theirs)
{
  g_autoptr (Figures) merged = figures_new ();
  g_autoptr (Figures) other = figures_new ();
  segment_unpack (ours, merged);
  segment_unpack (theirs, other);
  if (!merged->info.partial || other->info.provisional)
    return segment_ref (ours);

  g_autoptr (GArray) indexes = g_array_new (FALSE, FALSE, sizeof (IndexFigures));
  for (IndexPair pair = { 0 }; figures_next_pair (merged, other, &pair);)
    {
      IndexFigures index = *pair.either;
      if (pair.b != NULL && pair.b->size != UNKNOWN && (pair.a == NULL || pair.a->size == UNKNOWN))
        {
          index = *pair.b;
          index.provenance = PROVENANCE_REMEMBERED;
          index.remote_size = index.size;
        }
      if (index.column == NULL || figures_find_column (merged, index.column) != NULL)
        g_array_append_val (indexes, index);
    }
  g_array_append_vals (g_array_set_size (merged->indexes, 0), indexes->data, indexes->len);
  figures_derive (merged);
  refresh_adopt_values (merged, other);
  g_autoptr (Segment) result = segment_new (merged);
  return segment_ref (result->digest != ours->digest ? result : ours);
}
