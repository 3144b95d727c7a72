/* Changes the size keys of a metadata.properties file, and leaves all its other bytes as they
 * are. */
#pragma once

#include "format/metadata-file.h"

typedef struct SizeKeys SizeKeys;

typedef struct
{
  guint added;
  guint updated;
  guint cleared;
} KeyCounts;

/* The changes apply to the text that metadata_file_read() last read into @metadata. */
SizeKeys *size_keys_new (Metadata *metadata);
void size_keys_free (SizeKeys *keys);

/* @column is NULL for a key of the whole segment. @name is one of the KEY_ strings. @id is the
 * index id for KEY_INDEX_SIZE, and otherwise NULL. A NULL @value removes the key. */
void size_keys_set (SizeKeys *keys, const char *column, const char *name, const char *id,
                    const char *value);

/* Returns: (transfer full): a copy of @text with the changes. It also removes the keys of columns
 * that the metadata no longer has. @text must end with a line end. Call this only once. */
GString *size_keys_apply (SizeKeys *keys, const char *text, gsize length, KeyCounts *out_counts);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (SizeKeys, size_keys_free)
