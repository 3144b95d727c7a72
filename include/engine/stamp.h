/* Writes a built segment's sizes into its metadata.properties, so that they travel with it. */
#pragma once

#include "format/size-keys.h"

typedef struct
{
  bool dry_run;
  bool reset; /* also clear the keys of absent indexes; refuses a partial copy */
} StampOptions;

/* The file is replaced whole or left as it is. The error says why a segment was refused. */
gboolean stamp_segment (const char *segment_dir, StampOptions options, KeyCounts *out_counts,
                        GError **error);
