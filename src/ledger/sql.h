/* SQLite's calls, with errors in STORE_ERROR. */
#pragma once

#include "loader.h"
#include "state-dir.h"

#include <sqlite3.h>

/* Sets @error from @db's last failure, and returns false. */
bool sql_fail (sqlite3 *db, GError **error);

bool sql_execute (sqlite3 *db, const char *sql, GError **error);
sqlite3_stmt *sql_prepare (sqlite3 *db, const char *sql, GError **error);

/* Resets @statement and binds the arguments, one for each letter of @types: s is a string or NULL,
 * i a gint64, and b a pointer and a gsize. They must last until the statement has run. */
void sql_bind (sqlite3_stmt *statement, const char *types, ...);

/* Runs a statement that gives no rows. */
bool sql_run (sqlite3_stmt *statement, GError **error);

/* True for each row. At the end it is false, with @error set if that was a failure. */
bool sql_next_row (sqlite3_stmt *statement, GError **error);

/* Returns false if the row is damaged. */
typedef bool (*SqlRowFunc) (sqlite3_stmt *row, gpointer user_data);

/* Calls @func with @columns of each row of @table that can be reached. Damage is no error: it is
 * noted in @loader, and the reading goes on behind it. */
bool sql_read_table (sqlite3 *db, const char *table, const char *columns, Loader *loader,
                     SqlRowFunc func, gpointer user_data, GError **error);

static inline const char *
sql_text (sqlite3_stmt *row, int column)
{
  return (const char *)sqlite3_column_text (row, column);
}

G_DEFINE_AUTOPTR_CLEANUP_FUNC (sqlite3, sqlite3_close_v2)
G_DEFINE_AUTOPTR_CLEANUP_FUNC (sqlite3_stmt, sqlite3_finalize)
