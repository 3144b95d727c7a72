/* What each directory of the tree holds. */
#include "node.h"

static bool
has_file (const TreeNode *directory, const TreeFile *file)
{
  static const Level levels[] = {
    [NODE_ROOT] = LEVEL_TOP, [NODE_TABLE] = LEVEL_TABLE, [NODE_SEGMENT] = LEVEL_SEGMENT
  };
  if (directory->kind == NODE_SEGMENTS || file->level != levels[directory->kind])
    return false;
  if ((file->flags & FILE_COMPRESSION) && directory->mode == COMPRESSION_OFF)
    return false;
  if (file->flags & FILE_USAGE)
    return directory->edition->top->usage != NULL;
  if (file->flags & FILE_CHANGES)
    return directory->edition->top->changes != NULL;
  if (file->flags & FILE_STATUS)
    return directory->edition->has_status;
  return true;
}

/* Should both halves have a segment of one name, the offline one is shown. */
static TreeNode *
find_segment (const TreeNode *directory, const char *name)
{
  for (TableType type = 0; type < N_TABLE_TYPES; type++)
    {
      const Table *table = directory->table.halves[type];
      Replicas replicas;
      if (table != NULL && table_find_replicas (table, name, &replicas))
        return tree_node_new_segment (NULL, directory->mtime, &replicas);
    }
  return NULL;
}

TreeNode *
tree_child (const TreeNode *directory, const char *name)
{
  if (directory == NULL || !tree_node_is_directory (directory))
    return NULL;
  if (directory->kind == NODE_SEGMENTS)
    return find_segment (directory, name);

  const TreeFile *file = tree_files;
  while (file->name != NULL && !(has_file (directory, file) && strcmp (file->name, name) == 0))
    file++;
  bool is_file = file->name != NULL;

  if (directory->kind == NODE_ROOT)
    return is_file ? tree_node_new_top_file (directory, file)
                   : tree_node_new_table (directory, name);
  if (directory->kind == NODE_TABLE && is_file)
    return tree_node_new_table_file (directory, file);
  if (directory->kind == NODE_TABLE)
    return strcmp (name, SEGMENTS_DIRECTORY) == 0 ? tree_node_new_segments (directory) : NULL;
  return is_file ? tree_node_new_segment (file, directory->mtime, &directory->replicas) : NULL;
}

/* Lists the segments of @table, if any, that @hiding, if any, does not also have. */
static void
list_segments (const Table *table, const Table *hiding, TreeListFunc func, gpointer user_data)
{
  Replicas replicas, twin;
  for (guint next = 0; table != NULL && table_next_replicas (table, &next, &replicas);)
    if (hiding == NULL || !table_find_replicas (hiding, replicas.largest->info.name, &twin))
      func (replicas.largest->info.name, true, user_data);
}

void
tree_list (const TreeNode *directory, TreeListFunc func, gpointer user_data)
{
  g_return_if_fail (tree_node_is_directory (directory));
  for (const TreeFile *file = tree_files; file->name != NULL; file++)
    if (has_file (directory, file))
      func (file->name, false, user_data);

  if (directory->kind == NODE_ROOT)
    {
      const GPtrArray *tables = directory->edition->tables->tables;
      for (guint i = 0; i < tables->len; i++)
        func (((const Table *)tables->pdata[i])->name, true, user_data);
    }
  else if (directory->kind == NODE_TABLE)
    func (SEGMENTS_DIRECTORY, true, user_data);
  else if (directory->kind == NODE_SEGMENTS)
    {
      Table *const *halves = directory->table.halves;
      list_segments (halves[TABLE_OFFLINE], NULL, func, user_data);
      list_segments (halves[TABLE_REALTIME], halves[TABLE_OFFLINE], func, user_data);
    }
}

static const Segment *
segment_at (const Table *table, guint i)
{
  return table != NULL && i < table->segments->len ? table->segments->pdata[i] : NULL;
}

/* Editions share the segments that did not change, so nearly every step compares two pointers. */
static void
list_changed_segments (const Table *before, const Table *after, TreeListFunc func,
                       gpointer user_data)
{
  for (guint i = 0, j = 0; before != after;)
    {
      const Segment *old = segment_at (before, i), *new = segment_at (after, j);
      if (old == NULL && new == NULL)
        return;
      int order = old == new    ? 0
                  : old == NULL ? 1
                  : new == NULL ? -1
                                : strcmp (old->info.name, new->info.name);
      if (old != new)
        func ((order <= 0 ? old : new)->info.name, true, user_data);
      i += order <= 0;
      j += order >= 0;
    }
}

bool
tree_list_changes (const TreeNode *before, const TreeNode *after, TreeListFunc func,
                   gpointer user_data)
{
  if (after->kind != NODE_SEGMENTS || before->mtime != after->mtime)
    return false;
  for (TableType type = 0; type < N_TABLE_TYPES; type++)
    list_changed_segments (before->table.halves[type], after->table.halves[type], func, user_data);
  return true;
}

bool
tree_path_needs (char *const *path, Needs *out_needs)
{
  const TreeFile *file = tree_file_at (path);
  if (file == NULL)
    return false;

  *out_needs = (Needs){
    .table = file->level != LEVEL_TOP ? path[0] : NULL,
    .segment = file->level == LEVEL_SEGMENT ? path[2] : NULL,
    .value_sizes = (file->flags & FILE_VALUE_SIZES) != 0,
    .changes = (file->flags & FILE_CHANGES) != 0,
  };
  return true;
}
