/* The JSON members that several files have in common. */
#pragma once

#include "base/json-writer.h"
#include "stats/totals.h"

/* Opens a table file's object, and writes tableName and servers. */
void json_open_table_file (JsonWriter *json, const char *table_name, const GPtrArray *servers);

void json_put_servers (JsonWriter *json, const char *key, const GPtrArray *servers);

/* indexSizeBreakdown */
void json_put_index_types (JsonWriter *json, const GArray *index_types);

/* indexSizeBreakdown, nonIndexSizePerReplicaInBytes and their coverage */
void json_put_index_sizes (JsonWriter *json, const Counts *counts, const GArray *index_types);

/* sizePerReplicaInBytes, remoteSizePerReplicaInBytes and allReplicasSizeInBytes */
void json_put_sizes (JsonWriter *json, const Counts *counts);

/* totalSegments, segmentsWithStats and isPartialCoverage */
void json_put_coverage (JsonWriter *json, gint64 covered, gint64 total);
