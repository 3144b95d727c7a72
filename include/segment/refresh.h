/* The refresh rule: only a removal removes. These functions touch nothing but their arguments. */
#pragma once

#include "model/segment.h"
#include "scan/observation.h"

/* Completes @stats, which has the look's info and problems, with the indexes and columns that
 * follow from @look and from @memory: the last settled stats for the same CRC, or NULL.
 *
 * Returns whether it dropped an index for no better reason than that the copy looks whole without
 * it, as it would if an eviction had just begun. */
bool refresh_stats (const Observation *look, const SegmentStats *memory, SegmentStats *stats);

/* Gives @stats the value sizes, codecs and findings of @earlier, other stats for the same CRC,
 * wherever the index data is still the same. Both must have been derived. */
void refresh_adopt_values (SegmentStats *stats, const SegmentStats *earlier);

/* Turns the last stats of a segment that cannot be read into what is remembered of it, with
 * @problems as the cause. */
void refresh_hold (SegmentStats *stats, const GPtrArray *problems);

/* Drops an index whose bytes cannot be seen, for good. FALSE if there is none such. */
bool refresh_forget (SegmentStats *stats, const char *column, const char *id);

/* Joins two records of one segment that have the same CRC. @ours is the later one, and @theirs
 * fills only what @ours does not know.
 * Returns: (transfer full): @ours itself if nothing was filled. Any other result has not been
 * checked against the disk, so the segment must be read again. */
Segment *refresh_merge (Segment *ours, const Segment *theirs);
