/* Stamps a segment directory that no process is using. */
#pragma once

#include "segment/stamp.h"

typedef struct
{
  bool dry_run;
  bool reset; /* see stamp_metadata() */
} StampOptions;

/* The metadata file is replaced in one step, or not at all. The error says why it was refused. */
bool stamp_directory (SegmentReader *reader, const char *segment_dir, StampOptions options,
                      KeyCounts *out_counts, GError **error);
