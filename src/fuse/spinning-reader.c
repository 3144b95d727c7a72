#include "spinning-reader.h"

#include <glib.h>
#include <poll.h>
#include <stdbool.h>
#include <unistd.h>

#define SPIN_MICROSECONDS 150

/* Another thread takes over if the spinning one has not come back for this long. */
#define TAKEOVER_MICROSECONDS 1000

/* Spinning fails if no more requests come, or if the caller needs our core. Each failure doubles
 * the number of requests that we then sleep for, so a busy machine loses almost nothing. */
#define LONGEST_BACKOFF 1024

static bool
spin (SpinningReader *reader, int fd)
{
  gint64 start = g_get_monotonic_time ();
  reader->thread = pthread_self ();
  reader->seen_at = start;
  while (poll (&(struct pollfd){ .fd = fd, .events = POLLIN }, 1, 0) == 0)
    if (g_get_monotonic_time () - start > SPIN_MICROSECONDS)
      return false;
  return true;
}

static ssize_t
read_request (int fd, void *buffer, size_t size, void *user_data)
{
  /* The other threads stay out of read(), because the kernel would wake them there. */
  SpinningReader *reader = user_data;
  while (!pthread_equal (reader->thread, pthread_self ())
         && g_get_monotonic_time () - reader->seen_at < TAKEOVER_MICROSECONDS)
    usleep (TAKEOVER_MICROSECONDS);

  if (reader->requests_to_sleep_for > 0)
    reader->requests_to_sleep_for--;
  else if (spin (reader, fd))
    reader->backoff = reader->backoff * 3 / 4;
  else
    reader->requests_to_sleep_for = reader->backoff =
        MIN (2 * reader->backoff + 1, LONGEST_BACKOFF);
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
