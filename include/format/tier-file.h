/* The parser for SEGMENT.tier, which says where a tiered segment is stored
 * (TierBasedSegmentDirectoryLoader). */
#pragma once

#include <glib.h>
#include <stdbool.h>

#define TIER_FILE_MAX_BYTES 16384

/* Returns the tier's name and directory, which the caller must free. Fails unless the path in the
 * file is absolute and ends in /@table/@segment, so the file can point only at its own segment. */
bool tier_file_read (const guint8 *bytes, gsize length, const char *table, const char *segment,
                     char **out_tier, char **out_directory, GError **error);
