/* Compression stats as Pinot 1.6's controller gives them (ServerCompressionStatsReader). */
#pragma once

#include "base/json-writer.h"
#include "stats/table.h"

/* The replica that the controller would take a segment's stats from. It starts at a replica
 * chosen by the name's hash, and takes the first that has them all, or else the one it started
 * at. */
Segment *pinot_choose_replica (const Replicas *replicas);

/* Writes the members compressionStats and columnCompressionStats. */
void json_put_pinot_compression (JsonWriter *json, Table *table);
