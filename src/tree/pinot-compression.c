#include "pinot-compression.h"

#include "breakdown.h"
#include "codec-totals.h"

#define RING_SALT 0x9e3779b9U

/* String.hashCode(), which runs over UTF-16 code units. */
static guint32
java_hash_code (const char *name)
{
  g_autofree char *valid = g_utf8_make_valid (name, -1);
  g_autofree gunichar2 *units = g_utf8_to_utf16 (valid, -1, NULL, NULL, NULL);
  guint32 hash = 0;
  for (const gunichar2 *unit = units; *unit != 0; unit++)
    hash = hash * 31 + *unit;
  return hash;
}

Segment *
pinot_choose_replica (const Replicas *replicas)
{
  int n = (int)replicas->n;
  if (n <= 1)
    return replicas->largest;

  gint32 hash = (gint32)(java_hash_code (replicas->largest->info.name) ^ RING_SALT);
  int start = (hash % n + n) % n;
  for (int i = 0; i < n; i++)
    if (replicas->all[(start + i) % n]->info.raw_size != UNKNOWN)
      return replicas->all[(start + i) % n];
  return replicas->all[start];
}

/* Returns: (transfer full) */
static Table *
table_of_chosen_replicas (Table *table)
{
  if (table->counts.replicas == table->counts.segments)
    return table_ref (table);

  g_autoptr (GPtrArray) chosen = g_ptr_array_new ();
  Replicas replicas;
  for (guint next = 0; table_next_replicas (table, &next, &replicas);)
    g_ptr_array_add (chosen, pinot_choose_replica (&replicas));
  return table_new (table->name, chosen);
}

static void
put_ratio (JsonWriter *json, Sum raw_size, Sum on_disk_size)
{
  json_put_double (json, "compressionRatio",
                   on_disk_size > 0 ? (double)raw_size / (double)on_disk_size : 0);
}

static void
put_sizes (JsonWriter *json, const CodecTotal *total)
{
  json_put_integer (json, "numSegments", total->segments);
  json_put_size (json, "uncompressedValueSizeInBytes", total->raw_size);
  json_put_size (json, "forwardIndexAndDictionaryStorageSizeInBytes", total->on_disk_size);
}

static void
put_observed_indexes (JsonWriter *json, const GArray *indexes, Group group)
{
  bool opened = false;
  for (guint i = group.start; i < group.end; i++)
    {
      const IndexTotal *index = &g_array_index (indexes, IndexTotal, i);
      if (index->packed_replicas == 0)
        continue;
      if (!opened)
        json_open_array (json, "observedIndexes");
      opened = true;
      json_put_string (json, NULL, index->id);
    }
  if (opened)
    json_close_array (json);
}

static void
put_column (JsonWriter *json, const TierTotals *totals, const CodecTotals *column)
{
  json_open_row (json, NULL);
  json_put_string (json, "column", column->name);
  put_sizes (json, &column->all);
  put_ratio (json, column->all.raw_size, column->all.on_disk_size);
  put_observed_indexes (json, totals->indexes, column->indexes);

  json_open_array (json, "encodingBreakdown");
  for (guint i = 0; i < column->n_codecs; i++)
    {
      Codec codec = column->codecs[i].codec;
      json_open_object (json, NULL);
      json_put_string (json, "encoding", codec == CODEC_DICT_ENCODED ? "DICTIONARY" : "RAW");
      if (codec != CODEC_DICT_ENCODED)
        json_put_string (json, "chunkCompressionType", codec_name (codec));
      put_sizes (json, &column->codecs[i]);
      json_close_object (json);
    }
  json_close_array (json);
  json_close_object (json);
}

void
json_put_pinot_compression (JsonWriter *json, Table *table)
{
  g_autoptr (Table) chosen = table_of_chosen_replicas (table);
  const Counts *counts = &chosen->counts;
  json_open_object (json, "compressionStats");
  json_put_size (json, "uncompressedValueSizePerReplicaInBytes", counts->raw_size);
  json_put_size (json, "forwardIndexAndDictionaryStorageSizePerReplicaInBytes",
                 counts->on_disk_size);
  put_ratio (json, counts->raw_size, counts->on_disk_size);
  json_put_integer (json, "segmentsWithCompleteStats", counts->segments_with_compression);
  json_put_integer (json, "totalSegments", counts->segments);
  json_put_bool (json, "partialCoverage", counts->segments_with_compression < counts->segments);
  json_close_object (json);

  g_autoptr (TierTotals) totals = totals_of_tables (&chosen, 1);
  CodecTotals column = { 0 };
  if (!codec_totals_next (totals, &column))
    return;
  json_open_array (json, "columnCompressionStats");
  do
    put_column (json, totals, &column);
  while (codec_totals_next (totals, &column));
  json_close_array (json);
}
