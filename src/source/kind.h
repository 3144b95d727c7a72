/* What each kind of source provides. To add a kind, define one of these in a new file, and add it
 * to the table in source.c. */
#pragma once

#include "source/source.h"

#define STANDARD_INPUT_NAME "-"

typedef struct Source Source;

typedef struct
{
  const char *description; /* completes the sentence "NAME is ..." */

  /* Returns: (transfer full) (nullable): the path to read, if @name is a source of this kind.
   * Otherwise NULL, and an error only if no other kind should be tried. */
  char *(*find) (const char *name, GError **error);

  /* Returns: (transfer full): a snapshot with every table, where those that are not needed may be
   * empty. It runs on any thread. It calls progress_add() regularly, and stops if that fails. */
  Snapshot *(*load) (const Source *source, const LoadOptions *options, GError **error);
} SourceKind;

struct Source
{
  const SourceKind *kind;
  char *path;
  const char *name;           /* for messages */
  const char *default_server; /* for a source that names no server; NULL for the host name */
  mode_t umask;
};

extern const SourceKind inventory_source, tree_source, data_dir_source;

/* Returns: (transfer full): the typed table names in the directory @path, if it can be listed. */
GPtrArray *list_table_names (const char *path);

bool has_entry (const char *directory, const char *name);
