#include "live/service.h"

#include "base/error.h"
#include "base/fd.h"
#include "base/path.h"
#include "live/timed-stat.h"

#include <poll.h>
#include <signal.h>
#include <sys/eventfd.h>
#include <sys/signalfd.h>
#include <systemd/sd-daemon.h>

/* A daemon publishes at least every half minute, so it is stuck if it takes this long. */
#define MAX_PUBLISH_INTERVAL (60 * G_TIME_SPAN_SECOND)
#define RETRY_AFTER_MS 1000

struct Service
{
  int signal_fd;
  int wake_fd;
  TimedStat *data_dir; /* NULL if the tree is inside it, and so has the same parents */
  bool ready;
  gint64 ping_interval; /* microseconds; 0 without a watchdog */
  gint64 next_ping;

  GMutex lock; /* guards what follows */
  Generation *latest;
  gint64 published_at;
};

static sigset_t
stop_signals (void)
{
  sigset_t signals;
  sigemptyset (&signals);
  sigaddset (&signals, SIGTERM);
  sigaddset (&signals, SIGINT);

  /* Under nohup, SIGHUP must stay unblocked. A blocked signal arrives even if it is ignored. */
  struct sigaction hangup;
  if (sigaction (SIGHUP, NULL, &hangup) == 0 && hangup.sa_handler != SIG_IGN)
    sigaddset (&signals, SIGHUP);
  return signals;
}

Service *
service_new (const char *data_dir, const char *tree_dir, GError **error)
{
  sigset_t signals = stop_signals ();
  pthread_sigmask (SIG_BLOCK, &signals, NULL);
  signal (SIGPIPE, SIG_IGN);

  g_autoptr (Service) service = g_new0 (Service, 1);
  g_mutex_init (&service->lock);
  service->signal_fd = signalfd (-1, &signals, SFD_CLOEXEC);
  service->wake_fd = eventfd (0, EFD_CLOEXEC | EFD_NONBLOCK);
  if (service->signal_fd < 0 || service->wake_fd < 0)
    {
      fail_errno (error, "cannot wait for signals");
      return NULL;
    }

  if (!path_is_within (tree_dir, data_dir)
      && (service->data_dir = timed_stat_new (data_dir, tree_dir, error)) == NULL)
    return NULL;

  uint64_t watchdog;
  if (sd_watchdog_enabled (false, &watchdog) > 0)
    service->ping_interval = watchdog / 3;
  return g_steal_pointer (&service);
}

void
service_publish (Generation *generation, gpointer user_data)
{
  Service *service = user_data;

  g_mutex_lock (&service->lock);
  Generation *skipped = service->latest;
  service->latest = generation_ref (generation);
  service->published_at = g_get_monotonic_time ();
  g_mutex_unlock (&service->lock);
  eventfd_write (service->wake_fd, 1);
  g_clear_pointer (&skipped, generation_unref);
}

/* Returns the milliseconds until the next ping is due, or -1 for never. */
static int
notify_watchdog (Service *service)
{
  if (service->ping_interval == 0)
    return -1;

  gint64 now = g_get_monotonic_time ();
  if (now >= service->next_ping)
    {
      g_mutex_lock (&service->lock);
      bool alive = now - service->published_at < MAX_PUBLISH_INTERVAL;
      g_mutex_unlock (&service->lock);
      if (alive && service->ready)
        sd_notify (false, "WATCHDOG=1");
      service->next_ping = now + service->ping_interval;
    }
  return MIN ((service->next_ping - now) / G_TIME_SPAN_MILLISECOND + 1, G_MAXINT);
}

/* Takes over @shared, which others may be reading, and returns a copy. */
static Generation *
narrow_access (Service *service, Generation *shared)
{
  Generation *generation =
      generation_new (shared->top, shared->tables, shared->segments, &shared->status);
  generation_unref (shared);
  struct stat status;
  timed_stat_get (service->data_dir, &status);
  access_narrow (&generation->access, status.st_gid, status.st_mode);
  return generation;
}

Generation *
service_next (Service *service)
{
  for (;;)
    {
      struct pollfd watched[] = {
        { .fd = service->signal_fd, .events = POLLIN },
        { .fd = service->wake_fd, .events = POLLIN },
      };
      poll (watched, G_N_ELEMENTS (watched), notify_watchdog (service));
      if (watched[0].revents != 0)
        {
          sd_notify (false, "STOPPING=1");
          return NULL;
        }

      eventfd_read (service->wake_fd, &(eventfd_t){ 0 });
      g_mutex_lock (&service->lock);
      Generation *generation = g_steal_pointer (&service->latest);
      g_mutex_unlock (&service->lock);
      if (generation != NULL)
        return service->data_dir != NULL ? narrow_access (service, generation) : generation;
    }
}

static bool
wait_for_signal (const Service *service, int milliseconds)
{
  return poll (&(struct pollfd){ .fd = service->signal_fd, .events = POLLIN }, 1, milliseconds) > 0;
}

bool
service_is_stopping (const Service *service)
{
  return wait_for_signal (service, 0);
}

void
service_retry (Service *service, Generation *generation)
{
  wait_for_signal (service, RETRY_AFTER_MS);
  g_mutex_lock (&service->lock);
  if (service->latest == NULL)
    service->latest = generation_ref (generation);
  g_mutex_unlock (&service->lock);
  eventfd_write (service->wake_fd, 1);
}

void
service_ready (Service *service)
{
  if (!service->ready)
    sd_notify (false, "READY=1");
  service->ready = true;
}

void
service_free (Service *service)
{
  fd_clear (&service->signal_fd);
  fd_clear (&service->wake_fd);
  g_clear_pointer (&service->data_dir, timed_stat_free);
  g_clear_pointer (&service->latest, generation_unref);
  g_mutex_clear (&service->lock);
  g_free (service);
}
