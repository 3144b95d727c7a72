/* String operations on paths. They do not read the disk. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* Returns: (transfer full): @path as an absolute path with no ".", ".." or repeated slashes. A
 * relative path starts at @base, or at the working directory if @base is NULL. */
static inline char *
path_normalize (const char *path, const char *base)
{
  /* GLib preserves exactly two leading slashes, but Linux and Java treat them as one. */
  while (g_str_has_prefix (path, "//"))
    path++;
  return g_canonicalize_filename (path, base);
}

/* Whether @name, which may be NULL, can be the name of a file in a directory. Only such a name is
 * safe to use in a path. */
static inline bool
path_is_name (const char *name)
{
  return name != NULL && name[0] != '\0' && strchr (name, '/') == NULL && !g_str_equal (name, ".")
         && !g_str_equal (name, "..");
}

/* Whether @path is @directory or is inside it. Both must be normalized. "" means the root. */
static inline bool
path_is_within (const char *path, const char *directory)
{
  gsize length = g_str_equal (directory, "/") ? 0 : strlen (directory);
  return strncmp (path, directory, length) == 0 && (path[length] == '/' || path[length] == '\0');
}
