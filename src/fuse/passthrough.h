/* FUSE passthrough (Linux 6.9) sends the reads and mappings of an open file straight to the real
 * file. Only one session of a process can use it. Any thread may call these. */
#pragma once

#include <fuse_lowlevel.h>

/* Call it after mounting, and before the first request is served. */
void passthrough_install (struct fuse_session *session);

/* Returns: an id for the regular file @fd, or 0 if the kernel or our privileges do not allow it.
 * All opens of one node that overlap must use the same id. */
int passthrough_register (int fd);
void passthrough_unregister (int backing_id);

/* As fuse_reply_open(). */
int passthrough_reply_open (fuse_req_t request, const struct fuse_file_info *file, int backing_id);
