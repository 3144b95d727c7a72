/* A table's TSV files. Rows come largest first, and equal ones in the order of their names. */
#include "render.h"
#include "tree/segment-json.h"

/* Rows are written in name order, and their text is then sorted. Each segment is thus visited
 * once. */
typedef struct
{
  CompressionMode mode;
  GString *text;
  GArray *spans;
  gsize row_start;
} Rows;

typedef struct
{
  gint64 size;
  gsize start;
  gsize length;
} Span;

typedef void (*ListRowsFunc) (Rows *rows, const Table *table);

static int
compare_largest_first (gconstpointer a, gconstpointer b)
{
  gint64 left = ((const Span *)a)->size;
  gint64 right = ((const Span *)b)->size;
  return (left < right) - (left > right);
}

static void
append_sorted_rows (GString *out, const Subject *subject, ListRowsFunc list)
{
  g_autoptr (GString) text = g_string_new (NULL);
  g_autoptr (GArray) spans = g_array_new (false, false, sizeof (Span));
  Rows rows = { .mode = subject->mode, .text = text, .spans = spans };
  for (TableType type = 0; type < N_TABLE_TYPES; type++)
    if (subject->halves[type] != NULL)
      list (&rows, subject->halves[type]);

  g_array_sort (spans, compare_largest_first); /* which is stable */
  for (guint i = 0; i < spans->len; i++)
    {
      const Span *span = &g_array_index (spans, Span, i);
      text_append (out, text->str + span->start, span->length);
    }
}

/* Each of these writes a cell and the tab after it, which end_row() turns into a newline. */

static void
put_name (GString *out, const char *name)
{
  text_append_cell (out, name);
  g_string_append_c (out, '\t');
}

static void
put_number (GString *out, gint64 value, bool known)
{
  if (known)
    text_append_integer (out, value);
  else
    text_append_cell (out, NULL);
  g_string_append_c (out, '\t');
}

static void
put_size (GString *out, Sum size)
{
  put_number (out, sum_to_size (size), sum_to_size (size) != UNKNOWN);
}

static void
put_ratio (GString *out, Sum dividend, Sum divisor)
{
  if (ratio_is_known (dividend, divisor))
    text_append_ratio (out, dividend, divisor);
  else
    text_append_cell (out, NULL);
  g_string_append_c (out, '\t');
}

static void
end_row (Rows *rows, gint64 size)
{
  Span span = { size, rows->row_start, rows->text->len - rows->row_start };
  g_array_append_val (rows->spans, span);
  rows->row_start = rows->text->len;
  rows->text->str[rows->text->len - 1] = '\n';
}

static void
add_index (Rows *rows, const char *table, const char *tier, const IndexTotal *total)
{
  GString *out = rows->text;
  gint64 size = index_total_size (total);
  put_name (out, table);
  put_name (out, tier);
  put_name (out, total->column != NULL ? total->column : "");
  put_name (out, total->id);
  put_size (out, total->segments);
  put_size (out, size);
  put_size (out, size == UNKNOWN ? UNKNOWN : total->remote_size);
  put_size (out, total->unknown_segments);
  end_row (rows, size);
}

static void
list_indexes (Rows *rows, const Table *table)
{
  for (guint t = 0; t < table->tiers->len; t++)
    {
      const TierTotals *tier = table->tiers->pdata[t];
      for (guint i = 0; i < tier->indexes->len; i++)
        if (g_array_index (tier->indexes, IndexTotal, i).segments > 0)
          add_index (rows, table->name, tier->tier, &g_array_index (tier->indexes, IndexTotal, i));
    }
}

void
render_indexes_tsv (GString *out, const Subject *subject)
{
  g_string_append (out,
                   "table\ttier\tcolumn\tindex\tsegments\tbytes\tremote_bytes\tunknown_segments\n");
  append_sorted_rows (out, subject, list_indexes);
}

static void
add_column (Rows *rows, const char *table, const char *tier, const ColumnTotal *total)
{
  GString *out = rows->text;
  gint64 size = total->usable ? sum_to_size (total->on_disk_size) : UNKNOWN;
  put_name (out, table);
  put_name (out, tier);
  put_name (out, total->column);
  put_name (out, total->data_type);
  put_name (out, codec_name (total->codec));
  put_size (out, total->segments);
  put_size (out, total->rows);
  put_size (out, total->max_cardinality);
  put_size (out, total->usable ? total->raw_size : UNKNOWN);
  put_size (out, size);
  put_ratio (out, total->raw_size, size);
  end_row (rows, size);
}

static void
list_columns (Rows *rows, const Table *table)
{
  for (guint t = 0; t < table->tiers->len; t++)
    {
      const TierTotals *tier = table->tiers->pdata[t];
      for (guint i = 0; i < tier->columns->len; i++)
        add_column (rows, table->name, tier->tier, &g_array_index (tier->columns, ColumnTotal, i));
    }
}

void
render_columns_tsv (GString *out, const Subject *subject)
{
  g_string_append (out, "table\ttier\tcolumn\ttype\tcodec\tsegments\trows\tmax_cardinality"
                        "\traw_ingest_bytes\ton_disk_bytes\tratio\n");
  append_sorted_rows (out, subject, list_columns);
}

static void
list_segments (Rows *rows, const Table *table)
{
  GString *out = rows->text;
  Replicas replicas;
  for (guint next = 0; table_next_replicas (table, &next, &replicas);)
    {
      const SegmentInfo *info = &replicas.largest->info;
      put_name (out, table->name);
      put_name (out, info->name);
      put_name (out, info->tier);
      put_name (out, segment_version_name (info->version));
      put_number (out, info->created_ms, info->created_ms != NOT_STATED);
      put_size (out, info->rows);
      put_size (out, info->disk_size);
      put_size (out, info->remote_size);
      if (rows->mode != COMPRESSION_OFF)
        {
          put_size (out, replicas.compression->info.raw_size);
          put_size (out, replicas.compression->info.on_disk_size);
        }
      end_row (rows, segment_info_size (info));
    }
}

void
render_segments_tsv (GString *out, const Subject *subject)
{
  g_string_append (out, "table\tsegment\ttier\tversion\tcreated\trows\tdisk_bytes\tremote_bytes");
  g_string_append (out,
                   subject->mode != COMPRESSION_OFF ? "\traw_ingest_bytes\ton_disk_bytes\n" : "\n");
  append_sorted_rows (out, subject, list_segments);
}
