/* Changing the size keys of a metadata.properties, and no other byte of it. */
#pragma once

#include "format/metadata-file.h"

typedef struct SizeKeys SizeKeys;

typedef struct
{
  guint added;
  guint updated;
  guint cleared;
} KeyCounts;

/* For the text that metadata_file_read() last read into @metadata. */
SizeKeys *size_keys_new (Metadata *metadata);
void size_keys_free (SizeKeys *keys);

/* The arguments are as in SizeKeyLine. A NULL @value clears the key. */
void size_keys_set (SizeKeys *keys, const char *column, const char *name, const char *id,
                    const char *value);

/* Returns: (transfer full): @text, which ends in a line end, with the changes. The keys of columns
 * that the metadata no longer has are cleared too. Call it once. */
GString *size_keys_apply (SizeKeys *keys, const char *text, gsize length, KeyCounts *out_counts);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (SizeKeys, size_keys_free)
