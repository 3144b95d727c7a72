/* The names in a directory. Any thread may call these. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* @type is a DT_ value. */
typedef void (*DirentFunc) (const char *name, guint8 type, gpointer user_data);

/* Calls @func for each entry but "." and "..". false with errno set if the reading fails. */
bool directory_foreach (int fd, DirentFunc func, gpointer user_data);

/* Returns: (transfer full) (nullable): those names, of @path as in openat(). On failure errno says
 * why. */
GPtrArray *directory_list (int directory_fd, const char *path);

/* Whether @path is a symbolic link whose target does not exist. */
bool path_is_dangling_link (const char *path);
