/* Publishes an generation: finds the nodes that it makes out of date, and tells the kernel. It
 * visits only what the kernel holds, and skips the directories that did not change. */
#include "node.h"

#include <errno.h>

#define FIRST_PAUSE (G_TIME_SPAN_MILLISECOND / 10)
#define LAST_PAUSE (50 * G_TIME_SPAN_MILLISECOND)
#define RENDER_TIMEOUT (G_TIME_SPAN_SECOND / 2)

typedef struct
{
  NodeTable *table;
  struct fuse_session *session;
  GArray *pending;         /* of Invalidation */
  bool attributes_changed; /* the owner, the mode or the directories' time, and so every node */
  gint64 render_deadline;
} Invalidator;

typedef struct
{
  const Invalidator *invalidator;
  Node *node;
  const TreeNode *before, *after; /* NULL where the directory is absent */
} Visit;

static void
invalidate (const Invalidator *invalidator, Node *node, bool is_entry)
{
  if (is_entry)
    node_retire (invalidator->table, node);
  node->holds++;
  g_array_append_vals (invalidator->pending, &(Invalidation){ node, is_entry }, 1);
}

static void visit_directory (const Visit *visit);

static void
visit_child (const Visit *parent, Node *node)
{
  const Invalidator *invalidator = parent->invalidator;
  g_autoptr (TreeNode) after = tree_child (parent->after, node->name);
  if (after != NULL && tree_node_is_directory (after) != node->is_directory)
    g_clear_pointer (&after, tree_node_unref);

  guint64 version = node->is_directory ? node->version : tree_node_version (node->file);
  if (after != NULL && tree_node_version (after) == version && !invalidator->attributes_changed)
    return;

  if (node->is_directory)
    {
      g_autoptr (TreeNode) before = tree_child (parent->before, node->name);
      visit_directory (&(Visit){ invalidator, node, before, after });
    }
  if (!node->is_directory || after == NULL)
    invalidate (invalidator, node, true);
}

static void
visit_name (const char *name, bool is_directory G_GNUC_UNUSED, gpointer data)
{
  const Visit *parent = data;
  Node *node = node_find (parent->invalidator->table, parent->node, name);
  if (node != NULL)
    visit_child (parent, node);
}

/* Visits either the status files or all the other children. */
static void
visit_children (const Visit *visit, bool status_files)
{
  for (Node *child = visit->node->children, *next; child != NULL; child = next)
    {
      next = child->next;
      if (node_is_status_file (visit->invalidator->table, visit->node, child->name) == status_files)
        visit_child (visit, child);
    }
}

static void
visit_directory (const Visit *visit)
{
  Node *node = visit->node;
  bool attributes_changed = visit->invalidator->attributes_changed;
  node->version = visit->after != NULL ? tree_node_version (visit->after) : 0;
  node->listing_changed = true;
  /* An invalidation makes the kernel discard attributes that we are just sending. If those are the
   * root's first ones, their caller is refused. So we invalidate only when we must. */
  if (node->was_opened || attributes_changed)
    invalidate (visit->invalidator, node, false);
  if (node->children == NULL)
    return;

  bool comparable = visit->before != NULL && visit->after != NULL && !attributes_changed;
  if (!comparable || !tree_list_changes (visit->before, visit->after, visit_name, (gpointer)visit))
    visit_children (visit, false);
}

/* Returns whether it must be tried again. Otherwise it releases the node.
 *
 * The kernel answers ENOENT about something that it has not cached. Maybe it has just dropped the
 * node. But maybe our reply to a lookup is still on its way, and the old version will be cached
 * after all. So we try until the kernel accepts the notification or forgets the node. */
static bool
notify (const Invalidator *invalidator, Invalidation what)
{
  NodeTable *table = invalidator->table;
  Node *node = what.node;
  g_mutex_lock (&table->lock);
  /* We wait here for lookups that are rendering. The kernel would wait for them too, but it would
   * block the directory's other lookups meanwhile, and not even SIGKILL would end that wait. */
  while (what.is_entry && node->parent->renders > 0
         && g_get_monotonic_time () < invalidator->render_deadline)
    {
      g_mutex_unlock (&table->lock);
      g_usleep (FIRST_PAUSE);
      g_mutex_lock (&table->lock);
    }
  bool forgotten = node->lookups == 0;
  g_mutex_unlock (&table->lock);

  struct fuse_session *session = invalidator->session;
  int result = forgotten ? 0
               : what.is_entry
                   ? fuse_lowlevel_notify_inval_entry (session, node_id (table, node->parent),
                                                       node->name, strlen (node->name))
                   : fuse_lowlevel_notify_inval_inode (session, node_id (table, node), 0, 0);
  if (result == -ENOENT)
    return true;
  g_mutex_lock (&table->lock);
  node_release (table, node);
  g_mutex_unlock (&table->lock);
  return false;
}

/* Leaves in @all those that must be tried again. */
static void
notify_all (const Invalidator *invalidator, GArray *all)
{
  guint kept = 0;
  for (guint i = 0; i < all->len; i++)
    if (notify (invalidator, g_array_index (all, Invalidation, i)))
      g_array_index (all, Invalidation, kept++) = g_array_index (all, Invalidation, i);
  g_array_set_size (all, kept);
}

/* What does not succeed within a moment is tried again with each later generation. */
static void
notify_pending (const Invalidator *invalidator)
{
  GArray *pending = invalidator->pending;
  notify_all (invalidator, pending);
  for (gulong pause = FIRST_PAUSE; pending->len > 0 && pause <= LAST_PAUSE; pause *= 2)
    {
      g_usleep (pause);
      notify_all (invalidator, pending);
    }
  g_array_append_vals (invalidator->table->overdue, pending->data, pending->len);
  g_array_set_size (pending, 0);
}

void
node_table_publish (NodeTable *table, struct fuse_session *session, Generation *generation)
{
  g_autoptr (GArray) pending = g_array_new (false, false, sizeof (Invalidation));
  Invalidator invalidator = { table, session, pending, false,
                              g_get_monotonic_time () + RENDER_TIMEOUT };
  notify_all (&invalidator, table->overdue);
  g_autoptr (TreeNode) before = table->root;
  TreeNode *after = tree_root (generation);
  Access access = node_table_access (table, generation);
  Visit top = { &invalidator, table->tables, before, after };

  g_mutex_lock (&table->lock);
  invalidator.attributes_changed = !access_equal (&access, &table->access)
                                   || tree_node_mtime (after) != tree_node_mtime (before);
  table->root = after;
  table->access = access;
  if (invalidator.attributes_changed)
    invalidate (&invalidator, table->outer, false);
  visit_directory (&top);
  if (invalidator.attributes_changed)
    visit_children (&top, true);
  g_mutex_unlock (&table->lock);
  notify_pending (&invalidator);

  g_mutex_lock (&table->lock);
  g_autoptr (TreeNode) old_status G_GNUC_UNUSED = table->status_root;
  table->status_root = tree_node_ref (after);
  invalidator.attributes_changed = false;
  visit_children (&top, true);
  g_mutex_unlock (&table->lock);
  notify_pending (&invalidator);
  render_cache_expire (table->renders);
}
