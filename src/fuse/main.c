/* segstatfs: scans, mounts, and then publishes each generation until it is told to stop. */
#include "background.h"
#include "base/error.h"
#include "live/daemon.h"
#include "live/service.h"
#include "mount.h"
#include "session.h"
#include "source/destination.h"

#include <stdio.h>
#include <stdlib.h>

static bool
serve (const MountPoint *point, const Options *options, Service *service, GError **error)
{
  /* We mount only after the first scan. Until then, every reader would hang. */
  Generation *generation = service_next (service);
  if (generation == NULL)
    return true;
  Mount *mount = mount_new (point, options, generation, error);
  generation_unref (generation);
  if (mount == NULL)
    return false;

  service_ready (service);
  if (!options->foreground)
    background_detach ();
  for (; (generation = service_next (service)) != NULL; generation_unref (generation))
    mount_publish (mount, generation);
  return mount_finish (mount, error);
}

static bool
run (char **argv, Options *options, MountPoint *point, GError **error)
{
  if (!options_parse (options, argv, error))
    return false;
  if (options->version)
    return puts ("segstatfs " SEGSTAT_VERSION) >= 0 || fail_errno (error, "standard output");

  char **directories = options->directories;
  if (!mount_point_init (point, directories[0], directories[1], error)
      || !destination_check ("state", options->settings->state_dir,
                             (char *[]){ point->data_dir, NULL }, error))
    return false;
  if (options->data && point->in_place)
    return fail (error, SEGSTAT_ERROR_USAGE,
                 "-o data needs a MOUNTPOINT outside the data directory");
  if ((!options->foreground && !background_fork (error)) || !session_check_support (error))
    return false;

  g_autoptr (Service) service = service_new (point->data_dir, point->tree_dir, error);
  if (service == NULL || !mount_point_clear (point, error))
    return false;
  g_autoptr (Daemon) daemon = daemon_new (point->data_dir, options->settings, error);
  if (daemon == NULL)
    return false;
  daemon_start (daemon, point->tree_dir, service_publish, service);
  return serve (point, options, service, error);
}

/* We never set the locale, so names stay bytes, and numbers are written the same everywhere. */
int
main (int argc G_GNUC_UNUSED, char **argv)
{
  g_set_prgname ("segstatfs");
  background_route_messages ();

  static Options options;
  static MountPoint point;
  g_autoptr (GError) error = NULL;
  if (run (argv, &options, &point, &error))
    return EXIT_SUCCESS;

  g_warning ("%s", error->message);
  if (!g_error_matches (error, SEGSTAT_ERROR, SEGSTAT_ERROR_USAGE))
    return EXIT_FAILURE;
  fputs ("Try 'segstatfs --help'.\n", stderr);
  return EXIT_USAGE;
}
