/* Everything known at one moment, of one server or several. Immutable once shared, and
 * reference-counted; any thread may use it. */
#pragma once

#include "model/change.h"
#include "model/usage.h"
#include "stats/table.h"

#include <sys/types.h>

/* Who may read the tree. */
typedef struct
{
  uid_t uid;
  gid_t gid;
  mode_t mode; /* of its directories: 0500, plus 0050 and 0005 where the data allows */
} Access;

/* Shuts out whoever may not read a directory of that group and mode. */
void access_narrow (Access *access, gid_t gid, mode_t mode);

static inline mode_t
access_file_mode (const Access *access)
{
  return access->mode & 0444;
}

static inline bool
access_equal (const Access *a, const Access *b)
{
  return a->uid == b->uid && a->gid == b->gid && a->mode == b->mode;
}

typedef struct
{
  gint64 mtime; /* of the files at the top of the tree, in seconds */
  gint64 epoch; /* the mtime of directories and the README, and the earliest of any file */
  CompressionMode mode;
  Access access;
  GPtrArray *servers;  /* of interned names, sorted */
  GPtrArray *tables;   /* of Table, by name */
  GPtrArray *problems; /* those that no table holds, such as leftovers; worst first */
  GArray *usage;       /* of TableUsage, by server, mount point and table; NULL if not known */
  GPtrArray *changes;  /* of Change, oldest first; NULL without a ledger */
} Snapshot;

/* An empty snapshot, dated now, that anyone may read. Its maker fills it and calls
 * snapshot_sort(). */
Snapshot *snapshot_new (CompressionMode mode);
void snapshot_sort (Snapshot *snapshot);
Snapshot *snapshot_ref (Snapshot *snapshot);
void snapshot_unref (Snapshot *snapshot);

/* By typed name; NULL if there is none. */
Table *snapshot_find_table (const Snapshot *snapshot, const char *name);

/* Returns: (transfer container): every problem of the snapshot and its tables, worst first. */
GPtrArray *snapshot_list_problems (const Snapshot *snapshot);

/* The cluster made of @snapshots, whose order does not matter. It has usage only if they all do,
 * and changes only if there is just one. No server may be there twice. */
Snapshot *snapshot_merge (const GPtrArray *snapshots);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (Snapshot, snapshot_unref)
