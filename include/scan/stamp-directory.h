/* Stamping a segment directory that no process is using. */
#pragma once

#include "segment/stamp.h"

typedef struct
{
  bool dry_run;
  bool reset; /* see stamp_metadata() */
} StampOptions;

/* The metadata is replaced whole or left as it is. The error says why a segment was refused. */
bool stamp_directory (SegmentReader *reader, const char *segment_dir, StampOptions options,
                      KeyCounts *out_counts, GError **error);
