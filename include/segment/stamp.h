/* Writing a built segment's sizes into its metadata, so that they travel with it. */
#pragma once

#include "format/size-keys.h"
#include "segment/observation.h"

/* Measures the copy, and sets its size keys. With @reset, it also clears the keys of absent
 * indexes. It fails if the copy is damaged or is being changed, or if @reset would lose sizes.
 * Returns: (transfer full): the new text of metadata.properties. */
GString *stamp_metadata (Observation *observation, bool reset, KeyCounts *out_counts,
                         GError **error);
