#include "node.h"

#include "scan/data-dir.h"
#include "tree/files.h"

#include <xxhash.h>

/* This bit keeps our inode numbers different from the data's, in a view that has both. */
#define INODE_MARK ((ino_t)1 << 62)

/* Readers size their buffers by this, and the kernel reads ahead in such steps. */
#define BLOCK_SIZE 4096

fuse_ino_t
node_id (const NodeTable *table, const Node *node)
{
  return node == table->mount_root ? FUSE_ROOT_ID : (uintptr_t)node;
}

static Node *
node_from_id (const NodeTable *table, fuse_ino_t id)
{
  return id == FUSE_ROOT_ID ? table->mount_root : (Node *)(uintptr_t)id;
}

static ino_t
child_inode (const Node *parent, const char *name)
{
  guint64 hash = XXH3_64bits_withSeed (name, strlen (name), parent != NULL ? parent->inode : 0);
  return INODE_MARK | hash >> 2;
}

static guint
node_hash (gconstpointer node)
{
  return ((const Node *)node)->inode;
}

static gboolean
node_equal (gconstpointer a, gconstpointer b)
{
  const Node *left = a, *right = b;
  return left->parent == right->parent && strcmp (left->name, right->name) == 0;
}

static Node *
node_new (Node *parent, const char *name)
{
  gsize length = strlen (name) + 1;
  Node *node = g_malloc0 (MAX (sizeof (Node), offsetof (Node, name) + length));
  node->parent = parent;
  node->depth = parent != NULL ? parent->depth + 1 : DEPTH_OUTER;
  node->inode = child_inode (parent, name);
  memcpy (node->name, name, length);
  return node;
}

static void
node_free (gpointer data)
{
  Node *node = data;
  if (!node->is_directory)
    tree_node_unref (node->file);
  g_free (node);
}

Node *
node_find (NodeTable *table, Node *parent, const char *name)
{
  g_autofree Node *wanted = node_new (parent, name);
  return g_hash_table_lookup (table->current, wanted);
}

static Node *
node_add (NodeTable *table, Node *parent, const char *name, TreeNode *found)
{
  Node *node = node_new (parent, name);
  node->is_current = true;
  node->is_directory = tree_node_is_directory (found);
  if (node->is_directory)
    node->version = tree_node_version (found);
  else
    {
      node->file = tree_node_ref (found);
      node->size = UNKNOWN;
    }

  node->next = parent->children;
  if (node->next != NULL)
    node->next->previous = node;
  parent->children = node;
  parent->holds++;
  g_hash_table_add (table->current, node);
  return node;
}

static void
node_unlink (NodeTable *table, Node *node)
{
  g_hash_table_steal (table->current, node);
  *(node->previous != NULL ? &node->previous->next : &node->parent->children) = node->next;
  if (node->next != NULL)
    node->next->previous = node->previous;
  node->is_current = false;
}

void
node_retire (NodeTable *table, Node *node)
{
  node_unlink (table, node);
  g_hash_table_add (table->retired, node);
}

static void
node_collect (NodeTable *table, Node *node)
{
  while (node->lookups == 0 && node->holds == 0 && node->depth > DEPTH_TABLES)
    {
      Node *parent = node->parent;
      if (node->is_current)
        node_unlink (table, node);
      else
        g_hash_table_steal (table->retired, node);
      node_free (node);
      parent->holds--;
      node = parent;
    }
}

void
node_release (NodeTable *table, Node *node)
{
  node->holds--;
  node_collect (table, node);
}

bool
node_is_status_file (const NodeTable *table, const Node *parent, const char *name)
{
  const TreeFile *file = parent == table->tables ? tree_file_find (LEVEL_TOP, name) : NULL;
  return file != NULL && file->flags & FILE_STATUS;
}

Access
node_table_access (const NodeTable *table, const Generation *generation)
{
  const AccessOverrides *overrides = &table->overrides;
  const Access *data = &generation->access;
  return (Access){
    .uid = overrides->uid >= 0 ? overrides->uid : data->uid,
    .gid = overrides->gid >= 0 ? overrides->gid : data->gid,
    .mode = overrides->umask >= 0 ? 0555 & ~overrides->umask : data->mode,
  };
}

/* Returns: (transfer full) (nullable): what the current generation has at a directory's path. */
static TreeNode *
resolve (NodeTable *table, const Node *directory)
{
  if (directory == table->tables)
    return tree_node_ref (table->root);
  if (!directory->is_current)
    return NULL;
  g_autoptr (TreeNode) parent = resolve (table, directory->parent);
  return tree_child (parent, directory->name);
}

static Node *
find_or_add (NodeTable *table, Node *parent, const char *name)
{
  Node *node = node_find (table, parent, name);
  if (node != NULL || parent == table->outer)
    return node;

  g_autoptr (TreeNode) directory = node_is_status_file (table, parent, name)
                                       ? tree_node_ref (table->status_root)
                                       : resolve (table, parent);
  g_autoptr (TreeNode) found = tree_child (directory, name);
  return found != NULL ? node_add (table, parent, name, found) : NULL;
}

static void
fill_stat (const NodeTable *table, const Node *node, struct stat *out)
{
  const Access *access = &table->access;
  gint64 size = node->is_directory ? 0 : node->size;
  struct timespec time = { .tv_sec =
                               tree_node_mtime (node->is_directory ? table->root : node->file) };
  *out = (struct stat){
    .st_ino = node->inode,
    .st_mode = node->is_directory ? S_IFDIR | access->mode : S_IFREG | access_file_mode (access),
    .st_nlink = 1, /* for a directory, this means that subdirectories are not counted */
    .st_uid = access->uid,
    .st_gid = access->gid,
    .st_size = size,
    .st_blksize = BLOCK_SIZE,
    .st_blocks = (size + 511) / 512, /* with fewer, `tar --sparse` would archive holes */
    .st_atim = time,
    .st_mtim = time,
    .st_ctim = time,
  };
}

NodeTable *
node_table_new (Generation *generation, bool in_place, const AccessOverrides *overrides)
{
  NodeTable *table = g_new0 (NodeTable, 1);
  table->overrides = *overrides;
  table->renders = render_cache_new ();
  table->overdue = g_array_new (false, false, sizeof (Invalidation));
  table->root = tree_root (generation);
  table->status_root = tree_node_ref (table->root);
  table->access = node_table_access (table, generation);
  table->current = g_hash_table_new_full (node_hash, node_equal, node_free, NULL);
  table->retired = g_hash_table_new_full (NULL, NULL, node_free, NULL);

  table->outer = node_new (NULL, "");
  table->outer->is_directory = true;
  table->tables = node_add (table, table->outer, TREE_DIR_NAME, table->root);
  table->mount_root = in_place ? table->tables : table->outer;
  table->mount_root->lookups = 1;
  return table;
}

void
node_table_free (NodeTable *table)
{
  render_cache_free (table->renders);
  g_hash_table_unref (table->current);
  g_hash_table_unref (table->retired);
  g_array_unref (table->overdue);
  node_free (table->outer);
  tree_node_unref (table->root);
  tree_node_unref (table->status_root);
  g_free (table);
}

bool
node_table_lookup (NodeTable *table, fuse_ino_t directory, const char *name,
                   struct fuse_entry_param *out)
{
  g_mutex_lock (&table->lock);
  Node *node = find_or_add (table, node_from_id (table, directory), name);
  if (node == NULL)
    {
      g_mutex_unlock (&table->lock);
      return false;
    }

  node->lookups++;
  if (!node->is_directory && node->size == UNKNOWN)
    {
      node->parent->renders++;
      g_mutex_unlock (&table->lock);
      gsize size = render_cache_measure (table->renders, node->file);
      g_mutex_lock (&table->lock);
      node->parent->renders--;
      node->size = size;
    }

  /* If a new generation came meanwhile, only this caller gets the old version. It is not cached. */
  *out = (struct fuse_entry_param){
    .ino = node_id (table, node),
    .entry_timeout = node->is_current ? TREE_CACHE_SECONDS : 0,
    .attr_timeout = TREE_CACHE_SECONDS,
  };
  fill_stat (table, node, &out->attr);
  g_mutex_unlock (&table->lock);
  return true;
}

void
node_table_forget (NodeTable *table, fuse_ino_t id, guint64 lookups)
{
  Node *node = node_from_id (table, id);
  g_mutex_lock (&table->lock);
  node->lookups -= lookups;
  node_collect (table, node);
  g_mutex_unlock (&table->lock);
}

struct stat *
node_table_stat (NodeTable *table, fuse_ino_t id, struct stat *out)
{
  g_mutex_lock (&table->lock);
  fill_stat (table, node_from_id (table, id), out);
  g_mutex_unlock (&table->lock);
  return out;
}

GBytes *
node_table_read (NodeTable *table, fuse_ino_t file, gsize offset, gsize size)
{
  g_mutex_lock (&table->lock);
  g_autoptr (TreeNode) version = tree_node_ref (node_from_id (table, file)->file);
  g_mutex_unlock (&table->lock);
  return render_cache_read (table->renders, version, offset, size);
}

/* Unlike an invalidation, a store is safe while serving a request. It locks only the file's pages,
 * and another thread answers any read that holds one. If it fails, the kernel asks for the bytes.
 */
void
node_table_store_unread (NodeTable *table, struct fuse_session *session, fuse_ino_t directory)
{
  g_autoptr (GPtrArray) files = g_ptr_array_new ();
  g_mutex_lock (&table->lock);
  for (Node *node = node_from_id (table, directory)->children; node != NULL; node = node->next)
    {
      node->holds++;
      g_ptr_array_add (files, node);
    }
  for (guint i = 0; i < files->len; i++)
    {
      Node *node = files->pdata[i];
      g_mutex_unlock (&table->lock);
      g_autoptr (GBytes) bytes = render_cache_take (table->renders, node->file);
      struct fuse_bufvec whole = FUSE_BUFVEC_INIT (0);
      if (bytes != NULL
          && (whole.buf[0].mem = (gpointer)g_bytes_get_data (bytes, &whole.buf[0].size)) != NULL)
        fuse_lowlevel_notify_store (session, node_id (table, node), 0, &whole, 0);
      g_mutex_lock (&table->lock);
      node_release (table, node);
    }
  g_mutex_unlock (&table->lock);
}

ino_t
node_table_inode (NodeTable *table, fuse_ino_t directory, const char *name)
{
  g_mutex_lock (&table->lock);
  ino_t inode = child_inode (node_from_id (table, directory), name);
  g_mutex_unlock (&table->lock);
  return inode;
}

bool
node_table_is_segment (NodeTable *table, fuse_ino_t directory)
{
  g_mutex_lock (&table->lock);
  bool is_segment = node_from_id (table, directory)->depth == DEPTH_SEGMENT;
  g_mutex_unlock (&table->lock);
  return is_segment;
}

/* A reader that was listing while the directory changed may put old entries back into the kernel's
 * cache after we emptied it. So every open empties the cache, until no such reader is left. */
bool
node_table_open_directory (NodeTable *table, fuse_ino_t directory)
{
  Node *node = node_from_id (table, directory);
  g_mutex_lock (&table->lock);
  bool keep = !node->listing_changed;
  if (node->opens++ == 0)
    node->listing_changed = false;
  node->was_opened = true;
  node->holds++;
  g_mutex_unlock (&table->lock);
  return keep;
}

void
node_table_close_directory (NodeTable *table, fuse_ino_t directory)
{
  Node *node = node_from_id (table, directory);
  g_mutex_lock (&table->lock);
  node->opens--;
  node_release (table, node);
  g_mutex_unlock (&table->lock);
}

static void
add_to_listing (const char *name, bool is_directory, gpointer listing)
{
  listing_add (listing, name, is_directory);
}

void
node_table_list (NodeTable *table, fuse_ino_t directory, Listing **listing, guint64 *version)
{
  const Node *node = node_from_id (table, directory);
  g_mutex_lock (&table->lock);
  bool up_to_date = *listing != NULL && *version == node->version;
  *version = node->version;
  g_autoptr (TreeNode) found = up_to_date ? NULL : resolve (table, node);
  g_mutex_unlock (&table->lock);
  if (up_to_date)
    return;

  g_clear_pointer (listing, listing_free);
  *listing = listing_new (node->inode, (node == table->mount_root ? node : node->parent)->inode);
  if (node == table->outer)
    listing_add (*listing, TREE_DIR_NAME, true);
  else if (found != NULL)
    tree_list (found, add_to_listing, *listing);
}
