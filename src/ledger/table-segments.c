/* Reads and writes the table `segments`. A row with a gone_at is kept in case the segment comes
 * back. record.c encodes the column `record`. The columns `shape` and `layout` hold the hashes of a
 * shape and a path list, whose bytes are in the table `shared`. */
#include "base/digest.h"
#include "model/table-name.h"
#include "record.h"
#include "tables.h"

#define COLUMNS "origin, version, gone_at, table_name, name, crc, shape, layout, record"

enum
{
  ORIGIN,
  VERSION,
  GONE_AT,
  TABLE_NAME,
  NAME,
  CRC,
  SHAPE,
  PATH_LIST,
  RECORD,
};

typedef struct
{
  Loader *loader;
  sqlite3_stmt *select_shared;
  GHashTable *shared; /* the values that were read so far, by hash */
  GError *failure;    /* the first error in `shared` that was not corruption */
} Reader;

static Shared *
load_shared (Reader *reader, gint64 hash, bool is_shape, GError **error)
{
  sql_bind (reader->select_shared, "i", hash);
  if (!sql_next_row (reader->select_shared, error))
    return NULL;
  const guint8 *bytes = sqlite3_column_blob (reader->select_shared, 0);
  gsize length = sqlite3_column_bytes (reader->select_shared, 0);
  if (bytes == NULL || digest_bytes (0, bytes, length) != (guint64)hash)
    return NULL;
  Shared *value =
      is_shape ? (Shared *)shape_from_bytes (bytes, length) : path_list_from_bytes (bytes, length);
  if (value != NULL)
    g_hash_table_insert (reader->shared, &value->hash, value);
  return value;
}

/* Returns: (transfer none) (nullable): the shape or the path list that @column refers to. */
static gpointer
read_shared (Reader *reader, sqlite3_stmt *row, int column)
{
  gint64 hash = sqlite3_column_int64 (row, column);
  if (hash == 0)
    return NULL;
  g_autoptr (GError) error = NULL;
  bool is_shape = column == SHAPE;
  Shared *value =
      g_hash_table_lookup (reader->shared, &hash) ?: load_shared (reader, hash, is_shape, &error);
  if (value != NULL && (value->type == &SHAPE_TYPE) == is_shape)
    return value;
  if (error != NULL && error->code != STORE_ERROR_CORRUPT && reader->failure == NULL)
    reader->failure = g_steal_pointer (&error);
  else
    loader_note_damage (reader->loader, "a list of columns or files is damaged");
  return NULL;
}

static bool
read_row (sqlite3_stmt *row, gpointer user_data)
{
  Reader *reader = user_data;
  StoredRow stored = { .origin = sqlite3_column_int64 (row, ORIGIN),
                       .version = sqlite3_column_int64 (row, VERSION),
                       .gone_at = sqlite3_column_int64 (row, GONE_AT),
                       .table = sql_text (row, TABLE_NAME),
                       .name = sql_text (row, NAME),
                       .crc = sqlite3_column_int64 (row, CRC),
                       .record = sqlite3_column_blob (row, RECORD) };
  stored.record_length = sqlite3_column_bytes (row, RECORD);
  return !loader_wants_row (reader->loader, &stored)
         || loader_add_row (reader->loader, &stored, read_shared (reader, row, SHAPE),
                            read_shared (reader, row, PATH_LIST));
}

/* Reads the rows of one Pinot table by using the index. Returns false if anything is wrong. */
static bool
read_by_index (sqlite3 *db, Reader *reader)
{
  const Query *query = &reader->loader->query;
  g_autofree char *raw = table_name_raw (query->table);
  g_autofree char *offline = table_name_typed (raw, TABLE_OFFLINE);
  g_autofree char *realtime = table_name_typed (raw, TABLE_REALTIME);
  g_autoptr (GError) error = NULL;
  g_autoptr (sqlite3_stmt) rows = sql_prepare (
      db, "SELECT " COLUMNS " FROM segments WHERE table_name IN (?, ?) AND name = ifnull (?, name)",
      NULL);
  if (rows == NULL)
    return false;
  for (sql_bind (rows, "sss", offline, realtime, query->segment); sql_next_row (rows, &error);)
    if (!read_row (rows, reader))
      return false;
  return error == NULL;
}

static bool
read_segments (sqlite3 *db, Loader *loader, GError **error)
{
  g_autoptr (sqlite3_stmt) select_shared =
      sql_prepare (db, "SELECT bytes FROM shared WHERE hash = ?", error);
  if (select_shared == NULL)
    return false;
  g_autoptr (GHashTable) shared =
      g_hash_table_new_full (g_int64_hash, g_int64_equal, NULL, shared_unref);
  Reader reader = { loader, select_shared, shared, NULL };
  bool is_read = (loader->query.table != NULL && read_by_index (db, &reader))
                 || sql_read_table (db, "segments", COLUMNS, loader, read_row, &reader, error);
  g_autoptr (GError) failure = reader.failure;
  return is_read && (failure == NULL || store_fail (error, failure->code, "%s", failure->message));
}

/* Inserts @value, unless it is NULL or is in the set @written. */
static bool
write_shared (sqlite3_stmt *insert, GHashTable *written, Shared *value, GError **error)
{
  if (value == NULL || !g_hash_table_add (written, value))
    return true;
  sql_bind (insert, "ib", (gint64)value->hash, value->bytes, (gsize)value->length);
  return sql_run (insert, error);
}

static bool
write_segments (sqlite3 *db, const Batch *batch, GError **error)
{
  g_autoptr (sqlite3_stmt) insert_shared =
      sql_prepare (db, "INSERT OR IGNORE INTO shared VALUES (?, ?)", error);
  if (insert_shared == NULL)
    return false;
  g_autoptr (sqlite3_stmt) insert = sql_prepare (
      db,
      "INSERT INTO segments (" COLUMNS
      ") VALUES (?, ?, nullif (?, 0), ?, ?, ?, ?, nullif (?, 0), ?)"
      " ON CONFLICT DO UPDATE SET version = ?2, gone_at = excluded.gone_at, shape = ?7,"
      " layout = excluded.layout, record = ?9",
      error);

  bool is_written = insert != NULL;
  g_autoptr (GHashTable) written = g_hash_table_new (NULL, NULL);
  g_autoptr (GString) record = g_string_new (NULL);
  for (guint i = 0; is_written && i < batch->rows->len; i++)
    {
      const Row *row = &g_array_index (batch->rows, Row, i);
      const SegmentInfo *info = &row->segment->info;
      Shared *shape = &row->segment->shape->shared;
      Shared *path_list = row->stat_cache != NULL ? row->stat_cache->path_list : NULL;
      record_encode (record, row->segment, row->stat_cache);
      sql_bind (insert, "iiissiiib", (gint64)batch->origin, row->version, (gint64)row->gone_at,
                info->table, info->name, info->crc, (gint64)shape->hash,
                (gint64)(path_list != NULL ? path_list->hash : 0), record->str, record->len);
      is_written = write_shared (insert_shared, written, shape, error)
                   && write_shared (insert_shared, written, path_list, error)
                   && sql_run (insert, error);
    }
  return is_written;
}

const SqlTable SEGMENTS_TABLE = { read_segments, write_segments };
