#include "model/figures.h"

#include "base/error.h"

const char ID_DICTIONARY[] = "dictionary";
const char ID_FORWARD_INDEX[] = "forward_index";
const char ID_INVERTED_INDEX[] = "inverted_index";
const char ID_NULLVALUE_VECTOR[] = "nullvalue_vector";
const char ID_TEXT_INDEX[] = "text_index";
const char ID_VECTOR_INDEX[] = "vector_index";
const char ID_STAR_TREE[] = "star_tree";

/* Before anything else can intern these names at another address. */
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

Figures *
figures_new (void)
{
  Figures *figures = g_new0 (Figures, 1);
  figures->columns = g_array_new (FALSE, FALSE, sizeof (ColumnFigures));
  figures->indexes = g_array_new (FALSE, FALSE, sizeof (IndexFigures));
  figures->removed = g_array_new (FALSE, FALSE, sizeof (IndexFigures));
  figures->problems = problem_array_new ();
  figures_reset (figures);
  return figures;
}

void
figures_free (Figures *figures)
{
  g_array_unref (figures->columns);
  g_array_unref (figures->indexes);
  g_array_unref (figures->removed);
  g_ptr_array_unref (figures->problems);
  g_free (figures);
}

void
figures_reset (Figures *figures)
{
  figures->info = (SegmentInfo){ .crc = UNKNOWN,
                                 .rows = UNKNOWN,
                                 .created_ms = NOT_STATED,
                                 .start_ms = NOT_STATED,
                                 .end_ms = NOT_STATED,
                                 .disk_size = UNKNOWN };
  g_array_set_size (figures->columns, 0);
  g_array_set_size (figures->indexes, 0);
  g_array_set_size (figures->removed, 0);
  g_ptr_array_set_size (figures->problems, 0);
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
  return strcmp (((const ColumnFigures *)a)->name, ((const ColumnFigures *)b)->name);
}

int
index_figures_compare (gconstpointer a, gconstpointer b)
{
  const IndexFigures *x = a, *y = b;
  return index_order (x->column, x->id, y->column, y->id);
}

bool
figures_next_pair (const Figures *a, const Figures *b, IndexPair *pair)
{
  const IndexFigures *x = pair->next_a < a->indexes->len ? figures_index (a, pair->next_a) : NULL;
  const IndexFigures *y = pair->next_b < b->indexes->len ? figures_index (b, pair->next_b) : NULL;
  int order = x != NULL && y != NULL ? index_figures_compare (x, y) : 0;
  pair->a = order <= 0 ? x : NULL;
  pair->b = order >= 0 ? y : NULL;
  pair->either = pair->a ?: pair->b;
  pair->next_a += pair->a != NULL;
  pair->next_b += pair->b != NULL;
  return pair->either != NULL;
}

/* The first element that does not come after the one before it, or NULL. */
static gconstpointer
find_disorder (GArray *array, GCompareFunc compare)
{
  gsize size = g_array_get_element_size (array);
  for (guint i = 1; i < array->len; i++)
    if (compare (array->data + (i - 1) * size, array->data + i * size) >= 0)
      return array->data + i * size;
  return NULL;
}

/* Returns an element that is there twice, or NULL. */
static gconstpointer
sort_distinct (GArray *array, GCompareFunc compare)
{
  if (find_disorder (array, compare) == NULL)
    return NULL;
  g_array_sort (array, compare);
  return find_disorder (array, compare);
}

gboolean
figures_sort (Figures *figures, GError **error)
{
  const ColumnFigures *column = sort_distinct (figures->columns, compare_columns);
  if (column != NULL)
    return fail (error, SEGSTAT_ERROR_MALFORMED, "column %s is there twice", column->name);
  const IndexFigures *index = sort_distinct (figures->indexes, index_figures_compare);
  if (index != NULL)
    return fail (error, SEGSTAT_ERROR_MALFORMED, "index %s of %s is there twice", index->id,
                 index->column ?: "the segment");

  guint position = 0;
  for (guint i = 0; i < figures->indexes->len && figures_index (figures, i)->column != NULL; i++)
    {
      index = figures_index (figures, i);
      while (position < figures->columns->len
             && figures_column (figures, position)->name != index->column)
        position++;
      if (position == figures->columns->len)
        return fail (error, SEGSTAT_ERROR_MALFORMED, "index %s belongs to no known column: %s",
                     index->id, index->column);
    }
  return TRUE;
}

static Values
values_shown (const ColumnFigures *column, CompressionMode mode)
{
  if (mode == COMPRESSION_FULL)
    return column->known;
  if (mode == COMPRESSION_RECORDED && column->known.provenance == PROVENANCE_RECORDED)
    return (Values){ column->known.size, PROVENANCE_RECORDED, column->key_codec };
  return (Values){ UNKNOWN, PROVENANCE_UNKNOWN, CODEC_UNKNOWN };
}

/* Returns the position after the column's indexes. */
static guint
derive_column (const Figures *figures, ColumnFigures *column, guint position)
{
  const IndexFigures *forward = NULL, *dictionary = NULL;
  column->first_index = position;
  for (; position < figures->indexes->len; position++)
    {
      const IndexFigures *index = figures_index (figures, position);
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
  column->shown = values_shown (column, figures->info.mode);
  column->usable = column->shown.size != UNKNOWN && column->shown.codec != CODEC_UNKNOWN
                   && column->on_disk_size != UNKNOWN;
  return position;
}

void
figures_derive (Figures *figures)
{
  SegmentInfo *info = &figures->info;

  Sum index_size = 0, remote_size = 0;
  bool all_known = true, forward_known = false;
  for (guint i = 0; i < figures->indexes->len; i++)
    {
      const IndexFigures *index = figures_index (figures, i);
      all_known &= index->size != UNKNOWN;
      forward_known |= index->size != UNKNOWN && index->id == ID_FORWARD_INDEX;
      index_size += size_or_zero (index->size);
      remote_size += index->remote_size;
    }
  bool has_figures = info->rows == 0 || (info->rows != UNKNOWN && forward_known);
  info->index_size = sum_to_size (figures->index_sum = index_size);
  info->remote_size = sum_to_size (figures->remote_sum = remote_size);
  info->has_index_stats = has_figures && all_known;

  Sum raw_size = 0, on_disk_size = 0;
  bool complete = has_figures && info->mode != COMPRESSION_OFF;
  for (guint i = 0, position = 0; i < figures->columns->len; i++)
    {
      ColumnFigures *column = figures_column (figures, i);
      position = derive_column (figures, column, position);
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
figures_add_problem (Figures *figures, ProblemKind kind, const char *path, gint64 size,
                     const char *format, ...)
{
  va_list arguments;
  va_start (arguments, format);
  g_autofree char *detail = g_strdup_vprintf (format, arguments);
  va_end (arguments);

  const SegmentInfo *info = &figures->info;
  Problem *problem = problem_new (
      &(Problem){ kind, false, info->server, info->table, info->name, path, size, detail });
  g_ptr_array_add (figures->problems, problem);
  return problem;
}

ColumnFigures *
figures_find_column (const Figures *figures, const char *name)
{
  guint position;
  if (!g_array_binary_search (figures->columns, &(ColumnFigures){ .name = name }, compare_columns,
                              &position))
    return NULL;
  return figures_column (figures, position);
}

const IndexFigures *
figures_column_index (const Figures *figures, const ColumnFigures *column, const char *id)
{
  for (guint i = column->first_index; i < column->first_index + column->n_indexes; i++)
    if (figures_index (figures, i)->id == id)
      return figures_index (figures, i);
  return NULL;
}
