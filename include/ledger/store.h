/* The ledger's files: where they are, who may have them open, and which format they are in. */
#pragma once

#include "model/access.h"

#include <glib.h>
#include <sqlite3.h>
#include <stdbool.h>
#include <sys/types.h>

#define LEDGER_FILE "ledger.db"
#define LEDGER_FORMAT_VERSION 1

#define STORE_ERROR (store_error_quark ())

typedef enum
{
  STORE_ERROR_ABSENT,
  STORE_ERROR_LOCKED,
  STORE_ERROR_LINK, /* a symbolic link is in the place of its directory or a file */
  STORE_ERROR_CORRUPT,
  STORE_ERROR_NEWER,
  STORE_ERROR_FAILED,
} StoreError;

GQuark store_error_quark (void);

typedef struct
{
  char *directory;
  char *path; /* of the database */
  int directory_fd;
  int lock_fd;
  ino_t inode; /* of the database when it was opened for writing */
} Store;

Store *store_new (const char *directory);
void store_free (Store *store);

/* Changes no file, and makes none. */
sqlite3 *store_open_to_read (Store *store, GError **error);

/* Makes the directory if need be, and takes the lock that only one writer can have. It waits a
 * moment for a daemon that is on its way out if @patient. */
gboolean store_lock (Store *store, bool patient, GError **error);

/* Makes the database if need be. Without the lock, only requests may be written. */
sqlite3 *store_open_to_write (Store *store, GError **error);

/* Whether the database that was opened for writing is still the one at its path. */
bool store_is_in_place (const Store *store);

/* Renames the database, which must be closed. Returns: (transfer full): its new path. */
char *store_set_aside (Store *store, GError **error);

/* Lets those read the files who may read the tree. Root also gives them to its owner. */
void store_share (Store *store, const Access *access);

gboolean store_execute (sqlite3 *db, const char *sql, GError **error);
sqlite3_stmt *store_prepare (sqlite3 *db, const char *sql, GError **error);

/* Binds the arguments, one for each letter of @types: s a string or NULL, i a gint64, b a pointer
 * and a gsize. They must last until the statement has run. */
void store_bind (sqlite3_stmt *statement, const char *types, ...);

/* Runs a statement that gives no rows, and readies it for the next time. */
gboolean store_run (sqlite3_stmt *statement, GError **error);

/* TRUE for each row. At the end it is FALSE, with @error set if that was a failure. */
bool store_next_row (sqlite3_stmt *statement, GError **error);

static inline const char *
store_text (sqlite3_stmt *statement, int column)
{
  return (const char *)sqlite3_column_text (statement, column);
}

G_DEFINE_AUTOPTR_CLEANUP_FUNC (Store, store_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC (sqlite3, sqlite3_close_v2)
G_DEFINE_AUTOPTR_CLEANUP_FUNC (sqlite3_stmt, sqlite3_finalize)
