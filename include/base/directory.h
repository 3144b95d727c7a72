/* Lists directories. Any thread may call these functions. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* @type is a DT_ value. */
typedef void (*DirentFunc) (const char *name, guint8 type, gpointer user_data);

/* Calls @func for each entry except "." and "..". On failure, returns false and sets errno. */
bool directory_foreach (int fd, DirentFunc func, gpointer user_data);

/* Returns: (transfer full) (nullable): the names in the directory, except "." and "..". The
 * arguments are those of openat(). On failure, it sets errno. */
GPtrArray *directory_list (int directory_fd, const char *path);

/* Whether @path is a symbolic link whose target does not exist. */
bool path_is_dangling_link (const char *path);
