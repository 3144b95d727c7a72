/* What one inventory or one `tables` directory holds, on its way to a snapshot. */
#pragma once

#include "model/query.h"
#include "stats/snapshot.h"

/* Between a source's reader and the thread that waits for it. Every field is atomic. */
typedef struct
{
  gint done;  /* segments */
  gint total; /* 0 while not known */
  gint cancelled;
} Errand;

/* Fails if the errand was called off. */
gboolean errand_check (Errand *errand, GError **error);

typedef struct
{
  const Query *query;
  Snapshot *snapshot;  /* without its tables until the end */
  GHashTable *servers; /* a set of interned names */
  GHashTable *tables;  /* from interned name to the set of its replicas */
  GMutex lock;
} Collection;

Collection *collection_new (const Query *query);
void collection_free (Collection *collection);

/* These refuse a server that is there already, and a name that is no table's. */
gboolean collection_add_server (Collection *collection, const char *name, GError **error);
gboolean collection_add_table (Collection *collection, const char *name, GError **error);

/* Keeps @segment if it is needed. Fails if it is there already, or if its server or its table is
 * not. Several threads may call this at once. */
gboolean collection_add_segment (Collection *collection, Segment *segment, GError **error);

/* Returns: (transfer full): a snapshot with every table, though those not needed are empty. */
Snapshot *collection_finish (Collection *collection);
