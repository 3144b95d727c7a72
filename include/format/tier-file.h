/* SEGMENT.tier, which says where a tiered segment is (TierBasedSegmentDirectoryLoader). */
#pragma once

#include <glib.h>
#include <stdbool.h>

#define TIER_FILE_MAX_BYTES 16384

/* Gives the tier's name and its directory, both to be freed. Fails unless the path is absolute and
 * ends in /@table/@segment, so that the file cannot point at anything but its own segment. */
bool tier_file_read (const guint8 *bytes, gsize length, const char *table, const char *segment,
                     char **out_tier, char **out_directory, GError **error);
