/* Each row is a line of changes.jsonl. */
#include "tables.h"

#define COLUMNS                                                                                    \
  "time_ms, kind, table_name, segment, tier, old_tier, column_name, index_id, old_size, new_size"

#define END_OF_YEAR_9999_MS 253402300799999

static bool
read_row (sqlite3_stmt *row, gpointer history)
{
  Change change = { CLAMP (sqlite3_column_int64 (row, 0), 0, END_OF_YEAR_9999_MS),
                    (guint)sqlite3_column_int (row, 1),
                    intern (sql_text (row, 2)),
                    sql_text (row, 3),
                    intern (sql_text (row, 4)),
                    intern (sql_text (row, 5)),
                    intern (sql_text (row, 6)),
                    intern (sql_text (row, 7)),
                    MAX (sqlite3_column_int64 (row, 8), UNKNOWN),
                    MAX (sqlite3_column_int64 (row, 9), UNKNOWN) };
  if (change.kind >= N_CHANGE_KINDS || change.table == NULL || change.segment == NULL
      || change.tier == NULL)
    return false;
  history_add_change (history, change_new (&change));
  return true;
}

static bool
read_changes (sqlite3 *db, Loader *loader, GError **error)
{
  return !loader->query.changes
         || sql_read_table (db, "changes", COLUMNS, loader, read_row, &loader->contents->history,
                            error);
}

static bool
write_changes (sqlite3 *db, const Batch *batch, GError **error)
{
  g_autoptr (sqlite3_stmt) insert = sql_prepare (
      db, "INSERT INTO changes (" COLUMNS ") VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", error);
  bool is_written = insert != NULL;
  for (const GList *link = batch->history.changes.head; is_written && link != NULL;
       link = link->next)
    {
      const Change *change = link->data;
      sql_bind (insert, "iissssssii", change->time_ms, (gint64)change->kind, change->table,
                change->segment, change->tier, change->old_tier, change->column, change->index,
                change->old_size, change->new_size);
      is_written = sql_run (insert, error);
    }
  const char *trim =
      "DELETE FROM changes WHERE id <= (SELECT max (id) FROM changes) - " G_STRINGIFY (
          CHANGES_KEPT);
  return is_written && sql_execute (db, trim, error);
}

const SqlTable CHANGES_TABLE = { read_changes, write_changes };
