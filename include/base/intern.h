/* Names that live for good, and compare by address. Any thread may call these. */
#pragma once

#include <glib.h>

/* The one copy of @name, which may be NULL. */
const char *intern (const char *name);

/* Makes @name itself that copy. Nothing may have interned it before. */
void intern_static (const char *name);

/* GLib's leaks its whole table each time that it grows: 2 GB for a million names. Use intern(). */
#pragma GCC poison g_intern_string
