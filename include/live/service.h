/* The main loop of a process that runs a Daemon. It handles generations, signals and systemd's
 * notifications. Pass service_publish() to daemon_start(). Then serve each generation from
 * service_next(), and call service_ready(). */
#pragma once

#include "stats/generation.h"

typedef struct Service Service;

/* Blocks SIGTERM, SIGINT and SIGHUP permanently, and ignores SIGPIPE. Call it before any thread
 * starts, so that all threads inherit the mask.
 *
 * @tree_dir is where the stats of @data_dir will be shown. Both are real paths. */
Service *service_new (const char *data_dir, const char *tree_dir, GError **error);

/* A PublishFunc whose data is the Service. Any thread may call it. */
void service_publish (Generation *generation, gpointer user_data);

/* Waits for a new generation, and skips those that the caller was too slow for. Meanwhile it
 * notifies systemd's watchdog, but only while generations keep coming.
 *
 * Returns: (transfer full) (nullable): a generation whose access excludes the users who cannot
 * reach the data directory. It is NULL after a signal to stop, which is also reported to
 * systemd. */
Generation *service_next (Service *service);

/* Whether service_next() would return NULL. Long work checks this. Any thread may call it. */
bool service_is_stopping (const Service *service);

/* Call this if @generation could not be served. It waits a moment, and then makes service_next()
 * return that generation again, unless a newer one has come. */
void service_retry (Service *service, Generation *generation);

/* Tells systemd that a generation is being served. Only the first call does anything. */
void service_ready (Service *service);

/* Free the Daemon first. */
void service_free (Service *service);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (Service, service_free)
