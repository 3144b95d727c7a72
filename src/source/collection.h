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
} Collection;

Collection *collection_new (const Needs *needs);
void collection_free (Collection *collection);

/* These refuse a server that is there already, and a name that is no table's. */
bool collection_add_server (Collection *collection, const char *name, GError **error);
bool collection_add_table (Collection *collection, const char *name, GError **error);

/* Keeps @segment if it is needed. Fails if it is there already, or if its server or its table is
 * not. Several threads may call this at once. */
bool collection_add_segment (Collection *collection, Segment *segment, GError **error);

/* Returns: (transfer full): a snapshot with every table, though those not needed are empty. */
Snapshot *collection_finish (Collection *collection);
