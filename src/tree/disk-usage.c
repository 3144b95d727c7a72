/* diskUsage.json. */
#include "group-by.h"
#include "render.h"
#include "tree/json-members.h"

static void
put_pair (JsonWriter *json, const Usage *usage)
{
  json_put_size (json, "apparentBytes", usage->apparent);
  json_put_size (json, "allocatedBytes", usage->allocated);
}

/* Writes the sum of @n entries, and the same by bucket. */
static void
put_sums (JsonWriter *json, const TableUsage *entries, guint n, bool with_empty_buckets)
{
  Usage total = { 0 };
  Usage buckets[N_BUCKETS] = { 0 };
  for (guint i = 0; i < n; i++)
    for (Bucket bucket = 0; bucket < N_BUCKETS; bucket++)
      {
        usage_add (&buckets[bucket], &entries[i].buckets[bucket]);
        usage_add (&total, &entries[i].buckets[bucket]);
      }

  put_pair (json, &total);
  json_open_object (json, "buckets");
  for (Bucket bucket = 0; bucket < N_BUCKETS; bucket++)
    if (with_empty_buckets || buckets[bucket].apparent != 0 || buckets[bucket].allocated != 0)
      {
        json_open_row (json, bucket_name (bucket));
        put_pair (json, &buckets[bucket]);
        json_close_object (json);
      }
  json_close_object (json);
}

static void
put_filesystem (JsonWriter *json, const TableUsage *entries, guint n)
{
  json_open_object (json, NULL);
  json_put_string (json, "server", entries->server);
  json_put_string (json, "mountPoint", entries->mount_point);
  put_sums (json, entries, n, true);
  json_open_array (json, "tables");
  for (guint i = 0; i < n; i++)
    {
      json_open_row (json, NULL);
      json_put_string (json, "tableName", entries[i].table);
      put_sums (json, &entries[i], 1, false);
      json_close_object (json);
    }
  json_close_array (json);
  json_close_object (json);
}

void
render_disk_usage (GString *out, const Subject *subject)
{
  const GArray *usage = subject->snapshot->usage;
  const TableUsage *entries = (const TableUsage *)usage->data;

  JsonWriter json = json_writer (out, JSON_INDENTED);
  json_open_object (&json, NULL);
  json_put_servers (&json, "servers", subject->snapshot->servers);
  put_sums (&json, entries, usage->len, true);
  json_open_array (&json, "filesystems");
  for (Group group = { 0 }; group_by_filesystem (usage, &group);)
    put_filesystem (&json, &entries[group.start], group.end - group.start);
  json_close_array (&json);
  json_close_object (&json);
}
