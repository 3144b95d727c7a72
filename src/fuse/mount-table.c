#include "mount-table.h"

#include "base/error.h"

#include <errno.h>
#include <fcntl.h>
#include <mntent.h>
#include <stdio.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>

/* Returns: (transfer full) (nullable): the mount point of the last mount at @path or of @source,
 * whichever is given, if it is a segstatfs. */
static char *
find_last (const char *path, const char *source)
{
  FILE *mounts = setmntent ("/proc/self/mounts", "re");
  if (mounts == NULL)
    return NULL;

  char *found = NULL;
  struct mntent mount;
  char line[4 * PATH_MAX];
  while (getmntent_r (mounts, &mount, line, sizeof line) != NULL)
    if (g_strcmp0 (mount.mnt_dir, path) == 0 || g_strcmp0 (mount.mnt_fsname, source) == 0)
      {
        g_free (found);
        found =
            g_str_equal (mount.mnt_type, "fuse." MOUNT_SUBTYPE) ? g_strdup (mount.mnt_dir) : NULL;
      }
  endmntent (mounts);
  return found;
}

bool
mount_table_has_segstatfs (const char *path)
{
  g_autofree char *found = find_last (path, NULL);
  return found != NULL;
}

char *
mount_table_find (const char *data_dir)
{
  return find_last (NULL, data_dir);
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

bool
mount_table_detach (const char *path, GError **error)
{
  if (umount2 (path, MNT_DETACH | UMOUNT_NOFOLLOW) == 0)
    return true;
  if (errno != EPERM)
    return fail_errno (error, "cannot unmount %s", path);

  const char *command[] = { "fusermount3", "-u", "-z", "--", path, NULL };
  g_autofree char *complaint = NULL;
  int status;
  if (!g_spawn_sync (NULL, (char **)command, NULL, G_SPAWN_SEARCH_PATH, NULL, NULL, NULL,
                     &complaint, &status, error))
    return false;
  return status == 0
         || fail (error, SEGSTAT_ERROR_FAILED, "cannot unmount %s: %s", path,
                  g_strchomp (complaint));
}
