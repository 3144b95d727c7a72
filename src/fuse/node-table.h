/* The files and directories of the tree that the kernel holds, by node id.
 *
 * Each version of a file has its own id. Its bytes and attributes never change, and it lives until
 * the kernel forgets it. A directory keeps one id, and always shows the current generation. Any
 * thread may call these, but only one at a time may publish. */
#pragma once

#include "listing.h"
#include "stats/generation.h"

/* The kernel is told of every change, so its caches need not expire. */
#define TREE_CACHE_SECONDS (24.0 * 60 * 60)

/* The options `uid`, `gid` and `umask`. With -1, the data directory decides. */
typedef struct
{
  gint64 uid;
  gint64 gid;
  gint64 umask;
} AccessOverrides;

typedef struct NodeTable NodeTable;

/* FUSE_ROOT_ID is `tables` itself if @in_place, and otherwise a directory that holds it. Other ids
 * are multiples of 8. */
NodeTable *node_table_new (Generation *generation, bool in_place, const AccessOverrides *overrides);
void node_table_free (NodeTable *table);

/* Shows @generation, and makes the kernel drop what that replaces. The status files change last, so
 * whoever reads that nothing is pending then gets the new stats.
 *
 * This waits for requests that are under way. The caller must therefore serve no requests, and hold
 * no lock that a request needs. */
void node_table_publish (NodeTable *table, struct fuse_session *session, Generation *generation);

/* Adds one lookup to the node, and renders a file to learn its size. False if there is none. */
bool node_table_lookup (NodeTable *table, fuse_ino_t directory, const char *name,
                        struct fuse_entry_param *out);
void node_table_forget (NodeTable *table, fuse_ino_t id, guint64 lookups);

/* Returns: @out */
struct stat *node_table_stat (NodeTable *table, fuse_ino_t id, struct stat *out);

/* Returns: (transfer full) */
GBytes *node_table_read (NodeTable *table, fuse_ino_t file, gsize offset, gsize size);

/* Puts into the kernel's cache each file of @directory that was rendered and has not been read. */
void node_table_store_unread (NodeTable *table, struct fuse_session *session, fuse_ino_t directory);

/* The inode number that a lookup would give. It depends only on the path. */
ino_t node_table_inode (NodeTable *table, fuse_ino_t directory, const char *name);

bool node_table_is_segment (NodeTable *table, fuse_ino_t directory);

/* Returns: whether the kernel may keep the listing that it has cached. */
bool node_table_open_directory (NodeTable *table, fuse_ino_t directory);
void node_table_close_directory (NodeTable *table, fuse_ino_t directory);

/* Brings *@listing, which may be NULL, and its *@version up to date. */
void node_table_list (NodeTable *table, fuse_ino_t directory, Listing **listing, guint64 *version);
