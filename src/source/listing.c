#include "source/listing.h"

#include "base/fd.h"
#include "scan/listing.h"

#include <fcntl.h>

static void
add_name (const char *name, guint8 type G_GNUC_UNUSED, gpointer names)
{
  g_ptr_array_add (names, g_strdup (name));
}

GPtrArray *
list_directory (int directory_fd, const char *path)
{
  auto_fd int fd = fd_open_foreign (directory_fd, path, O_DIRECTORY);
  g_autoptr (GPtrArray) names = g_ptr_array_new_with_free_func (g_free);
  return fd >= 0 && directory_foreach (fd, add_name, names) ? g_steal_pointer (&names) : NULL;
}
