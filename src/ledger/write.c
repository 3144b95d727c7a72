#include "ledger/record.h"
#include "rows.h"

#include <time.h>

static gboolean
write_shared (sqlite3_stmt *insert, GHashTable *written, const Shared *value, GError **error)
{
  if (value == NULL || !g_hash_table_add (written, (gpointer)value))
    return TRUE;
  store_bind (insert, "ib", (gint64)value->hash, value->bytes, (gsize)value->length);
  return store_run (insert, error);
}

static gboolean
write_segments (Ledger *ledger, GError **error)
{
  g_autoptr (sqlite3_stmt) insert_shared =
      store_prepare (ledger->db, "INSERT OR IGNORE INTO shared VALUES (?, ?)", error);
  if (insert_shared == NULL)
    return FALSE;
  g_autoptr (sqlite3_stmt) insert = store_prepare (
      ledger->db,
      "INSERT INTO segments VALUES (?, ?, ?, nullif (?, 0), ?, nullif (?, 0), ?) ON CONFLICT DO "
      "UPDATE"
      " SET gone_at = excluded.gone_at, shape = excluded.shape, layout = excluded.layout,"
      " record = excluded.record",
      error);
  if (insert == NULL)
    return FALSE;

  g_autoptr (GHashTable) written = g_hash_table_new (NULL, NULL);
  g_autoptr (GString) record = g_string_new (NULL);
  for (guint i = 0; i < ledger->unwritten_in_order->len; i++)
    {
      const Row *row = ledger->unwritten_in_order->pdata[i];
      const SegmentInfo *info = &row->segment->info;
      const Shared *shape = &row->segment->shape->shared;
      const Shared *layout = row->stat_cache != NULL ? row->stat_cache->layout : NULL;
      record_encode (record, row->segment, row->stat_cache);
      store_bind (insert, "ssiiiib", info->table, info->name, info->crc, row->gone_at,
                  (gint64)shape->hash, (gint64)(layout != NULL ? layout->hash : 0), record->str,
                  record->len);
      if (!write_shared (insert_shared, written, shape, error)
          || !write_shared (insert_shared, written, layout, error) || !store_run (insert, error))
        return FALSE;
    }
  return TRUE;
}

static gboolean
write_tier_directories (Ledger *ledger, GError **error)
{
  g_autoptr (sqlite3_stmt) insert =
      store_prepare (ledger->db, "INSERT OR IGNORE INTO tier_directories VALUES (?)", error);
  gboolean written = insert != NULL;
  g_autoptr (GPtrArray) paths = ledger_list_tier_directories (ledger);
  for (guint i = 0; written && i < paths->len; i++)
    {
      store_bind (insert, "s", paths->pdata[i]);
      written = store_run (insert, error);
    }
  return written;
}

static gboolean
write_datings (Ledger *ledger, GError **error)
{
  g_autoptr (sqlite3_stmt) insert =
      store_prepare (ledger->db, "INSERT OR REPLACE INTO dates VALUES (?, ?, ?)", error);
  gboolean written = insert != NULL;
  GHashTableIter iterator;
  g_hash_table_iter_init (&iterator, ledger->unwritten_scopes);
  for (gpointer scope; written && g_hash_table_iter_next (&iterator, &scope, NULL);)
    {
      MtimeRecord dating = ledger_dating (ledger, scope);
      store_bind (insert, "sii", scope, (gint64)dating.digest, dating.mtime);
      written = store_run (insert, error);
    }
  return written;
}

static gboolean
write_changes (Ledger *ledger, GError **error)
{
  g_autoptr (sqlite3_stmt) insert = store_prepare (
      ledger->db, "INSERT INTO changes VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", error);
  gboolean written = insert != NULL;
  for (const GList *link = g_queue_peek_nth_link (
           &ledger->changes, ledger->changes.length - ledger->unwritten_changes);
       written && link != NULL; link = link->next)
    {
      const Change *change = link->data;
      store_bind (insert, "iissssssii", change->time_ms, (gint64)change->kind, change->table,
                  change->segment, change->tier, change->old_tier, change->column, change->index,
                  change->old_size, change->new_size);
      written = store_run (insert, error);
    }
  return written
         && store_execute (
             ledger->db,
             "DELETE FROM changes WHERE id <= (SELECT max (id) FROM changes) - " G_STRINGIFY (
                 CHANGES_KEPT),
             error);
}

static gboolean
tidy (Ledger *ledger, GError **error)
{
  g_autofree char *sql = g_strdup_printf (
      "DELETE FROM segments WHERE gone_at < %" G_GINT64_FORMAT ";"
      "DELETE FROM shared WHERE hash NOT IN"
      " (SELECT shape FROM segments UNION SELECT layout FROM segments WHERE layout IS NOT NULL)",
      (gint64)time (NULL) - LEDGER_KEEPS_GONE_SECONDS);
  return store_execute (ledger->db, sql, error);
}

gboolean
ledger_write (Ledger *ledger, GError **error)
{
  if (store_execute (ledger->db, "BEGIN IMMEDIATE", error)
      && (ledger->unwritten_in_order->len == 0 || write_segments (ledger, error))
      && (!ledger->has_unwritten_directories || write_tier_directories (ledger, error))
      && write_datings (ledger, error)
      && (ledger->unwritten_changes == 0 || write_changes (ledger, error))
      && (!ledger->is_untidy || tidy (ledger, error))
      && store_execute (ledger->db, "COMMIT", error))
    return TRUE;
  store_execute (ledger->db, "ROLLBACK", NULL);
  return FALSE;
}

gboolean
ledger_send_request (Ledger *ledger, ForgetRequest *request, GError **error)
{
  /* A process's connections share one map of the log's index, and a reader's is read-only. */
  g_clear_pointer (&ledger->db, sqlite3_close_v2);
  sqlite3 *db = ledger->db = store_open_to_write (ledger->store, error);
  g_autoptr (sqlite3_stmt) insert =
      db != NULL ? store_prepare (db, "INSERT INTO requests VALUES (NULL, ?, ?, ?)", error) : NULL;
  if (insert == NULL)
    return FALSE;
  store_bind (insert, "sss", request->table, request->column, request->id);
  if (!store_run (insert, error))
    return FALSE;
  request->number = sqlite3_last_insert_rowid (db);
  return TRUE;
}

void
ledger_finish_request (Ledger *ledger, const ForgetRequest *request)
{
  g_autoptr (GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new (&ledger->lock);
  g_autofree char *sql =
      g_strdup_printf ("DELETE FROM requests WHERE id = %" G_GINT64_FORMAT, request->number);
  if (ledger->writable)
    ledger->has_unsynced |= store_execute (ledger->db, sql, NULL);
}
