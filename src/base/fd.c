#include "base/fd.h"

#include <fcntl.h>

int
fd_open_foreign (int directory_fd, const char *path, int flags)
{
  /* Only a file's owner or root may use O_NOATIME. All of Pinot's files have the same owner, so a
   * thread stops trying after the first refusal. */
  static _Thread_local int keep_atime = O_NOATIME;

  flags |= O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY;
  int fd = openat (directory_fd, path, flags | keep_atime);
  if (fd < 0 && errno == EPERM && keep_atime != 0)
    {
      keep_atime = 0;
      fd = openat (directory_fd, path, flags);
    }
  return fd;
}

bool
fd_write_all (int fd, const void *bytes, gsize length)
{
  for (gssize done = 0, count; done < (gssize)length; done += count)
    if ((count = write (fd, (const char *)bytes + done, length - done)) < 0)
      return false;
  return true;
}
