#include "data-view.h"

#include "base/directory.h"
#include "base/error.h"
#include "base/fd.h"
#include "live/timed-stat.h"
#include "mount-table.h"
#include "passthrough.h"
#include "scan/data-dir.h"

#include <dirent.h>
#include <fcntl.h>
#include <linux/openat2.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>
#include <xxhash.h>

/* The tree's node ids are multiples of 8, and ours have this added. */
#define ID_MARK 2

/* A filesystem reuses a deleted file's inode number. The birth time tells the two files apart. */
typedef struct
{
  guint64 device;
  guint64 inode;
  guint64 born;
  guint64 type;
} Identity;

typedef struct DataNode DataNode;
struct DataNode
{
  DataNode *parent; /* NULL for the root, whose identity may change */
  Identity identity;
  guint64 references; /* the kernel's lookups, children and opens */
  guint opens;
  int fd; /* while it is open */
  int backing_id;
  char name[];
};

struct DataView
{
  char *path;
  char *state_dir; /* a real path, or NULL */
  dev_t device;
  TimedStat *root_stat;
  DataNode *root;
  GMutex lock; /* guards the nodes */
  GHashTable *nodes;
  GSList *kept_open; /* of DataNode; see must_stay_open() */
};

static DataNode *
node_new (DataNode *parent, const char *name, const Identity *identity)
{
  gsize length = strlen (name) + 1;
  DataNode *node = g_malloc0 (sizeof (DataNode) + length);
  *node = (DataNode){ .parent = parent, .identity = *identity, .fd = -1 };
  memcpy (node->name, name, length);
  return node;
}

static void
node_free (gpointer data)
{
  DataNode *node = data;
  fd_clear (&node->fd);
  g_free (node);
}

static guint
node_hash (gconstpointer data)
{
  const DataNode *node = data;
  return XXH3_64bits_withSeed (node->name, strlen (node->name), (uintptr_t)node->parent);
}

static gboolean
node_equal (gconstpointer a, gconstpointer b)
{
  const DataNode *left = a, *right = b;
  return left->parent == right->parent && strcmp (left->name, right->name) == 0
         && memcmp (&left->identity, &right->identity, sizeof (Identity)) == 0;
}

/* Query the lock. */
static void
node_unref (DataView *view, DataNode *node, guint64 count)
{
  while (node != view->root && (node->references -= count) == 0)
    {
      DataNode *parent = node->parent;
      g_hash_table_remove (view->nodes, node);
      node = parent;
      count = 1;
    }
}

/* Taking the lock makes the writes of the thread that made the node visible to this one. */
static DataNode *
node_from_id (DataView *view, fuse_ino_t id)
{
  g_mutex_lock (&view->lock);
  DataNode *node = id == FUSE_ROOT_ID ? view->root : (DataNode *)(uintptr_t)(id - ID_MARK);
  g_mutex_unlock (&view->lock);
  return node;
}

bool
data_view_owns (fuse_ino_t id)
{
  return id == FUSE_ROOT_ID || (id & ID_MARK) != 0;
}

/* Returns: (transfer full) */
static char *
node_path (const DataView *view, const DataNode *node)
{
  GString *path = g_string_new (NULL);
  for (; node != view->root; node = node->parent)
    g_string_prepend_c (g_string_prepend (path, node->name), '/');
  return g_string_free (g_string_prepend (path, view->path), false);
}

/* The view is one filesystem, so files on other devices need inode numbers of their own. */
static ino_t
view_inode (const DataView *view, const Identity *identity)
{
  if (identity->device == view->device)
    return identity->inode;
  return XXH3_64bits_withSeed (&identity->inode, sizeof identity->inode, identity->device) >> 2;
}

static struct timespec
to_timespec (struct statx_timestamp time)
{
  return (struct timespec){ time.tv_sec, time.tv_nsec };
}

static bool
examine (const DataView *view, int fd, Identity *out_identity, struct stat *out)
{
  struct statx found;
  if (statx (fd, "", AT_EMPTY_PATH, STATX_BASIC_STATS | STATX_BTIME, &found) != 0)
    return false;
  *out_identity = (Identity){
    .device = makedev (found.stx_dev_major, found.stx_dev_minor),
    .inode = found.stx_ino,
    .born = (guint64)found.stx_btime.tv_sec * 1000000000 + found.stx_btime.tv_nsec,
    .type = found.stx_mode & S_IFMT,
  };
  *out = (struct stat){
    .st_ino = view_inode (view, out_identity),
    .st_mode = found.stx_mode,
    .st_nlink = found.stx_nlink,
    .st_uid = found.stx_uid,
    .st_gid = found.stx_gid,
    .st_rdev = makedev (found.stx_rdev_major, found.stx_rdev_minor),
    .st_size = found.stx_size,
    .st_blksize = found.stx_blksize,
    .st_blocks = found.stx_blocks,
    .st_atim = to_timespec (found.stx_atime),
    .st_mtim = to_timespec (found.stx_mtime),
    .st_ctim = to_timespec (found.stx_ctime),
  };
  return true;
}

/* Opens @name itself, even if it is a symlink, without touching its contents. */
static int
open_handle (int directory_fd, const char *name, guint64 resolve)
{
  struct open_how how = { .flags = O_PATH | O_NOFOLLOW | O_CLOEXEC,
                          .resolve = RESOLVE_NO_SYMLINKS | resolve };
  return syscall (SYS_openat2, directory_fd, name, &how, sizeof how);
}

/* Returns: an O_PATH descriptor of @node's file, or -1. The walk starts from the nearest directory
 * that is open, so that a backup continues inside a segment that Pinot renames. */
static int
locate (DataView *view, DataNode *node, struct stat *out)
{
  g_autoptr (GPtrArray) names = g_ptr_array_new ();
  g_mutex_lock (&view->lock);
  DataNode *start = node;
  for (; start != view->root && !(start->opens > 0 && start->identity.type == S_IFDIR);
       start = start->parent)
    g_ptr_array_add (names, start->name);
  auto_fd int fd = start != view->root ? fcntl (start->fd, F_DUPFD_CLOEXEC, 0) : -1;
  g_mutex_unlock (&view->lock);

  if (start == view->root)
    fd = open_handle (AT_FDCWD, view->path, 0);
  for (guint i = names->len; i > 0 && fd >= 0; i--)
    {
      int child = open_handle (fd, names->pdata[i - 1], RESOLVE_BENEATH);
      fd_clear (&fd);
      fd = child;
    }

  Identity identity;
  if (fd < 0 || !examine (view, fd, &identity, out))
    {
      if (errno == ENOENT || errno == ENOTDIR || errno == ELOOP)
        errno = ESTALE;
      return -1;
    }
  if (node == view->root || memcmp (&identity, &node->identity, sizeof identity) == 0)
    return g_steal_fd (&fd);
  errno = ESTALE;
  return -1;
}

/* Opens the same file as @handle, for reading. */
static int
reopen (int handle)
{
  char path[sizeof "/proc/self/fd/-2147483648"];
  snprintf (path, sizeof path, "/proc/self/fd/%d", handle);
  return fd_open_foreign (AT_FDCWD, path, 0);
}

DataView *
data_view_new (const char *data_dir, const char *shared_at, const Settings *settings,
               GError **error)
{
  auto_fd int handle = open_handle (AT_FDCWD, data_dir, 0);
  if (handle < 0)
    {
      fail_errno (error, "%s: openat2, which -o data needs (Linux 5.6)", data_dir);
      return NULL;
    }
  TimedStat *root_stat = timed_stat_new (data_dir, shared_at, error);
  if (root_stat == NULL)
    return NULL;

  /* Each file that a reader opens takes one of our descriptors, and the scan needs some too. */
  struct rlimit limit;
  if (getrlimit (RLIMIT_NOFILE, &limit) == 0)
    setrlimit (RLIMIT_NOFILE, &(struct rlimit){ limit.rlim_max, limit.rlim_max });

  struct stat status;
  timed_stat_get (root_stat, &status);
  g_autofree char *state_dir = settings_state_dir (settings, data_dir);
  DataView *view = g_new (DataView, 1);
  *view = (DataView){
    .path = g_strdup (data_dir),
    .state_dir = state_dir != NULL ? realpath (state_dir, NULL) : NULL,
    .device = status.st_dev,
    .root_stat = root_stat,
    .root = node_new (NULL, "", &(Identity){ status.st_dev, status.st_ino, 0, S_IFDIR }),
    .nodes = g_hash_table_new_full (node_hash, node_equal, node_free, NULL),
  };
  g_mutex_init (&view->lock);
  return view;
}

void
data_view_free (DataView *view)
{
  g_slist_free (view->kept_open);
  g_hash_table_unref (view->nodes);
  node_free (view->root);
  timed_stat_free (view->root_stat);
  g_mutex_clear (&view->lock);
  g_free (view->state_dir);
  g_free (view->path);
  g_free (view);
}

static int
open_child (DataView *view, DataNode *parent, const char *name)
{
  struct stat status;
  auto_fd int directory = locate (view, parent, &status);
  if (directory < 0)
    return -1;
  int fd = open_handle (directory, name, RESOLVE_BENEATH | RESOLVE_NO_XDEV);
  if (fd >= 0 || errno != EXDEV)
    return fd;

  g_autofree char *path = g_strdup_printf ("/proc/self/fd/%d/%s", directory, name);
  if (mount_table_segstatfs (path) == 0)
    return open_handle (directory, name, RESOLVE_BENEATH);
  errno = ENOENT;
  return -1;
}

bool
data_view_lookup (DataView *view, fuse_ino_t directory, const char *name,
                  struct fuse_entry_param *out)
{
  DataNode *parent = node_from_id (view, directory);
  auto_fd int fd = open_child (view, parent, name);
  Identity identity;
  if (fd < 0 || !examine (view, fd, &identity, &out->attr))
    return false;

  g_autofree DataNode *wanted = node_new (parent, name, &identity);
  g_mutex_lock (&view->lock);
  DataNode *node = g_hash_table_lookup (view->nodes, wanted);
  if (node == NULL)
    {
      node = g_steal_pointer (&wanted);
      g_hash_table_add (view->nodes, node);
      parent->references++;
    }
  node->references++;
  g_mutex_unlock (&view->lock);

  out->ino = (uintptr_t)node + ID_MARK;
  out->generation = 0;
  out->entry_timeout = out->attr_timeout = DATA_CACHE_SECONDS;
  return true;
}

void
data_view_forget (DataView *view, fuse_ino_t id, guint64 lookups)
{
  DataNode *node = node_from_id (view, id);
  g_mutex_lock (&view->lock);
  node_unref (view, node, lookups);
  g_mutex_unlock (&view->lock);
}

/* Adds an open to a node that already has one. */
static bool
join_open (DataView *view, DataNode *node)
{
  g_mutex_lock (&view->lock);
  bool is_open = node->opens > 0;
  node->opens += is_open;
  node->references += is_open;
  g_mutex_unlock (&view->lock);
  return is_open;
}

bool
data_view_stat (DataView *view, fuse_ino_t id, struct stat *out)
{
  DataNode *node = node_from_id (view, id);
  if (node == view->root)
    {
      timed_stat_get (view->root_stat, out);
      return true;
    }

  /* An open file answers even if it was deleted. */
  if (join_open (view, node))
    {
      Identity identity;
      bool examined = examine (view, node->fd, &identity, out);
      data_view_close (view, id);
      return examined;
    }
  auto_fd int fd = locate (view, node, out);
  return fd >= 0;
}

char *
data_view_read_link (DataView *view, fuse_ino_t id)
{
  struct stat status;
  auto_fd int fd = locate (view, node_from_id (view, id), &status);
  char target[PATH_MAX];
  ssize_t length = fd >= 0 ? readlinkat (fd, "", target, sizeof target) : -1;
  return length >= 0 ? g_strndup (target, length) : NULL;
}

static void
list_entry (const char *name, guint8 type, gpointer listing)
{
  listing_add (listing, name, type == DT_DIR);
}

static void
list_root_entry (const char *name, guint8 type, gpointer listing)
{
  if (!g_str_equal (name, TREE_DIR_NAME))
    list_entry (name, type, listing);
}

Listing *
data_view_list (DataView *view, fuse_ino_t directory)
{
  struct stat status;
  DataNode *node = node_from_id (view, directory);
  auto_fd int handle = locate (view, node, &status);
  auto_fd int fd = handle >= 0 ? fd_open_foreign (handle, ".", O_DIRECTORY) : -1;
  if (fd < 0)
    return NULL;

  Listing *listing =
      listing_new (status.st_ino, view_inode (view, &(node->parent ?: node)->identity));
  if (node == view->root)
    listing_add (listing, TREE_DIR_NAME, true);
  if (directory_foreach (fd, node == view->root ? list_root_entry : list_entry, listing))
    return listing;
  int cause = errno;
  listing_free (listing);
  errno = cause;
  return NULL;
}

/* Closing any descriptor of a file drops all of the process's POSIX locks on it, including
 * SQLite's. So the ledger's files stay open after a reader has opened them. */
static bool
must_stay_open (const DataView *view, const DataNode *node)
{
  g_autofree char *directory = node_path (view, node->parent);
  return g_strcmp0 (directory, view->state_dir) == 0;
}

/* A file that the ledger has replaced has no locks to lose, and would only keep its disk space. */
static void
close_replaced_files (DataView *view)
{
  g_mutex_lock (&view->lock);
  GSList *kept = g_steal_pointer (&view->kept_open);
  g_mutex_unlock (&view->lock);
  for (GSList *link = kept; link != NULL; link = link->next)
    {
      struct stat status;
      DataNode *node = link->data;
      if (fstat (node->fd, &status) == 0 && status.st_nlink == 0)
        {
          data_view_close (view, (uintptr_t)node + ID_MARK);
          link->data = NULL;
        }
    }
  g_mutex_lock (&view->lock);
  view->kept_open = g_slist_concat (view->kept_open, g_slist_remove_all (kept, NULL));
  g_mutex_unlock (&view->lock);
}

/* Gives @node a descriptor, and adds an open. */
static bool
open_first (DataView *view, DataNode *node)
{
  struct stat status;
  bool is_file = node->identity.type == S_IFREG;
  auto_fd int handle = locate (view, node, &status);
  auto_fd int fd = is_file && handle >= 0 ? reopen (handle) : g_steal_fd (&handle);
  if (fd < 0)
    return false;
  int backing_id = is_file ? passthrough_register (fd) : 0;
  bool stays = is_file && must_stay_open (view, node);
  if (stays)
    close_replaced_files (view);

  g_mutex_lock (&view->lock);
  if (node->opens == 0)
    {
      node->fd = g_steal_fd (&fd);
      node->backing_id = backing_id;
      backing_id = 0;
    }
  node->opens += 1 + stays;
  node->references += 1 + stays;
  if (stays)
    view->kept_open = g_slist_prepend (view->kept_open, node);
  g_mutex_unlock (&view->lock);

  /* If another reader opened the file first, our descriptor and id are not needed. */
  passthrough_unregister (backing_id);
  if (stays)
    fd = -1;
  return true;
}

int
data_view_open (DataView *view, fuse_ino_t id, int *out_backing_id)
{
  DataNode *node = node_from_id (view, id);
  if (!join_open (view, node) && !open_first (view, node))
    return -1;
  *out_backing_id = node->backing_id;
  return node->fd;
}

void
data_view_close (DataView *view, fuse_ino_t id)
{
  DataNode *node = node_from_id (view, id);
  g_mutex_lock (&view->lock);
  bool last = --node->opens == 0;
  int fd = last ? g_steal_fd (&node->fd) : -1;
  int backing_id = last ? node->backing_id : 0;
  node_unref (view, node, 1);
  g_mutex_unlock (&view->lock);

  passthrough_unregister (backing_id);
  fd_clear (&fd);
}
