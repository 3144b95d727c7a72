/* The tables of the database. Each has a file, table-NAME.c, that reads and writes it. Their
 * columns are in the migrations in database.c. */
#pragma once

#include "sql.h"

typedef struct
{
  bool (*read) (sqlite3 *db, Loader *loader, GError **error);
  bool (*write) (sqlite3 *db, const Batch *batch, GError **error);
} SqlTable;

extern const SqlTable SEGMENTS_TABLE, TIER_DIRECTORIES_TABLE, MTIMES_TABLE, CHANGES_TABLE;
