/* Reads index data beside a busy server: nothing is added to the page cache, nothing that is there
 * is evicted, and a file may shrink at any time. */
#pragma once

#include "format/byte-source.h"

/* Called before each read from the kernel with the bytes about to be read. It may sleep to keep a
 * rate, or return FALSE to fail the read with SEGSTAT_ERROR_CANCELLED. */
typedef gboolean (*ReadGate) (gsize length, gpointer user_data);

/* One thread at a time may use a file. */
typedef struct UncachedFile UncachedFile;

/* Opens a regular file. @gate may be NULL. */
UncachedFile *uncached_file_open (int directory_fd, const char *path, ReadGate gate,
                                  gpointer user_data, GError **error);
void uncached_file_close (UncachedFile *file);

/* Valid until the file is closed. Reading past the end fails with G_FILE_ERROR_IO. */
ByteSource *uncached_file_source (UncachedFile *file);

/* Gives the calling thread idle CPU and I/O priority, for good. */
void thread_become_idle (void);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (UncachedFile, uncached_file_close)
