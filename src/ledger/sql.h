/* Wraps SQLite's calls, and reports their errors in STORE_ERROR. */
#pragma once

#include "loader.h"
#include "state-dir.h"

#include <sqlite3.h>

/* Sets @error from @db's last failure, and returns false. */
bool sql_fail (sqlite3 *db, GError **error);

bool sql_execute (sqlite3 *db, const char *sql, GError **error);
sqlite3_stmt *sql_prepare (sqlite3 *db, const char *sql, GError **error);

/* Resets @statement and binds one argument for each letter of @types: s is a string or NULL, i is a
 * gint64, and b is a pointer and a gsize. They must stay valid until the statement has run. */
void sql_bind (sqlite3_stmt *statement, const char *types, ...);

/* Runs a statement that gives no rows. */
bool sql_run (sqlite3_stmt *statement, GError **error);

/* Steps to the next row. Returns false at the end, or with @error set after a failure. */
bool sql_next_row (sqlite3_stmt *statement, GError **error);

/* Returns false if the row is damaged. */
typedef bool (*SqlRowFunc) (sqlite3_stmt *row, gpointer user_data);

/* Calls @func with @columns of each readable row of @table. Damage is not an error. It is noted in
 * @loader, and reading continues after it. */
bool sql_read_table (sqlite3 *db, const char *table, const char *columns, Loader *loader,
                     SqlRowFunc func, gpointer user_data, GError **error);

static inline const char *
sql_text (sqlite3_stmt *row, int column)
{
  return (const char *)sqlite3_column_text (row, column);
}

G_DEFINE_AUTOPTR_CLEANUP_FUNC (sqlite3, sqlite3_close_v2)
G_DEFINE_AUTOPTR_CLEANUP_FUNC (sqlite3_stmt, sqlite3_finalize)
