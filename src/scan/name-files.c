#include "name-files.h"

#include "model/table-name.h"

bool
name_files_enter (NameFiles *files, guint dir)
{
  const NameLocation *location = &files->target->location;
  if (!(files->blocked & entries_in_dir (dir))
      && location->may_enter (files->scan.table_dirs.roots[dir], location->user_data))
    return true;
  files->blocked |= entries_in_dir (dir);
  return false;
}

char *
name_files_table_path (const NameFiles *files, guint dir)
{
  return g_build_filename (files->scan.table_dirs.roots[dir], files->target->location.table, NULL);
}

/* Whether a listing of its directory would assign @tree to this name and suffix. */
static bool
belongs_to_name (const FileTree *tree, bool in_table, Suffix suffix)
{
  const char *name = strrchr (tree->path, '/') + 1;
  const FileEntry *top = tree->files.top;
  gsize length;
  if (!in_table)
    return !table_name_is_typed (name, NULL) || !(top->directory || tree->is_link);
  /* In a directory that cannot be searched, assume that only the plain name exists. */
  if (tree->inode == 0 && top->error != 0)
    return suffix == SUFFIX_NONE;
  return suffix_of_entry (name, top->directory && !top->followed, &length) == suffix;
}

static FileTree *
walk_entry (const NameFiles *files, guint dir, Suffix suffix)
{
  const NameLocation *location = &files->target->location;
  bool in_table = location->table != NULL;
  g_autofree char *path =
      entry_path (files->scan.table_dirs.roots[dir], location->table, location->name, suffix);
  ServerDirs *excluding =
      !in_table || server_dirs_excludes_in_tables (location->dirs) ? location->dirs : NULL;
  if ((!in_table && name_is_ours (location->name))
      || (excluding != NULL && server_dirs_excludes (excluding, path)))
    return NULL;

  WalkKind kind = !in_table ? WALK_ANYTHING : suffix == SUFFIX_TIER ? WALK_FILE : WALK_SEGMENT;
  g_autoptr (FileTree) tree = file_tree_walk (path, kind, excluding);
  return tree != NULL && belongs_to_name (tree, in_table, suffix) ? g_steal_pointer (&tree) : NULL;
}

static TopEntry *
find_original (const NameFiles *files, TopEntry *top)
{
  for (guint i = 0; top->tree->inode != 0 && files->tops->pdata[i] != top; i++)
    {
      TopEntry *other = files->tops->pdata[i];
      if (other->tree->device == top->tree->device && other->tree->inode == top->tree->inode
          && other->suffix == top->suffix)
        return other;
    }
  return top;
}

void
name_files_walk (NameFiles *files, guint dir, EntrySet wanted)
{
  if (!(wanted & entries_in_dir (dir)) || !name_files_enter (files, dir))
    return;

  /* A reload renames the segment to its backup. In this order, one of the two is always seen. */
  Suffix end = files->target->location.table != NULL ? N_SUFFIXES : SUFFIX_BACKUP;
  for (Suffix suffix = SUFFIX_NONE; suffix < end; suffix++)
    {
      FileTree *tree = wanted & entry_bit (dir, suffix) ? walk_entry (files, dir, suffix) : NULL;
      if (tree == NULL)
        continue;
      TopEntry *top = g_new (TopEntry, 1);
      *top = (TopEntry){ tree, dir, suffix, .is_alias = false };
      g_ptr_array_add (files->tops, top);
      files->by_suffix[dir][suffix] = find_original (files, top);
      top->is_alias = files->by_suffix[dir][suffix] != top;
      files->scan.entries |= entry_bit (dir, suffix);
    }
}
