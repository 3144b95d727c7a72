#include "source/listing.h"

#include "base/fd.h"

#include <dirent.h>
#include <fcntl.h>

GPtrArray *
list_directory (int directory_fd, const char *path)
{
  int fd = fd_open_foreign (directory_fd, path, O_DIRECTORY);
  DIR *directory = fd >= 0 ? fdopendir (fd) : NULL;
  if (directory == NULL)
    {
      fd_clear (&fd);
      return NULL;
    }

  GPtrArray *names = g_ptr_array_new_with_free_func (g_free);
  for (struct dirent *entry; errno = 0, (entry = readdir (directory)) != NULL;)
    if (!g_str_equal (entry->d_name, ".") && !g_str_equal (entry->d_name, ".."))
      g_ptr_array_add (names, g_strdup (entry->d_name));
  int cause = errno;
  closedir (directory);
  if (cause != 0)
    g_clear_pointer (&names, g_ptr_array_unref);
  errno = cause;
  return names;
}
