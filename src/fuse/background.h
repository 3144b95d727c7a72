/* Leaving the caller's terminal, but only once there is nothing left to go wrong. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* Sends GLib's and libfuse's messages to stderr, and later to syslog. */
void background_route_messages (void);

/* Forks, and returns only in the child. The parent exits with 0 on background_detach(), or with the
 * child's failure. Call it before any thread starts. */
bool background_fork (GError **error);

/* Gives up the terminal, the working directory and the standard streams, and lets the parent go. */
void background_detach (void);
