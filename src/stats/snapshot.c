#include "stats/snapshot.h"

#include "base/text.h"

#include <time.h>
#include <unistd.h>

Snapshot *
snapshot_new (CompressionMode mode)
{
  Snapshot *snapshot = g_atomic_rc_box_new0 (Snapshot);
  snapshot->mtime = snapshot->epoch = time (NULL);
  snapshot->mode = mode;
  snapshot->access = (Access){ geteuid (), getegid (), 0555 };
  snapshot->servers = g_ptr_array_new ();
  snapshot->tables = g_ptr_array_new_with_free_func ((GDestroyNotify)table_unref);
  snapshot->problems = problem_array_new ();
  return snapshot;
}

static void
snapshot_clear (Snapshot *snapshot)
{
  g_ptr_array_unref (snapshot->servers);
  g_ptr_array_unref (snapshot->tables);
  g_ptr_array_unref (snapshot->problems);
  g_clear_pointer (&snapshot->usage, g_array_unref);
  g_clear_pointer (&snapshot->changes, g_ptr_array_unref);
}

Snapshot *
snapshot_ref (Snapshot *snapshot)
{
  return g_atomic_rc_box_acquire (snapshot);
}

void
snapshot_unref (Snapshot *snapshot)
{
  g_atomic_rc_box_release_full (snapshot, (GDestroyNotify)snapshot_clear);
}

static int
compare_tables (gconstpointer a, gconstpointer b)
{
  return strcmp ((*(Table *const *)a)->name, (*(Table *const *)b)->name);
}

static int
compare_usage (gconstpointer a, gconstpointer b)
{
  const TableUsage *x = a, *y = b;
  return strcmp (x->server, y->server)
             ?: strcmp (x->mount_point, y->mount_point) ?: g_strcmp0 (x->table, y->table);
}

/* Several roots may have files outside every table on one filesystem. */
static void
sort_usage (GArray *usage)
{
  g_array_sort (usage, compare_usage);
  TableUsage *all = (TableUsage *)usage->data;
  guint kept = 0;
  for (guint i = 0; i < usage->len; i++)
    if (kept == 0 || compare_usage (&all[kept - 1], &all[i]) != 0)
      all[kept++] = all[i];
    else
      for (Bucket bucket = 0; bucket < N_BUCKETS; bucket++)
        usage_add (&all[kept - 1].buckets[bucket], &all[i].buckets[bucket]);
  g_array_set_size (usage, kept);
}

void
snapshot_sort (Snapshot *snapshot)
{
  g_ptr_array_sort (snapshot->servers, text_compare_indirect);
  g_ptr_array_sort (snapshot->tables, compare_tables);
  g_ptr_array_sort (snapshot->problems, problem_compare_indirect);
  if (snapshot->usage != NULL)
    sort_usage (snapshot->usage);
}

Table *
snapshot_find_table (const Snapshot *snapshot, const char *name)
{
  if (snapshot->tables->len == 0)
    return NULL;
  const Table *wanted = &(Table){ .name = name };
  Table **found = bsearch (&wanted, snapshot->tables->pdata, snapshot->tables->len, sizeof wanted,
                           compare_tables);
  return found != NULL ? *found : NULL;
}

GPtrArray *
snapshot_list_problems (const Snapshot *snapshot)
{
  GPtrArray *problems = g_ptr_array_new ();
  g_ptr_array_extend (problems, snapshot->problems, NULL, NULL);
  for (guint i = 0; i < snapshot->tables->len; i++)
    g_ptr_array_extend (problems, ((Table *)snapshot->tables->pdata[i])->problems, NULL, NULL);
  g_ptr_array_sort (problems, problem_compare_indirect);
  return problems;
}

static void
merge_tables (Snapshot *merged, Snapshot *const *snapshots, guint n)
{
  g_autoptr (GHashTable) segments_by_table =
      g_hash_table_new_full (NULL, NULL, NULL, (GDestroyNotify)g_ptr_array_unref);
  for (guint i = 0; i < n; i++)
    {
      const GPtrArray *tables = snapshots[i]->tables;
      for (guint j = 0; j < tables->len; j++)
        {
          const Table *table = tables->pdata[j];
          GPtrArray *segments = g_hash_table_lookup (segments_by_table, table->name);
          if (segments == NULL)
            g_hash_table_insert (segments_by_table, (gpointer)table->name,
                                 segments = g_ptr_array_new ());
          g_ptr_array_extend (segments, table->segments, NULL, NULL);
        }
    }

  GHashTableIter iterator;
  gpointer name, segments;
  for (g_hash_table_iter_init (&iterator, segments_by_table);
       g_hash_table_iter_next (&iterator, &name, &segments);)
    g_ptr_array_add (merged->tables, table_new (name, segments));
}

Snapshot *
snapshot_merge (Snapshot *const *snapshots, guint n)
{
  Snapshot *first = snapshots[0];
  if (n == 1)
    return snapshot_ref (first);

  g_autoptr (Snapshot) merged = snapshot_new (first->mode);
  merged->usage = g_array_new (false, false, sizeof (TableUsage));
  bool one_owner = true;
  for (guint i = 0; i < n; i++)
    {
      const Snapshot *part = snapshots[i];
      merged->mode = MAX (merged->mode, part->mode);
      one_owner &= part->access.uid == first->access.uid && part->access.gid == first->access.gid;
      g_ptr_array_extend (merged->servers, part->servers, NULL, NULL);
      problem_array_extend (merged->problems, part->problems);
      if (part->usage == NULL)
        g_clear_pointer (&merged->usage, g_array_unref);
      else if (merged->usage != NULL)
        g_array_append_vals (merged->usage, part->usage->data, part->usage->len);
    }

  if (one_owner)
    merged->access = first->access;
  for (guint i = 0; i < n; i++)
    access_narrow (&merged->access, snapshots[i]->access.gid, snapshots[i]->access.mode);

  merge_tables (merged, snapshots, n);
  snapshot_sort (merged);
  return g_steal_pointer (&merged);
}
