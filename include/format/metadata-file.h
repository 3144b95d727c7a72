/* The parser for metadata.properties (SegmentMetadataImpl, ColumnMetadataImpl). */
#pragma once

#include "format/metadata.h"

#define METADATA_FILE "metadata.properties"

/* The keys that `segstat stamp` writes, without their prefix and index id. */
#define KEY_INDEX_SIZE "indexSizeInBytes"
#define KEY_STAMPED "segstat.stamped"
#define KEY_RAW_VALUE_SIZE "forwardIndex.rawUncompressedValueSizeInBytes"
#define KEY_RAW_CODEC "forwardIndex.rawChunkCompressionType"
#define KEY_DICTIONARY_VALUE_SIZE "forwardIndex.dictionaryEncodedUncompressedValueSizeInBytes"

/* Reads the file into @metadata. Call metadata_begin() first. Fails if the file is empty or
 * truncated, or if Pinot could not load it. @text must be followed by PROPERTIES_PADDING NUL
 * bytes. */
bool metadata_file_read (Metadata *metadata, const char *text, gsize length, GError **error);
