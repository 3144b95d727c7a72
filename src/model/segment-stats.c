#include "model/segment-stats.h"

#include "base/error.h"

const char ID_DICTIONARY[] = "dictionary";
const char ID_FORWARD_INDEX[] = "forward_index";
const char ID_INVERTED_INDEX[] = "inverted_index";
const char ID_NULLVALUE_VECTOR[] = "nullvalue_vector";
const char ID_TEXT_INDEX[] = "text_index";
const char ID_VECTOR_INDEX[] = "vector_index";
const char ID_STAR_TREE[] = "star_tree";

/* This runs before main(), so that no other code can intern these names at another address. */
__attribute__ ((constructor)) static void
intern_ids (void)
{
  const char *ids[] = { ID_DICTIONARY, ID_FORWARD_INDEX, ID_INVERTED_INDEX, ID_NULLVALUE_VECTOR,
                        ID_TEXT_INDEX, ID_VECTOR_INDEX,  ID_STAR_TREE };
  for (gsize i = 0; i < G_N_ELEMENTS (ids); i++)
    intern_static (ids[i]);
}

const char *
compression_mode_name (CompressionMode mode)
{
  static const char *const names[] = {
    [COMPRESSION_FULL] = "full", [COMPRESSION_RECORDED] = "recorded", [COMPRESSION_OFF] = "off"
  };
  return names[mode];
}

bool
compression_mode_from_name (const char *name, CompressionMode *out_mode)
{
  for (*out_mode = COMPRESSION_FULL; *out_mode <= COMPRESSION_OFF; ++*out_mode)
    if (g_strcmp0 (name, compression_mode_name (*out_mode)) == 0)
      return true;
  *out_mode = COMPRESSION_OFF;
  return false;
}

const char *
provenance_name (Provenance provenance)
{
  static const char *const names[N_PROVENANCES] = { "unknown", "measured", "recorded",
                                                    "remembered" };
  return names[provenance];
}

gint64
segment_info_size (const SegmentInfo *info)
{
  if (info->disk_size == UNKNOWN || info->remote_size == UNKNOWN)
    return UNKNOWN;
  return sum_to_size ((Sum)info->disk_size + info->remote_size);
}

SegmentStats *
segment_stats_new (void)
{
  SegmentStats *stats = g_new0 (SegmentStats, 1);
  stats->columns = g_array_new (false, false, sizeof (ColumnStats));
  stats->indexes = g_array_new (false, false, sizeof (IndexStats));
  stats->removed = g_array_new (false, false, sizeof (IndexStats));
  stats->problems = problem_array_new ();
  segment_stats_reset (stats);
  return stats;
}

void
segment_stats_free (SegmentStats *stats)
{
  g_array_unref (stats->columns);
  g_array_unref (stats->indexes);
  g_array_unref (stats->removed);
  g_ptr_array_unref (stats->problems);
  g_free (stats);
}

void
segment_stats_reset (SegmentStats *stats)
{
  stats->info = SEGMENT_INFO_INIT;
  g_array_set_size (stats->columns, 0);
  g_array_set_size (stats->indexes, 0);
  g_array_set_size (stats->removed, 0);
  g_ptr_array_set_size (stats->problems, 0);
}

int
index_order (const char *column_a, const char *id_a, const char *column_b, const char *id_b)
{
  if (column_a == column_b)
    return id_a == id_b ? 0 : strcmp (id_a, id_b);
  if (column_a == NULL || column_b == NULL)
    return column_a == NULL ? 1 : -1;
  return strcmp (column_a, column_b);
}

static int
compare_columns (gconstpointer a, gconstpointer b)
{
  return strcmp (((const ColumnStats *)a)->name, ((const ColumnStats *)b)->name);
}

int
index_stats_compare (gconstpointer a, gconstpointer b)
{
  const IndexStats *x = a, *y = b;
  return index_order (x->column, x->id, y->column, y->id);
}

bool
segment_stats_next_pair (const SegmentStats *a, const SegmentStats *b, IndexPair *pair)
{
  const IndexStats *x =
      pair->next_a < a->indexes->len ? segment_stats_index (a, pair->next_a) : NULL;
  const IndexStats *y =
      pair->next_b < b->indexes->len ? segment_stats_index (b, pair->next_b) : NULL;
  int order = x != NULL && y != NULL ? index_stats_compare (x, y) : 0;
  pair->a = order <= 0 ? x : NULL;
  pair->b = order >= 0 ? y : NULL;
  pair->either = pair->a ?: pair->b;
  pair->next_a += pair->a != NULL;
  pair->next_b += pair->b != NULL;
  return pair->either != NULL;
}

/* Returns the first element that is not greater than the previous one, or NULL. */
static gconstpointer
find_unsorted (GArray *array, GCompareFunc compare)
{
  gsize size = g_array_get_element_size (array);
  for (guint i = 1; i < array->len; i++)
    if (compare (array->data + (i - 1) * size, array->data + i * size) >= 0)
      return array->data + i * size;
  return NULL;
}

/* Sorts @array. Returns an element that appears twice, or NULL. */
static gconstpointer
sort_distinct (GArray *array, GCompareFunc compare)
{
  if (find_unsorted (array, compare) == NULL)
    return NULL;
  g_array_sort (array, compare);
  return find_unsorted (array, compare);
}

bool
segment_stats_sort (SegmentStats *stats, GError **error)
{
  const ColumnStats *column = sort_distinct (stats->columns, compare_columns);
  if (column != NULL)
    return fail (error, SEGSTAT_ERROR_MALFORMED, "column %s is there twice", column->name);
  const IndexStats *index = sort_distinct (stats->indexes, index_stats_compare);
  if (index != NULL)
    return fail (error, SEGSTAT_ERROR_MALFORMED, "index %s of %s is there twice", index->id,
                 index->column ?: "the segment");

  guint position = 0;
  for (guint i = 0; i < stats->indexes->len && segment_stats_index (stats, i)->column != NULL; i++)
    {
      index = segment_stats_index (stats, i);
      while (position < stats->columns->len
             && segment_stats_column (stats, position)->name != index->column)
        position++;
      if (position == stats->columns->len)
        return fail (error, SEGSTAT_ERROR_MALFORMED, "index %s belongs to no known column: %s",
                     index->id, index->column);
    }
  return true;
}

static Values
values_shown (const ColumnStats *column, CompressionMode mode)
{
  if (mode == COMPRESSION_FULL)
    return column->known;
  if (mode == COMPRESSION_RECORDED && column->known.provenance == PROVENANCE_RECORDED)
    return (Values){ column->known.size, PROVENANCE_RECORDED, column->key_codec };
  return (Values){ UNKNOWN, PROVENANCE_UNKNOWN, CODEC_UNKNOWN };
}

/* Returns the position after the column's indexes. */
static guint
derive_column (const SegmentStats *stats, ColumnStats *column, guint position)
{
  const IndexStats *forward = NULL, *dictionary = NULL;
  column->first_index = position;
  for (; position < stats->indexes->len; position++)
    {
      const IndexStats *index = segment_stats_index (stats, position);
      if (index->column != column->name)
        break;
      if (index->id == ID_FORWARD_INDEX)
        forward = index;
      else if (index->id == ID_DICTIONARY)
        dictionary = index;
    }
  column->n_indexes = position - column->first_index;

  column->has_forward_index = forward != NULL && column->listed;
  column->on_disk_size = column->has_forward_index ? forward->size : UNKNOWN;
  if (column->dictionary_encoded && column->on_disk_size != UNKNOWN)
    column->on_disk_size = dictionary != NULL && dictionary->size != UNKNOWN
                               ? sum_to_size ((Sum)column->on_disk_size + dictionary->size)
                               : UNKNOWN;
  column->shown = values_shown (column, stats->info.mode);
  column->usable = column->shown.size != UNKNOWN && column->on_disk_size != UNKNOWN;
  return position;
}

void
segment_stats_derive (SegmentStats *stats)
{
  SegmentInfo *info = &stats->info;

  Sum index_size = 0, remote_size = 0;
  bool all_known = true, forward_known = false;
  for (guint i = 0; i < stats->indexes->len; i++)
    {
      const IndexStats *index = segment_stats_index (stats, i);
      all_known &= index->size != UNKNOWN;
      forward_known |= index->size != UNKNOWN && index->id == ID_FORWARD_INDEX;
      index_size += size_or_zero (index->size);
      remote_size += index->remote_size;
    }
  bool has_stats = info->rows == 0 || (info->rows != UNKNOWN && forward_known);
  info->index_size = sum_to_size (stats->index_sum = index_size);
  info->remote_size = sum_to_size (stats->remote_sum = remote_size);
  info->has_index_stats = has_stats && all_known;

  Sum raw_size = 0, on_disk_size = 0;
  bool complete = has_stats && info->mode != COMPRESSION_OFF;
  for (guint i = 0, position = 0; i < stats->columns->len; i++)
    {
      ColumnStats *column = segment_stats_column (stats, i);
      position = derive_column (stats, column, position);
      if (column->usable)
        {
          raw_size += column->shown.size;
          on_disk_size += column->on_disk_size;
        }
      else if (column->has_forward_index || column->forward_index_lost)
        complete = false;
    }
  complete &= sum_to_size (raw_size) != UNKNOWN && sum_to_size (on_disk_size) != UNKNOWN;
  info->raw_size = complete ? (gint64)raw_size : UNKNOWN;
  info->on_disk_size = complete ? (gint64)on_disk_size : UNKNOWN;
}

Problem *
problem_of_segment (const SegmentInfo *info, ProblemKind kind, const char *path, gint64 size,
                    const char *format, ...)
{
  va_list arguments;
  va_start (arguments, format);
  g_autofree char *detail = g_strdup_vprintf (format, arguments);
  va_end (arguments);

  return problem_new (
      &(Problem){ kind, CAUSE_OTHER, info->server, info->table, info->name, path, size, detail });
}

ColumnStats *
segment_stats_find_column (const SegmentStats *stats, const char *name)
{
  guint position;
  if (!g_array_binary_search (stats->columns, &(ColumnStats){ .name = name }, compare_columns,
                              &position))
    return NULL;
  return segment_stats_column (stats, position);
}

const IndexStats *
segment_stats_column_index (const SegmentStats *stats, const ColumnStats *column, const char *id)
{
  for (guint i = column->first_index; i < column->first_index + column->n_indexes; i++)
    if (segment_stats_index (stats, i)->id == id)
      return segment_stats_index (stats, i);
  return NULL;
}
