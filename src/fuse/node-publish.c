/* Finds the nodes that a new edition makes stale. It visits only what the kernel holds, and skips
 * the directories that did not change. */
#include "node.h"

typedef struct
{
  NodeTable *table;
  GArray *stale;
  bool attributes_changed; /* owner, mode or the directories' time changed, so every node did */
} Walk;

typedef struct
{
  const Walk *walk;
  Node *node;
  const TreeNode *before, *after; /* NULL where the directory is absent */
} Visit;

static void
add_stale (const Walk *walk, Node *node, bool entry)
{
  Invalidation stale = { .id = node_id (walk->table, node) };
  if (entry)
    {
      stale.parent = node_id (walk->table, node->parent);
      stale.name = node->name;
      node_retire (walk->table, node);
    }
  node->holds++;
  g_array_append_val (walk->stale, stale);
}

static void visit_directory (const Visit *visit);

static void
visit_child (const Visit *parent, Node *node)
{
  const Walk *walk = parent->walk;
  g_autoptr (TreeNode) after =
      parent->after != NULL ? tree_child (parent->after, node->name) : NULL;
  if (after != NULL && tree_node_is_directory (after) != node->is_directory)
    g_clear_pointer (&after, tree_node_unref);

  guint64 version = node->is_directory ? node->version : tree_node_version (node->file);
  if (after != NULL && tree_node_version (after) == version && !walk->attributes_changed)
    return;

  if (node->is_directory)
    {
      g_autoptr (TreeNode) before =
          parent->before != NULL ? tree_child (parent->before, node->name) : NULL;
      visit_directory (&(Visit){ walk, node, before, after });
    }
  if (!node->is_directory || after == NULL)
    add_stale (walk, node, true);
}

static void
visit_name (const char *name, bool is_directory G_GNUC_UNUSED, gpointer data)
{
  const Visit *parent = data;
  Node *node = node_find (parent->walk->table, parent->node, name);
  if (node != NULL)
    visit_child (parent, node);
}

/* Visits the status files, or else all the other children. */
static void
visit_children (const Visit *visit, bool status_files)
{
  for (Node *child = visit->node->children, *next; child != NULL; child = next)
    {
      next = child->next;
      if (node_is_status_file (visit->walk->table, visit->node, child->name) == status_files)
        visit_child (visit, child);
    }
}

static void
visit_directory (const Visit *visit)
{
  Node *node = visit->node;
  node->version = visit->after != NULL ? tree_node_version (visit->after) : 0;
  node->listing_changed = true;
  /* Not without need: it makes the kernel discard attributes that are on their way, and if those
   * are the root's first, their caller is refused. */
  if (node->was_opened || visit->walk->attributes_changed)
    add_stale (visit->walk, node, false);
  if (node->children == NULL)
    return;

  bool comparable =
      visit->before != NULL && visit->after != NULL && !visit->walk->attributes_changed;
  if (!comparable || !tree_list_changes (visit->before, visit->after, visit_name, (gpointer)visit))
    visit_children (visit, false);
}

void
node_table_publish (NodeTable *table, Edition *edition, GArray *stale)
{
  TreeNode *after = tree_root (edition);
  Access access = node_table_access (table, edition);

  g_mutex_lock (&table->lock);
  g_autoptr (TreeNode) before = table->root;
  Walk walk = {
    .table = table,
    .stale = stale,
    .attributes_changed = !access_equal (&access, &table->access)
                          || tree_node_mtime (after) != tree_node_mtime (before),
  };
  table->root = after;
  table->access = access;

  if (walk.attributes_changed)
    add_stale (&walk, table->outer, false);
  Visit visit = { &walk, table->tables, before, after };
  visit_directory (&visit);
  if (walk.attributes_changed)
    visit_children (&visit, true);
  g_mutex_unlock (&table->lock);
}

void
node_table_publish_status (NodeTable *table, GArray *stale)
{
  g_mutex_lock (&table->lock);
  g_autoptr (TreeNode) before = table->status_root;
  table->status_root = tree_node_ref (table->root);
  Walk walk = { .table = table, .stale = stale };
  visit_children (&(Visit){ &walk, table->tables, before, table->root }, true);
  g_mutex_unlock (&table->lock);
}

bool
node_table_is_forgotten (NodeTable *table, const Invalidation *stale)
{
  g_mutex_lock (&table->lock);
  bool forgotten = node_from_id (table, stale->id)->lookups == 0;
  g_mutex_unlock (&table->lock);
  return forgotten;
}

bool
node_table_is_rendering_beside (NodeTable *table, const Invalidation *stale)
{
  g_mutex_lock (&table->lock);
  bool rendering = stale->name != NULL && node_from_id (table, stale->parent)->renders > 0;
  g_mutex_unlock (&table->lock);
  return rendering;
}

void
node_table_release (NodeTable *table, const Invalidation *stale)
{
  Node *node = node_from_id (table, stale->id);
  g_mutex_lock (&table->lock);
  node->holds--;
  node_collect (table, node);
  g_mutex_unlock (&table->lock);
}
