#include "mount-table.h"

#include "base/error.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>

/* Returns: (transfer full) (nullable): the mount point of the last segstatfs that has @device, or
 * that has @source if that is not NULL. The kernel escapes paths in octal. */
static char *
find_last (dev_t device, const char *source)
{
  g_autofree char *text = NULL;
  g_file_get_contents ("/proc/self/mountinfo", &text, NULL, NULL);
  g_autofree char *number = g_strdup_printf ("%u:%u", major (device), minor (device));
  char *found = NULL;
  for (char *rest = text, *line; (line = strsep (&rest, "\n")) != NULL;)
    {
      static const char type[] = " - fuse." MOUNT_SUBTYPE " ";
      if (strstr (line, type) == NULL)
        continue;
      g_auto (GStrv) fields = g_strsplit (line, " ", -1);
      g_autofree char *its_source = g_strcompress (fields[g_strv_length (fields) - 2]);
      if (source != NULL ? g_str_equal (its_source, source) : g_str_equal (fields[2], number))
        {
          g_free (found);
          found = g_strcompress (fields[4]);
        }
    }
  return found;
}

char *
mount_table_find (const char *data_dir)
{
  return find_last (0, data_dir);
}

dev_t
mount_table_device (const char *path)
{
  struct statx status;
  if (statx (AT_FDCWD, path, AT_SYMLINK_NOFOLLOW | AT_NO_AUTOMOUNT | AT_STATX_DONT_SYNC, 0, &status)
      != 0)
    return 0;
  return makedev (status.stx_dev_major, status.stx_dev_minor);
}

dev_t
mount_table_segstatfs (const char *path)
{
  dev_t device = mount_table_device (path);
  g_autofree char *found = find_last (device, NULL);
  return found != NULL ? device : 0;
}

bool
mount_table_detach (const char *path, GError **error)
{
  if (umount2 (path, MNT_DETACH | UMOUNT_NOFOLLOW) == 0)
    return true;
  if (errno != EPERM)
    return fail_errno (error, "cannot unmount %s", path);

  /* fusermount3 needs the mount's present path. */
  dev_t device = mount_table_device (path);
  g_autofree char *parent = g_path_get_dirname (path);
  g_autofree char *real_parent = realpath (parent, NULL);
  g_autofree char *real = g_build_filename (real_parent ?: parent, strrchr (path, '/'), NULL);
  if (mount_table_device (real) != device)
    return fail (error, SEGSTAT_ERROR_FAILED,
                 "the old mount on %s stays, because only root can unmount a covered one", real);

  const char *command[] = { "fusermount3", "-u", "-z", "--", real, NULL };
  g_autofree char *complaint = NULL;
  int status;
  if (!g_spawn_sync (NULL, (char **)command, NULL, G_SPAWN_SEARCH_PATH, NULL, NULL, NULL,
                     &complaint, &status, error))
    return false;
  return status == 0
         || fail (error, SEGSTAT_ERROR_FAILED, "cannot unmount %s: %s", real,
                  g_strchomp (complaint));
}
