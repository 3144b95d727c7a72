#include "mount-point.h"

#include "base/error.h"
#include "base/fd.h"
#include "base/timed-join.h"
#include "mount-table.h"
#include "scan/data-dir.h"
#include "tree/files.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/statfs.h>

#define PROBE_TIMEOUT (2 * G_TIME_SPAN_SECOND)

/* Bind mounts give a file several names, so this compares inodes. It asks no FUSE daemon. */
static bool
is_same_file (const char *a, const char *b, int flags)
{
  struct statx left, right;
  flags |= AT_STATX_DONT_SYNC | AT_NO_AUTOMOUNT;
  return statx (AT_FDCWD, a, flags, STATX_INO, &left) == 0
         && statx (AT_FDCWD, b, flags, STATX_INO, &right) == 0 && left.stx_ino == right.stx_ino
         && left.stx_dev_major == right.stx_dev_major && left.stx_dev_minor == right.stx_dev_minor;
}

static bool
is_below (const char *real_path, const char *ancestor)
{
  if (g_str_equal (real_path, "/"))
    return false;
  g_autofree char *parent = g_path_get_dirname (real_path);
  return is_same_file (parent, ancestor, AT_SYMLINK_NOFOLLOW) || is_below (parent, ancestor);
}

/* Returns: (transfer full): the real path of @path. Its last name is not resolved, because that may
 * be absent, a symbolic link or a dead mount. */
static char *
resolve_parent (const char *path, GError **error)
{
  g_autofree char *trimmed = g_strdup (path);
  for (gsize length = strlen (trimmed);
       length > 1 && (trimmed[length - 1] == '/' || g_str_has_suffix (trimmed, "/."));)
    trimmed[--length] = '\0';

  g_autofree char *parent = g_path_get_dirname (trimmed);
  g_autofree char *name = g_path_get_basename (trimmed);
  g_autofree char *real_parent = *path != '\0' ? realpath (parent, NULL) : realpath (path, NULL);
  if (real_parent == NULL)
    {
      fail_errno (error, "mount point %s", path);
      return NULL;
    }
  return g_canonicalize_filename (name, real_parent);
}

static bool
means_in_place (const char *data_dir, const char *path)
{
  g_autofree char *parent = g_path_get_dirname (path);
  g_autofree char *name = g_path_get_basename (path);
  return is_same_file (path, data_dir, 0)
         || (g_str_equal (name, TREE_DIR_NAME) && is_same_file (parent, data_dir, 0));
}

bool
mount_point_init (MountPoint *point, const char *data_dir, const char *path, GError **error)
{
  point->data_dir = data_dir_check (data_dir, error);
  g_autofree char *real =
      point->data_dir != NULL ? resolve_parent (path ?: point->data_dir, error) : NULL;
  if (real == NULL)
    return false;

  point->in_place = means_in_place (point->data_dir, real);
  point->tree_dir =
      g_build_filename (point->in_place ? point->data_dir : real, TREE_DIR_NAME, NULL);
  point->path = point->in_place ? point->tree_dir : g_steal_pointer (&real);
  point->parent = g_path_get_dirname (point->path);
  if (point->in_place)
    return true;

  bool inside = is_below (point->path, point->data_dir);
  return !(inside || is_below (point->data_dir, point->path))
         || fail (
             error, SEGSTAT_ERROR_FAILED,
             "mount point %s is %s the data directory %s, and Pinot's files must never be behind "
             "this mount; choose another, or give none",
             point->path, inside ? "inside" : "above", point->data_dir);
}

typedef enum
{
  MOUNT_SILENT,
  MOUNT_ALIVE,
  MOUNT_DEAD,
} MountHealth;

/* The kernel may answer a read or a stat from its cache. Only statfs always asks the daemon. */
static void *
run_probe (void *path)
{
  bool dead =
      statfs (path, &(struct statfs){ 0 }) != 0 && (errno == ENOTCONN || errno == ECONNABORTED);
  return GINT_TO_POINTER (dead ? MOUNT_DEAD : MOUNT_ALIVE);
}

/* If the daemon is stopped, the thread waits until this process exits. */
static MountHealth
probe_mount (char *path)
{
  void *health = GINT_TO_POINTER (MOUNT_SILENT);
  timed_call (run_probe, path, PROBE_TIMEOUT, &health);
  return GPOINTER_TO_INT (health);
}

static bool
detach_dead_mounts (char *path, GError **error)
{
  for (dev_t device; (device = mount_table_segstatfs (path)) != 0;)
    {
      MountHealth health = probe_mount (path);
      g_autoptr (GError) cause = NULL;
      if (health == MOUNT_DEAD && mount_table_detach (path, &cause))
        continue;
      /* The dead daemon's auto_unmount helper may have been quicker. */
      if (mount_table_segstatfs (path) != device)
        continue;

      if (health == MOUNT_DEAD)
        return fail (error, SEGSTAT_ERROR_FAILED, "a dead mount is in the way: %s", cause->message);
      return fail (error, SEGSTAT_ERROR_FAILED,
                   "%s is already mounted%s; unmount it with "
                   "`fusermount3 -uz %s`",
                   path, health == MOUNT_SILENT ? ", by a segstatfs that does not answer" : "",
                   path);
    }
  return true;
}

/* A mount in place may cover a copy of the tree, from a restored backup or an export. */
static bool
check_contents (const MountPoint *point, GError **error)
{
  struct stat status;
  if (lstat (point->path, &status) != 0)
    return (errno == ENOENT && point->in_place)
           || fail_errno (error, "mount point %s", point->path);
  if (!S_ISDIR (status.st_mode) && !S_ISLNK (status.st_mode))
    return fail (error, SEGSTAT_ERROR_FAILED, "mount point %s is not a directory", point->path);
  if (S_ISLNK (status.st_mode))
    return fail (error, SEGSTAT_ERROR_FAILED,
                 "mount point %s is a symbolic link, which is never followed", point->path);

  g_autoptr (GDir) directory = g_dir_open (point->path, 0, error);
  if (directory == NULL)
    return false;
  g_autofree char *summary = g_build_filename (point->path, SUMMARY_FILE_NAME, NULL);
  if (g_dir_read_name (directory) == NULL || (point->in_place && lstat (summary, &status) == 0))
    return true;
  return fail (error, SEGSTAT_ERROR_FAILED,
               "mount point %s is not empty, and the mount would hide its files", point->path);
}

bool
mount_point_clear (const MountPoint *point, GError **error)
{
  return detach_dead_mounts (point->path, error) && check_contents (point, error);
}

/* fusermount3 lets a user mount only on a directory that they may write. So root gives a new one to
 * the data's owner, and that owner makes a restored one writable. */
static bool
make_tables (const MountPoint *point, int parent_fd, GError **error)
{
  bool made = mkdirat (parent_fd, TREE_DIR_NAME, 0755) == 0;
  if (!made && errno != EEXIST)
    return fail_errno (error, "cannot make %s (another MOUNTPOINT would do)", point->path);

  auto_fd int fd =
      openat (parent_fd, TREE_DIR_NAME, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
  struct stat data, status;
  if (fd < 0 || fstat (fd, &status) != 0 || fstat (parent_fd, &data) != 0)
    return fail_errno (error, "mount point %s", point->path);
  if (made && geteuid () == 0 && fchown (fd, data.st_uid, data.st_gid) != 0)
    g_message ("cannot give %s to the data's owner: %s", point->path, g_strerror (errno));
  if (geteuid () != 0 && status.st_uid == geteuid () && !(status.st_mode & S_IWUSR))
    fchmod (fd, (status.st_mode & 07777) | S_IWUSR);
  return geteuid () == 0 || faccessat (fd, ".", W_OK, 0) == 0
         || fail_errno (error, "no write access to the mount point %s", point->path);
}

int
mount_point_prepare (const MountPoint *point, GError **error)
{
  auto_fd int fd = open (point->parent, O_PATH | O_DIRECTORY | O_CLOEXEC);
  if (fd < 0)
    {
      fail_errno (error, "mount point %s", point->path);
      return -1;
    }

  /* Pinot's user may have put a link into the path since we resolved it. */
  g_autofree char *link = g_strdup_printf ("/proc/self/fd/%d", fd);
  g_autofree char *real = g_file_read_link (link, NULL);
  if (g_strcmp0 (real, point->parent) != 0)
    fail (error, SEGSTAT_ERROR_FAILED,
          "%s now leads through a symbolic link, which is never followed", point->parent);
  else if (mount_point_clear (point, error) && (!point->in_place || make_tables (point, fd, error)))
    return g_steal_fd (&fd);
  return -1;
}
