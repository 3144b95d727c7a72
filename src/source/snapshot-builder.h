/* What one inventory or one `tables` directory holds, on its way to a snapshot. */
#pragma once

#include "source/inventory.h"

typedef struct
{
  const Needs *needs;
  Snapshot *snapshot;  /* without its tables until the end */
  GHashTable *servers; /* a set of interned names */
  GHashTable *tables;  /* from interned name to the set of its replicas */
  GMutex lock;
} SnapshotBuilder;

SnapshotBuilder *snapshot_builder_new (const Needs *needs);
void snapshot_builder_free (SnapshotBuilder *builder);

/* These refuse a server that is there already, and a name that is no table's. */
bool snapshot_builder_add_server (SnapshotBuilder *builder, const char *name, GError **error);
bool snapshot_builder_add_table (SnapshotBuilder *builder, const char *name, GError **error);

/* Keeps @segment if it is needed. Fails if it is there already, or if its server or its table is
 * not. Several threads may call this at once. */
bool snapshot_builder_add_segment (SnapshotBuilder *builder, Segment *segment, GError **error);

/* Returns: (transfer full): a snapshot with every table, though those not needed are empty. */
Snapshot *snapshot_builder_finish (SnapshotBuilder *builder);
