#include "scan/stamp-directory.h"

#include "base/error.h"
#include "base/fd.h"
#include "walk.h"

#include <fcntl.h>
#include <linux/magic.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/statfs.h>

/* Pinot does not use this suffix, so a file that a kill leaves behind is not taken for its work. */
#define NEW_SUFFIX ".stamped"

/* A short read by another process, such as our own daemon, is not a reason to refuse. */
#define LEASE_TRIES 10

static bool
fail_in_use (GError **error, const char *what)
{
  return fail (error, SEGSTAT_ERROR_FAILED,
               "a process has %s open or mapped; stamp segments before they are served", what);
}

/* The kernel grants a write lease only on a file that nobody else has open or mapped. Unlike a
 * search of /proc, this also finds the processes of other users and other containers. */
static bool
check_unused (FileTree *tree, const char *path, GError **error)
{
  auto_fd int fd = guarded_open (tree->fd, path, 0, &tree->user);
  /* If someone opens the file during the lease, we get a signal. SIGURG does not end us. */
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
  return true;
}

/* On overlayfs, a mapping refers to the underlying file, so the kernel still grants the lease. */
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

/* Fails if a process has a file of the copy open or mapped, or if that cannot be told. */
static bool
check_tree_unused (FileTree *tree, GError **error)
{
  const FileEntry *top = tree->files.top;
  for (const FileEntry *entry = top; entry < top + top->span; entry++)
    if (entry->regular && !check_unused (tree, entry->path, error))
      return false;
  return !is_mapped_through_overlay (tree->fd) || fail_in_use (error, "one of its files");
}

static bool
fill (int fd, const GString *text, const struct stat *like)
{
  return fd_write_all (fd, text->str, text->len) && fchown (fd, like->st_uid, like->st_gid) == 0
         && fchmod (fd, like->st_mode & 07777) == 0 && fsync (fd) == 0;
}

/* The file gets its name only when it is complete, because every file in a segment is pushed with
 * it. Some filesystems cannot make a file without a name, such as overlayfs before Linux 6.10. */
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

/* Replaces @entry in one step, and keeps its owner and mode. Fails if it has changed since the
 * walk. */
static bool
replace_file (const FileTree *tree, const FileEntry *entry, const GString *text, GError **error)
{
  const char *path = entry->path, *name = entry->name;
  g_autofree char *directory = g_path_get_dirname (path);
  g_autofree char *new_name = g_strconcat (name, NEW_SUFFIX, NULL);
  auto_fd int directory_fd = fd_open_foreign (tree->fd, directory, O_DIRECTORY | O_NOFOLLOW);
  struct stat status;
  if (directory_fd < 0 || fstatat (directory_fd, name, &status, AT_SYMLINK_NOFOLLOW) < 0)
    return fail_errno (error, "cannot replace %s", path);
  if (S_ISLNK (status.st_mode))
    return fail (error, SEGSTAT_ERROR_FAILED, "%s is a symbolic link", path);

  if (!write_new (directory_fd, new_name, text, &status))
    fail_errno (error, "cannot write a new %s", path);
  else if (fstatat (directory_fd, name, &status, AT_SYMLINK_NOFOLLOW) < 0
           || file_fingerprint (&status) != entry->fingerprint)
    fail (error, SEGSTAT_ERROR_FAILED, "it is not settled: %s changed meanwhile", path);
  else if (renameat (directory_fd, new_name, directory_fd, name) < 0)
    fail_errno (error, "cannot replace %s", path);
  else
    return fsync (directory_fd) == 0 || fail_errno (error, "cannot sync %s", path);
  unlinkat (directory_fd, new_name, 0);
  return false;
}

static FileTree *
walk_segment (const char *segment_dir, GError **error)
{
  g_autofree char *real = realpath (segment_dir, NULL);
  if (real == NULL)
    {
      fail_errno (error, "cannot find it");
      return NULL;
    }

  /* The user may name the v3 directory, but the marks of work in progress are in its parent. The
   * walk uses the path as it was given, so that it can check the owners of the links in it. */
  bool is_v3 = g_str_has_suffix (real, "/" V3_DIRECTORY);
  if (is_v3)
    *strrchr (real, '/') = '\0';
  g_autofree char *path = g_build_filename (segment_dir, is_v3 ? ".." : ".", NULL);
  g_autoptr (FileTree) tree = file_tree_walk (path, WALK_SEGMENT, NULL);
  g_autofree char *backup = g_strconcat (real, ".segment.bak", NULL);
  const FileEntry *top = tree != NULL ? tree->files.top : NULL;
  gsize length;
  if (top == NULL || suffix_of_entry (real, true, &length) != SUFFIX_NONE
      || (!file_is_segment (top) && top->error == 0))
    fail (error, SEGSTAT_ERROR_FAILED,
          "it is not a segment directory, which has v3/" METADATA_FILE " or " METADATA_FILE
          " and is no reload's backup");
  else if (top->error != 0 && top->span == 1)
    fail (error, SEGSTAT_ERROR_FAILED, "it is unreadable%s: %s",
          tree->user.uid != 0 ? " for the owner of a link in its path" : "",
          file_describe_error (top->error));
  else if (g_file_test (backup, G_FILE_TEST_EXISTS))
    fail (error, SEGSTAT_ERROR_FAILED, "it is not settled: a reload's backup is beside it");
  else
    return g_steal_pointer (&tree);
  return NULL;
}

bool
stamp_directory (SegmentReader *reader, const char *segment_dir, StampOptions options,
                 KeyCounts *out_counts, GError **error)
{
  g_autoptr (FileTree) tree = walk_segment (segment_dir, error);
  if (tree == NULL)
    return false;
  g_autoptr (Observation) observation = segment_observe (reader, &tree->files, &SEGMENT_INFO_INIT);
  if (observation->metadata != NULL && !check_tree_unused (tree, error))
    return false;
  g_autoptr (GString) text = stamp_metadata (observation, options.reset, out_counts, error);
  if (text == NULL)
    return false;
  if (tree->changed)
    return fail (error, SEGSTAT_ERROR_FAILED, "it is not settled: it changed while it was read");
  if (options.dry_run || out_counts->added + out_counts->updated + out_counts->cleared == 0)
    return true;

  if (!check_tree_unused (tree, error))
    return false;
  if (!user_begin (tree->user))
    return fail_errno (error, "cannot act as the owner of a link in its path");
  bool replaced = replace_file (tree, observation->single[ROLE_METADATA], text, error);
  user_end (tree->user);
  return replaced;
}
