#include "scan/replace.h"

#include "base/error.h"
#include "base/fd.h"
#include "scan/listing.h"

#include <fcntl.h>
#include <linux/magic.h>
#include <signal.h>
#include <stdio.h>
#include <sys/statfs.h>

/* A name that is no mark of Pinot's, so that one left by a kill unsettles nothing. */
#define NEW_SUFFIX ".stamped"

/* A passing reader, such as our own daemon, is no reason to refuse. */
#define LEASE_TRIES 10

static gboolean
fail_in_use (GError **error, const char *what)
{
  return fail (error, SEGSTAT_ERROR_FAILED,
               "a process has %s open or mapped; stamp segments before they are served", what);
}

/* The kernel grants a write lease only on a file that nobody else has open or mapped. Unlike /proc,
 * that sees other users' processes and other containers. */
static gboolean
check_unused (int directory_fd, const char *path, GError **error)
{
  auto_fd int fd = fd_open_foreign (directory_fd, path, 0);
  /* Should someone open it in this instant, the signal must not end us. */
  if (fd < 0 || fcntl (fd, F_SETSIG, SIGURG) < 0)
    return fail_errno (error, "cannot open %s", path);
  for (int tries = 1; fcntl (fd, F_SETLEASE, F_WRLCK) < 0; tries++)
    {
      if (errno != EAGAIN)
        return fail_errno (error, "cannot tell whether %s is in use, which takes its owner or root",
                           path);
      if (tries == LEASE_TRIES)
        return fail_in_use (error, path);
      g_usleep (10 * G_TIME_SPAN_MILLISECOND);
    }
  return TRUE;
}

/* A mapping holds the file beneath an overlay, so a lease on the overlay's file is granted. */
static bool
is_mapped_through_overlay (int directory_fd)
{
  struct statfs filesystem;
  if (fstatfs (directory_fd, &filesystem) < 0 || filesystem.f_type != OVERLAYFS_SUPER_MAGIC)
    return false;

  g_autofree char *link = g_strdup_printf ("/proc/self/fd/%d", directory_fd);
  g_autofree char *directory = g_file_read_link (link, NULL);
  g_autofree char *prefix = g_strconcat (" ", directory, "/", NULL);
  g_autoptr (GDir) processes = directory != NULL ? g_dir_open ("/proc", 0, NULL) : NULL;
  for (const char *name; processes != NULL && (name = g_dir_read_name (processes)) != NULL;)
    {
      g_autofree char *path = g_build_filename ("/proc", name, "maps", NULL);
      g_autofree char *maps = NULL;
      if (g_file_get_contents (path, &maps, NULL, NULL) && strstr (maps, prefix) != NULL)
        return true;
    }
  return false;
}

gboolean
copy_check_unused (const Scanner *scanner, GError **error)
{
  const Entry *top = walk_top_entry (scanner->walk, scanner->copy);
  for (const Entry *entry = top; entry < scanner->walk->entries + top->end; entry++)
    if (entry->regular
        && !check_unused (scanner->copy->fd, walk_path (scanner->walk, entry), error))
      return FALSE;
  return !is_mapped_through_overlay (scanner->copy->fd) || fail_in_use (error, "one of its files");
}

static bool
fill (int fd, const GString *text, const struct stat *like)
{
  return fd_write_all (fd, text->str, text->len) && fchown (fd, like->st_uid, like->st_gid) == 0
         && fchmod (fd, like->st_mode & 07777) == 0 && fsync (fd) == 0;
}

/* The file has no name until it is whole, since whatever is in a segment gets pushed with it. Some
 * filesystems cannot do that, such as a container's overlay before Linux 6.10. */
static bool
write_new (int directory_fd, const char *name, const GString *text, const struct stat *like)
{
  if (unlinkat (directory_fd, name, 0) < 0 && errno != ENOENT)
    return false;
  auto_fd int fd = openat (directory_fd, ".", O_TMPFILE | O_WRONLY | O_CLOEXEC, 0600);
  bool named = fd < 0 && errno == EOPNOTSUPP;
  if (named)
    fd = openat (directory_fd, name, O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, 0600);
  g_autofree char *unnamed = g_strdup_printf ("/proc/self/fd/%d", fd);
  return fd >= 0 && fill (fd, text, like)
         && (named || linkat (AT_FDCWD, unnamed, directory_fd, name, AT_SYMLINK_FOLLOW) == 0);
}

gboolean
copy_replace_file (const Scanner *scanner, const Entry *entry, const GString *text, GError **error)
{
  const char *path = walk_path (scanner->walk, entry), *name = walk_name (scanner->walk, entry);
  g_autofree char *directory = g_path_get_dirname (path);
  g_autofree char *new_name = g_strconcat (name, NEW_SUFFIX, NULL);
  auto_fd int directory_fd =
      fd_open_foreign (scanner->copy->fd, directory, O_DIRECTORY | O_NOFOLLOW);
  struct stat status;
  if (directory_fd < 0 || fstatat (directory_fd, name, &status, AT_SYMLINK_NOFOLLOW) < 0)
    return fail_errno (error, "cannot replace %s", path);
  if (S_ISLNK (status.st_mode))
    return fail (error, SEGSTAT_ERROR_FAILED, "%s is a symbolic link", path);
  if (!write_new (directory_fd, new_name, text, &status))
    {
      fail_errno (error, "cannot write a new %s", path);
      unlinkat (directory_fd, new_name, 0);
      return FALSE;
    }

  bool unchanged = fstatat (directory_fd, name, &status, AT_SYMLINK_NOFOLLOW) == 0
                   && file_fingerprint (&status) == entry->stamp;
  if (unchanged && renameat (directory_fd, new_name, directory_fd, name) == 0)
    return fsync (directory_fd) == 0 || fail_errno (error, "cannot sync %s", path);

  if (unchanged)
    fail_errno (error, "cannot replace %s", path);
  else
    fail (error, SEGSTAT_ERROR_FAILED, "it is not settled: %s changed meanwhile", path);
  unlinkat (directory_fd, new_name, 0);
  return FALSE;
}
