/* Recognising a Pinot server's data directory. */
#pragma once

#include <glib.h>

/* The names that are ours inside a data directory. */
#define TREE_DIR_NAME "tables"
#define STATE_DIR_NAME ".segstat"
#define EXPORT_DIR_NAME ".segstat-export"

/* Returns: (transfer full): the real path of @path if it holds table directories, or is empty as a
 * new server's is. Otherwise the error says what it lacks, and names the right directory if @path
 * is above it or inside it. */
char *data_dir_check (const char *path, GError **error);
