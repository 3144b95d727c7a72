/* A segment directory in memory, with times that the test chooses. */
#pragma once

#include "segment/files.h"

typedef struct MemoryFiles MemoryFiles;

MemoryFiles *memory_files_new (void);
void memory_files_free (MemoryFiles *memory);

/* Creates or replaces a file, and creates the directories above it. If @bytes is NULL, the file is
 * filled with zeros. */
void memory_files_put (MemoryFiles *memory, const char *path, const void *bytes, gsize length,
                       gint64 now_ns);

/* Removes a file, or a directory with all that is in it. It must exist. */
void memory_files_remove (MemoryFiles *memory, const char *path, gint64 now_ns);

/* Gives every file a new fingerprint and keeps its mtime, as a copy of the directory does. */
void memory_files_renew (MemoryFiles *memory);

/* Returns NULL if there is no such file. */
const GString *memory_files_get (MemoryFiles *memory, const char *path);

/* The result is valid until the next change. */
SegmentFiles *memory_files_list (MemoryFiles *memory);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (MemoryFiles, memory_files_free)
