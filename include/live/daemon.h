/* A daemon follows the changes in a data directory, and publishes each new generation. */
#pragma once

#include "live/settings.h"
#include "stats/generation.h"

typedef struct Daemon Daemon;

/* Is called on the daemon's thread, so it must only take a reference and return. The first call
 * means that the first scan is complete. Later calls come with every change, and at least every
 * half minute. Consecutive generations share every Table and Segment that did not change. */
typedef void (*PublishFunc) (Generation *generation, gpointer user_data);

/* Checks the directory and takes the ledger's lock. Fails if another daemon has the lock. It starts
 * the ledger's thread, so fork and block signals first. @settings must outlive the daemon. */
Daemon *daemon_new (const char *data_dir, const Settings *settings, GError **error);

/* Starts the daemon's threads, which inherit the caller's signal mask. They never read @tree_dir,
 * where the tree will be. */
void daemon_start (Daemon *daemon, const char *tree_dir, PublishFunc publish, gpointer user_data);

/* Stops the daemon and closes the ledger. Nothing is published after that. It returns within a
 * second or two, even if a disk hangs. */
void daemon_free (Daemon *daemon);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (Daemon, daemon_free)
