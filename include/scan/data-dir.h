/* Checks that a path is a Pinot server's data directory. */
#pragma once

#include <glib.h>

/* These are the names that segstat itself uses inside a data directory. */
#define TREE_DIR_NAME "tables"
#define STATE_DIR_NAME ".segstat"
#define EXPORT_DIR_NAME ".segstat-export"

/* Returns: (transfer full): the real path of @path, if it holds table directories or is empty, as
 * on a new server. Otherwise the error says what is missing. It also names the right directory if
 * that is above or below @path. */
char *data_dir_check (const char *path, GError **error);
