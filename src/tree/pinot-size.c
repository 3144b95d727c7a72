/* size.json: the controller's answer to /tables/T/size (TableSizeReader). */
#include "breakdown.h"
#include "pinot-compression.h"
#include "render.h"
#include "tree/json-members.h"

/* Pinot's sentinel for a size that no server reported. */
#define NO_ANSWER (-1)
G_STATIC_ASSERT (NO_ANSWER == UNKNOWN);

typedef struct
{
  Sum reported;
  Sum estimated;
  Sum per_replica;
  gint64 answered; /* segments */
  gint64 missing;
} Sizes;

static Sizes
segment_sizes (const Replicas *replicas)
{
  Sizes sizes = { 0 };
  guint silent = 0;
  for (guint i = 0; i < replicas->n; i++)
    {
      gint64 size = replicas->all[i]->info.disk_size;
      silent += size == UNKNOWN;
      sizes.reported += size_or_zero (size);
      sizes.per_replica = MAX (sizes.per_replica, size);
    }
  sizes.estimated = sizes.reported + sizes.per_replica * silent;
  sizes.missing = silent == replicas->n;
  sizes.answered = !sizes.missing;
  return sizes;
}

static void
sizes_add (Sizes *sum, Sizes term)
{
  sum->reported += term.reported;
  sum->estimated += term.estimated;
  sum->per_replica += term.per_replica;
  sum->answered += term.answered;
  sum->missing += term.missing;
}

static Sizes
table_sizes (const Table *table)
{
  Sizes sizes = { 0 };
  Replicas replicas;
  for (guint next = 0; table != NULL && table_next_replicas (table, &next, &replicas);)
    sizes_add (&sizes, segment_sizes (&replicas));
  return sizes;
}

static void
put_sizes (JsonWriter *json, const Sizes *sizes, bool known, const char *per_replica_key)
{
  json_put_integer (json, "reportedSizeInBytes", known ? sum_to_size (sizes->reported) : NO_ANSWER);
  json_put_integer (json, "estimatedSizeInBytes",
                    known ? sum_to_size (sizes->estimated) : NO_ANSWER);
  json_put_integer (json, per_replica_key, known ? sum_to_size (sizes->per_replica) : NO_ANSWER);
}

static void
put_segment (JsonWriter *json, const Replicas *replicas, CompressionMode mode)
{
  Sizes sizes = segment_sizes (replicas);
  json_put_key (json, replicas->largest->info.name);
  json_open_row (json, NULL);
  put_sizes (json, &sizes, sizes.answered > 0, "maxReportedSizePerReplicaInBytes");

  const Segment *chosen = mode == COMPRESSION_OFF ? NULL : pinot_choose_replica (replicas);
  json_open_object (json, "serverInfo");
  for (guint i = 0; i < replicas->n; i++)
    {
      const SegmentInfo *info = &replicas->all[i]->info;
      json_put_key (json, info->server);
      json_open_object (json, NULL);
      json_put_string (json, "segmentName", info->name);
      json_put_integer (json, "diskSizeInBytes", info->disk_size);
      if (replicas->all[i] == chosen && info->raw_size != UNKNOWN)
        {
          json_put_integer (json, "compressionStatsUncompressedValueSizeInBytes", info->raw_size);
          json_put_integer (json, "compressionStatsForwardIndexAndDictionaryStorageSizeInBytes",
                            info->on_disk_size);
        }
      json_close_object (json);
    }
  json_close_object (json);
  json_close_object (json);
}

static void
put_half (JsonWriter *json, const char *key, Table *table, const Sizes *sizes, CompressionMode mode)
{
  if (table == NULL)
    {
      json_put_null (json, key);
      return;
    }
  json_open_object (json, key);
  put_sizes (json, sizes, sizes->answered > 0 || sizes->missing == 0,
             "reportedSizePerReplicaInBytes");
  json_put_integer (json, "missingSegments", sizes->missing);
  if (mode != COMPRESSION_OFF)
    json_put_pinot_compression (json, table);

  json_open_object (json, "segments");
  Replicas replicas;
  for (guint next = 0; table_next_replicas (table, &next, &replicas);)
    put_segment (json, &replicas, mode);
  json_close_object (json);
  json_close_object (json);
}

void
render_pinot_size (GString *out, const Subject *subject)
{
  Table *offline = subject->halves[TABLE_OFFLINE];
  Table *realtime = subject->halves[TABLE_REALTIME];
  Sizes offline_sizes = table_sizes (offline);
  Sizes realtime_sizes = table_sizes (realtime);
  Sizes sizes = offline_sizes;
  sizes_add (&sizes, realtime_sizes);
  g_autoptr (Breakdown) breakdown = breakdown_of_tables (subject->halves, N_TABLE_TYPES);

  JsonWriter json = json_writer (out, JSON_INDENTED);
  json_open_table_file (&json, subject->table_name, subject->servers);
  put_sizes (&json, &sizes, sizes.answered > 0, "reportedSizePerReplicaInBytes");
  json_put_index_types (&json, breakdown->index_types);
  json_put_storage (&json, breakdown);
  put_half (&json, "offlineSegments", offline, &offline_sizes, subject->mode);
  put_half (&json, "realtimeSegments", realtime, &realtime_sizes, subject->mode);
  json_close_object (&json);
}
