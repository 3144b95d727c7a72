/* index_map (SingleFileIndexDirectory) and star_tree_index_map (StarTreeIndexMapUtils). Their text
 * is padded as properties.h asks. */
#pragma once

#include "format/metadata.h"

#define INDEX_MAP_FILE "index_map"
#define STAR_TREE_MAP_FILE "star_tree_index_map"

/* Adds the entries to @metadata. If a key is there twice, as it is during a rewrite, the first
 * counts and *@out_repeats is set. On failure some entries may have been added. */
bool index_map_read (Metadata *metadata, const char *text, gsize length, bool *out_repeats,
                     GError **error);

/* The length that star_tree_index must have. */
bool star_tree_map_read (Metadata *metadata, const char *text, gsize length, gint64 *out_size,
                         GError **error);
