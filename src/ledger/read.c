#include "base/digest.h"
#include "base/path.h"
#include "ledger/record.h"
#include "model/table-name.h"
#include "rows.h"

#include <time.h>

#define SELECT_SEGMENTS "SELECT table_name, name, gone_at, shape, layout, record FROM segments"

enum
{
  TABLE_NAME,
  NAME,
  GONE_AT,
  SHAPE,
  LAYOUT,
  RECORD,
};

typedef struct
{
  Ledger *ledger;
  sqlite3_stmt *select_shared;
  GHashTable *shared; /* those read so far, by hash */
  const char *table;  /* of the last row */
  GError *error;
} Reader;

static void
reader_clear (Reader *reader)
{
  sqlite3_finalize (reader->select_shared);
  g_hash_table_unref (reader->shared);
  g_clear_error (&reader->error);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Reader, reader_clear)

static Reader
reader_new (Ledger *ledger)
{
  Reader reader = { ledger, NULL,
                    g_hash_table_new_full (g_int64_hash, g_int64_equal, NULL, shared_unref), NULL,
                    NULL };
  reader.select_shared =
      store_prepare (ledger->db, "SELECT bytes FROM shared WHERE hash = ?", &reader.error);
  return reader;
}

/* The shape or layout that column @which of @row names; NULL if the ledger lacks it. */
static gpointer
read_shared (Reader *reader, sqlite3_stmt *row, int which)
{
  gint64 hash = sqlite3_column_int64 (row, which);
  Shared *value = g_hash_table_lookup (reader->shared, &hash);
  if (value == NULL)
    {
      store_bind (reader->select_shared, "i", hash);
      if (!store_next_row (reader->select_shared, reader->error == NULL ? &reader->error : NULL))
        return NULL;
      const guint8 *bytes = sqlite3_column_blob (reader->select_shared, 0);
      gsize length = sqlite3_column_bytes (reader->select_shared, 0);
      if (bytes == NULL || digest_bytes (0, bytes, length) != (guint64)hash)
        return NULL;
      value = which == SHAPE ? (Shared *)shape_from_bytes (bytes, length)
                             : path_list_from_bytes (bytes, length);
      if (value == NULL)
        return NULL;
      g_hash_table_insert (reader->shared, &value->hash, value);
    }
  return (value->type == &SHAPE_TYPE) == (which == SHAPE) ? value : NULL;
}

static Segment *
read_segment (Reader *reader, sqlite3_stmt *row, StatCache **out_stat_cache)
{
  const char *table = store_text (row, TABLE_NAME);
  if (g_strcmp0 (table, reader->table) != 0)
    reader->table =
        path_is_name (table) && table_name_is_typed (table, NULL) ? intern (table) : NULL;

  RecordContext context = {
    reader->ledger->dirs,
    reader->ledger->mode,
    reader->table,
    store_text (row, NAME),
    read_shared (reader, row, SHAPE),
    sqlite3_column_int64 (row, LAYOUT) != 0 ? read_shared (reader, row, LAYOUT) : NULL,
  };
  const guint8 *record = sqlite3_column_blob (row, RECORD);
  gsize length = sqlite3_column_bytes (row, RECORD);
  Segment *segment = NULL;
  if (context.table != NULL && path_is_name (context.name) && context.shape != NULL
      && record_is_intact (record, length))
    segment = record_decode (record, length, &context, out_stat_cache);
  if (segment == NULL && reader->error == NULL)
    g_set_error_literal (&reader->error, STORE_ERROR, STORE_ERROR_CORRUPT,
                         "a segment's record is damaged");
  return segment;
}

static void
load_rows (Reader *reader, sqlite3_stmt *rows, LedgerFunc func, gpointer user_data)
{
  Ledger *ledger = reader->ledger;
  gint64 expired_at = time (NULL) - LEDGER_KEEPS_GONE_SECONDS;
  /* A damaged record costs only itself. */
  while (store_next_row (rows, reader->error == NULL ? &reader->error : NULL))
    {
      gint64 gone_at = sqlite3_column_int64 (rows, GONE_AT);
      StatCache *stat_cache = NULL;
      Segment *segment = gone_at == 0 ? read_segment (reader, rows, &stat_cache) : NULL;
      ledger->has_gone |= gone_at != 0;
      ledger->is_untidy |= gone_at != 0 && gone_at < expired_at;
      if (segment != NULL)
        func (segment, stat_cache, user_data);
    }
}

static void
load_segments (Ledger *ledger, const char *table, const char *name, LedgerFunc func,
               gpointer user_data)
{
  g_auto (Reader) reader = reader_new (ledger);
  const char *sql = table == NULL  ? SELECT_SEGMENTS
                    : name == NULL ? SELECT_SEGMENTS " WHERE table_name IN (?, ?)"
                                   : SELECT_SEGMENTS " WHERE table_name IN (?, ?) AND name = ?";
  g_autoptr (sqlite3_stmt) rows =
      reader.error == NULL ? store_prepare (ledger->db, sql, &reader.error) : NULL;
  if (rows != NULL)
    {
      bool raw = table != NULL && !table_name_is_typed (table, NULL);
      g_autofree char *offline = raw ? table_name_typed (table, TABLE_OFFLINE) : g_strdup (table);
      g_autofree char *realtime = raw ? table_name_typed (table, TABLE_REALTIME) : NULL;
      store_bind (rows, table == NULL ? "" : name == NULL ? "ss" : "sss", offline, realtime, name);
      load_rows (&reader, rows, func, user_data);
    }
  if (reader.error == NULL)
    return;
  /* Rows that might be read another time must be neither written over nor set aside. */
  if (ledger->writer && reader.error->code != STORE_ERROR_CORRUPT)
    {
      ledger->writer = false;
      g_prefix_error (&reader.error, "it could not all be read, and is left for the next start: ");
    }
  ledger_fail (ledger, reader.error);
}

void
ledger_load_segments (Ledger *ledger, const char *table, const char *name, LedgerFunc func,
                      gpointer user_data)
{
  g_autoptr (GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new (&ledger->lock);
  if (ledger->db != NULL)
    load_segments (ledger, table, name, func, user_data);
  /* A new ledger in place of a corrupt one must have every table. */
  ledger->writer &= !ledger->corrupt || table == NULL;
}

Segment *
ledger_read_gone (Ledger *ledger, const char *table, const char *name, gint64 crc)
{
  g_auto (Reader) reader = reader_new (ledger);
  g_autoptr (sqlite3_stmt) rows = store_prepare (
      ledger->db,
      SELECT_SEGMENTS " WHERE table_name = ? AND name = ? AND (crc = ?3 OR ?3 < 0) AND gone_at >= ?"
                      " ORDER BY gone_at DESC, rowid DESC LIMIT 1",
      NULL);
  if (rows == NULL || reader.error != NULL)
    return NULL;
  store_bind (rows, "ssii", table, name, crc, (gint64)time (NULL) - LEDGER_KEEPS_GONE_SECONDS);
  g_autoptr (StatCache) stat_cache = NULL;
  return store_next_row (rows, NULL) ? read_segment (&reader, rows, &stat_cache) : NULL;
}

void
ledger_read_all_gone (Ledger *ledger, void (*take) (Ledger *ledger, Row row))
{
  g_auto (Reader) reader = reader_new (ledger);
  g_autoptr (sqlite3_stmt) rows =
      reader.error == NULL
          ? store_prepare (ledger->db, SELECT_SEGMENTS " WHERE gone_at > 0 ORDER BY rowid", NULL)
          : NULL;
  while (rows != NULL && store_next_row (rows, NULL))
    {
      Row row = { .gone_at = sqlite3_column_int64 (rows, GONE_AT) };
      if ((row.segment = read_segment (&reader, rows, &row.stat_cache)) != NULL)
        take (ledger, row);
    }
}

static void
read_tier_directory (Ledger *ledger, sqlite3_stmt *row)
{
  const char *path = store_text (row, 0);
  if (path != NULL && path[0] == '/')
    g_hash_table_add (ledger->tier_directories, (gpointer)intern (path));
}

static void
read_dating (Ledger *ledger, sqlite3_stmt *row)
{
  MtimeRecord dating = { sqlite3_column_int64 (row, 1),
                         CLAMP (sqlite3_column_int64 (row, 2), 0, time (NULL) + 1) };
  g_hash_table_insert (ledger->datings, (gpointer)intern (store_text (row, 0) ?: ""),
                       g_memdup2 (&dating, sizeof dating));
}

static void
read_change (Ledger *ledger, sqlite3_stmt *row)
{
  const gint64 end_of_year_9999_ms = 253402300799999;
  Change change = { CLAMP (sqlite3_column_int64 (row, 0), 0, end_of_year_9999_ms),
                    (guint)sqlite3_column_int (row, 1),
                    intern (store_text (row, 2)),
                    store_text (row, 3),
                    intern (store_text (row, 4)),
                    intern (store_text (row, 5)),
                    intern (store_text (row, 6)),
                    intern (store_text (row, 7)),
                    MAX (sqlite3_column_int64 (row, 8), UNKNOWN),
                    MAX (sqlite3_column_int64 (row, 9), UNKNOWN) };
  if (change.kind < N_CHANGE_KINDS && change.table != NULL && change.segment != NULL
      && change.tier != NULL)
    g_queue_push_head (&ledger->changes, change_new (&change));
}

static void
read_all (Ledger *ledger, const char *sql, void (*read_row) (Ledger *, sqlite3_stmt *))
{
  g_autoptr (GError) error = NULL;
  g_autoptr (sqlite3_stmt) rows = store_prepare (ledger->db, sql, &error);
  while (rows != NULL && store_next_row (rows, &error))
    read_row (ledger, rows);
  if (error != NULL)
    ledger_fail (ledger, error);
}

void
ledger_load_history (Ledger *ledger, bool with_changes)
{
  g_autoptr (GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new (&ledger->lock);
  if (ledger->db == NULL)
    return;
  read_all (ledger, "SELECT path FROM tier_directories", read_tier_directory);
  read_all (ledger, "SELECT scope, digest, mtime FROM dates", read_dating);
  if (with_changes)
    read_all (ledger,
              "SELECT time_ms, kind, table_name, segment, tier, old_tier, column_name, index_id,"
              " old_size, new_size FROM changes ORDER BY id DESC LIMIT " G_STRINGIFY (CHANGES_KEPT),
              read_change);
}

bool
ledger_peek_request (Ledger *ledger, ForgetRequest *out)
{
  g_autoptr (GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new (&ledger->lock);
  const char *sql =
      "SELECT id, table_name, column_name, index_id FROM requests ORDER BY id LIMIT 1";
  g_autoptr (sqlite3_stmt) row = ledger->db != NULL ? store_prepare (ledger->db, sql, NULL) : NULL;
  if (row == NULL || !store_next_row (row, NULL))
    return false;
  *out = (ForgetRequest){ sqlite3_column_int64 (row, 0), intern (store_text (row, 1) ?: ""),
                          intern (store_text (row, 2)), intern (store_text (row, 3) ?: "") };
  return true;
}
