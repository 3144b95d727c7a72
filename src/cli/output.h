/* Standard output and standard error. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* Writes to standard output, through stdio. A command may also use printf(), because output_close()
 * reports any failure. It must not use g_print(), which converts to the locale. */
bool output_write (const char *data, gsize length, GError **error);

bool output_close (GError **error);

/* Prints "segstat: MESSAGE" on standard error, as one line with control characters escaped. Any
 * thread may call this. */
void output_complain (const char *format, ...) G_GNUC_PRINTF (1, 2);

/* Prints the library's g_message() and g_warning() in the same way. */
void output_route_messages (void);
