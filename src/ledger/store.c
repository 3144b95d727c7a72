#include "ledger/store.h"

#include "base/fd.h"
#include "ledger/blank-log.h"
#include "scan/data-dir.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/stat.h>

#define LOG_FILE LEDGER_FILE "-wal"
#define LOG_INDEX_FILE LEDGER_FILE "-shm"
#define LOCK_FILE "lock"
#define LOCK_PATIENCE_MS 1000
#define BUSY_TIMEOUT_MS 2000

/* "SGST" */
#define APPLICATION_ID 0x53475354

/* A row of `segments` with a gone_at is kept in case the segment comes back. Its record is
 * described in record.c; its shape and layout are rows of `shared`. A row of `dates` holds the
 * mtime of a table's files, or of others, and a digest of what they showed. */
static const char schema[] =
    "CREATE TABLE segments (table_name TEXT NOT NULL, name TEXT NOT NULL, crc INTEGER NOT NULL,"
    "  gone_at INTEGER, shape INTEGER NOT NULL, layout INTEGER, record BLOB NOT NULL,"
    "  PRIMARY KEY (table_name, name, crc));"
    "CREATE TABLE shared (hash INTEGER PRIMARY KEY, bytes BLOB NOT NULL);"
    "CREATE TABLE tier_directories (path TEXT PRIMARY KEY);"
    "CREATE TABLE dates (scope TEXT PRIMARY KEY, digest INTEGER NOT NULL, mtime INTEGER NOT NULL);"
    "CREATE TABLE changes (id INTEGER PRIMARY KEY, time_ms INTEGER NOT NULL, kind INTEGER NOT NULL,"
    "  table_name TEXT NOT NULL, segment TEXT NOT NULL, tier TEXT NOT NULL, old_tier TEXT,"
    "  column_name TEXT, index_id TEXT, old_size INTEGER NOT NULL, new_size INTEGER NOT NULL);"
    "CREATE TABLE requests (id INTEGER PRIMARY KEY AUTOINCREMENT, table_name TEXT NOT NULL,"
    "  column_name TEXT, index_id TEXT NOT NULL);"
    "PRAGMA application_id = " G_STRINGIFY (APPLICATION_ID) ";"
                                                            "PRAGMA user_version = " G_STRINGIFY (
                                                                LEDGER_FORMAT_VERSION) ";";

static const char *const files[] = { LEDGER_FILE, LOG_FILE, LOG_INDEX_FILE };

GQuark
store_error_quark (void)
{
  return g_quark_from_static_string ("segstat_store_error");
}

Store *
store_new (const char *directory)
{
  Store *store = g_new (Store, 1);
  *store =
      (Store){ g_strdup (directory), g_build_filename (directory, LEDGER_FILE, NULL), -1, -1, 0 };
  return store;
}

void
store_free (Store *store)
{
  fd_clear (&store->directory_fd);
  fd_clear (&store->lock_fd);
  g_free (store->directory);
  g_free (store->path);
  g_free (store);
}

static bool
is_in_data_dir (const Store *store)
{
  return g_str_has_suffix (store->directory, "/" STATE_DIR_NAME);
}

static gboolean
fail_on_file (GError **error, const char *directory, const char *name)
{
  int cause = errno;
  g_autofree char *path = g_build_filename (directory, name, NULL);
  if (g_file_test (path, G_FILE_TEST_IS_SYMLINK))
    g_set_error (error, STORE_ERROR, STORE_ERROR_LINK,
                 "%s is a symbolic link, which is not followed; use state=DIR to keep the ledger "
                 "elsewhere",
                 path);
  else
    g_set_error (error, STORE_ERROR, cause == ENOENT ? STORE_ERROR_ABSENT : STORE_ERROR_FAILED,
                 "%s: %s", path, g_strerror (cause));
  return FALSE;
}

/* Whoever owns the data directory could point a link at anything that root may write. */
static gboolean
open_directory (Store *store, GError **error)
{
  fd_clear (&store->directory_fd);
  store->directory_fd = open (store->directory, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
  if (store->directory_fd < 0)
    return fail_on_file (error, store->directory, NULL);

  for (gsize i = 0; i < G_N_ELEMENTS (files); i++)
    {
      struct stat status;
      if (fstatat (store->directory_fd, files[i], &status, AT_SYMLINK_NOFOLLOW) == 0
          && !S_ISREG (status.st_mode))
        {
          errno = EINVAL;
          return fail_on_file (error, store->directory, files[i]);
        }
    }
  return TRUE;
}

static bool
has_file (const Store *store, const char *name)
{
  return faccessat (store->directory_fd, name, F_OK, AT_SYMLINK_NOFOLLOW) == 0;
}

/* SQLite reports a read that fails in one of these ways as a malformed database. */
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

/* Sets @error from @db's last failure, and returns FALSE. */
static gboolean
store_fail (sqlite3 *db, GError **error)
{
  /* Our statements fail with a plain error only on a schema that is not ours. */
  int code = sqlite3_errcode (db) & 0xff, cause = sqlite3_system_errno (db);
  bool corrupt = code == SQLITE_CORRUPT || code == SQLITE_NOTADB || code == SQLITE_ERROR;
  int read_error = corrupt ? failed_read (db) : 0;
  if (read_error != 0)
    {
      g_set_error_literal (error, STORE_ERROR, STORE_ERROR_FAILED, g_strerror (read_error));
      return FALSE;
    }

  bool has_cause = cause != 0 && (code == SQLITE_IOERR || code == SQLITE_CANTOPEN);
  g_set_error (error, STORE_ERROR, corrupt ? STORE_ERROR_CORRUPT : STORE_ERROR_FAILED, "%s%s%s",
               sqlite3_errmsg (db), has_cause ? ": " : "", has_cause ? g_strerror (cause) : "");
  return FALSE;
}

gboolean
store_execute (sqlite3 *db, const char *sql, GError **error)
{
  return sqlite3_exec (db, sql, NULL, NULL, NULL) == SQLITE_OK || store_fail (db, error);
}

sqlite3_stmt *
store_prepare (sqlite3 *db, const char *sql, GError **error)
{
  sqlite3_stmt *statement = NULL;
  if (sqlite3_prepare_v2 (db, sql, -1, &statement, NULL) != SQLITE_OK)
    store_fail (db, error);
  return statement;
}

void
store_bind (sqlite3_stmt *statement, const char *types, ...)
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
store_next_row (sqlite3_stmt *statement, GError **error)
{
  int result = sqlite3_step (statement);
  if (result != SQLITE_ROW && result != SQLITE_DONE)
    store_fail (sqlite3_db_handle (statement), error);
  return result == SQLITE_ROW;
}

gboolean
store_run (sqlite3_stmt *statement, GError **error)
{
  return sqlite3_step (statement) == SQLITE_DONE
         || store_fail (sqlite3_db_handle (statement), error);
}

static gboolean
read_number (sqlite3 *db, const char *sql, int *out, GError **error)
{
  g_autoptr (sqlite3_stmt) row = store_prepare (db, sql, error);
  if (row == NULL || !store_next_row (row, error))
    return FALSE;
  *out = sqlite3_column_int (row, 0);
  return TRUE;
}

/* STORE_ERROR_ABSENT for a database that has nothing in it yet. */
static gboolean
check_format (sqlite3 *db, GError **error)
{
  int id, found, schema_changes;
  if (!read_number (db, "PRAGMA schema_version", &schema_changes, error)
      || !read_number (db, "PRAGMA application_id", &id, error)
      || !read_number (db, "PRAGMA user_version", &found, error))
    return FALSE;

  if (found > LEDGER_FORMAT_VERSION)
    g_set_error (error, STORE_ERROR, STORE_ERROR_NEWER,
                 "it is from a newer release (format version %d), and is left as it is", found);
  else if (schema_changes == 0)
    g_set_error_literal (error, STORE_ERROR, STORE_ERROR_ABSENT, "it is empty");
  else if (found < 1 || id != APPLICATION_ID)
    g_set_error_literal (error, STORE_ERROR, STORE_ERROR_CORRUPT, "it is not a ledger");
  else
    return TRUE;
  return FALSE;
}

static sqlite3 *
open_database (const Store *store, const char *parameters, int flags, GError **error)
{
  /* SQLite refuses a link anywhere in the path, and those above the directory are the user's. */
  g_autofree char *parent = g_path_get_dirname (store->directory);
  g_autofree char *name = g_path_get_basename (store->directory);
  g_autofree char *real_parent = realpath (parent, NULL);
  g_autofree char *path = g_build_filename (real_parent ?: parent, name, LEDGER_FILE, NULL);
  g_autofree char *escaped = g_uri_escape_string (path, "/", FALSE);
  g_autofree char *uri = g_strconcat ("file:", escaped, parameters, NULL);

  g_autoptr (sqlite3) db = NULL;
  if (sqlite3_open_v2 (uri, &db,
                       flags | SQLITE_OPEN_URI | SQLITE_OPEN_NOFOLLOW | SQLITE_OPEN_NOMUTEX, NULL)
      != SQLITE_OK)
    {
      store_fail (db, error);
      return NULL;
    }
  sqlite3_db_config (db, SQLITE_DBCONFIG_DEFENSIVE, 1, NULL);
  sqlite3_db_config (db, SQLITE_DBCONFIG_TRUSTED_SCHEMA, 0, NULL);
  sqlite3_db_config (db, SQLITE_DBCONFIG_ENABLE_TRIGGER, 0, NULL);
  sqlite3_db_config (db, SQLITE_DBCONFIG_ENABLE_VIEW, 0, NULL);
  sqlite3_busy_timeout (db, BUSY_TIMEOUT_MS);
  return g_steal_pointer (&db);
}

static sqlite3 *
open_read_only (const Store *store, GError **error)
{
  /* A writer keeps its log beside the database, so without one there is no writer. */
  if (has_file (store, LOG_FILE))
    {
      /* A log that was restored without its index can be read only by making that again. */
      if (!has_file (store, LOG_INDEX_FILE))
        return open_database (store, "", SQLITE_OPEN_READONLY, error);

      sqlite3 *db = open_database (store, "?readonly_shm=1", SQLITE_OPEN_READONLY, error);
      if (db == NULL || !blank_log_would_stall (db, store->directory_fd, LOG_FILE))
        return db;
      sqlite3_close_v2 (db);
    }
  return open_database (store, "?immutable=1", SQLITE_OPEN_READONLY, error);
}

sqlite3 *
store_open_to_read (Store *store, GError **error)
{
  if (!open_directory (store, error))
    return NULL;
  if (!has_file (store, LEDGER_FILE))
    {
      fail_on_file (error, store->directory, LEDGER_FILE);
      return NULL;
    }

  g_autoptr (sqlite3) db = open_read_only (store, error);
  return db != NULL && check_format (db, error) ? g_steal_pointer (&db) : NULL;
}

gboolean
store_lock (Store *store, bool patient, GError **error)
{
  struct stat status;
  if (store->lock_fd >= 0 && fstat (store->lock_fd, &status) == 0 && status.st_nlink > 0
      && store_is_in_place (store))
    return TRUE;

  fd_clear (&store->lock_fd);
  /* A data directory that has gone is not ours to make again. */
  if ((is_in_data_dir (store) ? mkdir (store->directory, 0755)
                              : g_mkdir_with_parents (store->directory, 0755))
          < 0
      && errno != EEXIST)
    return fail_on_file (error, store->directory, NULL);
  if (!open_directory (store, error))
    return FALSE;

  /* Only its owner can open it, and so hold it against a daemon. */
  auto_fd int fd = openat (store->directory_fd, LOCK_FILE,
                           O_RDWR | O_CREAT | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC, 0600);
  if (fd < 0)
    return fail_on_file (error, store->directory, LOCK_FILE);
  for (int waited_ms = 0; flock (fd, LOCK_EX | LOCK_NB) < 0; waited_ms += 10)
    {
      if (errno != EWOULDBLOCK)
        return fail_on_file (error, store->directory, LOCK_FILE);
      if (!patient || waited_ms >= LOCK_PATIENCE_MS)
        {
          g_set_error (
              error, STORE_ERROR, STORE_ERROR_LOCKED,
              "another segstat daemon is using the ledger in %s; stop it, or give this one "
              "its own with state=DIR",
              store->directory);
          return FALSE;
        }
      g_usleep (10 * G_TIME_SPAN_MILLISECOND);
    }
  store->lock_fd = fd;
  fd = -1;
  return TRUE;
}

/* The log and its index stay when the writer goes, for readers who may not make them. A commit is
 * not synced: that survives a kill, and a checkpoint syncs it soon after. */
static gboolean
configure (sqlite3 *db, GError **error)
{
  sqlite3_file_control (db, NULL, SQLITE_FCNTL_PERSIST_WAL, &(int){ 1 });
  return store_execute (db,
                        "PRAGMA page_size = 16384; PRAGMA journal_mode = WAL;"
                        "PRAGMA synchronous = NORMAL; PRAGMA wal_autocheckpoint = 0;"
                        "PRAGMA journal_size_limit = 1000000; PRAGMA temp_store = MEMORY;"
                        "PRAGMA secure_delete = OFF",
                        error);
}

sqlite3 *
store_open_to_write (Store *store, GError **error)
{
  /* Even closing a writable connection changes the files, so their format is checked before. */
  g_autoptr (GError) cause = NULL;
  sqlite3_close_v2 (store_open_to_read (store, &cause));
  if (cause != NULL && cause->code != STORE_ERROR_ABSENT && cause->code != STORE_ERROR_FAILED)
    {
      g_propagate_error (error, g_steal_pointer (&cause));
      return NULL;
    }

  struct stat status;
  if ((mknodat (store->directory_fd, LEDGER_FILE, S_IFREG | 0600, 0) < 0
       && !has_file (store, LEDGER_FILE))
      || fstatat (store->directory_fd, LEDGER_FILE, &status, AT_SYMLINK_NOFOLLOW) < 0
      || faccessat (store->directory_fd, LEDGER_FILE, W_OK, AT_EACCESS) < 0)
    {
      fail_on_file (error, store->directory, LEDGER_FILE);
      return NULL;
    }

  g_autoptr (sqlite3) db = open_database (store, "", SQLITE_OPEN_READWRITE, error);
  if (db == NULL)
    return NULL;
  g_clear_error (&cause);
  bool is_new = !check_format (db, &cause);
  if (is_new && cause->code != STORE_ERROR_ABSENT)
    {
      g_propagate_error (error, g_steal_pointer (&cause));
      return NULL;
    }
  if ((is_new && !store_execute (db, "PRAGMA synchronous = OFF", error)) || !configure (db, error)
      || (is_new
          && !(store_execute (db, "BEGIN", error) && store_execute (db, schema, error)
               && store_execute (db, "COMMIT", error))))
    return NULL;
  store->inode = status.st_ino;
  return g_steal_pointer (&db);
}

bool
store_is_in_place (const Store *store)
{
  struct stat status;
  return lstat (store->path, &status) == 0 && status.st_ino == store->inode;
}

char *
store_set_aside (Store *store, GError **error)
{
  g_autoptr (GDateTime) now = g_date_time_new_now_utc ();
  g_autofree char *stem = g_date_time_format (now, LEDGER_FILE ".corrupt-%Y%m%dT%H%M%S.%fZ");
  /* The database last, so that a new one never meets the old log. */
  for (gsize i = G_N_ELEMENTS (files); i-- > 0;)
    {
      g_autofree char *name = g_strconcat (stem, files[i] + strlen (LEDGER_FILE), NULL);
      if (renameat (store->directory_fd, files[i], store->directory_fd, name) < 0
          && errno != ENOENT)
        {
          fail_on_file (error, store->directory, files[i]);
          return NULL;
        }
    }
  return g_build_filename (store->directory, stem, NULL);
}

static void
share_file (const Store *store, const char *name, const Access *access, mode_t mode)
{
  /* O_PATH, since closing any other descriptor would drop SQLite's locks. */
  struct stat status;
  auto_fd int fd = openat (store->directory_fd, name, O_PATH | O_NOFOLLOW | O_CLOEXEC);
  if (fd < 0 || fstat (fd, &status) < 0 || !S_ISREG (status.st_mode) || status.st_nlink != 1)
    return;
  uid_t uid = geteuid () == 0 ? access->uid : status.st_uid;
  if ((status.st_uid != uid || status.st_gid != access->gid)
      && fchownat (fd, "", uid, access->gid, AT_EMPTY_PATH) < 0 && (mode & 0044) != 0044)
    mode &= 0600;
  g_autofree char *path = g_strdup_printf ("/proc/self/fd/%d", fd);
  if ((status.st_mode & 0777) != mode)
    chmod (path, mode);
}

void
store_share (Store *store, const Access *access)
{
  for (gsize i = 0; i < G_N_ELEMENTS (files); i++)
    share_file (store, files[i], access, 0600 | access_file_mode (access));
  share_file (store, LOCK_FILE, access, 0600);

  /* So that the owner can remove it, or run the next daemon. A directory that the user chose may
   * hold more than ours. */
  struct stat status;
  if (geteuid () == 0 && is_in_data_dir (store) && fstat (store->directory_fd, &status) == 0
      && status.st_uid != access->uid && fchown (store->directory_fd, access->uid, access->gid) < 0)
    g_debug ("%s keeps its owner: %s", store->directory, g_strerror (errno));
}
