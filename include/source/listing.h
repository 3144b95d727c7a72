/* The names in a directory. */
#pragma once

#include <glib.h>

/* Returns: (transfer full) (nullable): the names in @path, which is as in openat(), but for "." and
 * "..". On failure errno says why. */
GPtrArray *list_directory (int directory_fd, const char *path);
