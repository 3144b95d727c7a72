/* Paths as text. */
#pragma once

#include <glib.h>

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
static inline gboolean
path_is_name (const char *name)
{
  return name != NULL && name[0] != '\0' && strchr (name, '/') == NULL && !g_str_equal (name, ".")
         && !g_str_equal (name, "..");
}
