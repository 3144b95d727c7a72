/* Clocks and file times, in nanoseconds. */
#pragma once

#include <glib.h>
#include <sys/stat.h>
#include <time.h>

#define MILLISECOND_NS ((gint64)1000000)
#define SECOND_NS (1000 * MILLISECOND_NS)
#define NEVER G_MAXINT64

static inline gint64
timespec_ns (struct timespec time)
{
  const gint64 limit = G_MAXINT64 / SECOND_NS / 2;
  return CLAMP (time.tv_sec, -limit, limit) * SECOND_NS + time.tv_nsec;
}

static inline gint64
statx_ns (struct statx_timestamp time)
{
  return timespec_ns ((struct timespec){ time.tv_sec, time.tv_nsec });
}

/* Returns the time of the clock that the kernel uses for files. A file that changes after this call
 * never gets an earlier time. */
static inline gint64
clock_file_ns (void)
{
  struct timespec now;
  clock_gettime (CLOCK_REALTIME_COARSE, &now);
  return timespec_ns (now);
}

/* Returns how long to wait until time() returns the next second. */
static inline gint64
clock_until_next_second_ns (void)
{
  return SECOND_NS - clock_file_ns () % SECOND_NS + MILLISECOND_NS;
}

/* Returns the monotonic time. Use it for timers, because it never jumps. */
static inline gint64
clock_steady_ns (void)
{
  return g_get_monotonic_time () * 1000;
}

/* Returns the CPU time that the calling thread has used. */
static inline gint64
clock_thread_ns (void)
{
  struct timespec used;
  clock_gettime (CLOCK_THREAD_CPUTIME_ID, &used);
  return timespec_ns (used);
}
