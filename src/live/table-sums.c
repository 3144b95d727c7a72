#include "table-sums.h"

TableSums
table_sums_init (const char *server, const char *table)
{
  return (TableSums){ { .server = server, .table = table },
                      g_array_new (false, false, sizeof (TableUsage)),
                      g_hash_table_new (NULL, NULL),
                      NULL,
                      0 };
}

void
table_sums_clear (TableSums *sums)
{
  g_array_unref (sums->usage);
  g_hash_table_unref (sums->caches_with_problems);
  g_clear_pointer (&sums->draft, table_draft_free);
}

void
table_sums_replace_segment (TableSums *sums, Table *latest, Segment *before, Segment *after)
{
  if (before == after)
    return;
  if (sums->draft == NULL)
    sums->draft = table_draft_new (sums->blank.table, latest);
  table_draft_replace (sums->draft, before, after);
  sums->n_segments += (after != NULL) - (before != NULL);
}

static void
add_usage (TableSums *sums, const BucketUsage *term, int sign)
{
  guint i = 0;
  while (i < sums->usage->len
         && g_array_index (sums->usage, TableUsage, i).mount_point != term->mount_point)
    i++;
  if (i == sums->usage->len)
    g_array_append_val (sums->usage, sums->blank);

  TableUsage *usage = &g_array_index (sums->usage, TableUsage, i);
  usage->mount_point = term->mount_point;
  usage->buckets[term->bucket].apparent += sign * (Sum)term->apparent;
  usage->buckets[term->bucket].allocated += sign * (Sum)term->allocated;
  if (sign < 0 && memcmp (usage->buckets, sums->blank.buckets, sizeof usage->buckets) == 0)
    g_array_remove_index_fast (sums->usage, i);
}

void
table_sums_replace_usage (TableSums *sums, const StatCache *before, const StatCache *after)
{
  if (before == after)
    return;
  for (guint i = 0; before != NULL && i < before->n_usages; i++)
    add_usage (sums, &before->usages[i], -1);
  for (guint i = 0; after != NULL && i < after->n_usages; i++)
    add_usage (sums, &after->usages[i], 1);
  g_hash_table_remove (sums->caches_with_problems, before);
  if (after != NULL && after->problems != NULL)
    g_hash_table_add (sums->caches_with_problems, (gpointer)after);
}

void
table_sums_list_problems (const TableSums *sums, GPtrArray *problems)
{
  GHashTableIter iterator;
  g_hash_table_iter_init (&iterator, sums->caches_with_problems);
  for (gpointer cache; g_hash_table_iter_next (&iterator, &cache, NULL);)
    problem_array_extend (problems, ((StatCache *)cache)->problems);
}
