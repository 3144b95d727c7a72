/* The files and directories of the tree that the kernel holds, by node id.
 *
 * Each version of a file has its own id, whose bytes and attributes never change, and lives until
 * the kernel forgets it. A directory keeps one id and always shows the current edition. Any thread
 * may call these, but only one may publish. */
#pragma once

#include "listing.h"
#include "render-cache.h"

/* What `uid`, `gid` and `umask` override; -1 for what they leave to the data directory. */
typedef struct
{
  gint64 uid;
  gint64 gid;
  gint64 umask;
} AccessOverrides;

typedef struct NodeTable NodeTable;

/* FUSE_ROOT_ID is `tables` itself if @in_place, and otherwise a directory that holds it. Other ids
 * are multiples of 8. */
NodeTable *node_table_new (Edition *edition, bool in_place, const AccessOverrides *overrides);
void node_table_free (NodeTable *table);

/* Adds one lookup to the node, and renders a file to learn its size. False if there is none. */
bool node_table_lookup (NodeTable *table, fuse_ino_t directory, const char *name,
                        struct fuse_entry_param *out);
void node_table_forget (NodeTable *table, fuse_ino_t id, guint64 lookups);

/* Returns: the seconds for which the kernel may keep @out. */
double node_table_stat (NodeTable *table, fuse_ino_t id, struct stat *out);

/* Returns: (transfer full) */
GBytes *node_table_read (NodeTable *table, fuse_ino_t file, gsize offset, gsize size);

/* Calls @func with the whole of each file in @directory that was rendered for a lookup, and has not
 * been read since. */
typedef void (*UnreadFunc) (fuse_ino_t file, GBytes *bytes, gpointer user_data);
void node_table_take_unread (NodeTable *table, fuse_ino_t directory, UnreadFunc func,
                             gpointer user_data);

/* The inode number that a lookup would give, or with a NULL @name that of the directory's parent.
 * It depends only on the path. */
ino_t node_table_inode (NodeTable *table, fuse_ino_t directory, const char *name);

/* Whether @id is a segment's directory or a file in one. */
bool node_table_is_of_segment (NodeTable *table, fuse_ino_t id);

/* Returns: whether the kernel may keep the listing that it has cached. */
bool node_table_open_directory (NodeTable *table, fuse_ino_t directory);
void node_table_close_directory (NodeTable *table, fuse_ino_t directory);

/* Brings *@listing, which may be NULL, and its *@version up to date. */
void node_table_list (NodeTable *table, fuse_ino_t directory, Listing **listing, guint64 *version);

/* Something that the kernel has cached and must be told to drop. */
typedef struct
{
  fuse_ino_t id;
  fuse_ino_t parent;
  const char *name; /* the entry of @parent that is out of date; NULL for the inode @id itself */
} Invalidation;

/* Shows @edition, but for the status files. Each Invalidation that it appends to @stale keeps its
 * node alive until node_table_release(). */
void node_table_publish (NodeTable *table, Edition *edition, GArray *stale);

/* Lets the status files catch up, in the same way. */
void node_table_publish_status (NodeTable *table, GArray *stale);

bool node_table_is_forgotten (NodeTable *table, const Invalidation *stale);

/* Whether a lookup in the directory of a stale entry is rendering a file. */
bool node_table_is_rendering_beside (NodeTable *table, const Invalidation *stale);

void node_table_release (NodeTable *table, const Invalidation *stale);
