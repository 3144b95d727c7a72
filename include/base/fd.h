/* Helpers for file descriptors and errno. */
#pragma once

#include <errno.h>
#include <glib.h>
#include <stdbool.h>
#include <unistd.h>

/* Closes *@fd if it is open. It preserves errno. */
static inline void
fd_clear (int *fd)
{
  if (*fd < 0)
    return;
  int cause = errno;
  close (*fd);
  *fd = -1;
  errno = cause;
}

/* Closes a descriptor at the end of its scope. GLib has g_autofd only since version 2.76. */
#define auto_fd __attribute__ ((cleanup (fd_clear)))

/* Like openat(), for reading a file or directory that another program owns. It does not block on a
 * FIFO. It does not update the access time, if the caller has the permission to prevent that. */
int fd_open_foreign (int directory_fd, const char *path, int flags);

/* Writes all of @bytes. On failure, returns false and sets errno. */
bool fd_write_all (int fd, const void *bytes, gsize length);

/* Whether the error means only that the file or directory does not exist. */
static inline bool
errno_is_absence (int error)
{
  return error == ENOENT || error == ENOTDIR;
}

/* Whether the error is temporary, such as a lack of memory, and says nothing about the disk. */
static inline bool
errno_is_transient (int error)
{
  return error == EMFILE || error == ENFILE || error == ENOMEM || error == EINTR || error == EAGAIN;
}
