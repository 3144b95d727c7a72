#include "filesystem.h"

#include "data-view.h"
#include "file-reply.h"
#include "passthrough.h"
#include "scan/data-dir.h"

#include <errno.h>
#include <unistd.h>

/* From here up, error numbers are meant for the kernel alone, but NFS lets some out. */
#define FIRST_INTERNAL_ERRNO 512

typedef struct
{
  DataView *view;
  fuse_ino_t id;
  Listing *listing;
} OpenDirectory;

static DataView *
view_of (fuse_req_t request)
{
  return ((Filesystem *)fuse_req_userdata (request))->data;
}

static Handles *
directories_of (fuse_req_t request)
{
  return ((Filesystem *)fuse_req_userdata (request))->directories;
}

/* The kernel discards a reply with an internal error, and its caller waits for good. ENOSYS would
 * turn the operation off for the whole mount. */
static void
reply_errno (fuse_req_t request)
{
  fuse_reply_err (request, errno == ENOSYS || errno >= FIRST_INTERNAL_ERRNO ? EIO : errno);
}

static bool
leads_to_tree (fuse_ino_t directory, const char *name)
{
  return !data_view_owns (directory)
         || (directory == FUSE_ROOT_ID && g_str_equal (name, TREE_DIR_NAME));
}

static void
forget (gpointer filesystem, fuse_ino_t id, guint64 lookups)
{
  if (data_view_owns (id))
    data_view_forget (((Filesystem *)filesystem)->data, id, lookups);
  else
    tree_forget (filesystem, id, lookups);
}

static void
on_init (void *filesystem, struct fuse_conn_info *connection)
{
  tree_operations.init (filesystem, connection);
  connection->want |= connection->capable & (FUSE_CAP_SPLICE_WRITE | FUSE_CAP_AUTO_INVAL_DATA);
}

static void
on_lookup (fuse_req_t request, fuse_ino_t directory, const char *name)
{
  struct fuse_entry_param entry;
  if (leads_to_tree (directory, name))
    tree_operations.lookup (request, directory, name);
  else if (data_view_lookup (view_of (request), directory, name, &entry))
    reply_entry (request, &entry, forget);
  else
    reply_errno (request);
}

static void
on_forget (fuse_req_t request, fuse_ino_t id, uint64_t lookups)
{
  forget (fuse_req_userdata (request), id, lookups);
  fuse_reply_none (request);
}

static void
on_getattr (fuse_req_t request, fuse_ino_t id, struct fuse_file_info *file)
{
  struct stat attributes;
  if (!data_view_owns (id))
    tree_operations.getattr (request, id, file);
  else if (data_view_stat (view_of (request), id, &attributes))
    fuse_reply_attr (request, &attributes, DATA_CACHE_SECONDS);
  else
    reply_errno (request);
}

static void
on_readlink (fuse_req_t request, fuse_ino_t id)
{
  g_autofree char *target = data_view_read_link (view_of (request), id);
  if (target != NULL)
    fuse_reply_readlink (request, target);
  else
    reply_errno (request);
}

/* One ENOSYS would end opens, and so passthrough, for the whole mount: the tree's are answered. */
static void
on_open (fuse_req_t request, fuse_ino_t id, struct fuse_file_info *file)
{
  if (!data_view_owns (id))
    {
      file->keep_cache = true;
      fuse_reply_open (request, file);
      return;
    }

  DataView *view = view_of (request);
  int backing_id;
  int fd = data_view_open (view, id, &backing_id);
  file->fh = fd;
  if (fd < 0)
    reply_errno (request);
  else if (passthrough_reply_open (request, file, backing_id) != 0)
    data_view_close (view, id);
}

/* The reply goes first: the kernel has only a few slots for releases, and a close can hang. */
static void
on_release (fuse_req_t request, fuse_ino_t id, struct fuse_file_info *file G_GNUC_UNUSED)
{
  DataView *view = view_of (request);
  fuse_reply_err (request, 0);
  if (data_view_owns (id))
    data_view_close (view, id);
}

static void
on_read (fuse_req_t request, fuse_ino_t id, size_t size, off_t offset, struct fuse_file_info *file)
{
  if (!data_view_owns (id))
    tree_operations.read (request, id, size, offset, file);
  else if (!reply_from_file (request, file->fh, size, offset))
    reply_errno (request);
}

/* Only SEEK_DATA and SEEK_HOLE reach us. The tree's files have no holes. */
static off_t
seek_in_tree (NodeTable *nodes, fuse_ino_t id, off_t offset, int whence)
{
  struct stat attributes;
  node_table_stat (nodes, id, &attributes);
  errno = ENXIO;
  if (offset < 0 || offset >= attributes.st_size)
    return -1;
  return whence == SEEK_DATA ? offset : attributes.st_size;
}

static void
on_lseek (fuse_req_t request, fuse_ino_t id, off_t offset, int whence, struct fuse_file_info *file)
{
  Filesystem *filesystem = fuse_req_userdata (request);
  off_t found = data_view_owns (id) ? lseek (file->fh, offset, whence)
                                    : seek_in_tree (filesystem->nodes, id, offset, whence);
  if (found >= 0)
    fuse_reply_lseek (request, found);
  else
    reply_errno (request);
}

/* The root is found by its path each time, and opens even if the disk hangs. */
static void
close_directory (gpointer data)
{
  OpenDirectory *open = data;
  if (open->id != FUSE_ROOT_ID)
    data_view_close (open->view, open->id);
  g_clear_pointer (&open->listing, listing_free);
  g_free (open);
}

static void
on_opendir (fuse_req_t request, fuse_ino_t id, struct fuse_file_info *file)
{
  DataView *view = view_of (request);
  int backing_id;
  if (!data_view_owns (id))
    tree_operations.opendir (request, id, file);
  else if (id != FUSE_ROOT_ID && data_view_open (view, id, &backing_id) < 0)
    reply_errno (request);
  else
    {
      OpenDirectory *open = g_new (OpenDirectory, 1);
      *open = (OpenDirectory){ .view = view, .id = id };
      handles_reply_open (directories_of (request), request, file, open, close_directory);
    }
}

static void
on_releasedir (fuse_req_t request, fuse_ino_t id, struct fuse_file_info *file)
{
  if (!data_view_owns (id))
    {
      tree_operations.releasedir (request, id, file);
      return;
    }
  Handles *directories = directories_of (request);
  fuse_reply_err (request, 0);
  handles_release (directories, file);
}

static bool
describe (fuse_req_t request, fuse_ino_t directory, const char *name, bool is_directory,
          struct fuse_entry_param *out)
{
  Filesystem *filesystem = fuse_req_userdata (request);
  if (leads_to_tree (directory, name))
    return node_table_lookup (filesystem->nodes, directory, name, out);
  if (data_view_lookup (filesystem->data, directory, name, out))
    return true;

  /* What cannot be examined is listed all the same, so that a backup reports it. */
  out->attr = (struct stat){ .st_ino = G_MAXUINT32, .st_mode = is_directory ? S_IFDIR : 0 };
  return errno != ENOENT && errno != ESTALE;
}

static void
on_readdirplus (fuse_req_t request, fuse_ino_t id, size_t size, off_t offset,
                struct fuse_file_info *file)
{
  if (!data_view_owns (id))
    {
      tree_operations.readdirplus (request, id, size, offset, file);
      return;
    }

  DataView *view = view_of (request);
  OpenDirectory *open = handle_of (file);
  if (offset == 0)
    g_clear_pointer (&open->listing, listing_free);
  if (open->listing == NULL && (open->listing = data_view_list (view, id)) == NULL)
    {
      reply_errno (request);
      return;
    }
  ListedDirectory directory = { id, data_view_inode (view, id, false),
                                data_view_inode (view, id, true), describe, forget };
  listing_reply (open->listing, &directory, request, size, offset);
}

static void
on_statfs (fuse_req_t request, fuse_ino_t id)
{
  tree_operations.statfs (request, id);
}

const struct fuse_lowlevel_ops data_operations = {
  .init = on_init,
  .lookup = on_lookup,
  .forget = on_forget,
  .getattr = on_getattr,
  .readlink = on_readlink,
  .open = on_open,
  .read = on_read,
  .lseek = on_lseek,
  .release = on_release,
  .opendir = on_opendir,
  .readdirplus = on_readdirplus,
  .releasedir = on_releasedir,
  .statfs = on_statfs,
};
