#include "tree/json-members.h"

void
json_put_servers (JsonWriter *json, const char *key, const GPtrArray *servers)
{
  json_open_row_array (json, key);
  for (guint i = 0; i < servers->len; i++)
    json_put_string (json, NULL, servers->pdata[i]);
  json_close_array (json);
}

void
json_open_table_file (JsonWriter *json, const char *table_name, const GPtrArray *servers)
{
  json_open_object (json, NULL);
  json_put_string (json, "tableName", table_name);
  json_put_servers (json, "servers", servers);
}

void
json_put_index_types (JsonWriter *json, const GArray *index_types)
{
  json_open_object (json, "indexSizeBreakdown");
  for (guint i = 0; i < index_types->len; i++)
    {
      const IndexTotal *total = &g_array_index (index_types, IndexTotal, i);
      if (total->segments == 0)
        continue;
      json_put_key (json, total->id);
      json_open_row (json, NULL);
      json_put_size (json, "sizePerReplicaInBytes", index_total_size (total));
      json_close_object (json);
    }
  json_close_object (json);
}

void
json_put_coverage (JsonWriter *json, gint64 covered, gint64 total)
{
  json_put_integer (json, "totalSegments", total);
  json_put_integer (json, "segmentsWithStats", covered);
  json_put_bool (json, "isPartialCoverage", covered < total);
}

void
json_put_index_sizes (JsonWriter *json, const Counts *counts, const GArray *index_types)
{
  json_put_index_types (json, index_types);
  json_put_size (json, "nonIndexSizePerReplicaInBytes",
                 counts_size (counts) == UNKNOWN ? UNKNOWN : counts->size - counts->index_size);
  json_put_coverage (json, counts->segments_with_index_stats, counts->segments);
}

void
json_put_sizes (JsonWriter *json, const Counts *counts)
{
  gint64 size = counts_size (counts);
  json_put_size (json, "sizePerReplicaInBytes", size);
  json_put_size (json, "remoteSizePerReplicaInBytes", counts->remote_size);
  json_put_size (json, "allReplicasSizeInBytes", size == UNKNOWN ? UNKNOWN : counts->replicas_size);
}
