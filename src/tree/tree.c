/* The nodes of the tree: what each one holds, and what its version and mtime depend on. */
#include "tree/tree.h"

#include "base/digest.h"
#include "render.h"

typedef enum
{
  NODE_ROOT,
  NODE_TABLE,
  NODE_SEGMENTS,
  NODE_SEGMENT,
  NODE_CONSTANT_FILE,
  NODE_STATUS_FILE,
  NODE_TOP_FILE,
  NODE_TABLE_FILE,
  NODE_SEGMENT_FILE,
} NodeKind;

/* What a raw or a typed name stands for in one snapshot. */
typedef struct
{
  const char *name; /* interned */
  Table *halves[N_TABLE_TYPES];
} NamedTable;

/* It must be small, because a backup holds three for every segment. */
struct TreeNode
{
  gatomicrefcount references;
  guint8 kind;
  guint8 file; /* a file's row in tree_files */
  guint8 mode;
  gint64 mtime;
  guint64 version;
  union
  {
    Snapshot *snapshot; /* NODE_TOP_FILE */
    Status *status;     /* NODE_STATUS_FILE */
    Replicas replicas;  /* NODE_SEGMENT and NODE_SEGMENT_FILE */
    struct
    {
      NamedTable table; /* NODE_TABLE, NODE_SEGMENTS and NODE_TABLE_FILE */
      union
      {
        GPtrArray *servers;     /* NODE_TABLE_FILE */
        Generation *generation; /* NODE_ROOT and NODE_TABLE */
      };
    };
  };
};

/* @version covers what the node shows, apart from its mtime. */
static TreeNode *
node_new (NodeKind kind, const TreeFile *file, gint64 mtime, guint64 version)
{
  TreeNode *node = g_new0 (TreeNode, 1);
  g_atomic_ref_count_init (&node->references);
  node->kind = kind;
  node->file = file != NULL ? file - tree_files : 0;
  node->mtime = mtime;
  node->version = digest_numbers (version, mtime);
  return node;
}

static guint64
mix_table (guint64 version, const Table *table)
{
  if (table == NULL)
    return version;
  return digest_numbers (version, (guintptr)table->name, table->digest, table->mtime);
}

static guint64
mix_named (guint64 version, const NamedTable *named)
{
  return mix_table (mix_table (version, named->halves[TABLE_OFFLINE]),
                    named->halves[TABLE_REALTIME]);
}

/* Adds the parts of a snapshot that every table's files show. */
static guint64
mix_context (guint64 version, const Snapshot *snapshot)
{
  for (guint i = 0; i < snapshot->servers->len; i++)
    version = digest_string (version, snapshot->servers->pdata[i]);
  return digest_numbers (version, snapshot->mode, snapshot->epoch);
}

static guint64
mix_tables (guint64 version, const Snapshot *snapshot)
{
  for (guint i = 0; i < snapshot->tables->len; i++)
    version = mix_table (version, snapshot->tables->pdata[i]);
  return mix_context (version, snapshot);
}

static guint64
top_version (const Snapshot *top)
{
  return digest_numbers (0, (guintptr)top, top->mtime);
}

static guint64
status_version (const Status *status)
{
  return digest_numbers (digest_string (0, status->ledger_detail), status->mtime, status->pid,
                         status->checked_at, status->segments, status->pending_segments,
                         status->pending_value_sizes, status->segments_read,
                         status->index_bytes_read, status->watches, status->watch_failures,
                         status->event_overflows, status->ledger_state);
}

/* Borrows the tables from @snapshot, and leaves the name unset. */
static NamedTable
find_named (const Snapshot *snapshot, const char *name)
{
  NamedTable named = { 0 };
  TableType type;
  if (table_name_is_typed (name, &type))
    named.halves[type] = snapshot_find_table (snapshot, name);
  else
    for (type = 0; type < N_TABLE_TYPES; type++)
      {
        g_autofree char *typed_name = table_name_typed (name, type);
        named.halves[type] = snapshot_find_table (snapshot, typed_name);
      }
  return named;
}

static void
node_hold_named (TreeNode *node, const NamedTable *named)
{
  node->table = *named;
  for (TableType type = 0; type < N_TABLE_TYPES; type++)
    if (named->halves[type] != NULL)
      table_ref (named->halves[type]);
}

TreeNode *
tree_root (Generation *generation)
{
  guint64 version = top_version (generation->top);
  version = mix_tables (mix_tables (version, generation->tables), generation->segments);
  if (generation->has_status)
    version = digest_numbers (version, status_version (&generation->status));
  TreeNode *node = node_new (NODE_ROOT, NULL, generation->tables->epoch, version);
  node->mode = generation->top->mode;
  node->generation = generation_ref (generation);
  return node;
}

static TreeNode *
new_top_file (const TreeNode *root, const TreeFile *file)
{
  if (file->flags & FILE_CONSTANT)
    return node_new (NODE_CONSTANT_FILE, file, root->mtime, 0);

  const Generation *generation = root->generation;
  TreeNode *node;
  if (file->flags & FILE_STATUS)
    {
      node = node_new (NODE_STATUS_FILE, file, generation->status.mtime,
                       status_version (&generation->status));
      node->status = g_memdup2 (&generation->status, sizeof (Status));
    }
  else
    {
      node = node_new (NODE_TOP_FILE, file, MAX (root->mtime, generation->top->mtime),
                       top_version (generation->top));
      node->snapshot = snapshot_ref (generation->top);
    }
  node->mode = root->mode;
  return node;
}

/* @name is raw or typed. Returns NULL if there is no such table. */
static TreeNode *
new_table (const TreeNode *root, const char *name)
{
  Generation *generation = root->generation;
  NamedTable named = find_named (generation->tables, name);
  if (named.halves[TABLE_OFFLINE] == NULL && named.halves[TABLE_REALTIME] == NULL)
    return NULL;
  named.name = intern (name);

  NamedTable below = find_named (generation->segments, name);
  guint64 version = mix_context (mix_named (mix_named (0, &named), &below), generation->tables);
  TreeNode *node = node_new (NODE_TABLE, NULL, root->mtime, version);
  node->mode = generation->tables->mode;
  node->generation = generation_ref (generation);
  node_hold_named (node, &named);
  return node;
}

static TreeNode *
new_table_file (const TreeNode *directory, const TreeFile *file)
{
  const Snapshot *snapshot = directory->generation->tables;
  const NamedTable *named = &directory->table;
  gint64 mtime = directory->mtime;
  for (TableType type = 0; type < N_TABLE_TYPES; type++)
    if (named->halves[type] != NULL)
      mtime = MAX (mtime, named->halves[type]->mtime);

  TreeNode *node =
      node_new (NODE_TABLE_FILE, file, mtime, mix_context (mix_named (0, named), snapshot));
  node->mode = directory->mode;
  node->servers = g_ptr_array_ref (snapshot->servers);
  node_hold_named (node, named);
  return node;
}

static TreeNode *
new_segments (const TreeNode *table)
{
  NamedTable named = find_named (table->generation->segments, table->table.name);
  TreeNode *node = node_new (NODE_SEGMENTS, NULL, table->mtime, mix_named (0, &named));
  node_hold_named (node, &named);
  return node;
}

/* The directory of a segment, or with @file one of its files. */
static TreeNode *
new_segment (const TreeFile *file, gint64 epoch, const Replicas *replicas)
{
  gint64 mtime = epoch;
  guint64 version = 0;
  for (guint i = 0; i < replicas->n; i++)
    {
      const Segment *segment = segment_ref (replicas->all[i]);
      mtime = MAX (mtime, segment->mtime);
      version = digest_numbers (version, segment->digest, MAX (epoch, segment->mtime));
    }

  TreeNode *node = file != NULL ? node_new (NODE_SEGMENT_FILE, file, mtime, version)
                                : node_new (NODE_SEGMENT, NULL, epoch, version);
  node->mode = replicas->largest->info.mode;
  node->replicas = *replicas;
  node->replicas.all = replicas->n == 1
                           ? &node->replicas.largest
                           : g_memdup2 (replicas->all, replicas->n * sizeof (Segment *));
  return node;
}

TreeNode *
tree_node_ref (TreeNode *node)
{
  g_atomic_ref_count_inc (&node->references);
  return node;
}

static void
release_replicas (Replicas *replicas)
{
  for (guint i = 0; i < replicas->n; i++)
    segment_unref (replicas->all[i]);
  if (replicas->n > 1)
    g_free ((gpointer)replicas->all);
}

void
tree_node_unref (TreeNode *node)
{
  if (!g_atomic_ref_count_dec (&node->references))
    return;
  if (node->kind == NODE_SEGMENT || node->kind == NODE_SEGMENT_FILE)
    release_replicas (&node->replicas);
  else if (node->kind == NODE_TOP_FILE)
    snapshot_unref (node->snapshot);
  else if (node->kind == NODE_STATUS_FILE)
    g_free (node->status);
  else
    for (TableType type = 0; type < N_TABLE_TYPES; type++)
      g_clear_pointer (&node->table.halves[type], table_unref);

  if (node->kind == NODE_TABLE_FILE)
    g_ptr_array_unref (node->servers);
  else if (node->kind == NODE_ROOT || node->kind == NODE_TABLE)
    generation_unref (node->generation);
  g_free (node);
}

bool
tree_node_is_directory (const TreeNode *node)
{
  return node->kind <= NODE_SEGMENT;
}

gint64
tree_node_mtime (const TreeNode *node)
{
  return node->mtime;
}

guint64
tree_node_version (const TreeNode *node)
{
  return node->version;
}

GBytes *
tree_node_render (const TreeNode *file)
{
  g_return_val_if_fail (!tree_node_is_directory (file), NULL);
  Subject subject = { .mode = file->mode };
  if (file->kind == NODE_STATUS_FILE)
    subject.status = file->status;
  else if (file->kind == NODE_TOP_FILE)
    subject.snapshot = file->snapshot;
  else if (file->kind == NODE_SEGMENT_FILE)
    subject.replicas = &file->replicas;
  else if (file->kind == NODE_TABLE_FILE)
    {
      subject.table_name = file->table.name;
      subject.servers = file->servers;
      memcpy (subject.halves, file->table.halves, sizeof subject.halves);
    }

  GString *out = g_string_sized_new (4000);
  tree_files[file->file].render (out, &subject);

  /* The bytes may be kept for long, and a GString can be half empty. */
  gsize length = out->len;
  return g_bytes_new_take (g_realloc (g_string_free (out, false), length + 1), length);
}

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
    return directory->generation->top->usage != NULL;
  if (file->flags & FILE_CHANGES)
    return directory->generation->top->changes != NULL;
  if (file->flags & FILE_STATUS)
    return directory->generation->has_status;
  return true;
}

/* If both halves have a segment of this name, the offline one is shown. */
static TreeNode *
find_segment (const TreeNode *directory, const char *name)
{
  for (TableType type = 0; type < N_TABLE_TYPES; type++)
    {
      const Table *table = directory->table.halves[type];
      Replicas replicas;
      if (table != NULL && table_find_replicas (table, name, &replicas))
        return new_segment (NULL, directory->mtime, &replicas);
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
    return is_file ? new_top_file (directory, file) : new_table (directory, name);
  if (directory->kind == NODE_TABLE && is_file)
    return new_table_file (directory, file);
  if (directory->kind == NODE_TABLE)
    return strcmp (name, SEGMENTS_DIRECTORY) == 0 ? new_segments (directory) : NULL;
  return is_file ? new_segment (file, directory->mtime, &directory->replicas) : NULL;
}

/* Lists the segments of @table that @hiding does not have. Either may be NULL. */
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
      const GPtrArray *tables = directory->generation->tables->tables;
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

/* Generations share the segments that did not change, so nearly every step compares two pointers.
 */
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
tree_path_needs (char *const *path, Query *out_needs)
{
  const TreeFile *file = tree_file_at (path);
  if (file == NULL)
    return false;

  *out_needs = (Query){
    .table = file->level != LEVEL_TOP ? path[0] : NULL,
    .segment = file->level == LEVEL_SEGMENT ? path[2] : NULL,
    .value_sizes = (file->flags & FILE_VALUE_SIZES) != 0,
    .changes = (file->flags & FILE_CHANGES) != 0,
  };
  return true;
}
