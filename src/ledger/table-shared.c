#include "base/digest.h"
#include "tables.h"

struct SharedTable
{
  sqlite3_stmt *statement;
  GHashTable *values; /* those read or written so far, by hash */
};

SharedTable *
shared_table_open (sqlite3 *db, bool to_write, GError **error)
{
  sqlite3_stmt *statement = sql_prepare (db,
                                         to_write ? "INSERT OR IGNORE INTO shared VALUES (?, ?)"
                                                  : "SELECT bytes FROM shared WHERE hash = ?",
                                         error);
  if (statement == NULL)
    return NULL;
  SharedTable *table = g_new (SharedTable, 1);
  *table = (SharedTable){ statement,
                          g_hash_table_new_full (g_int64_hash, g_int64_equal, NULL, shared_unref) };
  return table;
}

void
shared_table_close (SharedTable *table)
{
  sqlite3_finalize (table->statement);
  g_hash_table_unref (table->values);
  g_free (table);
}

gpointer
shared_table_get (SharedTable *table, gint64 hash, bool is_shape, GError **error)
{
  Shared *value = g_hash_table_lookup (table->values, &hash);
  if (value == NULL)
    {
      sql_bind (table->statement, "i", hash);
      if (!sql_next_row (table->statement, error))
        return NULL;
      const guint8 *bytes = sqlite3_column_blob (table->statement, 0);
      gsize length = sqlite3_column_bytes (table->statement, 0);
      if (bytes == NULL || digest_bytes (0, bytes, length) != (guint64)hash)
        return NULL;
      value = is_shape ? (Shared *)shape_from_bytes (bytes, length)
                       : path_list_from_bytes (bytes, length);
      if (value == NULL)
        return NULL;
      g_hash_table_insert (table->values, &value->hash, value);
    }
  return (value->type == &SHAPE_TYPE) == is_shape ? value : NULL;
}

bool
shared_table_put (SharedTable *table, Shared *value, GError **error)
{
  if (value == NULL || g_hash_table_contains (table->values, &value->hash))
    return true;
  g_hash_table_insert (table->values, &value->hash, shared_ref (value));
  sql_bind (table->statement, "ib", (gint64)value->hash, value->bytes, (gsize)value->length);
  return sql_run (table->statement, error);
}
