/* The checks that can prove a copy to be partial or damaged. */
#pragma once

#include "segment/observation.h"

typedef enum
{
  MAP_ABSENT, /* or unreadable */
  MAP_WHOLE,
  MAP_CUT, /* its last line was left out, because it has no line end */
} MapState;

/* Works out which entries of index_map are local, and runs every check. @star_tree_size is what the
 * star-tree's map says, or UNKNOWN. */
void completeness_check (Observation *observation, MapState map, gint64 star_tree_size);

/* Whether a local entry of @packed, which is columns.psf, was punched out: it starts with zeros
 * where its marker should be. If so, the entry is no longer counted as local. */
bool completeness_check_punched (Observation *observation, IndexMetadata *index,
                                 ByteSource *packed);
