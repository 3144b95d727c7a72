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

/* One of the keys above. */
typedef struct
{
  const char *column; /* NULL for a key of the segment as a whole */
  const char *name;   /* one of the KEY_ strings */
  const char *id;     /* after KEY_INDEX_SIZE; else NULL */
  const char *value;
  const char *start; /* its whole line, line end included */
  const char *end;
} SizeKeyLine;

typedef void (*SizeKeyFunc) (const SizeKeyLine *line, gpointer user_data);

/* Calls @func for each such key in @text, which metadata_file_read() has just read into @metadata.
 */
void metadata_foreach_size_key (Metadata *metadata, const char *text, gsize length,
                                SizeKeyFunc func, gpointer user_data);

/* Appends "column.NAME." as that file spells it, since the charset of a key depends on the JVM. */
void metadata_append_column_prefix (const Metadata *metadata, const char *column, GString *out);
