/* Each row of the table `dates` is an MtimeRecord. */
#include "tables.h"

static bool
read_row (sqlite3_stmt *row, gpointer history)
{
  const char *scope = sql_text (row, 0);
  if (scope != NULL)
    history_put_mtime (history, scope,
                       (MtimeRecord){ sqlite3_column_int64 (row, 1),
                                      CLAMP (sqlite3_column_int64 (row, 2), 0, time (NULL) + 1) });
  return scope != NULL;
}

static bool
read_mtimes (sqlite3 *db, Loader *loader, GError **error)
{
  return sql_read_table (db, "dates", "scope, digest, mtime", loader, read_row,
                         &loader->contents->history, error);
}

static bool
write_mtimes (sqlite3 *db, const Batch *batch, GError **error)
{
  g_autoptr (sqlite3_stmt) insert = sql_prepare (
      db, "INSERT INTO dates VALUES (?, ?, ?) ON CONFLICT DO UPDATE SET digest = ?2, mtime = ?3",
      error);
  bool is_written = insert != NULL;
  GHashTableIter iterator;
  g_hash_table_iter_init (&iterator, batch->history.mtimes);
  for (gpointer scope, value; is_written && g_hash_table_iter_next (&iterator, &scope, &value);)
    {
      const MtimeRecord *record = value;
      sql_bind (insert, "sii", scope, (gint64)record->digest, record->mtime);
      is_written = sql_run (insert, error);
    }
  return is_written;
}

const SqlTable MTIMES_TABLE = { read_mtimes, write_mtimes };
