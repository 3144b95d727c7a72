/* Helpers for the tests that parse Pinot's text files into a Metadata. */
#pragma once

#include "../../src/format/metadata-cache.h"

/* This byte separates the files of a fuzz input. */
#define FILE_SEPARATOR '\x1e'

/* Returns: (transfer full): a copy that is followed by exactly PROPERTIES_PADDING NUL bytes. */
char *padded_copy (const char *text, gsize length);

/* Reads one padded file into @metadata, and appends a description of the result to @out.
 * metadata_begin() has just been called. */
typedef void (*MetadataReader) (Metadata *metadata, const char *text, gsize length, GString *out);

/* Calls metadata_order(), and appends a description of all the contents to @out. */
void metadata_describe (Metadata *metadata, GString *out);

/* Reads the files in @data one after another. Aborts if a result depends on what was read before,
 * or on whether its lines were predicted. */
void check_files_in_a_row (const guint8 *data, gsize size, MetadataReader read);
