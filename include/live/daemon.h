/* Follows a data directory for as long as it runs, and hands out each new generation. */
#pragma once

#include "live/settings.h"
#include "stats/generation.h"

typedef struct Daemon Daemon;

/* Called on the daemon's own thread, which it must not hold up: take a reference and return. The
 * first call says that the first scan is complete. Later ones come with every change, and at least
 * every half minute. Consecutive generations share every Table and Segment that did not change. */
typedef void (*PublishFunc) (Generation *generation, gpointer user_data);

/* Checks the directory and takes the ledger's lock, so it fails if another daemon has it. It starts
 * the ledger's thread, so a process forks and blocks its signals first. @settings must outlive
 * the daemon. */
Daemon *daemon_new (const char *data_dir, const Settings *settings, GError **error);

/* Starts the daemon's threads, which inherit the caller's signal mask. They never read @tree_dir,
 * where the tree will be. */
void daemon_start (Daemon *daemon, const char *tree_dir, PublishFunc publish, gpointer user_data);

/* Stops it, if started, and closes the ledger. No call to @publish follows. It returns within a
 * second or two even if a disk hangs. */
void daemon_free (Daemon *daemon);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (Daemon, daemon_free)
