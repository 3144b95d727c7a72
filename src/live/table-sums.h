/* A table's disk usage and stats, updated by the difference that each change makes. */
#pragma once

#include "scan/stat-cache.h"
#include "stats/table.h"

typedef struct
{
  TableUsage blank; /* with the server's and the table's name */
  GArray *usage;    /* of TableUsage, one for each filesystem */
  GHashTable *caches_with_problems;
  TableDraft *draft; /* NULL if no segment has changed since the last table was built */
  guint n_segments;
} TableSums;

TableSums table_sums_init (const char *server, const char *table);
void table_sums_clear (TableSums *sums);

/* @before or @after may be NULL in both. @latest is the table that was last built, or NULL. */
void table_sums_replace_segment (TableSums *sums, Table *latest, Segment *before, Segment *after);
void table_sums_replace_usage (TableSums *sums, const StatCache *before, const StatCache *after);

void table_sums_list_problems (const TableSums *sums, GPtrArray *problems);
