/* A table's JSON files, other than those in Pinot's own shapes. All come from the totals. */
#include "breakdown.h"
#include "codec-totals.h"
#include "render.h"
#include "tree/json-members.h"

void
render_index_size_breakdown (GString *out, const Subject *subject)
{
  g_autoptr (Breakdown) breakdown = breakdown_of_tables (subject->halves, N_TABLE_TYPES);
  JsonWriter json = json_writer (out, JSON_INDENTED);
  json_open_table_file (&json, subject->table_name, subject->servers);
  json_put_index_sizes (&json, &breakdown->counts, breakdown->index_types);
  json_close_object (&json);
}

void
render_storage_breakdown (GString *out, const Subject *subject)
{
  g_autoptr (Breakdown) breakdown = breakdown_of_tables (subject->halves, N_TABLE_TYPES);
  JsonWriter json = json_writer (out, JSON_INDENTED);
  json_open_table_file (&json, subject->table_name, subject->servers);
  json_put_storage (&json, breakdown);
  json_close_object (&json);
}

static void
put_column_index_sizes (JsonWriter *json, const GArray *indexes, Group group)
{
  bool opened = false;
  for (guint i = group.start; i < group.end; i++)
    {
      const IndexTotal *total = &g_array_index (indexes, IndexTotal, i);
      if (total->segments == 0)
        continue;
      if (!opened)
        {
          json_put_key (json, total->column);
          json_open_row (json, NULL);
          opened = true;
        }
      json_put_key (json, total->id);
      json_put_size (json, NULL, index_total_size (total));
    }
  if (opened)
    json_close_object (json);
}

void
render_column_index_sizes (GString *out, const Subject *subject)
{
  g_autoptr (TierTotals) totals = totals_of_tables (subject->halves, N_TABLE_TYPES);
  JsonWriter json = json_writer (out, JSON_INDENTED);
  json_open_table_file (&json, subject->table_name, subject->servers);
  json_open_object (&json, "columnIndexSizes");
  for (Group group = { 0 }; group_by_column (totals->indexes, &group);)
    put_column_index_sizes (&json, totals->indexes, group);
  json_close_object (&json);
  json_close_object (&json);
}

void
render_compression_stats (GString *out, const Subject *subject)
{
  g_autoptr (Breakdown) breakdown = breakdown_of_tables (subject->halves, N_TABLE_TYPES);
  const Counts *counts = &breakdown->counts;
  bool unknown = counts->segments_with_compression == 0 && counts->segments > 0;

  JsonWriter json = json_writer (out, JSON_INDENTED);
  json_open_table_file (&json, subject->table_name, subject->servers);
  json_open_object (&json, "compressionStats");
  json_put_size (&json, "rawIngestSizePerReplicaInBytes", unknown ? UNKNOWN : counts->raw_size);
  json_put_size (&json, "onDiskSizePerReplicaInBytes", unknown ? UNKNOWN : counts->on_disk_size);
  json_put_ratio (&json, "compressionRatio", counts->raw_size, counts->on_disk_size);
  json_put_coverage (&json, counts->segments_with_compression, counts->segments);
  json_close_object (&json);
  json_close_object (&json);
}

static void
put_codec_sizes (JsonWriter *json, const CodecTotal *total)
{
  json_put_size (json, "rawIngestSizeInBytes", total->raw_size);
  json_put_size (json, "onDiskSizeInBytes", total->on_disk_size);
}

static void
put_codec_breakdown (JsonWriter *json, const CodecTotals *column)
{
  json_open_object (json, "codecBreakdown");
  for (guint i = 0; i < column->n_codecs && column->codecs[i].codec != CODEC_UNKNOWN; i++)
    {
      json_open_object (json, codec_name (column->codecs[i].codec));
      json_put_integer (json, "segments", column->codecs[i].segments);
      put_codec_sizes (json, &column->codecs[i]);
      json_close_object (json);
    }
  json_close_object (json);
}

static void
put_column_compression (JsonWriter *json, const TierTotals *totals, const CodecTotals *column)
{
  /* Beside an unknown codec, one that is known may or may not be the only one. */
  Codec last = column->codecs[column->n_codecs - 1].codec;
  bool mixed = column->n_codecs - (last == CODEC_UNKNOWN) > 1;
  json_open_row (json, NULL);
  json_put_string (json, "column", column->name);
  json_put_string (json, "codec", mixed ? "MIXED" : codec_name (last));
  put_codec_sizes (json, &column->all);
  json_put_ratio (json, "compressionRatio", column->all.raw_size, column->all.on_disk_size);

  json_open_array (json, "indexes");
  for (guint i = column->indexes.start; i < column->indexes.end; i++)
    {
      const IndexTotal *index = &g_array_index (totals->indexes, IndexTotal, i);
      if (index->segments > 0)
        json_put_string (json, NULL, index->id);
    }
  json_close_array (json);

  if (mixed)
    put_codec_breakdown (json, column);
  json_close_object (json);
}

void
render_column_compression_stats (GString *out, const Subject *subject)
{
  g_autoptr (TierTotals) totals = totals_of_tables (subject->halves, N_TABLE_TYPES);
  JsonWriter json = json_writer (out, JSON_INDENTED);
  json_open_table_file (&json, subject->table_name, subject->servers);
  json_put_coverage (&json, totals->counts.segments_with_compression, totals->counts.segments);
  json_open_array (&json, "columnCompressionStats");
  for (CodecTotals column = { 0 }; codec_totals_next (totals, &column);)
    put_column_compression (&json, totals, &column);
  json_close_array (&json);
  json_close_object (&json);
}
