/* A replica as JSON: a segment's stats.json, and a line of an inventory. It holds all that is
 * needed to rebuild the replica's SegmentStats. Any thread may call these.
 *
 * Strings have been through text_repair(), so a reader calls text_restore(). Members come in the
 * order below. One in [brackets] is left out when it has the value after "=". One marked * is left
 * out under compression=off. "?" means that it may be null, for UNKNOWN, NOT_STATED or NULL.
 *
 *   server, tableName, segmentName
 *   crc?                     a string of decimal digits
 *   version?                 "v1", "v2" or "v3"
 *   tier
 *   totalDocs?, creationTimeMillis?, startTimeMillis?, endTimeMillis?, diskSizeInBytes?
 *   remoteSizeInBytes?       derived
 *   partialCopy
 *   *compression             "full" or "recorded": SegmentInfo.mode
 *   *rawIngestSizeInBytes?, *onDiskSizeInBytes?, *compressionRatio?      derived
 *   problems                 each: kind, severity (derived), server?, tableName?, segmentName?,
 *                            path?, sizeInBytes?, detail
 *   indexes                  each: column?, index, sizeInBytes?, provenance,
 *                            [remoteSizeInBytes = 0], [packed = true]
 *   columns                  each:
 *     column, dataType?
 *     *codec?, *rawIngestSizeInBytes?      ColumnStats.shown, which a reader takes as .known
 *     *onDiskSizeInBytes?, *compressionRatio?      derived
 *     *provenance                          of rawIngestSizeInBytes
 *     *[recordedCodec? = codec if provenance is "recorded", else null]
 *                                          key_codec; never written if dictionary-encoded
 *     [dictionaryEncoded = whether codec is "DICT_ENCODED"]
 *     [cardinality = NOT_STATED], [length = 0], [multiValue = false], [maxValues = 0],
 *     [sorted = false], [listed = true], [forwardIndexLost = false]
 *   [otherReplicas = none]   only in stats.json: the same object for each other server, by name
 */
#pragma once

#include "base/json-writer.h"
#include "model/segment.h"

/* Writes @segment as one object. @scratch is overwritten. */
void json_put_replica (JsonWriter *json, const Segment *segment, SegmentStats *scratch);

/* Writes @problem as one row. */
void json_put_problem (JsonWriter *json, const Problem *problem);

/* Null if NOT_STATED. */
void json_put_stated (JsonWriter *json, const char *key, gint64 value);

/* "v3" and so on, for SegmentInfo.version; NULL if unknown. */
const char *segment_version_name (guint version);
