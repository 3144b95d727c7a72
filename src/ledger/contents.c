#include "contents.h"

static History
history_new (void)
{
  return (History){ g_hash_table_new (NULL, NULL), g_hash_table_new_full (NULL, NULL, NULL, g_free),
                    G_QUEUE_INIT };
}

static void
history_clear (History *history)
{
  g_hash_table_unref (history->tier_directories);
  g_hash_table_unref (history->mtimes);
  g_queue_clear_full (&history->changes, (GDestroyNotify)change_unref);
}

void
history_put_mtime (History *history, const char *scope, MtimeRecord record)
{
  g_hash_table_insert (history->mtimes, (gpointer)intern (scope),
                       g_memdup2 (&record, sizeof record));
}

void
history_add_change (History *history, Change *change)
{
  g_queue_push_tail (&history->changes, change);
  if (history->changes.length > CHANGES_KEPT)
    change_unref (g_queue_pop_head (&history->changes));
}

void
history_merge (History *history, const History *theirs)
{
  GHashTableIter iterator;
  g_hash_table_iter_init (&iterator, theirs->tier_directories);
  for (gpointer pinot_path; g_hash_table_iter_next (&iterator, &pinot_path, NULL);)
    g_hash_table_add (history->tier_directories, pinot_path);

  g_hash_table_iter_init (&iterator, theirs->mtimes);
  for (gpointer scope, record; g_hash_table_iter_next (&iterator, &scope, &record);)
    if (!g_hash_table_contains (history->mtimes, scope))
      history_put_mtime (history, scope, *(MtimeRecord *)record);

  const Change *oldest = g_queue_peek_head (&history->changes);
  for (const GList *link = theirs->changes.tail;
       link != NULL && history->changes.length < CHANGES_KEPT; link = link->prev)
    if (oldest == NULL || ((Change *)link->data)->time_ms < oldest->time_ms)
      g_queue_push_head (&history->changes, change_ref (link->data));
}

Contents *
contents_new (void)
{
  Contents *contents = g_new (Contents, 1);
  *contents = (Contents){ 0, row_set_new (), history_new () };
  return contents;
}

void
contents_free (Contents *contents)
{
  row_set_free (contents->rows);
  history_clear (&contents->history);
  g_free (contents);
}

Batch *
contents_to_batch (const Contents *contents)
{
  Batch *batch = batch_new (contents->origin);
  const GPtrArray *rows = row_set_list (contents->rows);
  for (guint i = 0; i < rows->len; i++)
    batch_add_row (batch, rows->pdata[i]);
  history_merge (&batch->history, &contents->history);
  return batch;
}

bool
contents_expire (Contents *contents, const ServerDirs *dirs, GHashTable *in_use)
{
  bool has_dropped = row_set_expire (contents->rows);
  g_autoptr (GHashTable) in_rows = g_hash_table_new (NULL, NULL);
  const GPtrArray *rows = row_set_list (contents->rows);
  for (guint i = 0; i < rows->len; i++)
    {
      const SegmentInfo *info = &((Row *)rows->pdata[i])->segment->info;
      g_hash_table_add (in_rows, (gpointer)info->table);
      g_hash_table_add (in_rows, (gpointer)info->tier_root);
    }

  GHashTableIter iterator;
  g_hash_table_iter_init (&iterator, contents->history.mtimes);
  for (gpointer scope; g_hash_table_iter_next (&iterator, &scope, NULL);)
    if (*(char *)scope != '/' && !g_hash_table_contains (in_rows, scope)
        && !g_hash_table_contains (in_use, scope))
      g_hash_table_iter_remove (&iterator), has_dropped = true;

  g_hash_table_iter_init (&iterator, contents->history.tier_directories);
  for (gpointer pinot_path; g_hash_table_iter_next (&iterator, &pinot_path, NULL);)
    if (!g_hash_table_contains (in_rows, pinot_path)
        && !g_hash_table_contains (in_use, server_dirs_root (dirs, pinot_path)))
      g_hash_table_iter_remove (&iterator), has_dropped = true;
  return has_dropped;
}

Batch *
batch_new (guint32 origin)
{
  Batch *batch = g_new (Batch, 1);
  *batch = (Batch){ origin, g_array_new (false, false, sizeof (Row)), history_new () };
  g_array_set_clear_func (batch->rows, (GDestroyNotify)row_clear);
  return batch;
}

void
batch_free (Batch *batch)
{
  g_array_unref (batch->rows);
  history_clear (&batch->history);
  g_free (batch);
}

void
batch_add_row (Batch *batch, const Row *row)
{
  Row copy = { segment_ref (row->segment), stat_cache_ref (row->stat_cache),
               .version = row->version, .gone_at = row->gone_at };
  g_array_append_val (batch->rows, copy);
}

bool
batch_is_empty (const Batch *batch)
{
  return batch->rows->len == 0 && batch->history.changes.length == 0
         && g_hash_table_size (batch->history.tier_directories) == 0
         && g_hash_table_size (batch->history.mtimes) == 0;
}
