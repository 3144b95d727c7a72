/* The answers to the kernel's requests. libfuse calls them on any of its threads. */
#pragma once

#include "data-view.h"
#include "node-table.h"
#include "spinning-reader.h"

/* The user data of a FUSE session. */
typedef struct
{
  SpinningReader reader; /* must be first */
  struct fuse_session *session;
  NodeTable *nodes;
  DataView *data;              /* NULL without `-o data` */
  bool read_only;              /* the kernel refuses all changes by itself */
  _Atomic int prefetch_budget; /* how many more of the segments' files a listing may render */
  GMutex lock;                 /* guards the next */
  GHashTable *directories;     /* those that are open */
} Filesystem;

extern const struct fuse_lowlevel_ops filesystem_operations;

/* Frees the nodes and the view. It also closes the directories that are still open, because an
 * unmount discards the kernel's queued releases. */
void filesystem_clear (Filesystem *filesystem);
