/* Reading a copy's index data, which only these functions do in bulk. Each returns false if it was
 * cut short, because a file changed or the reading was cancelled. */
#pragma once

#include "segment/observation.h"

/* Checks the marker of each local entry in columns.psf. A wrong marker is damage, unless the entry
 * was punched out. Call it before the refresh rule, which must know what is local. */
bool inspect_markers (Observation *observation);

/* Reads the codec of each raw column, and measures the value sizes that @stats lacks. With
 * @only_missing, it skips the columns whose codec and value size are both known. */
bool inspect_values (const Observation *observation, SegmentStats *stats, bool only_missing);
