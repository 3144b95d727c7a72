/* Paths as text. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* Returns: (transfer full): @path made absolute, with no ".", ".." or repeated slashes. A relative
 * one starts at @base, or with NULL at the working directory. */
static inline char *
path_normalize (const char *path, const char *base)
{
  /* GLib keeps exactly two leading slashes, which Linux and Java take for one. */
  while (g_str_has_prefix (path, "//"))
    path++;
  return g_canonicalize_filename (path, base);
}

/* Whether a listing could give @name, which may be NULL. Only such a name is safe in a path. */
static inline bool
path_is_name (const char *name)
{
  return name != NULL && name[0] != '\0' && strchr (name, '/') == NULL && !g_str_equal (name, ".")
         && !g_str_equal (name, "..");
}

/* Whether @path is @directory or lies under it. Both are normalized, and "" is the root. */
static inline bool
path_is_within (const char *path, const char *directory)
{
  gsize length = g_str_equal (directory, "/") ? 0 : strlen (directory);
  return strncmp (path, directory, length) == 0 && (path[length] == '/' || path[length] == '\0');
}
