/* Sums by tier and by index type, over any set of tables, and the JSON members that show them. */
#pragma once

#include "base/json-writer.h"
#include "tree/files.h"

typedef struct
{
  Counts counts;
  GArray *index_types; /* as in TierTotals */
  GTree *tiers;        /* from name to Breakdown; NULL in a tier's own */
} Breakdown;

Breakdown *breakdown_new (void);
void breakdown_add_table (Breakdown *breakdown, const Table *table);
void breakdown_free (Breakdown *breakdown);

/* Returns: (transfer full): of a table file's subject, with both halves added. */
Breakdown *breakdown_of_subject (const Subject *subject);

/* Returns: (transfer full): the sum over every tier of @n tables, any of which may be NULL. */
TierTotals *totals_of_tables (Table *const *tables, guint n);

/* The run of @totals, an array of IndexTotal or of ColumnTotal, that is about one column. */
typedef struct
{
  guint start;
  guint end;
} Run;

/* for (Run run = { 0 }; next_column_run (totals, &run);) visits each column in order, and stops at
 * the indexes that have none. */
bool next_column_run (GArray *totals, Run *run);

/* Moves @run on through @indexes to those of @column, which must come later than its last. */
void seek_column_run (GArray *indexes, const char *column, Run *run);

/* Opens a table file's object, and writes tableName and servers. */
void json_open_table_file (JsonWriter *json, const Subject *subject);

void json_put_servers (JsonWriter *json, const GPtrArray *servers);

/* indexSizeBreakdown */
void json_put_index_types (JsonWriter *json, const GArray *index_types);

/* indexSizeBreakdown, nonIndexSizePerReplicaInBytes and their coverage */
void json_put_index_sizes (JsonWriter *json, const Counts *counts, const GArray *index_types);

/* sizePerReplicaInBytes, remoteSizePerReplicaInBytes and allReplicasSizeInBytes */
void json_put_sizes (JsonWriter *json, const Counts *counts);

/* totalSegments, segmentsWithStats and isPartialCoverage */
void json_put_coverage (JsonWriter *json, gint64 covered, gint64 total);

/* storageBreakdown */
void json_put_storage (JsonWriter *json, const Breakdown *breakdown);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (Breakdown, breakdown_free)
