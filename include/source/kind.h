/* Tells what a SOURCE argument is, without reading it. Any thread may call these. */
#pragma once

#include <glib.h>

#define STANDARD_INPUT_NAME "-"

typedef enum
{
  SOURCE_DATA_DIR,
  SOURCE_INVENTORY,
  SOURCE_TREE,
} SourceKind;

/* Returns: (transfer full): the path to read, which for a data directory is its real path and for a
 * tree is its `tables`. Fails if @name is none of the three. */
char *source_identify (const char *name, SourceKind *out_kind, GError **error);

/* Returns: (transfer full): the typed table names in the directory @path; none if it cannot be
 * listed. */
GPtrArray *list_table_names (const char *path);
