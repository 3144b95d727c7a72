/* `segstat inventory --rows`: flat JSON Lines for SQL engines.
 *
 * There is a row for each index of each replica. A replica with no known index has one row, whose
 * `index` is null. Every row has every field, in this order. Unknown is null, and nothing depends
 * on the time of the run.
 *
 *   server, tableName, segmentName, tier    strings
 *   version                  "v1", "v2", "v3" or null
 *   creationTimeMillis       integer or null: the segment's
 *   largestReplica           boolean: true on the rows of one replica of each segment name, among
 *                            the sources given; filter on it for stats per replica
 *   partialCopy              boolean
 *   column                   string; null for a star-tree or a multi-column text index
 *   dataType                 string or null: the column's
 *   index                    string: Pinot's id
 *   sizeInBytes              integer or null: the index's, here or remote
 *   remoteSizeInBytes        integer or null: the part of sizeInBytes that is not on this disk
 *   provenance               "measured", "recorded", "remembered" or "unknown"
 *
 * These are null but on a replica's first row, so that they can be summed:
 *
 *   totalDocs                integer or null
 *   segmentSizeInBytes       integer or null: disk plus remote size, indexes and all
 *
 * These are left out with compression=off. They are null but on a column's forward_index row, and
 * the two sizes are known together or not at all, so that the ratio of their sums is right:
 *
 *   codec                    a chunk codec, "DICT_ENCODED" or null
 *   rawIngestSizeInBytes     integer or null
 *   onDiskSizeInBytes        integer or null: the forward index, plus the dictionary that it uses
 */
#pragma once

#include "stats/snapshot.h"

/* Writes to standard output. */
bool rows_print (const Snapshot *snapshot, GError **error);
