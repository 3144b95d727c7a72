/* Passes each request to the tree's nodes or to the data view, and replies to it. */
#include "filesystem.h"

#include "passthrough.h"
#include "scan/data-dir.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <unistd.h>

/* If a listing includes the sizes of a segment's files, a backup needs half as many requests, but
 * `find` makes us render files that nobody reads. So listings include only this many sizes after
 * each real lookup of such a file. */
#define PREFETCH_BUDGET 64

/* Error numbers from here up are internal to the kernel, but NFS returns some of them. */
#define FIRST_INTERNAL_ERRNO 512

typedef struct
{
  fuse_ino_t id;
  Listing *listing;
  guint64 version;
} OpenDirectory;

static bool
is_data (const Filesystem *fs, fuse_ino_t id)
{
  return fs->data != NULL && data_view_owns (id);
}

static bool
is_data_entry (const Filesystem *fs, fuse_ino_t directory, const char *name)
{
  return is_data (fs, directory)
         && (directory != FUSE_ROOT_ID || !g_str_equal (name, TREE_DIR_NAME));
}

/* The kernel discards a reply with an internal error, and its caller then waits forever. ENOSYS
 * would turn the operation off for the whole mount. */
static void
reply_errno (fuse_req_t request)
{
  fuse_reply_err (request, errno == ENOSYS || errno >= FIRST_INTERNAL_ERRNO ? EIO : errno);
}

static void
on_init (void *filesystem, struct fuse_conn_info *connection)
{
  /* Asynchronous reads share a few slots, which reads from a hung disk would fill. */
  connection->want &= ~(FUSE_CAP_ASYNC_READ | FUSE_CAP_ASYNC_DIO);
  /* A version of a tree's file never changes, so the kernel need not check before each read. */
  if (((Filesystem *)filesystem)->data == NULL)
    connection->want &= ~FUSE_CAP_AUTO_INVAL_DATA;
}

static bool
look_up (Filesystem *fs, fuse_ino_t directory, const char *name, struct fuse_entry_param *out)
{
  if (is_data_entry (fs, directory, name))
    return data_view_lookup (fs->data, directory, name, out);
  bool found = node_table_lookup (fs->nodes, directory, name, out);
  errno = ENOENT;
  return found;
}

static void
forget (gpointer filesystem, fuse_ino_t id, guint64 lookups)
{
  Filesystem *fs = filesystem;
  if (is_data (fs, id))
    data_view_forget (fs->data, id, lookups);
  else
    node_table_forget (fs->nodes, id, lookups);
}

/* The kernel does not cache ENOENT, so a name that appears later needs no notification. */
static void
on_lookup (fuse_req_t request, fuse_ino_t directory, const char *name)
{
  Filesystem *fs = fuse_req_userdata (request);
  if (!is_data (fs, directory) && node_table_is_segment (fs->nodes, directory))
    fs->prefetch_budget = PREFETCH_BUDGET;

  struct fuse_entry_param entry;
  if (!look_up (fs, directory, name, &entry))
    reply_errno (request);
  else if (fuse_reply_entry (request, &entry) != 0)
    forget (fs, entry.ino, 1);
}

static void
on_forget (fuse_req_t request, fuse_ino_t id, uint64_t lookups)
{
  forget (fuse_req_userdata (request), id, lookups);
  fuse_reply_none (request);
}

static void
on_getattr (fuse_req_t request, fuse_ino_t id, struct fuse_file_info *file G_GNUC_UNUSED)
{
  Filesystem *fs = fuse_req_userdata (request);
  struct stat attributes;
  if (!is_data (fs, id))
    fuse_reply_attr (request, node_table_stat (fs->nodes, id, &attributes), TREE_CACHE_SECONDS);
  else if (data_view_stat (fs->data, id, &attributes))
    fuse_reply_attr (request, &attributes, DATA_CACHE_SECONDS);
  else
    reply_errno (request);
}

static void
on_readlink (fuse_req_t request, fuse_ino_t id)
{
  Filesystem *fs = fuse_req_userdata (request);
  g_autofree char *target = data_view_read_link (fs->data, id);
  if (target != NULL)
    fuse_reply_readlink (request, target);
  else
    reply_errno (request);
}

static void
open_data (DataView *view, fuse_req_t request, fuse_ino_t id, struct fuse_file_info *file)
{
  int backing_id, fd = data_view_open (view, id, &backing_id);
  file->fh = fd;
  if (fd < 0)
    reply_errno (request);
  else if (passthrough_reply_open (request, file, backing_id) != 0)
    data_view_close (view, id);
}

/* After one ENOSYS, the kernel opens all files of the mount without asking, so a repeated read
 * sends no request. That is safe only on a read-only mount. On another, an open for writing would
 * succeed, and could change the cached bytes. The data view needs each open for passthrough. */
static void
on_open (fuse_req_t request, fuse_ino_t id, struct fuse_file_info *file)
{
  Filesystem *fs = fuse_req_userdata (request);
  file->keep_cache = !is_data (fs, id);
  if (is_data (fs, id))
    open_data (fs->data, request, id, file);
  else if (fs->read_only && fs->data == NULL)
    fuse_reply_err (request, ENOSYS);
  else if (file->flags & (O_ACCMODE | O_TRUNC))
    fuse_reply_err (request, EROFS);
  else
    fuse_reply_open (request, file);
}

/* The reply comes first, because a close can hang and the kernel has few slots for releases. */
static void
on_release (fuse_req_t request, fuse_ino_t id, struct fuse_file_info *file G_GNUC_UNUSED)
{
  Filesystem *fs = fuse_req_userdata (request);
  fuse_reply_err (request, 0);
  if (is_data (fs, id))
    data_view_close (fs->data, id);
}

/* The kernel takes a short answer for the end of the file. So if any byte cannot be read, the whole
 * request fails. Otherwise a backup would be cut short with no error. */
static GBytes *
read_data (int fd, size_t size, off_t offset)
{
  g_autofree char *buffer = g_malloc (size);
  size_t done = 0;
  for (gssize length = 1; done < size && length > 0; done += length)
    if ((length = TEMP_FAILURE_RETRY (pread (fd, buffer + done, size - done, offset + done))) < 0)
      return NULL;
  return g_bytes_new_take (g_steal_pointer (&buffer), done);
}

static void
on_read (fuse_req_t request, fuse_ino_t id, size_t size, off_t offset, struct fuse_file_info *file)
{
  Filesystem *fs = fuse_req_userdata (request);
  g_autoptr (GBytes) part = is_data (fs, id) ? read_data (file->fh, size, offset)
                                             : node_table_read (fs->nodes, id, offset, size);
  if (part != NULL)
    fuse_reply_buf (request, g_bytes_get_data (part, NULL), g_bytes_get_size (part));
  else
    reply_errno (request);
}

/* Only SEEK_DATA and SEEK_HOLE reach us. The tree's files have no holes. */
static void
on_lseek (fuse_req_t request, fuse_ino_t id, off_t offset, int whence, struct fuse_file_info *file)
{
  Filesystem *fs = fuse_req_userdata (request);
  struct stat attributes;
  off_t found;
  if (fs->data == NULL)
    fuse_reply_err (request, ENOSYS); /* from now on, the kernel answers by itself */
  else if (is_data (fs, id) && (found = lseek (file->fh, offset, whence)) >= 0)
    fuse_reply_lseek (request, found);
  else if (is_data (fs, id))
    reply_errno (request);
  else if (offset >= 0 && offset < node_table_stat (fs->nodes, id, &attributes)->st_size)
    fuse_reply_lseek (request, whence == SEEK_DATA ? offset : attributes.st_size);
  else
    fuse_reply_err (request, ENXIO);
}

static void
close_directory (Filesystem *fs, OpenDirectory *open)
{
  g_mutex_lock (&fs->lock);
  g_hash_table_remove (fs->directories, open);
  g_mutex_unlock (&fs->lock);

  if (!is_data (fs, open->id))
    node_table_close_directory (fs->nodes, open->id);
  else if (open->id != FUSE_ROOT_ID)
    data_view_close (fs->data, open->id);
  g_clear_pointer (&open->listing, listing_free);
  g_free (open);
}

/* This must never answer ENOSYS. The auto_unmount helper knows that we died only because it fails
 * to open the mount point. The view's root gets no descriptor, so it opens even if the disk hangs.
 */
static void
on_opendir (fuse_req_t request, fuse_ino_t id, struct fuse_file_info *file)
{
  Filesystem *fs = fuse_req_userdata (request);
  if (is_data (fs, id) && id != FUSE_ROOT_ID && data_view_open (fs->data, id, &(int){ 0 }) < 0)
    {
      reply_errno (request);
      return;
    }
  file->cache_readdir = !is_data (fs, id);
  file->keep_cache = !is_data (fs, id) && node_table_open_directory (fs->nodes, id);

  OpenDirectory *open = g_memdup2 (&(OpenDirectory){ .id = id }, sizeof *open);
  g_mutex_lock (&fs->lock);
  g_hash_table_add (fs->directories, open);
  g_mutex_unlock (&fs->lock);
  file->fh = (uintptr_t)open;
  if (fuse_reply_open (request, file) != 0)
    close_directory (fs, open);
}

static void
on_releasedir (fuse_req_t request, fuse_ino_t id G_GNUC_UNUSED, struct fuse_file_info *file)
{
  Filesystem *fs = fuse_req_userdata (request);
  fuse_reply_err (request, 0);
  close_directory (fs, (OpenDirectory *)(uintptr_t)file->fh);
}

static bool
describe (gpointer filesystem, fuse_ino_t directory, const char *name, bool is_directory,
          struct fuse_entry_param *out)
{
  Filesystem *fs = filesystem;
  if (is_data (fs, directory))
    {
      if (look_up (fs, directory, name, out))
        return true;
      /* An entry that cannot be examined is still listed, so that a backup reports it. */
      out->attr = (struct stat){ .st_ino = G_MAXUINT32, .st_mode = is_directory ? S_IFDIR : 0 };
      return errno != ENOENT && errno != ESTALE;
    }

  bool prefetch =
      !is_directory && fs->prefetch_budget > 0 && node_table_is_segment (fs->nodes, directory);
  if (prefetch)
    fs->prefetch_budget--;
  if (is_directory || prefetch)
    return look_up (fs, directory, name, out);
  out->attr =
      (struct stat){ .st_ino = node_table_inode (fs->nodes, directory, name), .st_mode = S_IFREG };
  return true;
}

static void
on_readdirplus (fuse_req_t request, fuse_ino_t id, size_t size, off_t offset,
                struct fuse_file_info *file)
{
  Filesystem *fs = fuse_req_userdata (request);
  OpenDirectory *open = (OpenDirectory *)(uintptr_t)file->fh;
  if (!is_data (fs, id))
    node_table_list (fs->nodes, id, &open->listing, &open->version);
  else if (offset == 0 || open->listing == NULL)
    {
      g_clear_pointer (&open->listing, listing_free);
      open->listing = data_view_list (fs->data, id);
    }

  /* The kernel now knows the files that the first reply prefetched, so it can take their bytes. */
  if (offset > 0 && !is_data (fs, id) && node_table_is_segment (fs->nodes, id))
    node_table_store_unread (fs->nodes, fs->session, id);
  if (open->listing != NULL)
    listing_reply (open->listing, id, describe, forget, request, size, offset);
  else
    reply_errno (request);
}

/* It reports no blocks, so that `df` does not count the data's disk twice. It does not touch that
 * disk, so that `stat -f` tells whether the daemon is alive. */
static void
on_statfs (fuse_req_t request, fuse_ino_t id G_GNUC_UNUSED)
{
  fuse_reply_statfs (request, &(struct statvfs){ .f_bsize = 4096, .f_namemax = NAME_MAX });
}

/* `chown -R` and `chmod -R` of the data directory reach a mount in place. They succeed and change
 * nothing. The reply must not be cached, because it could arrive after a newer invalidation. */
static void
on_setattr (fuse_req_t request, fuse_ino_t id, struct stat *attributes, int changed,
            struct fuse_file_info *file G_GNUC_UNUSED)
{
  Filesystem *fs = fuse_req_userdata (request);
  if (is_data (fs, id)
      || changed & (FUSE_SET_ATTR_SIZE | FUSE_SET_ATTR_ATIME | FUSE_SET_ATTR_MTIME))
    fuse_reply_err (request, EROFS);
  else
    fuse_reply_attr (request, node_table_stat (fs->nodes, id, attributes), 0);
}

/* Without these, the error would be ENOSYS. The kernel turns a create into a mknod. */
#pragma GCC diagnostic ignored "-Wunused-parameter"
#define REFUSE(function, ...)                                                                      \
  static void function (fuse_req_t request, __VA_ARGS__) { fuse_reply_err (request, EROFS); }
REFUSE (on_mknod, fuse_ino_t parent, const char *name, mode_t mode, dev_t device)
REFUSE (on_mkdir, fuse_ino_t parent, const char *name, mode_t mode)
REFUSE (on_symlink, const char *target, fuse_ino_t parent, const char *name)
REFUSE (on_link, fuse_ino_t id, fuse_ino_t parent, const char *name)
REFUSE (on_rename, fuse_ino_t from, const char *name, fuse_ino_t to, const char *as, guint flags)
REFUSE (on_setxattr, fuse_ino_t id, const char *name, const char *value, size_t size, int flags)
REFUSE (on_remove, fuse_ino_t id, const char *name)

const struct fuse_lowlevel_ops filesystem_operations = {
  .init = on_init,
  .lookup = on_lookup,
  .forget = on_forget,
  .getattr = on_getattr,
  .readlink = on_readlink,
  .open = on_open,
  .release = on_release,
  .read = on_read,
  .lseek = on_lseek,
  .opendir = on_opendir,
  .releasedir = on_releasedir,
  .readdirplus = on_readdirplus,
  .statfs = on_statfs,
  .setattr = on_setattr,
  .mknod = on_mknod,
  .mkdir = on_mkdir,
  .symlink = on_symlink,
  .link = on_link,
  .rename = on_rename,
  .setxattr = on_setxattr,
  .removexattr = on_remove,
  .unlink = on_remove,
  .rmdir = on_remove,
};

void
filesystem_clear (Filesystem *filesystem)
{
  g_autofree gpointer *all = g_hash_table_get_keys_as_array (filesystem->directories, NULL);
  for (gpointer *open = all; *open != NULL; open++)
    close_directory (filesystem, *open);
  g_hash_table_unref (filesystem->directories);
  g_clear_pointer (&filesystem->data, data_view_free);
  node_table_free (filesystem->nodes);
}
