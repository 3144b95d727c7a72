/* The JSON object that describes a source: an inventory's first line, or a tree's summary.json. */
#pragma once

#include "json-reader.h"
#include "snapshot-builder.h"

typedef struct
{
  const char *name; /* interned */
  gint64 segments;
} ListedTable;

/* Reads the object, and gives its servers, tables, problems and compression mode to @builder.
 * @listed is NULL for an inventory. For a summary, a ListedTable is appended to it for each table.
 * Errors are recorded in @json.
 *
 * Returns: whether the object has a format version, and so is meant to be a header. */
bool header_read (JsonReader *json, gint64 newest_version, SnapshotBuilder *builder,
                  GArray *listed);
