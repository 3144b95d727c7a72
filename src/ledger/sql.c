#include "sql.h"

#include <errno.h>

/* No table reaches this row id, so the search for rows after damage ends here. */
#define MAX_ROW_ID ((gint64)1 << 40)

/* SQLite reports some failed reads as a malformed database. Returns the errno of such a read, or
 * 0. */
static int
failed_read (sqlite3 *db)
{
  const int pointers[] = { SQLITE_FCNTL_FILE_POINTER, SQLITE_FCNTL_JOURNAL_POINTER };
  for (gsize i = 0; i < G_N_ELEMENTS (pointers); i++)
    {
      sqlite3_file *file = NULL;
      int cause = 0;
      sqlite3_file_control (db, NULL, pointers[i], (void *)&file);
      if (file != NULL && file->pMethods != NULL)
        file->pMethods->xFileControl (file, SQLITE_FCNTL_LAST_ERRNO, &cause);
      if (cause == EIO || cause == ENXIO || cause == ERANGE)
        return cause;
    }
  return 0;
}

bool
sql_fail (sqlite3 *db, GError **error)
{
  int code = sqlite3_errcode (db) & 0xff, cause = sqlite3_system_errno (db);
  bool is_corrupt = code == SQLITE_CORRUPT || code == SQLITE_NOTADB;
  int read_error = is_corrupt ? failed_read (db) : 0;
  if (read_error != 0)
    return store_fail (error, STORE_ERROR_FAILED, "%s", g_strerror (read_error));

  bool has_cause = cause != 0 && (code == SQLITE_IOERR || code == SQLITE_CANTOPEN);
  return store_fail (error, is_corrupt ? STORE_ERROR_CORRUPT : STORE_ERROR_FAILED, "%s%s%s",
                     sqlite3_errmsg (db), has_cause ? ": " : "",
                     has_cause ? g_strerror (cause) : "");
}

bool
sql_execute (sqlite3 *db, const char *sql, GError **error)
{
  return sqlite3_exec (db, sql, NULL, NULL, NULL) == SQLITE_OK || sql_fail (db, error);
}

sqlite3_stmt *
sql_prepare (sqlite3 *db, const char *sql, GError **error)
{
  sqlite3_stmt *statement = NULL;
  if (sqlite3_prepare_v2 (db, sql, -1, &statement, NULL) != SQLITE_OK)
    sql_fail (db, error);
  return statement;
}

void
sql_bind (sqlite3_stmt *statement, const char *types, ...)
{
  va_list arguments;
  va_start (arguments, types);
  sqlite3_reset (statement);
  for (int i = 0; types[i] != '\0'; i++)
    if (types[i] == 's')
      sqlite3_bind_text (statement, i + 1, va_arg (arguments, const char *), -1, SQLITE_STATIC);
    else if (types[i] == 'i')
      sqlite3_bind_int64 (statement, i + 1, va_arg (arguments, gint64));
    else
      {
        const void *bytes = va_arg (arguments, const void *);
        sqlite3_bind_blob64 (statement, i + 1, bytes, va_arg (arguments, gsize), SQLITE_STATIC);
      }
  va_end (arguments);
}

bool
sql_next_row (sqlite3_stmt *statement, GError **error)
{
  int result = sqlite3_step (statement);
  if (result != SQLITE_ROW && result != SQLITE_DONE)
    sql_fail (sqlite3_db_handle (statement), error);
  return result == SQLITE_ROW;
}

bool
sql_run (sqlite3_stmt *statement, GError **error)
{
  return sqlite3_step (statement) == SQLITE_DONE || sql_fail (sqlite3_db_handle (statement), error);
}

bool
sql_read_table (sqlite3 *db, const char *table, const char *columns, Loader *loader,
                SqlRowFunc func, gpointer user_data, GError **error)
{
  g_autofree char *sql =
      g_strdup_printf ("SELECT %s, rowid FROM %s WHERE rowid >= ?", columns, table);
  g_autoptr (sqlite3_stmt) rows = sql_prepare (db, sql, error);
  if (rows == NULL)
    return false;

  /* The steps grow with the distance from the last good row, so that the search soon ends. */
  for (gint64 next = 0, last_good = 0; next < MAX_ROW_ID; next += 1 + (next - last_good) / 256)
    {
      g_autoptr (GError) cause = NULL;
      for (sql_bind (rows, "i", next); sql_next_row (rows, &cause);)
        {
          gint64 id = sqlite3_column_int64 (rows, sqlite3_column_count (rows) - 1);
          if (!func (rows, user_data))
            loader_note_damage (loader, "a row of the database is damaged");
          else if (id >= next && id < MAX_ROW_ID)
            next = last_good = id;
        }
      if (cause == NULL)
        break;
      if (cause->code != STORE_ERROR_CORRUPT)
        return store_fail (error, cause->code, "%s", cause->message);
      loader_note_damage (loader, cause->message);
    }
  return true;
}
