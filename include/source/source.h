/* Whatever a command can read figures from: data directories, inventories and `tables` directories.
 */
#pragma once

#include "engine/survey.h"

typedef enum
{
  SOURCE_DATA_DIR,
  SOURCE_INVENTORY,
  SOURCE_TREE,
} SourceKind;

/* What @name is, as far as can be told without reading it. "-" is standard input. */
SourceKind source_kind (const char *name);

/* Returns: (transfer full): the cluster made of @names, which ends in NULL. It has only the tables
 * that @needs asks for, and fails if there are none. @progress may be NULL, and is called on the
 * calling thread; its total is 0 while that is not known. */
Snapshot *sources_load (char *const *names, const Settings *settings, const Needs *needs,
                        ProgressFunc progress, gpointer user_data, GError **error);
