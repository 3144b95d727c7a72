#include "tables.h"

static bool
read_row (sqlite3_stmt *row, gpointer directories)
{
  const char *path = sql_text (row, 0);
  if (path == NULL || path[0] != '/')
    return false;
  g_hash_table_add (directories, (gpointer)intern (path));
  return true;
}

static bool
read_tier_directories (sqlite3 *db, Loader *loader, GError **error)
{
  return sql_read_table (db, "tier_directories", "path", loader, read_row,
                         loader->contents->history.tier_directories, error);
}

static bool
write_tier_directories (sqlite3 *db, const Batch *batch, GError **error)
{
  g_autoptr (sqlite3_stmt) insert =
      sql_prepare (db, "INSERT OR IGNORE INTO tier_directories VALUES (?)", error);
  bool is_written = insert != NULL;
  GHashTableIter iterator;
  g_hash_table_iter_init (&iterator, batch->history.tier_directories);
  for (gpointer path; is_written && g_hash_table_iter_next (&iterator, &path, NULL);)
    {
      sql_bind (insert, "s", path);
      is_written = sql_run (insert, error);
    }
  return is_written;
}

const SqlTable TIER_DIRECTORIES_TABLE = { read_tier_directories, write_tier_directories };
