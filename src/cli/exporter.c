/* Every step is relative to an open directory and follows no symlink, because root may be writing
 * in a tree that belongs to Pinot's user. */
#include "exporter.h"

#include "base/directory.h"
#include "base/error.h"
#include "base/fd.h"
#include "source/parallel.h"
#include "tree/files.h"
#include "tree/tree.h"

#include <fcntl.h>
#include <time.h>

typedef enum
{
  DEPTH_TOP,
  DEPTH_TABLE,
  DEPTH_SEGMENTS,
  DEPTH_SEGMENT,
} Depth;

typedef struct
{
  const Exporter *exporter;
  Access access; /* as far as we are permitted to give it */
} Pass;

typedef struct Directory Directory;
struct Directory
{
  Pass *pass;
  const Directory *parent;
  const char *name;
  Depth depth;
  int fd;
  TreeNode *before; /* what the disk is known to hold, or NULL */
  TreeNode *node;   /* NULL if it is being removed */
  bool is_new;
  _Atomic bool changed;
  GPtrArray *directories; /* the names to visit, as is the next */
  GPtrArray *files;
};

static bool
fail_at (const Directory *directory, const char *action, const char *name, GError **error)
{
  int cause = errno;
  g_autoptr (GString) path = g_string_new (name);
  for (; directory != NULL; directory = directory->parent)
    g_string_prepend (g_string_prepend_c (path, '/'), directory->name);
  errno = cause;
  return fail_errno (error, "cannot %s %s", action, path->str);
}

/* The mtime for a file that replaces one dated @previous. It must be a later second, or rsync takes
 * a file of the same length for unchanged. We do not wait for a file that is dated in the future.
 */
static gint64
mtime_after (gint64 previous, gint64 wanted)
{
  while (time (NULL) == previous)
    g_usleep (G_USEC_PER_SEC / 50);
  return MIN (MAX (wanted, previous < G_MAXINT64 ? previous + 1 : previous), time (NULL));
}

static bool
write_file (Directory *directory, const char *name, const TreeNode *node, GError **error)
{
  const Access *access = &directory->pass->access;
  g_autoptr (GBytes) bytes = tree_node_render (node);
  struct stat status = { 0 };
  if (!directory->is_new && export_dir_holds (directory->fd, name, bytes, &status)
      && export_has_access (&status, access))
    return true;

  gint64 mtime = mtime_after (status.st_mtime, tree_node_mtime (node));
  directory->changed = true;
  return export_dir_put (directory->pass->exporter->dir, directory->fd, name, bytes, access, mtime)
         || fail_at (directory, "write", name, error);
}

static bool
could_be_ours (Depth depth, const char *name, bool is_directory)
{
  static const Level levels[] = {
    [DEPTH_TOP] = LEVEL_TOP, [DEPTH_TABLE] = LEVEL_TABLE, [DEPTH_SEGMENT] = LEVEL_SEGMENT
  };
  if (!is_directory)
    return depth != DEPTH_SEGMENTS && tree_file_find (levels[depth], name) != NULL;
  return depth == DEPTH_SEGMENTS || (depth == DEPTH_TOP && table_name_is_typed (name, NULL))
         || (depth == DEPTH_TABLE && g_str_equal (name, SEGMENTS_DIRECTORY));
}

/* Returns: (transfer full) (nullable) */
static TreeNode *
exported_child (const Directory *directory, const TreeNode *node, const char *name)
{
  bool left_out = directory->depth == DEPTH_TABLE && !directory->pass->exporter->with_segments
                  && g_str_equal (name, SEGMENTS_DIRECTORY);
  return left_out ? NULL : tree_child (node, name);
}

static Directory
enter (const Directory *parent, const char *name)
{
  return (Directory){ .pass = parent->pass,
                      .parent = parent,
                      .name = name,
                      .depth = parent->depth + 1,
                      .fd = openat (parent->fd, name, OWN_DIRECTORY) };
}

static void
directory_clear (Directory *directory)
{
  fd_clear (&directory->fd);
  g_clear_pointer (&directory->directories, g_ptr_array_unref);
  g_clear_pointer (&directory->files, g_ptr_array_unref);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Directory, directory_clear)

static bool
check_not_stopping (const Pass *pass, GError **error)
{
  return pass->exporter->service == NULL || !service_is_stopping (pass->exporter->service)
         || fail (error, SEGSTAT_ERROR_CANCELLED, "stopped");
}

static bool remove_obsolete (Directory *directory, GError **error);

static bool
remove_entry (Directory *directory, const char *name, GError **error)
{
  int flags = 0;
  if (could_be_ours (directory->depth, name, true))
    {
      g_auto (Directory) child = enter (directory, name);
      if (child.fd < 0)
        return errno == ENOENT || errno == ENOTDIR || fail_at (directory, "open", name, error);
      if (!check_not_stopping (directory->pass, error) || !remove_obsolete (&child, error))
        return false;
      flags = AT_REMOVEDIR;
    }
  else if (!could_be_ours (directory->depth, name, false))
    return true;

  directory->changed = true;
  return unlinkat (directory->fd, name, flags) == 0 || errno == ENOENT || errno == ENOTEMPTY
         || errno == EISDIR || fail_at (directory, "remove", name, error);
}

/* Removes those of @names that the directory should not have. */
static bool
remove_absent (Directory *directory, const GPtrArray *names, GError **error)
{
  for (guint i = 0; i < names->len; i++)
    {
      g_autoptr (TreeNode) child = exported_child (directory, directory->node, names->pdata[i]);
      if (child == NULL && !remove_entry (directory, names->pdata[i], error))
        return false;
    }
  return true;
}

static bool
remove_obsolete (Directory *directory, GError **error)
{
  g_autoptr (GPtrArray) names = directory_list (directory->fd, ".");
  return names != NULL ? remove_absent (directory, names, error)
                       : fail_at (directory, "list", "", error);
}

static void
plan_visit (const char *name, bool is_directory, gpointer user_data)
{
  Directory *directory = user_data;
  g_ptr_array_add (is_directory ? directory->directories : directory->files, (gpointer)name);
}

/* Lists what to visit, and removes what has gone. Removing comes first, because it frees space. */
static bool
plan (Directory *directory, GError **error)
{
  directory->directories = g_ptr_array_new ();
  directory->files = g_ptr_array_new ();
  if (directory->before != NULL
      && tree_list_changes (directory->before, directory->node, plan_visit, directory))
    return remove_absent (directory, directory->directories, error);
  tree_list (directory->node, plan_visit, directory);
  return directory->is_new || remove_obsolete (directory, error);
}

static bool
is_up_to_date (const Directory *directory, const char *name, const TreeNode *before,
               const TreeNode *node)
{
  return before != NULL && tree_node_version (before) == tree_node_version (node)
         && faccessat (directory->fd, name, F_OK, AT_EACCESS) == 0;
}

static bool write_directory (Directory *directory, GError **error);

static bool
write_subdirectory (guint position, gpointer user_data, GError **error)
{
  Directory *parent = user_data;
  const char *name = parent->directories->pdata[position];
  g_autoptr (TreeNode) before = exported_child (parent, parent->before, name);
  g_autoptr (TreeNode) node = exported_child (parent, parent->node, name);
  if (node == NULL || is_up_to_date (parent, name, before, node))
    return true;
  if (!check_not_stopping (parent->pass, error))
    return false;

  g_auto (Directory) child = enter (parent, name);
  if (child.fd < 0 && (errno == ENOENT || (errno == ENOTDIR && unlinkat (parent->fd, name, 0) == 0))
      && mkdirat (parent->fd, name, 0700) == 0)
    {
      child = enter (parent, name);
      child.is_new = true;
      parent->changed = true;
    }
  if (child.fd < 0 || !export_give_access (child.fd, &parent->pass->access))
    return fail_at (parent, "make", name, error);

  child.node = node;
  child.before = child.is_new ? NULL : before;
  return progress_add (child.pass->exporter->progress, child.depth == DEPTH_SEGMENT, 0, error)
         && write_directory (&child, error);
}

/* Files are written after the directories that they sum up. The status files come last, so that the
 * heartbeat stops if anything else cannot be written. */
static bool
write_files (Directory *directory, bool status_files, GError **error)
{
  for (guint i = 0; i < directory->files->len; i++)
    {
      const char *name = directory->files->pdata[i];
      if (directory->depth == DEPTH_TOP
          && ((tree_file_find (LEVEL_TOP, name)->flags & FILE_STATUS) != 0) != status_files)
        continue;
      g_autoptr (TreeNode) before = exported_child (directory, directory->before, name);
      g_autoptr (TreeNode) node = tree_child (directory->node, name);
      if (!is_up_to_date (directory, name, before, node)
          && !write_file (directory, name, node, error))
        return false;
    }
  return true;
}

static bool
write_directory (Directory *directory, GError **error)
{
  if (!plan (directory, error)
      || !parallel_for (directory->directories->len, 0, write_subdirectory, directory, error)
      || !write_files (directory, false, error)
      || (directory->depth == DEPTH_TOP && !write_files (directory, true, error)))
    return false;
  return !(directory->changed || directory->is_new)
         || export_set_mtime (directory->fd, MIN (tree_node_mtime (directory->node), time (NULL)))
         || fail_at (directory, "date", "", error);
}

/* Gives the top of the tree as much of @access as we are permitted to, and leaves that in @access.
 */
static bool
apply_top_access (int fd, Access *access)
{
  if (export_give_access (fd, access))
    return true;
  access->uid = geteuid ();
  if (export_give_access (fd, access))
    return true;

  struct stat status;
  if (fstat (fd, &status) != 0)
    return false;
  Access wanted = *access;
  *access = (Access){ status.st_uid, status.st_gid, 0555 };
  access_narrow (access, wanted.gid, wanted.mode);
  return export_give_access (fd, access);
}

bool
exporter_write (const Exporter *exporter, Generation *before, Generation *generation,
                GError **error)
{
  if (before != NULL && !access_equal (&before->access, &generation->access))
    before = NULL;
  Pass pass = { exporter, generation->access };
  for (guint i = 0; i < generation->segments->tables->len; i++)
    exporter->progress->total += ((Table *)generation->segments->tables->pdata[i])->counts.segments;

  g_autoptr (TreeNode) old_root = before != NULL ? tree_root (before) : NULL;
  g_autoptr (TreeNode) root = tree_root (generation);
  g_auto (Directory) top = { .pass = &pass,
                             .name = exporter->dir->tree_path,
                             .fd = fcntl (exporter->dir->tree_fd, F_DUPFD_CLOEXEC, 0),
                             .before = old_root,
                             .node = root };
  if (top.fd < 0 || !apply_top_access (top.fd, &pass.access))
    return fail_errno (error, "cannot set the owner and mode of %s", top.name);
  return write_directory (&top, error);
}
