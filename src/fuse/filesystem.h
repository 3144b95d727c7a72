/* The answers to the kernel's requests. libfuse calls them on any of its threads. */
#pragma once

#include "handles.h"
#include "node-table.h"

typedef struct DataView DataView;

/* The session's user data. */
typedef struct
{
  struct fuse_session *session;
  NodeTable *nodes;
  Handles *directories;
  DataView *data;       /* NULL without `-o data` */
  gint prefetch_budget; /* how many more of the segments' files a listing should look up unasked */
} Filesystem;

/* For a mount of the tree alone. */
extern const struct fuse_lowlevel_ops tree_operations;

/* For `-o data`. They hand the tree's nodes on to tree_operations. */
extern const struct fuse_lowlevel_ops data_operations;

/* An UndoFunc for the tree's nodes. */
void tree_forget (gpointer filesystem, fuse_ino_t id, guint64 lookups);

/* Answers a lookup, and calls @undo if the caller has gone. */
void reply_entry (fuse_req_t request, const struct fuse_entry_param *entry, UndoFunc undo);
