#include "tree/segment-json.h"

#include "render.h"
#include "tree/json-members.h"

const char *
segment_version_name (guint version)
{
  static const char *const names[] = { NULL, "v1", "v2", "v3" };
  return version < G_N_ELEMENTS (names) ? names[version] : NULL;
}

void
json_put_stated (JsonWriter *json, const char *key, gint64 value)
{
  if (value == NOT_STATED)
    json_put_null (json, key);
  else
    json_put_integer (json, key, value);
}

void
json_put_problem (JsonWriter *json, const Problem *problem)
{
  json_open_row (json, NULL);
  json_put_string (json, "kind", problem_kind_name (problem->kind));
  json_put_string (json, "severity", severity_name (problem_kind_severity (problem->kind)));
  json_put_string (json, "server", problem->server);
  json_put_string (json, "tableName", problem->table);
  json_put_string (json, "segmentName", problem->segment);
  json_put_string (json, "path", problem->path);
  json_put_size (json, "sizeInBytes", problem->size);
  json_put_string (json, "detail", problem->detail);
  json_close_object (json);
}

static void
put_compression (JsonWriter *json, gint64 raw_size, gint64 on_disk_size)
{
  json_put_size (json, "rawIngestSizeInBytes", raw_size);
  json_put_size (json, "onDiskSizeInBytes", on_disk_size);
  json_put_ratio (json, "compressionRatio", raw_size, on_disk_size);
}

static void
put_info (JsonWriter *json, const SegmentInfo *info)
{
  char crc[sizeof "-9223372036854775808"];
  g_snprintf (crc, sizeof crc, "%" G_GINT64_FORMAT, info->crc);

  json_put_string (json, "server", info->server);
  json_put_string (json, "tableName", info->table);
  json_put_string (json, "segmentName", info->name);
  json_put_string (json, "crc", info->crc != UNKNOWN ? crc : NULL);
  json_put_string (json, "version", segment_version_name (info->version));
  json_put_string (json, "tier", info->tier);
  json_put_size (json, "totalDocs", info->rows);
  json_put_stated (json, "creationTimeMillis", info->created_ms);
  json_put_stated (json, "startTimeMillis", info->start_ms);
  json_put_stated (json, "endTimeMillis", info->end_ms);
  json_put_size (json, "diskSizeInBytes", info->disk_size);
  json_put_size (json, "remoteSizeInBytes", info->remote_size);
  json_put_bool (json, "partialCopy", info->partial);
  if (info->mode == COMPRESSION_OFF)
    return;
  json_put_string (json, "compression", compression_mode_name (info->mode));
  put_compression (json, info->raw_size, info->on_disk_size);
}

static void
put_index (JsonWriter *json, const IndexStats *index)
{
  json_open_row (json, NULL);
  json_put_string (json, "column", index->column);
  json_put_string (json, "index", index->id);
  json_put_size (json, "sizeInBytes", index->size);
  json_put_string (json, "provenance", provenance_name (index->provenance));
  if (index->remote_size != 0)
    json_put_size (json, "remoteSizeInBytes", index->remote_size);
  if (!index->packed)
    json_put_bool (json, "packed", false);
  json_close_object (json);
}

static void
put_values (JsonWriter *json, const ColumnStats *column)
{
  const Values *values = &column->shown;
  json_put_string (json, "codec", codec_name (values->codec));
  put_compression (json, values->size, column->on_disk_size);
  json_put_string (json, "provenance", provenance_name (values->provenance));
  Codec implied = values->provenance == PROVENANCE_RECORDED ? values->codec : CODEC_UNKNOWN;
  if (!column->dictionary_encoded && column->key_codec != implied)
    json_put_string (json, "recordedCodec", codec_name (column->key_codec));
}

static void
put_unless (JsonWriter *json, const char *key, gint64 value, gint64 usual)
{
  if (value != usual)
    json_put_integer (json, key, value);
}

static void
put_flag_unless (JsonWriter *json, const char *key, bool value, bool usual)
{
  if (value != usual)
    json_put_bool (json, key, value);
}

static void
put_column (JsonWriter *json, const ColumnStats *column, bool compression)
{
  json_open_row (json, NULL);
  json_put_string (json, "column", column->name);
  json_put_string (json, "dataType", column->data_type);
  if (compression)
    put_values (json, column);
  put_flag_unless (json, "dictionaryEncoded", column->dictionary_encoded,
                   compression && column->shown.codec == CODEC_DICT_ENCODED);
  put_unless (json, "cardinality", column->cardinality, NOT_STATED);
  put_unless (json, "length", column->length, 0);
  put_flag_unless (json, "multiValue", column->multi_value, false);
  put_unless (json, "maxValues", column->max_values, 0);
  put_flag_unless (json, "sorted", column->sorted, false);
  put_flag_unless (json, "listed", column->listed, true);
  put_flag_unless (json, "forwardIndexLost", column->forward_index_lost, false);
  json_close_object (json);
}

static void
put_members (JsonWriter *json, const Segment *segment, SegmentStats *stats)
{
  segment_unpack (segment, stats);
  put_info (json, &segment->info);

  json_open_array (json, "problems");
  for (guint i = 0; segment->problems != NULL && i < segment->problems->len; i++)
    json_put_problem (json, segment->problems->pdata[i]);
  json_close_array (json);

  json_open_array (json, "indexes");
  for (guint i = 0; i < stats->indexes->len; i++)
    put_index (json, segment_stats_index (stats, i));
  json_close_array (json);

  json_open_array (json, "columns");
  for (guint i = 0; i < stats->columns->len; i++)
    put_column (json, segment_stats_column (stats, i), segment->info.mode != COMPRESSION_OFF);
  json_close_array (json);
}

void
json_put_replica (JsonWriter *json, const Segment *segment, SegmentStats *scratch)
{
  json_open_object (json, NULL);
  put_members (json, segment, scratch);
  json_close_object (json);
}

void
render_segment_stats (GString *out, const Subject *subject)
{
  const Replicas *replicas = subject->replicas;
  g_autoptr (SegmentStats) scratch = segment_stats_new ();
  JsonWriter json = json_writer (out, JSON_INDENTED);
  json_open_object (&json, NULL);
  put_members (&json, replicas->largest, scratch);
  if (replicas->n > 1)
    {
      json_open_array (&json, "otherReplicas");
      for (guint i = 0; i < replicas->n; i++)
        if (replicas->all[i] != replicas->largest)
          json_put_replica (&json, replicas->all[i], scratch);
      json_close_array (&json);
    }
  json_close_object (&json);
}

/* Returns: (transfer full): the totals of @segment, with only the fields that index sizes need. */
static TierTotals *
index_totals_of (const Segment *segment)
{
  const SegmentInfo *info = &segment->info;
  TierTotals *totals = tier_totals_new (info->tier);
  totals->counts = (Counts){
    .segments = 1,
    .segments_with_size = segment_info_size (info) != UNKNOWN,
    .segments_with_index_stats = info->has_index_stats,
    .size = size_or_zero (segment_info_size (info)),
    .index_size = info->index_size,
  };

  g_autoptr (SegmentStats) stats = segment_stats_new ();
  segment_unpack (segment, stats);
  g_array_set_size (totals->indexes, stats->indexes->len);
  for (guint i = 0; i < stats->indexes->len; i++)
    {
      const IndexStats *index = segment_stats_index (stats, i);
      g_array_index (totals->indexes, IndexTotal, i) = (IndexTotal){
        .column = index->column,
        .id = index->id,
        .segments = 1,
        .unknown_segments = index->size == UNKNOWN,
        .size = size_or_zero (index->size),
      };
    }
  tier_totals_complete (totals);
  return totals;
}

void
render_segment_index_size_breakdown (GString *out, const Subject *subject)
{
  const Replicas *replicas = subject->replicas;
  const SegmentInfo *info = &replicas->largest->info;
  g_autoptr (TierTotals) totals = index_totals_of (replicas->largest);
  g_autoptr (GPtrArray) servers = g_ptr_array_new ();
  for (guint i = 0; i < replicas->n; i++)
    g_ptr_array_add (servers, (gpointer)replicas->all[i]->info.server);

  JsonWriter json = json_writer (out, JSON_INDENTED);
  json_open_table_file (&json, info->table, servers);
  json_put_string (&json, "segmentName", info->name);
  json_put_index_sizes (&json, &totals->counts, totals->index_types);
  json_close_object (&json);
}
