/* A table's TSV files. Rows come largest first, and equal ones in the order of their names. */
#include "tree/files.h"
#include "tree/segment-json.h"

typedef struct
{
  gint64 size;
  const Table *table;
  gconstpointer owner; /* a TierTotals, or the Segment that gives the compression figures */
  gconstpointer item;  /* an IndexTotal, a ColumnTotal or a Segment */
} Row;

typedef void (*ListRowsFunc) (const Table *table, GArray *rows);

static int
compare_largest_first (gconstpointer a, gconstpointer b)
{
  gint64 left = ((const Row *)a)->size;
  gint64 right = ((const Row *)b)->size;
  return (left < right) - (left > right);
}

/* Returns: (transfer full) */
static GArray *
sorted_rows (const Subject *subject, ListRowsFunc list)
{
  GArray *rows = g_array_new (FALSE, FALSE, sizeof (Row));
  for (TableType type = 0; type < N_TABLE_TYPES; type++)
    if (subject->halves[type] != NULL)
      list (subject->halves[type], rows);
  g_array_sort (rows, compare_largest_first); /* which is stable */
  return rows;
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
end_row (GString *out)
{
  out->str[out->len - 1] = '\n';
}

static void
list_indexes (const Table *table, GArray *rows)
{
  for (guint t = 0; t < table->tiers->len; t++)
    {
      const TierTotals *tier = table->tiers->pdata[t];
      for (guint i = 0; i < tier->indexes->len; i++)
        {
          const IndexTotal *total = &g_array_index (tier->indexes, IndexTotal, i);
          Row row = { index_total_size (total), table, tier, total };
          if (total->segments > 0)
            g_array_append_val (rows, row);
        }
    }
}

void
render_indexes_tsv (GString *out, const Subject *subject)
{
  g_string_append (out,
                   "table\ttier\tcolumn\tindex\tsegments\tbytes\tremote_bytes\tunknown_segments\n");
  g_autoptr (GArray) rows = sorted_rows (subject, list_indexes);
  for (guint i = 0; i < rows->len; i++)
    {
      const Row *row = &g_array_index (rows, Row, i);
      const TierTotals *tier = row->owner;
      const IndexTotal *total = row->item;
      put_name (out, row->table->name);
      put_name (out, tier->tier);
      put_name (out, total->column != NULL ? total->column : "");
      put_name (out, total->id);
      put_size (out, total->segments);
      put_size (out, row->size);
      put_size (out, row->size == UNKNOWN ? UNKNOWN : total->remote_size);
      put_size (out, total->unknown_segments);
      end_row (out);
    }
}

static void
list_columns (const Table *table, GArray *rows)
{
  for (guint t = 0; t < table->tiers->len; t++)
    {
      const TierTotals *tier = table->tiers->pdata[t];
      for (guint i = 0; i < tier->columns->len; i++)
        {
          const ColumnTotal *total = &g_array_index (tier->columns, ColumnTotal, i);
          Row row = { total->usable ? sum_to_size (total->on_disk_size) : UNKNOWN, table, tier,
                      total };
          if (total->segments > 0)
            g_array_append_val (rows, row);
        }
    }
}

void
render_columns_tsv (GString *out, const Subject *subject)
{
  g_string_append (out, "table\ttier\tcolumn\ttype\tcodec\tsegments\trows\tmax_cardinality"
                        "\traw_ingest_bytes\ton_disk_bytes\tratio\n");
  g_autoptr (GArray) rows = sorted_rows (subject, list_columns);
  for (guint i = 0; i < rows->len; i++)
    {
      const Row *row = &g_array_index (rows, Row, i);
      const TierTotals *tier = row->owner;
      const ColumnTotal *total = row->item;
      put_name (out, row->table->name);
      put_name (out, tier->tier);
      put_name (out, total->column);
      put_name (out, total->data_type);
      put_name (out, codec_name (total->codec));
      put_size (out, total->segments);
      put_size (out, total->rows);
      put_size (out, total->max_cardinality);
      put_size (out, total->usable ? total->raw_size : UNKNOWN);
      put_size (out, row->size);
      put_ratio (out, total->raw_size, row->size);
      end_row (out);
    }
}

static void
list_segments (const Table *table, GArray *rows)
{
  Replicas replicas;
  for (guint next = 0; table_next_replicas (table, &next, &replicas);)
    {
      Row row = { segment_info_size (&replicas.largest->info), table, replicas.compression,
                  replicas.largest };
      g_array_append_val (rows, row);
    }
}

void
render_segments_tsv (GString *out, const Subject *subject)
{
  bool compression = subject->mode != COMPRESSION_OFF;
  g_string_append (out, "table\tsegment\ttier\tversion\tcreated\trows\tdisk_bytes\tremote_bytes");
  g_string_append (out, compression ? "\traw_ingest_bytes\ton_disk_bytes\n" : "\n");
  g_autoptr (GArray) rows = sorted_rows (subject, list_segments);
  for (guint i = 0; i < rows->len; i++)
    {
      const Row *row = &g_array_index (rows, Row, i);
      const SegmentInfo *info = &((const Segment *)row->item)->info;
      put_name (out, row->table->name);
      put_name (out, info->name);
      put_name (out, info->tier);
      put_name (out, segment_version_name (info->version));
      put_number (out, info->created_ms, info->created_ms != NOT_STATED);
      put_size (out, info->rows);
      put_size (out, info->disk_size);
      put_size (out, info->remote_size);
      if (compression)
        {
          put_size (out, ((const Segment *)row->owner)->info.raw_size);
          put_size (out, ((const Segment *)row->owner)->info.on_disk_size);
        }
      end_row (out);
    }
}
