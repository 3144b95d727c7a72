/* Interned strings. They are never freed, and equal strings have the same address. Any thread may
 * call these functions. */
#pragma once

#include <glib.h>

/* Returns the interned copy of @name, or NULL if @name is NULL. */
const char *intern (const char *name);

/* Interns @name without copying it. An equal string must not have been interned before. */
void intern_static (const char *name);

/* Use intern() instead. GLib's function leaks its whole table each time that the table grows, which
 * costs 2 GB for a million names. */
#pragma GCC poison g_intern_string
