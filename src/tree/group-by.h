/* Visits sorted totals in groups: one column or one filesystem at a time. */
#pragma once

#include "model/usage.h"
#include "stats/totals.h"

typedef struct
{
  guint start;
  guint end;
} Group;

/* for (Group group = { 0 }; group_by_column (totals, &group);) visits each column of an array of
 * IndexTotal or of ColumnTotal, and stops at the indexes that have none. */
bool group_by_column (GArray *totals, Group *group);

/* Advances @group to the totals of @column, which must come after the group's last column. */
void group_seek_column (GArray *totals, const char *column, Group *group);

/* As group_by_column(), for each filesystem of a Snapshot.usage. */
bool group_by_filesystem (const GArray *usage, Group *group);
