/* metadata.properties (SegmentMetadataImpl, ColumnMetadataImpl). */
#pragma once

#include "format/metadata.h"

#define METADATA_FILE "metadata.properties"

/* The parts of the keys that `segstat stamp` writes. */
#define KEY_INDEX_SIZE "indexSizeInBytes"
#define KEY_STAMPED "segstat.stamped"
#define KEY_RAW_VALUE_SIZE "forwardIndex.rawUncompressedValueSizeInBytes"
#define KEY_RAW_CODEC "forwardIndex.rawChunkCompressionType"
#define KEY_DICTIONARY_VALUE_SIZE "forwardIndex.dictionaryEncodedUncompressedValueSizeInBytes"

/* Reads the file into @metadata, after metadata_begin(). Fails if it is empty, cut short or not
 * what Pinot could load. @text is padded as properties.h asks. */
bool metadata_file_read (Metadata *metadata, const char *text, gsize length, GError **error);
