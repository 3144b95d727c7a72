/* File descriptors that close at the end of their scope. */
#pragma once

#include <errno.h>
#include <glib.h>
#include <stdbool.h>
#include <unistd.h>

/* Closes *@fd if it is open, and keeps errno. */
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

/* GLib has g_autofd only from 2.76. */
#define auto_fd __attribute__ ((cleanup (fd_clear)))

/* Opens a file or directory that belongs to someone else for reading: it does not block on a FIFO,
 * and leaves the access time alone where the caller is allowed to. As openat(). */
int fd_open_foreign (int directory_fd, const char *path, int flags);

/* Writes all of @bytes, or sets errno. */
bool fd_write_all (int fd, const void *bytes, gsize length);

/* Whether a failure says only that there is no such file or directory. */
static inline bool
errno_is_absence (int error)
{
  return error == ENOENT || error == ENOTDIR;
}

/* Whether a failure comes from a shortage in this process, which will pass, and not from the disk.
 */
static inline bool
errno_is_transient (int error)
{
  return error == EMFILE || error == ENFILE || error == ENOMEM || error == EINTR || error == EAGAIN;
}
