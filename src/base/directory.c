#include "base/directory.h"

#include "base/fd.h"
#include "base/progress.h"

#include <dirent.h>
#include <fcntl.h>

/* ext4 gives this offset after the last entry of a directory. Checking for it saves a system
 * call. */
#define END_OF_DIRECTORY G_MAXINT64

_Thread_local _Atomic unsigned thread_progress;

bool
directory_foreach (int fd, DirentFunc func, gpointer user_data)
{
  _Alignas(struct dirent64) char buffer[32768];
  for (;;)
    {
      gssize length = getdents64 (fd, buffer, sizeof buffer);
      if (length <= 0)
        return length == 0;

      const struct dirent64 *entry = NULL;
      for (gssize at = 0; at < length; at += entry->d_reclen)
        {
          entry = (struct dirent64 *)(buffer + at);
          const char *name = entry->d_name;
          thread_note_progress ();
          if (name[0] != '.' || (name[1] != '\0' && !g_str_equal (name, "..")))
            func (name, entry->d_type, user_data);
        }
      if (entry->d_off == END_OF_DIRECTORY)
        return true;
    }
}

static void
add_name (const char *name, guint8 type G_GNUC_UNUSED, gpointer names)
{
  g_ptr_array_add (names, g_strdup (name));
}

GPtrArray *
directory_list (int directory_fd, const char *path)
{
  auto_fd int fd = fd_open_foreign (directory_fd, path, O_DIRECTORY);
  g_autoptr (GPtrArray) names = g_ptr_array_new_with_free_func (g_free);
  return fd >= 0 && directory_foreach (fd, add_name, names) ? g_steal_pointer (&names) : NULL;
}

bool
path_is_dangling_link (const char *path)
{
  return access (path, F_OK) < 0 && errno_is_absence (errno)
         && g_file_test (path, G_FILE_TEST_IS_SYMLINK);
}
