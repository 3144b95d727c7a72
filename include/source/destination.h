/* Checks the directories that the user tells us to write in. Pinot takes everything in a table
 * directory for its own, and may load, move or delete it. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* Returns: (transfer full): the real path that @path has, or will have once it is made. */
char *destination_resolve (const char *path);

/* Fails with SEGSTAT_ERROR_USAGE if @path, the value of @option, is a table directory or is inside
 * one. @path may be NULL. @sources ends in NULL, and need not be data directories. */
bool destination_check (const char *option, const char *path, char *const *sources, GError **error);
