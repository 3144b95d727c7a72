#include "spinning-reader.h"

#include <glib.h>
#include <poll.h>
#include <pthread.h>
#include <stdbool.h>
#include <unistd.h>

#define SPIN_MICROSECONDS 150

/* How long the other threads leave the requests to a spinning one that shows no sign of life. */
#define TAKEOVER_MICROSECONDS 1000

/* A spin is in vain if the burst is over, or if the caller needs this very core. Each such spin
 * doubles the requests that we then sleep for, so a busy machine loses next to nothing. */
#define LONGEST_BACKOFF 1024

/* These only steer the threads; any outcome of a race on them is correct. */
static _Atomic pthread_t spinner;
static _Atomic gint64 spinner_seen_at;
static _Atomic int backoff;
static _Atomic int requests_to_sleep_for;

static bool
spin (int fd)
{
  struct pollfd device = { .fd = fd, .events = POLLIN };
  gint64 now = g_get_monotonic_time ();
  spinner = pthread_self ();
  spinner_seen_at = now;
  while (poll (&device, 1, 0) == 0)
    if (g_get_monotonic_time () - now > SPIN_MICROSECONDS)
      return false;
  return true;
}

static ssize_t
read_request (int fd, void *buffer, size_t size, void *user_data G_GNUC_UNUSED)
{
  /* The kernel would wake any thread that waited in read(). */
  while (!pthread_equal (spinner, pthread_self ())
         && g_get_monotonic_time () - spinner_seen_at < TAKEOVER_MICROSECONDS)
    usleep (TAKEOVER_MICROSECONDS);

  if (requests_to_sleep_for > 0)
    requests_to_sleep_for--;
  else if (spin (fd))
    backoff = backoff * 3 / 4;
  else
    requests_to_sleep_for = backoff = MIN (2 * backoff + 1, LONGEST_BACKOFF);
  return read (fd, buffer, size);
}

static ssize_t
write_reply (int fd, struct iovec *parts, int count, void *user_data G_GNUC_UNUSED)
{
  return writev (fd, parts, count);
}

void
spinning_reader_install (struct fuse_session *session)
{
  static const struct fuse_custom_io io = { .read = read_request, .writev = write_reply };
  fuse_session_custom_io (session, &io, fuse_session_fd (session));
}
