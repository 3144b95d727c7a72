#include "snapshot-builder.h"

#include "base/error.h"
#include "model/table-name.h"
#include "replica-reader.h"

SnapshotBuilder *
snapshot_builder_new (const Query *query)
{
  SnapshotBuilder *builder = g_new0 (SnapshotBuilder, 1);
  builder->query = query;
  builder->snapshot = snapshot_new (COMPRESSION_FULL);
  builder->servers = g_hash_table_new (NULL, NULL);
  builder->tables = g_hash_table_new_full (NULL, NULL, NULL, (GDestroyNotify)g_hash_table_unref);
  g_mutex_init (&builder->lock);
  return builder;
}

void
snapshot_builder_free (SnapshotBuilder *builder)
{
  snapshot_unref (builder->snapshot);
  g_hash_table_unref (builder->servers);
  g_hash_table_unref (builder->tables);
  g_mutex_clear (&builder->lock);
  g_free (builder);
}

bool
snapshot_builder_add_server (SnapshotBuilder *builder, const char *name, GError **error)
{
  gpointer server = (gpointer)intern (name);
  if (!g_hash_table_add (builder->servers, server))
    return fail (error, SEGSTAT_ERROR_MALFORMED, "server %s is there twice", name);
  g_ptr_array_add (builder->snapshot->servers, server);
  return true;
}

static guint
hash_replica (gconstpointer replica)
{
  const SegmentInfo *info = &((const Segment *)replica)->info;
  return g_str_hash (info->name) ^ g_direct_hash (info->server);
}

static gboolean
same_replica (gconstpointer a, gconstpointer b)
{
  return segment_compare_indirect (&a, &b) == 0;
}

bool
snapshot_builder_add_table (SnapshotBuilder *builder, const char *name, GError **error)
{
  if (!table_name_is_typed (name, NULL) || !is_directory_name (name))
    return fail (error, SEGSTAT_ERROR_MALFORMED, "\"%.300s\" cannot be a table's typed name", name);
  gpointer table = (gpointer)intern (name);
  if (!g_hash_table_contains (builder->tables, table))
    g_hash_table_insert (
        builder->tables, table,
        g_hash_table_new_full (hash_replica, same_replica, (GDestroyNotify)segment_unref, NULL));
  return true;
}

bool
snapshot_builder_add_segment (SnapshotBuilder *builder, Segment *segment, GError **error)
{
  const SegmentInfo *info = &segment->info;
  GHashTable *replicas = g_hash_table_lookup (builder->tables, info->table);
  if (replicas == NULL)
    return fail (error, SEGSTAT_ERROR_MALFORMED, "table %s is not among those listed", info->table);
  if (!g_hash_table_contains (builder->servers, info->server))
    return fail (error, SEGSTAT_ERROR_MALFORMED, "server %s is not among those listed",
                 info->server);

  if (!query_covers (builder->query, info->table, info->name))
    return true;

  g_mutex_lock (&builder->lock);
  bool added = g_hash_table_add (replicas, segment_ref (segment));
  g_mutex_unlock (&builder->lock);
  return added
         || fail (error, SEGSTAT_ERROR_MALFORMED, "segment %s of %s is there twice for server %s",
                  info->name, info->table, info->server);
}

Snapshot *
snapshot_builder_finish (SnapshotBuilder *builder)
{
  GHashTableIter tables, replicas;
  gpointer name, set, replica;
  for (g_hash_table_iter_init (&tables, builder->tables);
       g_hash_table_iter_next (&tables, &name, &set);)
    {
      g_autoptr (GPtrArray) segments = g_ptr_array_new ();
      for (g_hash_table_iter_init (&replicas, set);
           g_hash_table_iter_next (&replicas, &replica, NULL);)
        g_ptr_array_add (segments, replica);
      g_ptr_array_add (builder->snapshot->tables, table_new (name, segments));
    }
  snapshot_sort (builder->snapshot);
  return snapshot_ref (builder->snapshot);
}
