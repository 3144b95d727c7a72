/* Problems that show only when segments are compared. */
#pragma once

#include "stats/table.h"

/* Appends to @problems each index or codec that only some of a tier's segments have. */
void drift_find (const char *table, const TierTotals *tier, GPtrArray *problems);

/* Appends a problem if two of @replicas on one tier have different indexes or codecs. @a and @b are
 * scratch. */
void replica_mismatch_find (const Replicas *replicas, SegmentStats *a, SegmentStats *b,
                            GPtrArray *problems);
