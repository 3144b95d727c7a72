#include "rows.h"

#include "output.h"
#include "tree/segment-json.h"

static void
put_compression (JsonWriter *json, const ColumnStats *column)
{
  bool usable = column != NULL && column->usable;
  json_put_string (json, "codec", column != NULL ? codec_name (column->shown.codec) : NULL);
  json_put_size (json, "rawIngestSizeInBytes", usable ? column->shown.size : UNKNOWN);
  json_put_size (json, "onDiskSizeInBytes", usable ? column->on_disk_size : UNKNOWN);
}

static void
put_row (JsonWriter *json, const SegmentStats *stats, guint position, bool largest,
         bool compression)
{
  const SegmentInfo *info = &stats->info;
  const IndexStats none = INDEX_STATS_INIT;
  const IndexStats *index = stats->indexes->len > 0 ? segment_stats_index (stats, position) : &none;
  const ColumnStats *column =
      index->column != NULL ? segment_stats_find_column (stats, index->column) : NULL;

  json_open_object (json, NULL);
  json_put_string (json, "server", info->server);
  json_put_string (json, "tableName", info->table);
  json_put_string (json, "segmentName", info->name);
  json_put_string (json, "tier", info->tier);
  json_put_string (json, "version", segment_version_name (info->version));
  json_put_stated (json, "creationTimeMillis", info->created_ms);
  json_put_bool (json, "largestReplica", largest);
  json_put_bool (json, "partialCopy", info->partial);
  json_put_string (json, "column", index->column);
  json_put_string (json, "dataType", column != NULL ? column->data_type : NULL);
  json_put_string (json, "index", index->id);
  json_put_size (json, "sizeInBytes", index->size);
  json_put_size (json, "remoteSizeInBytes", index->size != UNKNOWN ? index->remote_size : UNKNOWN);
  json_put_string (json, "provenance", provenance_name (index->provenance));
  json_put_size (json, "totalDocs", position == 0 ? info->rows : UNKNOWN);
  json_put_size (json, "segmentSizeInBytes", position == 0 ? segment_info_size (info) : UNKNOWN);
  if (compression)
    put_compression (json, index->id == ID_FORWARD_INDEX ? column : NULL);
  json_close_object (json);
}

static bool
print_table (const Table *table, bool compression, GError **error)
{
  g_autoptr (GString) text = g_string_new (NULL);
  g_autoptr (SegmentStats) stats = segment_stats_new ();
  JsonWriter json = json_writer (text, JSON_LINES);
  Replicas replicas;
  for (guint next = 0; table_next_replicas (table, &next, &replicas);)
    for (guint i = 0; i < replicas.n; i++)
      {
        segment_unpack (replicas.all[i], stats);
        g_string_truncate (text, 0);
        for (guint position = 0; position < MAX (stats->indexes->len, 1); position++)
          put_row (&json, stats, position, replicas.all[i] == replicas.largest, compression);
        if (!output_write (text->str, text->len, error))
          return false;
      }
  return true;
}

bool
rows_print (const Snapshot *snapshot, GError **error)
{
  for (guint i = 0; i < snapshot->tables->len; i++)
    if (!print_table (snapshot->tables->pdata[i], snapshot->mode != COMPRESSION_OFF, error))
      return false;
  return true;
}
