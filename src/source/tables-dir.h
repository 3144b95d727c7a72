/* Reads a `tables` directory back: a mount, an export, or a copy of either. */
#pragma once

#include "snapshot-builder.h"

#define TABLES_DIR_MAX_FILE_MIB 256

/* Returns: (transfer full): as snapshot_builder_finish() gives it. An error names the file below
 * @path, but not @path. Any thread may call this. */
Snapshot *tables_dir_read (const char *path, const Needs *needs, Errand *errand, GError **error);
