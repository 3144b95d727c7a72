/* Parsers for index_map (SingleFileIndexDirectory) and star_tree_index_map (StarTreeIndexMapUtils).
 * Each @text must be followed by PROPERTIES_PADDING NUL bytes. */
#pragma once

#include "format/metadata.h"

#define INDEX_MAP_FILE "index_map"
#define STAR_TREE_MAP_FILE "star_tree_index_map"

/* Adds the entries to @metadata. A key can appear twice while Pinot rewrites the file. Then the
 * first value is used, and *@out_repeats is set. On failure, some entries may have been added. */
bool index_map_read (Metadata *metadata, const char *text, gsize length, bool *out_repeats,
                     GError **error);

/* Computes the length that star_tree_index must have. */
bool star_tree_map_read (Metadata *metadata, const char *text, gsize length, gint64 *out_size,
                         GError **error);
