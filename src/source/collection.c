#include "collection.h"

#include "base/error.h"
#include "model/table-name.h"
#include "replica-reader.h"

bool
errand_check (Errand *errand, GError **error)
{
  return !g_atomic_int_get (&errand->cancelled)
         || fail (error, SEGSTAT_ERROR_CANCELLED, "cancelled");
}

Collection *
collection_new (const Needs *needs)
{
  Collection *collection = g_new0 (Collection, 1);
  collection->needs = needs;
  collection->snapshot = snapshot_new (COMPRESSION_FULL);
  collection->servers = g_hash_table_new (NULL, NULL);
  collection->tables = g_hash_table_new_full (NULL, NULL, NULL, (GDestroyNotify)g_hash_table_unref);
  g_mutex_init (&collection->lock);
  return collection;
}

void
collection_free (Collection *collection)
{
  snapshot_unref (collection->snapshot);
  g_hash_table_unref (collection->servers);
  g_hash_table_unref (collection->tables);
  g_mutex_clear (&collection->lock);
  g_free (collection);
}

bool
collection_add_server (Collection *collection, const char *name, GError **error)
{
  gpointer server = (gpointer)intern (name);
  if (!g_hash_table_add (collection->servers, server))
    return fail (error, SEGSTAT_ERROR_MALFORMED, "server %s is there twice", name);
  g_ptr_array_add (collection->snapshot->servers, server);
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
collection_add_table (Collection *collection, const char *name, GError **error)
{
  if (!table_name_is_typed (name, NULL) || !is_directory_name (name))
    return fail (error, SEGSTAT_ERROR_MALFORMED, "\"%.300s\" cannot be a table's typed name", name);
  gpointer table = (gpointer)intern (name);
  if (!g_hash_table_contains (collection->tables, table))
    g_hash_table_insert (
        collection->tables, table,
        g_hash_table_new_full (hash_replica, same_replica, (GDestroyNotify)segment_unref, NULL));
  return true;
}

bool
collection_add_segment (Collection *collection, Segment *segment, GError **error)
{
  const SegmentInfo *info = &segment->info;
  GHashTable *replicas = g_hash_table_lookup (collection->tables, info->table);
  if (replicas == NULL)
    return fail (error, SEGSTAT_ERROR_MALFORMED, "table %s is not among those listed", info->table);
  if (!g_hash_table_contains (collection->servers, info->server))
    return fail (error, SEGSTAT_ERROR_MALFORMED, "server %s is not among those listed",
                 info->server);

  const Needs *needs = collection->needs;
  if (!table_name_covers (needs->table, info->table)
      || (needs->segment != NULL && !g_str_equal (needs->segment, info->name)))
    return true;

  g_mutex_lock (&collection->lock);
  bool added = g_hash_table_add (replicas, segment_ref (segment));
  g_mutex_unlock (&collection->lock);
  return added
         || fail (error, SEGSTAT_ERROR_MALFORMED, "segment %s of %s is there twice for server %s",
                  info->name, info->table, info->server);
}

Snapshot *
collection_finish (Collection *collection)
{
  GHashTableIter tables, replicas;
  gpointer name, set, replica;
  for (g_hash_table_iter_init (&tables, collection->tables);
       g_hash_table_iter_next (&tables, &name, &set);)
    {
      g_autoptr (GPtrArray) segments = g_ptr_array_new ();
      for (g_hash_table_iter_init (&replicas, set);
           g_hash_table_iter_next (&replicas, &replica, NULL);)
        g_ptr_array_add (segments, replica);
      g_ptr_array_add (collection->snapshot->tables, table_new (name, segments));
    }
  snapshot_sort (collection->snapshot);
  return snapshot_ref (collection->snapshot);
}
