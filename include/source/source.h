/* Reads stats from sources: data directories, inventories and `tables` directories. */
#pragma once

#include "live/settings.h"
#include "model/query.h"
#include "source/progress.h"
#include "stats/snapshot.h"

typedef struct
{
  const Settings *settings;
  Query query;
  Progress *progress;

  /* The real path that the stats will be written to, or NULL. The snapshot's access then excludes
   * whoever cannot reach a source. */
  const char *tree_dir;
} LoadOptions;

/* Every list of @names ends in NULL. Sources are read at the same time, and the first one that
 * fails cancels the others. No other thread may create files meanwhile. */

/* Returns: (transfer full): the sources as one cluster. It has only the tables that are needed. If
 * no source has them, the error lists the tables that exist. */
Snapshot *sources_load (char *const *names, const LoadOptions *options, GError **error);

/* Returns: (transfer full): a Snapshot for each source, as sources_load() gives it alone. */
GPtrArray *sources_load_each (char *const *names, const LoadOptions *options, GError **error);

/* Checks the names as sources_load() does, but reads no stats. */
bool sources_check (char *const *names, const Settings *settings, GError **error);

/* Returns: (transfer full): the real path of @name. Fails unless a daemon can follow it. */
char *source_find_data_dir (const char *name, GError **error);
