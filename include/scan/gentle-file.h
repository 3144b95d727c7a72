/* Reads index data beside a busy server: nothing is added to the page cache, nothing that is there
 * is evicted, and a file may shrink at any time. */
#pragma once

#include "format/byte-source.h"

/* Called before each read from the kernel with the bytes about to be read. It may sleep to keep a
 * rate, or return FALSE to fail the read with SEGSTAT_ERROR_CANCELLED. */
typedef gboolean (*ReadGate) (gsize length, gpointer user_data);

/* One thread at a time may use a file. */
typedef struct GentleFile GentleFile;

/* Opens a regular file. @gate may be NULL. */
GentleFile *gentle_file_open (int directory_fd, const char *path, ReadGate gate, gpointer user_data,
                              GError **error);
void gentle_file_close (GentleFile *file);

/* Valid until the file is closed. Reading past the end fails with G_FILE_ERROR_IO. */
ByteSource *gentle_file_source (GentleFile *file);

/* Gives the calling thread idle CPU and I/O priority, for good. */
void gentle_thread_become_idle (void);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (GentleFile, gentle_file_close)
