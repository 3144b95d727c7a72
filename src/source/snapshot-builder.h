/* Collects what one source holds, checks that it is consistent, and makes a snapshot of it. */
#pragma once

#include "model/query.h"
#include "stats/snapshot.h"

typedef struct
{
  const Query *query;
  Snapshot *snapshot;  /* it gets its tables only at the end */
  GHashTable *servers; /* a set of interned names */
  GHashTable *tables;  /* from interned name to the set of its replicas */
  GMutex lock;
} SnapshotBuilder;

SnapshotBuilder *snapshot_builder_new (const Query *query);
void snapshot_builder_free (SnapshotBuilder *builder);

/* These refuse a server that was added before, and a name that a table cannot have. */
bool snapshot_builder_add_server (SnapshotBuilder *builder, const char *name, GError **error);
bool snapshot_builder_add_table (SnapshotBuilder *builder, const char *name, GError **error);

/* Keeps @segment if it is needed. Fails if it was added before, or if its server or its table was
 * not. Several threads may call this at once. */
bool snapshot_builder_add_segment (SnapshotBuilder *builder, Segment *segment, GError **error);

/* Returns: (transfer full): a snapshot with every table. Those that are not needed are empty. */
Snapshot *snapshot_builder_finish (SnapshotBuilder *builder);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (SnapshotBuilder, snapshot_builder_free)
