/* metadata.json: the controller's answer to /tables/T/metadata (ServerSegmentMetadataReader). Every
 * value in its maps is a sum over all replicas, divided by the number of replicas in the table. */
#include "breakdown.h"
#include "group-by.h"
#include "pinot-compression.h"
#include "render.h"
#include "tree/json-members.h"

static void
put_average (JsonWriter *json, const char *name, Sum sum, const TierTotals *totals)
{
  json_put_key (json, name);
  json_put_double (json, NULL, (double)sum / (double)totals->counts.replicas);
}

static void
put_column_maps (JsonWriter *json, const TierTotals *totals)
{
  const PinotColumnTotal *columns = (const PinotColumnTotal *)totals->pinot_columns->data;
  guint n = totals->pinot_columns->len;

  json_open_object (json, "columnLengthMap");
  for (guint i = 0; i < n; i++)
    put_average (json, columns[i].column, columns[i].length, totals);
  json_close_object (json);

  json_open_object (json, "columnCardinalityMap");
  for (guint i = 0; i < n; i++)
    put_average (json, columns[i].column, columns[i].cardinality, totals);
  json_close_object (json);

  json_open_object (json, "maxNumMultiValuesMap");
  for (guint i = 0; i < n; i++)
    if (columns[i].multi_value_replicas > 0)
      put_average (json, columns[i].column, columns[i].max_values, totals);
  json_close_object (json);
}

static void
put_packed_sizes (JsonWriter *json, const TierTotals *totals, Group group)
{
  bool opened = false;
  for (guint i = group.start; i < group.end; i++)
    {
      const IndexTotal *index = &g_array_index (totals->indexes, IndexTotal, i);
      if (index->packed_replicas == 0)
        continue;
      if (!opened)
        {
          json_put_key (json, index->column);
          json_open_row (json, NULL);
          opened = true;
        }
      put_average (json, index->id, index->packed_size, totals);
    }
  if (opened)
    json_close_object (json);
}

/* Pinot also writes -1, our UNKNOWN, for a size that it does not know. */
static gint64
disk_size (const Counts *counts)
{
  return counts->segments > 0 && counts->segments_with_size == 0
             ? UNKNOWN
             : sum_to_size (counts->size - counts->remote_size);
}

/* A segment that is known to be empty has index stats. So with no rows and no stats, the number of
 * rows is unknown. */
static gint64
row_count (const Counts *counts)
{
  if (counts->segments > 0 && counts->rows == 0 && counts->segments_with_index_stats == 0)
    return UNKNOWN;
  return sum_to_size (counts->rows);
}

void
render_pinot_metadata (GString *out, const Subject *subject)
{
  Table *table = subject->halves[subject->halves[TABLE_OFFLINE] ? TABLE_OFFLINE : TABLE_REALTIME];
  g_autoptr (TierTotals) totals = totals_of_tables (&table, 1);
  g_autoptr (Breakdown) breakdown = breakdown_of_tables (&table, 1);

  JsonWriter json = json_writer (out, JSON_INDENTED);
  json_open_table_file (&json, table->name, subject->servers);
  json_put_integer (&json, "diskSizeInBytes", disk_size (&table->counts));
  json_put_integer (&json, "numSegments", table->counts.segments);
  json_put_integer (&json, "numRows", row_count (&table->counts));
  json_put_index_types (&json, breakdown->index_types);
  json_put_storage (&json, breakdown);
  put_column_maps (&json, totals);

  json_open_object (&json, "columnIndexSizeMap");
  for (Group group = { 0 }; group_by_column (totals->indexes, &group);)
    put_packed_sizes (&json, totals, group);
  json_close_object (&json);

  /* The counts live only in a server's memory. */
  json_open_object (&json, "upsertPartitionToServerPrimaryKeyCountMap");
  json_close_object (&json);

  if (subject->mode != COMPRESSION_OFF)
    json_put_pinot_compression (&json, table);
  json_close_object (&json);
}
