/* Moves the process into the background, after everything that can fail at the start is done. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* Sends GLib's and libfuse's messages to stderr, and later to syslog. */
void background_route_messages (void);

/* Forks, and returns only in the child. The parent exits with 0 on background_detach(), or with the
 * child's failure. Call it before any thread starts. */
bool background_fork (GError **error);

/* Leaves the terminal and the working directory, closes the standard streams, and lets the parent
 * exit. */
void background_detach (void);
