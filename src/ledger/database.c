#include "database.h"

#include "base/fd.h"
#include "tables.h"

#include <fcntl.h>

#define BUSY_TIMEOUT_MS 2000

/* These are the letters "SGST". */
#define APPLICATION_ID 0x53475354

/* Step N turns format N - 1 into format N, and a new database takes all of the steps. Never change
 * a step that was released: add one, and raise LEDGER_FORMAT_VERSION. */
static const char *const migrations[] = {
  /* Release 0.1 also had a table `requests`, which is no longer used. */
  "CREATE TABLE segments (table_name TEXT NOT NULL, name TEXT NOT NULL, crc INTEGER NOT NULL,"
  "  gone_at INTEGER, shape INTEGER NOT NULL, layout INTEGER, record BLOB NOT NULL,"
  "  PRIMARY KEY (table_name, name, crc));"
  "CREATE TABLE shared (hash INTEGER PRIMARY KEY, bytes BLOB NOT NULL);"
  "CREATE TABLE tier_directories (path TEXT PRIMARY KEY);"
  "CREATE TABLE dates (scope TEXT PRIMARY KEY, digest INTEGER NOT NULL, mtime INTEGER NOT NULL);"
  "CREATE TABLE changes (id INTEGER PRIMARY KEY, time_ms INTEGER NOT NULL, kind INTEGER NOT NULL,"
  "  table_name TEXT NOT NULL, segment TEXT NOT NULL, tier TEXT NOT NULL, old_tier TEXT,"
  "  column_name TEXT, index_id TEXT, old_size INTEGER NOT NULL, new_size INTEGER NOT NULL);",

  /* From here on, a record may also have fields that release 0.1 cannot read. */
  "ALTER TABLE segments ADD COLUMN origin INTEGER;"
  "ALTER TABLE segments ADD COLUMN version INTEGER;",
};
G_STATIC_ASSERT (G_N_ELEMENTS (migrations) == LEDGER_FORMAT_VERSION);

static const SqlTable *const tables[] = { &SEGMENTS_TABLE, &TIER_DIRECTORIES_TABLE, &MTIMES_TABLE,
                                          &CHANGES_TABLE };

static bool
migrate (sqlite3 *db, int format, GError **error)
{
  for (; format < LEDGER_FORMAT_VERSION; format++)
    if (!sql_execute (db, migrations[format], error))
      return false;
  g_autofree char *sql = g_strdup_printf ("PRAGMA application_id = %d; PRAGMA user_version = %d",
                                          APPLICATION_ID, format);
  return sql_execute (db, sql, error);
}

static sqlite3 *
open_uri (const char *uri, int flags, GError **error)
{
  g_autoptr (sqlite3) db = NULL;
  flags |= SQLITE_OPEN_URI | SQLITE_OPEN_NOFOLLOW | SQLITE_OPEN_NOMUTEX;
  if (sqlite3_open_v2 (uri, &db, flags, NULL) != SQLITE_OK)
    {
      sql_fail (db, error);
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
open_file (const StateDir *dir, const char *name, const char *parameters, int flags, GError **error)
{
  g_autofree char *path = state_dir_path (dir, name);
  g_autofree char *escaped = g_uri_escape_string (path, "/", false);
  g_autofree char *uri = g_strconcat ("file:", escaped, parameters, NULL);
  return open_uri (uri, flags, error);
}

/* Whether the log has no frame that SQLite would read. That is so if its header is bad, or if a
 * kill left only the header. The lowest bit of the magic number gives the checksums' byte order. */
static bool
is_log_empty (const StateDir *dir)
{
  const gssize header_size = 32;
  guint32 words[9];
  auto_fd int fd = fd_open_foreign (dir->fd, LOG_FILE, O_NOFOLLOW);
  gssize length = fd >= 0 ? read (fd, words, sizeof words) : -1;
  if (length <= header_size)
    return length == header_size;

  guint32 magic = GUINT32_FROM_BE (words[0]), page_size = GUINT32_FROM_BE (words[2]);
  return (magic & ~1u) != 0x377f0682 || page_size < 512 || page_size > 65536
         || (page_size & (page_size - 1)) != 0;
}

/* This asks through SQLite, because closing the log's index ourselves would drop our locks on
 * it. */
static bool
has_writer (sqlite3 *db)
{
  const int index_region_size = 32768;
  sqlite3_file *file = NULL;
  volatile void *region;
  sqlite3_file_control (db, NULL, SQLITE_FCNTL_FILE_POINTER, (void *)&file);
  int result = file->pMethods->xShmMap (file, 0, index_region_size, false, &region);
  file->pMethods->xShmUnmap (file, false);
  return result != SQLITE_READONLY_CANTINIT;
}

static sqlite3 *
open_read_only (const StateDir *dir, GError **error)
{
  /* A writer keeps its log beside the database, so without one there is no writer. */
  if (state_dir_file_size (dir, LOG_FILE) >= 0)
    {
      /* If a log was restored without its index, SQLite must be allowed to rebuild the index. */
      if (state_dir_file_size (dir, LOG_INDEX_FILE) < 0)
        return open_file (dir, LEDGER_FILE, "", SQLITE_OPEN_READONLY, error);

      /* If the log is empty and there is no writer, a connection that may not write the index
       * assumes that the log keeps changing. It fails after ten seconds (walBeginShmUnreliable). */
      sqlite3 *db = open_file (dir, LEDGER_FILE, "?readonly_shm=1", SQLITE_OPEN_READONLY, error);
      if (db == NULL || !is_log_empty (dir) || has_writer (db))
        return db;
      sqlite3_close_v2 (db);
    }
  return open_file (dir, LEDGER_FILE, "?immutable=1", SQLITE_OPEN_READONLY, error);
}

static bool
read_number (sqlite3 *db, const char *sql, int *out, GError **error)
{
  g_autoptr (sqlite3_stmt) row = sql_prepare (db, sql, error);
  if (row == NULL || !sql_next_row (row, error))
    return false;
  *out = sqlite3_column_int (row, 0);
  return true;
}

/* Also begins the transaction in which all tables are read. */
static bool
read_format (sqlite3 *db, int *out_format, GError **error)
{
  int id, schema_changes;
  if (!sql_execute (db, "BEGIN", error)
      || !read_number (db, "PRAGMA schema_version", &schema_changes, error)
      || !read_number (db, "PRAGMA application_id", &id, error)
      || !read_number (db, "PRAGMA user_version", out_format, error))
    return false;
  if (schema_changes == 0)
    return store_fail (error, STORE_ERROR_ABSENT, "it is empty");
  if (*out_format < 1 || id != APPLICATION_ID)
    return store_fail (error, STORE_ERROR_CORRUPT, "it is not a ledger");
  return store_check_format (*out_format, error);
}

/* An earlier format is migrated in memory, so its files stay as they are until a rewrite. */
static sqlite3 *
migrate_copy (sqlite3 *original, int format, GError **error)
{
  g_autoptr (sqlite3) db = open_uri (":memory:", SQLITE_OPEN_READWRITE, error);
  if (db == NULL)
    return NULL;
  sqlite3_backup *backup = sqlite3_backup_init (db, "main", original, "main");
  int result = backup != NULL ? sqlite3_backup_step (backup, -1) : SQLITE_NOMEM;
  sqlite3_backup_finish (backup);
  if (result != SQLITE_DONE)
    store_fail (error, STORE_ERROR_FAILED, "%s", sqlite3_errstr (result));
  return result == SQLITE_DONE && migrate (db, format, error) ? g_steal_pointer (&db) : NULL;
}

static bool
read_tables (const StateDir *dir, Loader *loader, int *out_format, GError **error)
{
  g_autoptr (sqlite3) db = open_read_only (dir, error);
  if (db == NULL || !read_format (db, out_format, error))
    return false;
  g_autoptr (sqlite3) migrated = NULL;
  if (*out_format < LEDGER_FORMAT_VERSION
      && (migrated = migrate_copy (db, *out_format, error)) == NULL)
    return false;
  for (gsize i = 0; i < G_N_ELEMENTS (tables); i++)
    if (!tables[i]->read (migrated ?: db, loader, error))
      return false;
  return true;
}

bool
database_read (const StateDir *dir, Loader *loader, bool *out_is_current, GError **error)
{
  int format = 0;
  g_autoptr (GError) cause = NULL;
  if (state_dir_file_size (dir, LEDGER_FILE) < 0)
    state_dir_fail (dir, LEDGER_FILE, &cause);
  else
    read_tables (dir, loader, &format, &cause);

  *out_is_current = cause == NULL && format == LEDGER_FORMAT_VERSION;
  if (cause != NULL && cause->code == STORE_ERROR_CORRUPT)
    loader_note_damage (loader, cause->message);
  else if (cause != NULL && cause->code != STORE_ERROR_ABSENT)
    return store_fail (error,
                       cause->code == STORE_ERROR_FAILED && format == 0 ? STORE_ERROR_CANNOT_OPEN
                                                                        : cause->code,
                       "%s", cause->message);
  return true;
}

bool
database_write (sqlite3 *db, const Batch *batch, GError **error)
{
  bool is_written = sql_execute (db, "BEGIN IMMEDIATE", error);
  for (gsize i = 0; is_written && i < G_N_ELEMENTS (tables); i++)
    is_written = tables[i]->write (db, batch, error);
  return is_written && sql_execute (db, "COMMIT", error);
}

bool
database_create (const StateDir *dir, const char *name, const Batch *batch, GError **error)
{
  auto_fd int fd = state_dir_create (dir, name, error);
  g_autoptr (sqlite3) db = fd >= 0 ? open_file (dir, name, "", SQLITE_OPEN_READWRITE, error) : NULL;
  return db != NULL
         && sql_execute (db,
                         "PRAGMA page_size = 16384; PRAGMA journal_mode = MEMORY;"
                         "PRAGMA synchronous = OFF; PRAGMA temp_store = MEMORY",
                         error)
         && migrate (db, 0, error) && database_write (db, batch, error)
         && sql_execute (db, "PRAGMA journal_mode = WAL", error)
         && (fdatasync (fd) == 0 || state_dir_fail (dir, name, error));
}

sqlite3 *
database_open_to_write (const StateDir *dir, GError **error)
{
  g_autoptr (sqlite3) db = open_file (dir, LEDGER_FILE, "", SQLITE_OPEN_READWRITE, error);
  if (db == NULL)
    return NULL;
  /* The files may hold a restored copy when this is closed, so closing must not write. The log and
   * its index then also remain, which helps readers who may not create them. */
  sqlite3_db_config (db, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, NULL);
  return sql_execute (db,
                      "PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL;"
                      "PRAGMA wal_autocheckpoint = 0; PRAGMA temp_store = MEMORY;"
                      "PRAGMA secure_delete = OFF; PRAGMA cache_size = -512;"
                      "BEGIN IMMEDIATE; COMMIT",
                      error)
             ? g_steal_pointer (&db)
             : NULL;
}

bool
database_checkpoint (sqlite3 *db, int timeout_ms, GError **error)
{
  sqlite3_busy_timeout (db, timeout_ms);
  int result = sqlite3_wal_checkpoint_v2 (db, NULL, SQLITE_CHECKPOINT_TRUNCATE, NULL, NULL);
  sqlite3_busy_timeout (db, BUSY_TIMEOUT_MS);
  return result == SQLITE_OK || result == SQLITE_BUSY || sql_fail (db, error);
}
