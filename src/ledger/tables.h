/* The tables of the database. Each has a file, table-NAME.c, that reads and writes it. Their
 * columns are in the migrations in database.c. */
#pragma once

#include "sql.h"

typedef struct
{
  bool (*read) (sqlite3 *db, Loader *loader, GError **error);
  bool (*write) (sqlite3 *db, const Batch *batch, GError **error);
} SqlTable;

extern const SqlTable SEGMENTS_TABLE, TIER_DIRECTORIES_TABLE, DATES_TABLE, CHANGES_TABLE;

/* `shared` holds the shapes and layouts that the rows of `segments` name. */
typedef struct SharedTable SharedTable;

SharedTable *shared_table_open (sqlite3 *db, bool to_write, GError **error);
void shared_table_close (SharedTable *table);

/* Returns: (transfer none) (nullable): a shape, or else a layout. NULL if the table lacks it. */
gpointer shared_table_get (SharedTable *table, gint64 hash, bool is_shape, GError **error);

/* @value may be NULL. */
bool shared_table_put (SharedTable *table, Shared *value, GError **error);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (SharedTable, shared_table_close)
