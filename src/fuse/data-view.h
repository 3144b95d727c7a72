/* The files of the data directory that the kernel holds, for `-o data`.
 *
 * A node is a name in its parent, with the identity of the file that had that name. It has a
 * descriptor only while it is open. So a walk of any size needs few descriptors, and a deleted
 * file's space is freed when its last reader closes it.
 *
 * Any thread may call these, and no lock is held while waiting for the disk. They set errno if they
 * fail, to ESTALE if the name now belongs to another file. */
#pragma once

#include "listing.h"
#include "live/settings.h"

/* How long the kernel may cache the data's attributes. Nothing notifies it of changes. */
#define DATA_CACHE_SECONDS 1.0

typedef struct DataView DataView;

/* @shared_at is the mount point if other users may enter it, and otherwise NULL. The view's root
 * then excludes those who cannot reach @data_dir. Both are real paths. */
DataView *data_view_new (const char *data_dir, const char *shared_at, const Settings *settings,
                         GError **error);
void data_view_free (DataView *view);

/* Whether @id is the root or another of the view's nodes, rather than one of the tree's. */
bool data_view_owns (fuse_ino_t id);

/* Adds one lookup to the node. A segstatfs that is mounted inside the data is not found. */
bool data_view_lookup (DataView *view, fuse_ino_t directory, const char *name,
                       struct fuse_entry_param *out);
void data_view_forget (DataView *view, fuse_ino_t id, guint64 lookups);

/* The root answers even if the disk hangs, because the path to `tables` leads through it. */
bool data_view_stat (DataView *view, fuse_ino_t id, struct stat *out);

/* Returns: (transfer full) (nullable) */
char *data_view_read_link (DataView *view, fuse_ino_t id);
Listing *data_view_list (DataView *view, fuse_ino_t directory);

/* Returns: a descriptor, or -1. It is shared by all who have the node open, and lives until they
 * have all closed it. @out_backing_id is for passthrough_reply_open(). */
int data_view_open (DataView *view, fuse_ino_t id, int *out_backing_id);
void data_view_close (DataView *view, fuse_ino_t id);
