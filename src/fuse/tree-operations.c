#include "filesystem.h"

#include "tree/files.h"

#include <errno.h>
#include <limits.h>

/* A listing that gives the sizes of a segment's files saves a backup half its requests, but makes
 * `find` render them for nothing. So it gives them only this many times after one was asked for. */
#define PREFETCH_BUDGET 64

/* Reference-counted, since the kernel may release it while its opener is still at work. */
typedef struct
{
  Filesystem *filesystem;
  fuse_ino_t id;
  Listing *listing;
  guint64 version;
  GArray *prepared; /* the ids of files that we looked up ourselves; or NULL */
} OpenDirectory;

static NodeTable *
nodes_of (fuse_req_t request)
{
  return ((Filesystem *)fuse_req_userdata (request))->nodes;
}

static void
note_lookup (fuse_req_t request, fuse_ino_t id)
{
  Filesystem *filesystem = fuse_req_userdata (request);
  if (node_table_is_of_segment (filesystem->nodes, id))
    g_atomic_int_set (&filesystem->prefetch_budget, PREFETCH_BUDGET);
}

static bool
should_prefetch (Filesystem *filesystem, fuse_ino_t directory)
{
  return g_atomic_int_get (&filesystem->prefetch_budget) > 0
         && node_table_is_of_segment (filesystem->nodes, directory);
}

void
tree_forget (gpointer filesystem, fuse_ino_t id, guint64 lookups)
{
  node_table_forget (((Filesystem *)filesystem)->nodes, id, lookups);
}

void
reply_entry (fuse_req_t request, const struct fuse_entry_param *entry, UndoFunc undo)
{
  gpointer filesystem = fuse_req_userdata (request);
  if (fuse_reply_entry (request, entry) != 0)
    undo (filesystem, entry->ino, 1);
}

static void
on_init (void *filesystem G_GNUC_UNUSED, struct fuse_conn_info *connection)
{
  /* Asynchronous reads share a few slots, which reads from a hung disk would fill. */
  connection->want &= ~(FUSE_CAP_ASYNC_READ | FUSE_CAP_ASYNC_DIO);
  /* A version never changes, so the kernel need not check before each read. */
  connection->want &= ~FUSE_CAP_AUTO_INVAL_DATA;
}

/* The kernel does not cache ENOENT, so a name that appears later needs no notification. */
static void
on_lookup (fuse_req_t request, fuse_ino_t directory, const char *name)
{
  struct fuse_entry_param entry;
  note_lookup (request, directory);
  if (node_table_lookup (nodes_of (request), directory, name, &entry))
    reply_entry (request, &entry, tree_forget);
  else
    fuse_reply_err (request, ENOENT);
}

static void
on_forget (fuse_req_t request, fuse_ino_t id, uint64_t lookups)
{
  node_table_forget (nodes_of (request), id, lookups);
  fuse_reply_none (request);
}

static void
on_getattr (fuse_req_t request, fuse_ino_t id, struct fuse_file_info *file G_GNUC_UNUSED)
{
  struct stat attributes;
  double seconds = node_table_stat (nodes_of (request), id, &attributes);
  fuse_reply_attr (request, &attributes, seconds);
}

/* After ENOSYS the kernel opens files by itself and keeps their pages: warm reads send nothing. */
static void
on_open (fuse_req_t request, fuse_ino_t id G_GNUC_UNUSED, struct fuse_file_info *file G_GNUC_UNUSED)
{
  fuse_reply_err (request, ENOSYS);
}

static void
on_read (fuse_req_t request, fuse_ino_t id, size_t size, off_t offset,
         struct fuse_file_info *file G_GNUC_UNUSED)
{
  g_autoptr (GBytes) part = node_table_read (nodes_of (request), id, offset, size);
  fuse_reply_buf (request, g_bytes_get_data (part, NULL), g_bytes_get_size (part));
}

static void
close_directory (gpointer data)
{
  OpenDirectory *open = data;
  /* The kernel had the listing already, so they were prepared for nothing. */
  if (open->prepared != NULL && open->listing == NULL)
    g_atomic_int_add (&open->filesystem->prefetch_budget, -(int)open->prepared->len);
  for (guint i = 0; open->prepared != NULL && i < open->prepared->len; i++)
    tree_forget (open->filesystem, g_array_index (open->prepared, fuse_ino_t, i), 1);
  g_clear_pointer (&open->prepared, g_array_unref);
  node_table_close_directory (open->filesystem->nodes, open->id);
  g_clear_pointer (&open->listing, listing_free);
}

static void
unref_directory (gpointer open)
{
  g_atomic_rc_box_release_full (open, close_directory);
}

/* Renders a segment's files in the time that their reader takes to wake and ask for the listing. */
static void
prepare_files (OpenDirectory *open)
{
  open->prepared = g_array_new (FALSE, FALSE, sizeof (fuse_ino_t));
  struct fuse_entry_param entry;
  for (const TreeFile *file = tree_files; file->name != NULL; file++)
    if (file->level == LEVEL_SEGMENT
        && node_table_lookup (open->filesystem->nodes, open->id, file->name, &entry))
      g_array_append_val (open->prepared, entry.ino);
}

/* Never ENOSYS: auto_unmount's helper tells that we died by failing to open the mount point. */
static void
on_opendir (fuse_req_t request, fuse_ino_t id, struct fuse_file_info *file)
{
  Filesystem *filesystem = fuse_req_userdata (request);
  OpenDirectory *open = g_atomic_rc_box_new0 (OpenDirectory);
  *open = (OpenDirectory){ .filesystem = filesystem, .id = id };
  file->cache_readdir = true;
  file->keep_cache = node_table_open_directory (filesystem->nodes, id);
  if (handles_reply_open (filesystem->directories, request, file, g_atomic_rc_box_acquire (open),
                          unref_directory)
      && should_prefetch (filesystem, id))
    prepare_files (open);
  unref_directory (open);
}

static void
on_releasedir (fuse_req_t request, fuse_ino_t id G_GNUC_UNUSED, struct fuse_file_info *file)
{
  handles_release (((Filesystem *)fuse_req_userdata (request))->directories, file);
  fuse_reply_err (request, 0);
}

static bool
describe (fuse_req_t request, fuse_ino_t directory, const char *name, bool is_directory,
          struct fuse_entry_param *out)
{
  Filesystem *filesystem = fuse_req_userdata (request);
  bool prefetch = !is_directory && should_prefetch (filesystem, directory);
  if (prefetch)
    g_atomic_int_add (&filesystem->prefetch_budget, -1);
  if (is_directory || prefetch)
    return node_table_lookup (filesystem->nodes, directory, name, out);

  out->attr.st_ino = node_table_inode (filesystem->nodes, directory, name);
  out->attr.st_mode = S_IFREG;
  return true;
}

/* Unlike an invalidation, this is safe while serving a request: it locks only the file's pages, and
 * another thread answers any read that holds one. If it fails, the kernel just asks. */
static void
store (fuse_ino_t file, GBytes *bytes, gpointer session)
{
  struct fuse_bufvec whole = FUSE_BUFVEC_INIT (g_bytes_get_size (bytes));
  whole.buf[0].mem = (gpointer)g_bytes_get_data (bytes, NULL);
  fuse_lowlevel_notify_store (session, file, 0, &whole, 0);
}

static void
on_readdirplus (fuse_req_t request, fuse_ino_t id, size_t size, off_t offset,
                struct fuse_file_info *file)
{
  NodeTable *nodes = nodes_of (request);
  OpenDirectory *open = handle_of (file);
  node_table_list (nodes, id, &open->listing, &open->version);

  /* The kernel now has the files that the first answer foresaw, and can be given their bytes. */
  if (offset > 0 && node_table_is_of_segment (nodes, id))
    node_table_take_unread (nodes, id, store, ((Filesystem *)fuse_req_userdata (request))->session);

  struct stat attributes;
  node_table_stat (nodes, id, &attributes);
  ListedDirectory directory = { id, attributes.st_ino, node_table_inode (nodes, id, NULL), describe,
                                tree_forget };
  listing_reply (open->listing, &directory, request, size, offset);
}

/* No blocks, so that `df` does not count the data's disk twice, and no look at that disk, so that
 * `stat -f` tells whether the daemon is alive. */
static void
on_statfs (fuse_req_t request, fuse_ino_t id G_GNUC_UNUSED)
{
  fuse_reply_statfs (request, &(struct statvfs){ .f_bsize = 4096, .f_namemax = NAME_MAX });
}

const struct fuse_lowlevel_ops tree_operations = {
  .init = on_init,
  .lookup = on_lookup,
  .forget = on_forget,
  .getattr = on_getattr,
  .open = on_open,
  .read = on_read,
  .opendir = on_opendir,
  .readdirplus = on_readdirplus,
  .releasedir = on_releasedir,
  .statfs = on_statfs,
};
