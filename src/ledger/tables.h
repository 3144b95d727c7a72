/* Each table of the database has a file, table-NAME.c, that reads and writes it. The migrations in
 * database.c define the columns. An older database is migrated in memory before it is read, so
 * every table and column always exists. */
#pragma once

#include "sql.h"

typedef struct
{
  bool (*read) (sqlite3 *db, Loader *loader, GError **error);
  bool (*write) (sqlite3 *db, const Batch *batch, GError **error);
} SqlTable;

extern const SqlTable SEGMENTS_TABLE, TIER_DIRECTORIES_TABLE, MTIMES_TABLE, CHANGES_TABLE;
