/* Pinot's text files through Metadata, for tests. */
#pragma once

#include "../../src/format/metadata-cache.h"

/* Between the files of a fuzz input. */
#define FILE_SEPARATOR '\x1e'

/* Returns: (transfer full): a copy with no more padding than properties.h asks for. */
char *padded_copy (const char *text, gsize length);

/* Reads one padded file into @metadata, which have just begun, and appends what it makes of that.
 */
typedef void (*MetadataReader) (Metadata *metadata, const char *text, gsize length, GString *out);

/* Orders @metadata, and appends all that they state. */
void metadata_describe (Metadata *metadata, GString *out);

/* Reads the files in @data one after another. Aborts if a result depends on what was read before,
 * or on whether its lines were predicted. */
void check_files_in_a_row (const guint8 *data, gsize size, MetadataReader read);
