/* Writes a built segment's sizes into its metadata.properties, so that they travel with it. */
#pragma once

#include "format/size-keys.h"

typedef struct
{
  bool dry_run;
  bool reset; /* also clear the keys of absent indexes; refuses a partial copy */
} StampOptions;

/* Keeps what it has learnt of the files' keys from one segment to the next. */
typedef struct Stamper Stamper;

Stamper *stamper_new (StampOptions options);
void stamper_free (Stamper *stamper);

/* The file is replaced whole or left as it is. The error says why a segment was refused. */
gboolean stamp_segment (Stamper *stamper, const char *segment_dir, KeyCounts *out_counts,
                        GError **error);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (Stamper, stamper_free)
