/* Everything known at one moment, of one server or several. Immutable once shared, and
 * reference-counted; any thread may use it. */
#pragma once

#include "model/access.h"
#include "model/change.h"
#include "model/usage.h"
#include "stats/table.h"

typedef struct
{
  gint64 mtime; /* of the files at the top of the tree, in seconds */
  gint64 epoch; /* the mtime of directories and the README, and the earliest of any file */
  CompressionMode mode;
  Access access;
  GPtrArray *servers;  /* of interned names, sorted */
  GPtrArray *tables;   /* of Table, by name */
  GPtrArray *problems; /* those outside any Table, such as leftovers; worst first */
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
Snapshot *snapshot_merge (Snapshot *const *snapshots, guint n);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (Snapshot, snapshot_unref)
