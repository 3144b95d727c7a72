/* What size-keys.c needs from the parser of metadata.properties. */
#pragma once

#include "format/metadata-file.h"

/* A line that has one of the KEY_ strings of metadata-file.h. */
typedef struct
{
  const char *column; /* NULL for a key of the whole segment */
  const char *name;   /* one of the KEY_ strings */
  const char *id;     /* the index id for KEY_INDEX_SIZE, otherwise NULL */
  const char *value;
  const char *start; /* the bounds of the whole line, including its line end */
  const char *end;
} SizeKeyLine;

typedef void (*SizeKeyFunc) (const SizeKeyLine *line, gpointer user_data);

/* Calls @func for each such line. metadata_file_read() must just have read @text into @metadata. */
void metadata_foreach_size_key (Metadata *metadata, const char *text, gsize length,
                                SizeKeyFunc func, gpointer user_data);

/* Appends "column.NAME." with the same bytes as in that file, because the character set of a key
 * depends on the JVM that wrote it. */
void metadata_append_column_prefix (const Metadata *metadata, const char *column, GString *out);
