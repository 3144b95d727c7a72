/* Reads index data without disturbing a busy server. It adds nothing to the page cache, and evicts
 * nothing from it. A file may shrink at any time. */
#pragma once

#include "format/byte-source.h"

/* Is called before each read from the kernel, with the number of bytes. It may sleep to limit the
 * rate, or return false to fail the read with SEGSTAT_ERROR_CANCELLED. */
typedef bool (*BeforeReadFunc) (gsize length, gpointer user_data);

/* Takes over @fd, which must be a regular file. If it is -1, the error comes from errno. @path is
 * for messages, and @before_read may be NULL. One thread at a time may use the result. Reading past
 * the end fails with G_FILE_ERROR_IO. */
ByteSource *uncached_file_new (int fd, const char *path, BeforeReadFunc before_read,
                               gpointer user_data, GError **error);
