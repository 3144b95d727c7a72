#include "scan/replace.h"

#include "base/error.h"
#include "base/fd.h"
#include "scan/listing.h"

#include <fcntl.h>
#include <signal.h>
#include <stdio.h>

/* A name that is no mark of Pinot's, so that one left by a kill unsettles nothing. */
#define NEW_SUFFIX ".stamped"

/* A passing reader, such as our own daemon, is no reason to refuse. */
#define LEASE_TRIES 10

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
        return fail (error, SEGSTAT_ERROR_FAILED,
                     "a process has %s open or mapped; stamp segments before they are served",
                     path);
      g_usleep (10 * G_TIME_SPAN_MILLISECOND);
    }
  return TRUE;
}

gboolean
copy_check_unused (const Scanner *scanner, GError **error)
{
  const Entry *top = walk_top_entry (scanner->walk, scanner->copy);
  for (const Entry *entry = top; entry < scanner->walk->entries + top->end; entry++)
    if (entry->regular
        && !check_unused (scanner->copy->fd, walk_path (scanner->walk, entry), error))
      return FALSE;
  return TRUE;
}

static bool
fill (int fd, const GString *text, const struct stat *like)
{
  for (gssize done = 0, count; done < (gssize)text->len; done += count)
    if ((count = write (fd, text->str + done, text->len - done)) < 0)
      return false;
  return fchown (fd, like->st_uid, like->st_gid) == 0 && fchmod (fd, like->st_mode & 07777) == 0
         && fsync (fd) == 0;
}

/* The file has no name until it is whole, since whatever is in a segment gets pushed with it. */
static bool
write_new (int directory_fd, const char *name, const GString *text, const struct stat *like)
{
  auto_fd int fd = openat (directory_fd, ".", O_TMPFILE | O_WRONLY | O_CLOEXEC, 0600);
  g_autofree char *unnamed = g_strdup_printf ("/proc/self/fd/%d", fd);
  return fd >= 0 && fill (fd, text, like)
         && (unlinkat (directory_fd, name, 0) == 0 || errno == ENOENT)
         && linkat (AT_FDCWD, unnamed, directory_fd, name, AT_SYMLINK_FOLLOW) == 0;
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
    return fail_errno (error, "cannot write a new %s", path);

  bool unchanged = fstatat (directory_fd, name, &status, AT_SYMLINK_NOFOLLOW) == 0
                   && file_stamp (&status) == entry->stamp;
  if (unchanged && renameat (directory_fd, new_name, directory_fd, name) == 0)
    return fsync (directory_fd) == 0 || fail_errno (error, "cannot sync %s", path);

  if (unchanged)
    fail_errno (error, "cannot replace %s", path);
  else
    fail (error, SEGSTAT_ERROR_FAILED, "it is not settled: %s changed meanwhile", path);
  unlinkat (directory_fd, new_name, 0);
  return FALSE;
}
