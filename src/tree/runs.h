/* Walks sorted totals a column or a filesystem at a time. */
#pragma once

#include "model/usage.h"
#include "stats/totals.h"

typedef struct
{
  guint start;
  guint end;
} Run;

/* for (Run run = { 0 }; next_column_run (totals, &run);) visits each column of an array of
 * IndexTotal or of ColumnTotal, and stops at the indexes that have none. */
bool next_column_run (GArray *totals, Run *run);

/* Moves @run on through @totals to those of @column, which must come later than its last. */
void seek_column_run (GArray *totals, const char *column, Run *run);

/* As next_column_run(), for each filesystem of a Snapshot.usage. */
bool next_filesystem_run (const GArray *usage, Run *run);
