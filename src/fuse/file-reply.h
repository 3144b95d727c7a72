/* Answers a read with the bytes of a file on disk. Any thread may call it. */
#pragma once

#include <fuse_lowlevel.h>
#include <stdbool.h>

/* False, with errno set and no reply sent, if any of them cannot be read. The kernel takes a short
 * answer for the end of the file, so the bytes before an error would cut a backup short unseen. */
bool reply_from_file (fuse_req_t request, int fd, size_t size, off_t offset);
