#include "walk.h"

#include "base/clock.h"
#include "base/digest.h"
#include "base/directory.h"
#include "base/fd.h"
#include "base/text.h"
#include "format/metadata-file.h"

#include <dirent.h>
#include <fcntl.h>
#include <sys/sysmacros.h>

/* Pinot reads a segment's files down to this depth, so an operator may have linked them. */
#define SEGMENT_FILE_DEPTH 2

typedef struct
{
  FileTree *tree;
  WalkKind kind;
  ServerDirs *excluding;
  GString *path; /* of the entry being visited */
  int fd;        /* of its directory, which @entry describes */
  FileEntry *entry;
} Level;

guint64
file_fingerprint (const struct stat *status)
{
  /* A copy of a file may keep its mtime, so the inode and the ctime are used instead. */
  return digest_numbers (0, status->st_ino, status->st_size, status->st_blocks,
                         timespec_ns (status->st_ctim));
}

bool
fingerprint_is_reliable (gint64 changed_ns, gint64 since_ns)
{
  gint64 grain = changed_ns % SECOND_NS == 0 ? 2 * SECOND_NS : 10 * MILLISECOND_NS;
  bool from_another_clock = changed_ns > since_ns + 60 * SECOND_NS;
  return changed_ns <= since_ns - grain || from_another_clock;
}

static void
entry_describe (FileEntry *entry, const struct stat *status)
{
  entry->directory = S_ISDIR (status->st_mode);
  entry->regular = S_ISREG (status->st_mode);
  entry->fingerprint = file_fingerprint (status);
  entry->changed_ns = MAX (entry->changed_ns, timespec_ns (status->st_ctim));
  if (entry->directory)
    entry->directory_modified_ns =
        MAX (entry->directory_modified_ns, timespec_ns (status->st_mtim));
  else if (entry->regular)
    {
      entry->usage = (Usage){ status->st_size, (Sum)status->st_blocks * 512 };
      entry->modified_ns = timespec_ns (status->st_mtim);
    }
}

static void visit (const char *name, guint8 type, gpointer user_data);

/* A directory is described after its entries are read, so that its ctime shows any change in
 * between. */
static void
descend (const Level *above, int fd, FileEntry *entry)
{
  struct stat status;
  Level level = { above->tree, above->kind, above->excluding, above->path, fd, entry };
  if (!directory_foreach (fd, visit, &level) && errno != ENOENT)
    file_entry_fail (entry, errno);
  if (fstat (fd, &status) < 0)
    file_entry_fail (entry, errno);
  else
    entry_describe (entry, &status);
}

static int
open_entry (FileTree *tree, int directory_fd, const char *path, const FileEntry *entry, int flags)
{
  /* An absolute path is followed from its start again, and the part before its first link must be
   * opened with our own rights. */
  if (directory_fd < 0)
    tree->user = (User){ 0 };
  return guarded_open (directory_fd, path, flags | (entry->followed ? 0 : O_NOFOLLOW), &tree->user);
}

static void
enter (const Level *level, const char *name, FileEntry *entry)
{
  entry->directory = true;
  if (entry->depth >= FILES_MAX_DEPTH)
    {
      file_entry_fail (entry, FILE_ERROR_TOO_DEEP);
      return;
    }
  auto_fd int fd = open_entry (level->tree, level->fd, name, entry, O_DIRECTORY);
  if (fd >= 0)
    descend (level, fd, entry);
  else if (errno != ENOENT)
    file_entry_fail (entry, errno);
}

static bool
may_be_followed (const char *name, const FileEntry *entry, bool to_directory)
{
  if (to_directory)
    return g_str_equal (name, V3_DIRECTORY)
           || (entry->role == ROLE_INDEX && entry->kind->directory);
  return entry->role < ROLE_SCRATCH;
}

/* Returns false, with errno set, if @name cannot be described. */
static bool
stat_entry (const Level *level, const char *name, FileEntry *entry, struct stat *status)
{
  if (fstatat (level->fd, name, status, AT_SYMLINK_NOFOLLOW) < 0)
    return false;
  if (!S_ISLNK (status->st_mode) || entry->depth > SEGMENT_FILE_DEPTH || level->kind != WALK_SEGMENT
      || (!may_be_followed (name, entry, false) && !may_be_followed (name, entry, true)))
    return true;

  struct stat target;
  auto_fd int fd = guarded_open (level->fd, name, O_PATH, &level->tree->user);
  if (fd < 0 || fstat (fd, &target) < 0)
    return (level->tree->link_error = errno) == ENOENT;
  if ((entry->followed = may_be_followed (name, entry, S_ISDIR (target.st_mode))))
    *status = target;
  return true;
}

static void
visit (const char *name, guint8 type, gpointer user_data)
{
  const Level *level = user_data;
  FileTree *tree = level->tree;
  GString *path = level->path;
  gsize parent_length = path->len, name_length = strlen (name);
  text_append (g_string_append_c (path, '/'), name, name_length);

  FileEntry entry = file_entry_at_depth (level->entry->depth + 1);
  if (entry.depth <= SEGMENT_FILE_DEPTH)
    entry.role = file_role (name, &entry.kind);
  struct stat status = { .st_mode = S_IFDIR };
  bool exists = level->excluding == NULL || !server_dirs_excludes (level->excluding, path->str);
  if (exists && type != DT_DIR && !stat_entry (level, name, &entry, &status))
    {
      exists = errno != ENOENT;
      file_entry_fail (&entry, errno);
    }

  if (exists)
    {
      /* The entry takes its position now, before its descendants do. */
      guint position = tree->entries->len;
      bool listed = entry.depth <= FILES_LISTED_DEPTH && position < FILES_MAX_LISTED;
      g_array_set_size (tree->entries, position + listed);
      if (entry.error == 0 && S_ISDIR (status.st_mode))
        enter (level, name, &entry);
      else if (entry.error == 0)
        entry_describe (&entry, &status);
      if (listed)
        {
          gsize start = strlen (tree->path) + 1;
          entry.path =
              g_string_chunk_insert_len (tree->names, path->str + start, path->len - start);
          entry.name = entry.path + (path->len - start - name_length);
          entry.span = tree->entries->len - position;
          g_array_index (tree->entries, FileEntry, position) = entry;
        }
      tree->has_unlisted |= !listed;
      file_entry_add_child (level->entry, &entry);
    }
  g_string_truncate (path, parent_length);
}

static bool
has_metadata_file (int directory_fd, User user)
{
  auto_fd int v3 = guarded_open (directory_fd, V3_DIRECTORY "/" METADATA_FILE, O_PATH, &user);
  auto_fd int v1 = guarded_open (directory_fd, METADATA_FILE, O_PATH, &user);
  return v3 >= 0 || v1 >= 0;
}

/* Describes a top entry that could not be opened as a directory. Returns false if it is absent. */
static bool
stat_top (FileTree *tree, WalkKind kind, FileEntry *entry)
{
  struct stat status;
  auto_fd int fd = open_entry (tree, AT_FDCWD, tree->path, entry, O_PATH);
  if (fd < 0 || fstat (fd, &status) < 0)
    {
      entry->directory = true;
      entry->error = errno;
      return !errno_is_absence (errno) && errno != ENAMETOOLONG;
    }

  if (S_ISLNK (status.st_mode) && kind != WALK_ANYTHING)
    {
      User user = { 0 };
      auto_fd int target = guarded_open (AT_FDCWD, tree->path, O_PATH, &user);
      if (target < 0)
        tree->link_error = errno;
      else if (kind == WALK_FILE || has_metadata_file (target, user))
        entry->followed = fstat (target, &status) == 0;
      if (kind == WALK_FILE ? tree->link_error != ENOENT : errno_is_transient (tree->link_error))
        entry->error = tree->link_error;
    }
  tree->is_link = S_ISLNK (status.st_mode);
  tree->device = status.st_dev;
  tree->inode = status.st_ino;
  entry_describe (entry, &status);
  if (entry->directory && kind != WALK_FILE
      && (tree->fd = open_entry (tree, AT_FDCWD, tree->path, entry, O_DIRECTORY)) < 0)
    entry->error = errno;
  return entry->error != ENOENT;
}

static void
identify_directory (FileTree *tree)
{
  struct statx status = { 0 };
  statx (tree->fd, "", AT_EMPTY_PATH, STATX_INO | STATX_BTIME, &status);
  tree->device = makedev (status.stx_dev_major, status.stx_dev_minor);
  tree->inode = status.stx_ino;
  /* A device's number may change with a reboot, so it is left out. */
  tree->id = digest_numbers (0, status.stx_ino, status.stx_btime.tv_sec, status.stx_btime.tv_nsec);
}

static int
open_file (FileTree *tree, const FileEntry *file)
{
  int fd = open_entry (tree, tree->fd, file->depth > 0 ? file->path : tree->path, file, 0);
  tree->changed |= fd < 0 && errno == ENOENT;
  if (fd < 0 && errno_is_transient (errno))
    tree->transient_error = errno;
  return fd;
}

static gssize
read_file (SegmentFiles *files, const FileEntry *file, char *buffer, GError **error)
{
  FileTree *tree = (FileTree *)files;
  auto_fd int fd = open_file (tree, file);
  /* Asking for one byte more shows a file that has grown since the walk. */
  gssize size = file->usage.apparent, length = 0, count = fd;
  while (fd >= 0 && length < size && (count = read (fd, buffer + length, size + 1 - length)) > 0)
    length += count;
  if (count < 0)
    {
      if (errno_is_transient (errno))
        tree->transient_error = errno;
      g_set_error_literal (error, G_FILE_ERROR, g_file_error_from_errno (errno),
                           g_strerror (errno));
      return -1;
    }
  tree->changed |= length != size;
  return length;
}

static ByteSource *
open_index_data (SegmentFiles *files, const FileEntry *file, GError **error)
{
  FileTree *tree = (FileTree *)files;
  return uncached_file_new (open_file (tree, file), file->path, tree->before_read,
                            tree->before_read_data, error);
}

static bool
is_unchanged (SegmentFiles *files, const FileEntry *file)
{
  FileTree *tree = (FileTree *)files;
  struct stat status;
  return tree->transient_error == 0 && fstatat (tree->fd, file->path, &status, 0) == 0
         && status.st_size == file->usage.apparent
         && timespec_ns (status.st_ctim) == file->changed_ns;
}

FileTree *
file_tree_walk (const char *path, WalkKind kind, ServerDirs *excluding)
{
  g_autoptr (FileTree) tree = g_new (FileTree, 1);
  *tree = (FileTree){ { .read = read_file, .open = open_index_data, .is_unchanged = is_unchanged },
                      .path = g_strdup (path),
                      .fd = -1 };
  FileEntry top = file_entry_at_depth (0);
  if (kind != WALK_FILE && (tree->fd = open_entry (tree, AT_FDCWD, path, &top, O_DIRECTORY)) < 0
      && errno == ENOENT)
    return NULL;
  if (tree->fd < 0 && !stat_top (tree, kind, &top))
    return NULL;

  tree->entries = g_array_set_size (g_array_sized_new (false, false, sizeof (FileEntry), 8), 1);
  if (tree->fd >= 0)
    {
      g_autoptr (GString) current = g_string_append (g_string_sized_new (NAME_MAX), path);
      tree->names = g_string_chunk_new (512);
      identify_directory (tree);
      descend (&(Level){ tree, kind, excluding, current, -1, NULL }, tree->fd, &top);
    }
  top.span = tree->entries->len;
  tree->files.top = memcpy (tree->entries->data, &top, sizeof top);
  tree->files.path = tree->path;
  if (errno_is_transient (top.error))
    tree->transient_error = top.error;
  return g_steal_pointer (&tree);
}

void
file_tree_free (FileTree *tree)
{
  fd_clear (&tree->fd);
  g_clear_pointer (&tree->entries, g_array_unref);
  g_clear_pointer (&tree->names, g_string_chunk_free);
  g_free (tree->path);
  g_free (tree);
}
