/* Makes generations from the catalog. Each version of a file gets an mtime in a later second. An
 * mtime is never in the future, and survives a restart. Only the tracker's thread uses it. */
#pragma once

#include "catalog.h"
#include "stats/generation.h"

/* The ledger's scope for the mtime of the files at the top of the tree. A table's scope is its
 * name. */
#define TOP_SCOPE "/top"

typedef struct Publisher Publisher;

Publisher *publisher_new (const Context *context, Catalog *catalog);
void publisher_free (Publisher *publisher);

/* Whether the catalog has changed since the last update. */
bool publisher_has_changes (const Publisher *publisher);

/* Updates the snapshots, except for files that already got a version in this second. Returns
 * whether there are new snapshots. They must not be served before the ledger is flushed. */
bool publisher_update (Publisher *publisher);

/* Returns: (transfer full): the snapshots of the last update that returned true. */
Generation *publisher_generation (const Publisher *publisher, const Status *status);

/* The number of changes to segments that some file does not show yet. */
guint64 publisher_count_unpublished (const Publisher *publisher);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (Publisher, publisher_free)
