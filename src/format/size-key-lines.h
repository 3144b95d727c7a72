/* What size-keys.c needs from the parser of metadata.properties. */
#pragma once

#include "format/metadata-file.h"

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
