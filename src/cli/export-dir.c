#include "export-dir.h"

#include "base/directory.h"
#include "base/error.h"
#include "base/fd.h"
#include "scan/data-dir.h"
#include "tree/files.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/stat.h>

#define MARKER_NAME "marker"
#define LOCK_NAME "lock"
#define TEMPORARY_SUFFIX ".tmp"

/* Returns: (transfer full): a line that differs for a directory made later under the same name. */
static char *
identity_of (int directory_fd, const char *name)
{
  struct statx status = { 0 };
  statx (directory_fd, name, AT_SYMLINK_NOFOLLOW, STATX_INO | STATX_BTIME, &status);
  if (status.stx_mask & STATX_BTIME)
    return g_strdup_printf ("%s born %lld.%09u\n", name, status.stx_btime.tv_sec,
                            status.stx_btime.tv_nsec);
  return g_strdup_printf ("%s inode %llu\n", name, status.stx_ino);
}

/* The marker identifies its own directory, and then the tree. If only the tree differs, someone has
 * replaced our `tables` with another. If the marker's own directory differs, the two were copied
 * together. */
static bool
marker_matches (int parent_fd)
{
  char marker[256] = "";
  auto_fd int fd = fd_open_foreign (parent_fd, EXPORT_DIR_NAME "/" MARKER_NAME, O_NOFOLLOW);
  if (fd < 0 || read (fd, marker, sizeof marker - 1) <= 0)
    return false;

  g_autofree char *staging = identity_of (parent_fd, EXPORT_DIR_NAME);
  g_autofree char *tree = identity_of (parent_fd, TREE_DIR_NAME);
  if (g_str_has_prefix (marker, staging))
    return g_str_equal (marker + strlen (staging), tree);
  return faccessat (parent_fd, TREE_DIR_NAME "/" SUMMARY_FILE_NAME, F_OK, AT_EACCESS) == 0;
}

static bool
check_tree (int parent_fd, const char *tree_path, GError **error)
{
  struct statx status;
  if (statx (parent_fd, TREE_DIR_NAME, AT_SYMLINK_NOFOLLOW, STATX_TYPE, &status) != 0)
    return errno == ENOENT || fail_errno (error, "cannot use %s", tree_path);
  if (status.stx_attributes & STATX_ATTR_MOUNT_ROOT)
    return fail (error, SEGSTAT_ERROR_FAILED,
                 "%s is a mount point, not a directory that export made; choose another --to",
                 tree_path);

  if (S_ISDIR (status.stx_mode))
    {
      g_autoptr (GPtrArray) names = directory_list (parent_fd, TREE_DIR_NAME);
      if (names == NULL)
        return fail_errno (error, "cannot list %s", tree_path);
      if (names->len == 0 || marker_matches (parent_fd))
        return true;
    }
  return fail (error, SEGSTAT_ERROR_FAILED,
               "%s exists, and export did not make it; move it away, or choose another --to",
               tree_path);
}

bool
export_dir_check (const char *path, GError **error)
{
  auto_fd int parent_fd = open (path, O_PATH | O_DIRECTORY | O_CLOEXEC);
  if (parent_fd < 0)
    return errno == ENOENT || fail_errno (error, "cannot export to %s", path);
  g_autofree char *tree_path = g_build_filename (path, TREE_DIR_NAME, NULL);
  return check_tree (parent_fd, tree_path, error);
}

static int
make_directory (int parent_fd, const char *name, mode_t mode)
{
  if (mkdirat (parent_fd, name, mode) != 0 && errno != EEXIST)
    return -1;
  return openat (parent_fd, name, OWN_DIRECTORY);
}

static bool
take_lock (ExportDir *dir, int parent_fd, const char *path, GError **error)
{
  dir->staging_fd = make_directory (parent_fd, EXPORT_DIR_NAME, 0755);
  if (dir->staging_fd >= 0)
    dir->lock_fd =
        openat (dir->staging_fd, LOCK_NAME, O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0644);
  if (dir->lock_fd >= 0 && flock (dir->lock_fd, LOCK_EX | LOCK_NB) == 0)
    return true;
  if (errno == EWOULDBLOCK)
    return fail (error, SEGSTAT_ERROR_FAILED, "another export is writing to %s", dir->tree_path);
  return fail_errno (error, "cannot write in %s/" EXPORT_DIR_NAME, path);
}

/* An exporter that was killed may have left some. */
static void
remove_temporaries (const ExportDir *dir)
{
  g_autoptr (GPtrArray) names = directory_list (dir->staging_fd, ".");
  for (guint i = 0; names != NULL && i < names->len; i++)
    if (g_str_has_suffix (names->pdata[i], TEMPORARY_SUFFIX))
      unlinkat (dir->staging_fd, names->pdata[i], 0);
}

static bool
write_marker (const ExportDir *dir, int parent_fd)
{
  g_autofree char *staging = identity_of (parent_fd, EXPORT_DIR_NAME);
  g_autofree char *tree = identity_of (parent_fd, TREE_DIR_NAME);
  g_autofree char *text = g_strconcat (staging, tree, NULL);
  g_autoptr (GBytes) marker = g_bytes_new (text, strlen (text));
  return export_dir_holds (dir->staging_fd, MARKER_NAME, marker, &(struct stat){ 0 })
         || export_dir_put (dir, dir->staging_fd, MARKER_NAME, marker, NULL, 0);
}

ExportDir *
export_dir_claim (const char *path, GError **error)
{
  g_autoptr (ExportDir) dir = g_new (ExportDir, 1);
  *dir = (ExportDir){ g_build_filename (path, TREE_DIR_NAME, NULL), -1, -1, -1 };
  auto_fd int parent_fd =
      g_mkdir_with_parents (path, 0777) == 0 ? open (path, O_PATH | O_DIRECTORY | O_CLOEXEC) : -1;
  if (parent_fd < 0)
    {
      fail_errno (error, "cannot export to %s", path);
      return NULL;
    }
  if (!check_tree (parent_fd, dir->tree_path, error) || !take_lock (dir, parent_fd, path, error))
    return NULL;

  remove_temporaries (dir);
  dir->tree_fd = make_directory (parent_fd, TREE_DIR_NAME, 0700);
  if (dir->tree_fd < 0 || !write_marker (dir, parent_fd))
    {
      fail_errno (error, "cannot make %s", dir->tree_path);
      return NULL;
    }
  return g_steal_pointer (&dir);
}

void
export_dir_free (ExportDir *dir)
{
  fd_clear (&dir->tree_fd);
  fd_clear (&dir->staging_fd);
  fd_clear (&dir->lock_fd);
  g_free (dir->tree_path);
  g_free (dir);
}

bool
export_dir_is_in_place (const ExportDir *dir)
{
  struct stat claimed, found, lock;
  return fstat (dir->tree_fd, &claimed) == 0 && lstat (dir->tree_path, &found) == 0
         && claimed.st_dev == found.st_dev && claimed.st_ino == found.st_ino
         && fstat (dir->lock_fd, &lock) == 0 && lock.st_nlink > 0;
}

bool
export_dir_holds (int directory_fd, const char *name, GBytes *bytes, struct stat *out_status)
{
  gsize length = g_bytes_get_size (bytes);
  if (fstatat (directory_fd, name, out_status, AT_SYMLINK_NOFOLLOW) != 0
      || !S_ISREG (out_status->st_mode) || (gsize)out_status->st_size != length)
    return false;
  auto_fd int fd = fd_open_foreign (directory_fd, name, O_NOFOLLOW);
  g_autofree char *found = g_malloc (length);
  return length == 0
         || (fd >= 0 && read (fd, found, length) == (gssize)length
             && memcmp (found, g_bytes_get_data (bytes, NULL), length) == 0);
}

/* Unlike a mount's directories, an export's must let their owner write. */
static mode_t
mode_for (const struct stat *status, const Access *access)
{
  return S_ISDIR (status->st_mode) ? access->mode | 0700 : access_file_mode (access);
}

bool
export_has_access (const struct stat *status, const Access *access)
{
  return status->st_uid == access->uid && status->st_gid == access->gid
         && (status->st_mode & 0777) == mode_for (status, access);
}

/* While the owner changes, only the owner may read. */
bool
export_give_access (int fd, const Access *access)
{
  struct stat status;
  if (fstat (fd, &status) != 0)
    return false;
  if (status.st_uid != access->uid || status.st_gid != access->gid)
    if (((status.st_mode & 0077) != 0 && fchmod (fd, 0700) != 0)
        || fchown (fd, access->uid, access->gid) != 0)
      return false;
  return export_has_access (&status, access) || fchmod (fd, mode_for (&status, access)) == 0;
}

bool
export_set_mtime (int fd, gint64 mtime)
{
  return futimens (fd, (struct timespec[]){ { .tv_nsec = UTIME_OMIT }, { .tv_sec = mtime } }) == 0;
}

bool
export_dir_put (const ExportDir *dir, int directory_fd, const char *name, GBytes *bytes,
                const Access *access, gint64 mtime)
{
  static gint serial;
  char temporary[32];
  g_snprintf (temporary, sizeof temporary, "%u" TEMPORARY_SUFFIX,
              (guint)g_atomic_int_add (&serial, 1));
  int fd = openat (dir->staging_fd, temporary, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
  if (fd < 0)
    return false;

  if (!fd_write_all (fd, g_bytes_get_data (bytes, NULL), g_bytes_get_size (bytes))
      || !(access != NULL ? export_set_mtime (fd, mtime) && export_give_access (fd, access)
                          : fchmod (fd, 0444) == 0 && fsync (fd) == 0))
    fd_clear (&fd);
  else if (close (fd) == 0 && renameat (dir->staging_fd, temporary, directory_fd, name) == 0)
    return true;
  int cause = errno;
  unlinkat (dir->staging_fd, temporary, 0);
  errno = cause;
  return false;
}
