#include "state-dir.h"

#include "base/clock.h"
#include "base/digest.h"
#include "base/fd.h"
#include "scan/data-dir.h"

#include <fcntl.h>
#include <linux/magic.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/vfs.h>

#define LOCK_FILE "lock"
#define LOCK_TIMEOUT_MS 1000

/* The files that hold rows come first. */
static const char *const files[] = {
  LEDGER_FILE, LOG_FILE, MIRROR_FILE, LOG_INDEX_FILE, LEDGER_FILE NEW_SUFFIX, MIRROR_FILE NEW_SUFFIX
};

bool
store_fail (GError **error, StoreError code, const char *format, ...)
{
  va_list arguments;
  va_start (arguments, format);
  g_propagate_error (error, g_error_new_valist (STORE_ERROR, code, format, arguments));
  va_end (arguments);
  return false;
}

bool
store_check_format (gint64 format, GError **error)
{
  return format <= LEDGER_FORMAT_VERSION
         || store_fail (error, STORE_ERROR_NEWER,
                        "it is from a newer release (format version %" G_GINT64_FORMAT
                        "), and is left as it is",
                        format);
}

StateDir *
state_dir_new (const char *path)
{
  StateDir *dir = g_new (StateDir, 1);
  *dir = (StateDir){ .path = g_strdup (path), .fd = -1, .lock_fd = -1 };
  return dir;
}

void
state_dir_free (StateDir *dir)
{
  fd_clear (&dir->fd);
  fd_clear (&dir->lock_fd);
  g_free (dir->path);
  g_free (dir);
}

static bool
is_in_data_dir (const StateDir *dir)
{
  return g_str_has_suffix (dir->path, "/" STATE_DIR_NAME);
}

bool
state_dir_fail (const StateDir *dir, const char *name, GError **error)
{
  int cause = errno;
  g_autofree char *path = g_build_filename (dir->path, name, NULL);
  if (g_file_test (path, G_FILE_TEST_IS_SYMLINK))
    return store_fail (error, STORE_ERROR_LINK,
                       "%s is a symbolic link, which is not followed; use state=DIR to keep the "
                       "ledger elsewhere",
                       path);
  return store_fail (error, cause == ENOENT ? STORE_ERROR_ABSENT : STORE_ERROR_FAILED, "%s: %s",
                     path, g_strerror (cause));
}

/* Links are refused. The owner of the data directory could point one at any file that root may
 * write. */
bool
state_dir_open (StateDir *dir, GError **error)
{
  fd_clear (&dir->fd);
  dir->fd = open (dir->path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
  if (dir->fd < 0)
    return state_dir_fail (dir, NULL, error);

  struct stat status;
  for (gsize i = 0; i < G_N_ELEMENTS (files); i++)
    if (fstatat (dir->fd, files[i], &status, AT_SYMLINK_NOFOLLOW) == 0 && !S_ISREG (status.st_mode))
      {
        errno = EINVAL;
        return state_dir_fail (dir, files[i], error);
      }
  return true;
}

char *
state_dir_path (const StateDir *dir, const char *name)
{
  /* The user chose the links above the directory, so they are followed. */
  g_autofree char *parent = g_path_get_dirname (dir->path);
  g_autofree char *base = g_path_get_basename (dir->path);
  g_autofree char *real_parent = realpath (parent, NULL);
  return g_build_filename (real_parent ?: parent, base, name, NULL);
}

gint64
state_dir_file_size (const StateDir *dir, const char *name)
{
  struct stat status;
  return fstatat (dir->fd, name, &status, AT_SYMLINK_NOFOLLOW) == 0 ? status.st_size : -1;
}

/* The device is included, because a disk that is mounted later may use the same inode numbers. The
 * ctime is left out, because chmod changes it. Returns 0 for a missing file. */
static guint64
fingerprint (int directory_fd, const char *path)
{
  struct stat status;
  if (fstatat (directory_fd, path, &status, AT_SYMLINK_NOFOLLOW | AT_EMPTY_PATH) < 0)
    return 0;
  return digest_numbers (0, status.st_dev, status.st_ino, status.st_size,
                         timespec_ns (status.st_mtim));
}

static guint64
fingerprint_at_path (const StateDir *dir, const char *name)
{
  g_autofree char *path = g_build_filename (dir->path, name, NULL);
  return fingerprint (AT_FDCWD, path);
}

static bool
is_lock_at_path (const StateDir *dir)
{
  guint64 held = fingerprint (dir->lock_fd, "");
  return held != 0 && held == fingerprint_at_path (dir, LOCK_FILE);
}

bool
state_dir_lock (StateDir *dir, bool may_wait, GError **error)
{
  if (is_lock_at_path (dir))
    return state_dir_open (dir, error);

  fd_clear (&dir->lock_fd);
  /* If the data directory has gone, we must not create it again. */
  if ((is_in_data_dir (dir) ? mkdir (dir->path, 0755) : g_mkdir_with_parents (dir->path, 0755)) < 0
      && errno != EEXIST)
    return state_dir_fail (dir, NULL, error);
  if (!state_dir_open (dir, error))
    return false;

  /* Only its owner can open the lock file, so no other user can lock a daemon out. */
  auto_fd int fd =
      openat (dir->fd, LOCK_FILE, O_RDWR | O_CREAT | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC, 0600);
  if (fd < 0)
    return state_dir_fail (dir, LOCK_FILE, error);
  for (int waited_ms = 0; flock (fd, LOCK_EX | LOCK_NB) < 0; waited_ms += 10)
    {
      if (errno != EWOULDBLOCK)
        return state_dir_fail (dir, LOCK_FILE, error);
      if (!may_wait || waited_ms >= LOCK_TIMEOUT_MS)
        return store_fail (error, STORE_ERROR_LOCKED,
                           "another segstat daemon is using the ledger in %s; stop it, or give "
                           "this one its own with state=DIR",
                           dir->path);
      g_usleep (10 * G_TIME_SPAN_MILLISECOND);
    }
  dir->lock_fd = g_steal_fd (&fd);
  return true;
}

/* The mark is the current time, written to the lock file. A copy of that file has a later ctime. */
void
state_dir_mark_in_use (StateDir *dir, bool in_use)
{
  gint64 now_ns = GINT64_TO_LE (clock_file_ns ());
  if ((in_use ? pwrite (dir->lock_fd, &now_ns, sizeof now_ns, 0) : ftruncate (dir->lock_fd, 0)) < 0)
    g_debug ("cannot mark %s: %s", dir->path, g_strerror (errno));
}

bool
state_dir_is_live_copy (const StateDir *dir)
{
  gint64 marked_ns;
  struct stat status;
  return pread (dir->lock_fd, &marked_ns, sizeof marked_ns, 0) == sizeof marked_ns
         && fstat (dir->lock_fd, &status) == 0
         && timespec_ns (status.st_ctim) - SECOND_NS > GINT64_FROM_LE (marked_ns);
}

void
state_dir_note (StateDir *dir, const char *name)
{
  for (gsize i = 0; i < N_FILES_WITH_ROWS; i++)
    if (name == NULL || g_str_equal (name, files[i]))
      dir->noted[i] = fingerprint (dir->fd, files[i]);
}

bool
state_dir_is_unchanged (const StateDir *dir, const char *name)
{
  for (gsize i = 0; i < N_FILES_WITH_ROWS; i++)
    if ((name == NULL || g_str_equal (name, files[i]))
        && dir->noted[i] != fingerprint_at_path (dir, files[i]))
      return false;
  return name != NULL || dir->lock_fd < 0 || is_lock_at_path (dir);
}

bool
state_dir_is_quiet (StateDir *dir)
{
  guint64 before = dir->last_seen;
  dir->last_seen = 0;
  for (gsize i = 0; i < N_FILES_WITH_ROWS; i++)
    dir->last_seen += fingerprint_at_path (dir, files[i]);
  return dir->last_seen == before;
}

bool
state_dir_is_being_written (const StateDir *dir, const char *name)
{
  /* The kernel refuses a read lease while the file has a writer, but NFS and SMB also refuse it for
   * other reasons. If someone opens the file during the lease, we get SIGURG, which does not end
   * us. */
  struct statfs filesystem;
  auto_fd int fd = fd_open_foreign (dir->fd, name, O_NOFOLLOW);
  return fstatfs (fd, &filesystem) == 0 && filesystem.f_type != NFS_SUPER_MAGIC
         && filesystem.f_type != SMB2_SUPER_MAGIC && fcntl (fd, F_SETSIG, SIGURG) == 0
         && fcntl (fd, F_SETLEASE, F_RDLCK) < 0 && errno == EAGAIN;
}

int
state_dir_create (const StateDir *dir, const char *name, GError **error)
{
  unlinkat (dir->fd, name, 0);
  int fd = openat (dir->fd, name, O_WRONLY | O_APPEND | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
  if (fd < 0)
    state_dir_fail (dir, name, error);
  return fd;
}

/* With a NULL @access, the owner and group stay. */
static void
share_file (const StateDir *dir, const char *name, const Access *access, mode_t mode)
{
  /* This uses O_PATH, because closing any other kind of descriptor would drop SQLite's locks. */
  struct stat status;
  auto_fd int fd = openat (dir->fd, name, O_PATH | O_NOFOLLOW | O_CLOEXEC);
  if (fd < 0 || fstat (fd, &status) < 0 || !S_ISREG (status.st_mode) || status.st_nlink != 1)
    return;
  uid_t uid = access != NULL && geteuid () == 0 ? access->uid : status.st_uid;
  gid_t gid = access != NULL ? access->gid : status.st_gid;
  if ((status.st_uid != uid || status.st_gid != gid)
      && fchownat (fd, "", uid, gid, AT_EMPTY_PATH) < 0 && (mode & 0044) != 0044)
    mode &= 0600;
  g_autofree char *path = g_strdup_printf ("/proc/self/fd/%d", fd);
  if ((status.st_mode & 0777) != mode)
    chmod (path, mode);
}

char *
state_dir_set_aside (const StateDir *dir, GError **error)
{
  g_autoptr (GDateTime) now = g_date_time_new_now_utc ();
  g_autofree char *stem = g_date_time_format (now, LEDGER_FILE ".corrupt-%Y%m%dT%H%M%S.%fZ");
  /* Nothing adjusts the modes of these files later, so only their owner may read them. */
  for (gsize i = 0; i < G_N_ELEMENTS (files); i++)
    share_file (dir, files[i], NULL, 0600);

  /* The mirror is linked and not renamed, so that there is always a mirror. */
  g_autofree char *mirror = g_strconcat (stem, &MIRROR_FILE[strlen (LEDGER_FILE)], NULL);
  if (linkat (dir->fd, MIRROR_FILE, dir->fd, mirror, 0) < 0)
    g_debug ("cannot keep %s: %s", mirror, g_strerror (errno));

  const char *const moved[] = { LOG_INDEX_FILE, LOG_FILE, LEDGER_FILE };
  for (gsize i = 0; i < G_N_ELEMENTS (moved); i++)
    {
      g_autofree char *name = g_strconcat (stem, moved[i] + strlen (LEDGER_FILE), NULL);
      if (renameat (dir->fd, moved[i], dir->fd, name) < 0 && errno != ENOENT)
        {
          state_dir_fail (dir, moved[i], error);
          return NULL;
        }
    }
  return g_build_filename (dir->path, stem, NULL);
}

void
state_dir_share (const StateDir *dir, const Access *access)
{
  for (gsize i = 0; i < G_N_ELEMENTS (files); i++)
    share_file (dir, files[i], access, 0600 | access_file_mode (access));
  share_file (dir, LOCK_FILE, access, 0600);

  /* The data's owner also gets the directory, to be able to remove it or to run the next daemon. A
   * directory that the user chose keeps its owner, because it may hold other files. */
  struct stat status;
  if (geteuid () == 0 && is_in_data_dir (dir) && fstat (dir->fd, &status) == 0
      && status.st_uid != access->uid && fchown (dir->fd, access->uid, access->gid) < 0)
    g_debug ("%s keeps its owner: %s", dir->path, g_strerror (errno));
}
