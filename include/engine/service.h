/* The main loop of a process that runs a Daemon: generations, signals, and systemd's notifications.
 *
 *   daemon_start (daemon, service_publish, service);
 *   for (Generation *generation; (generation = service_next (service)) != NULL; generation_unref
 * (generation))
 *     {
 *       serve (generation);
 *       service_ready (service);
 *     }
 */
#pragma once

#include "stats/generation.h"

typedef struct Service Service;

/* Blocks SIGTERM, SIGINT and SIGHUP for good, and ignores SIGPIPE. Call it before any thread
 * starts, so that all of them inherit the mask. */
Service *service_new (GError **error);

/* A PublishFunc whose data is the Service. Any thread may call it. */
void service_publish (Generation *generation, gpointer user_data);

/* Has the effect of SIGTERM. Any thread may call it. */
void service_stop (Service *service);

/* Waits for a new generation, and skips those that the caller was too slow for. It feeds systemd's
 * watchdog meanwhile, but only as long as generations keep coming.
 * Returns: (transfer full) (nullable): NULL once it is time to stop, which systemd is told. */
Generation *service_next (Service *service);

/* Whether service_next() would return NULL, for work that takes long. Any thread may call it. */
bool service_is_stopping (Service *service);

/* For an generation that could not be served: waits a moment, and then has service_next() return it
 * again, unless a newer one has come. */
void service_retry (Service *service, Generation *generation);

/* Tells systemd that an generation is being served. Only the first call does anything. */
void service_ready (Service *service);

/* Free the Daemon first. */
void service_free (Service *service);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (Service, service_free)
