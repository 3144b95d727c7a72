#include "timed-stat.h"

#include "base/error.h"

#include <stdbool.h>

#define TIMEOUT (G_TIME_SPAN_SECOND / 5)

/* Reference-counted, because the asking thread may outlive its owner. */
struct TimedStat
{
  char *path;
  GMutex lock; /* guards what follows */
  GCond answered;
  bool asking;
  gint64 deadline;
  struct stat last;
};

static void
clear (gpointer data)
{
  TimedStat *timed = data;
  g_free (timed->path);
  g_mutex_clear (&timed->lock);
  g_cond_clear (&timed->answered);
}

TimedStat *
timed_stat_new (const char *path, GError **error)
{
  struct stat status;
  if (lstat (path, &status) != 0)
    {
      fail_errno (error, "%s", path);
      return NULL;
    }

  TimedStat *timed = g_atomic_rc_box_new0 (TimedStat);
  timed->path = g_strdup (path);
  timed->last = status;
  g_mutex_init (&timed->lock);
  g_cond_init (&timed->answered);
  return timed;
}

void
timed_stat_free (TimedStat *timed)
{
  g_atomic_rc_box_release_full (timed, clear);
}

static gpointer
ask (gpointer data)
{
  TimedStat *timed = data;
  struct stat status;
  bool found = lstat (timed->path, &status) == 0 && S_ISDIR (status.st_mode);

  g_mutex_lock (&timed->lock);
  if (found)
    timed->last = status;
  timed->asking = false;
  g_cond_broadcast (&timed->answered);
  g_mutex_unlock (&timed->lock);
  timed_stat_free (timed);
  return NULL;
}

void
timed_stat_get (TimedStat *timed, struct stat *out)
{
  g_mutex_lock (&timed->lock);
  if (!timed->asking)
    {
      timed->asking = true;
      timed->deadline = g_get_monotonic_time () + TIMEOUT;
      g_thread_unref (g_thread_new ("timed-stat", ask, g_atomic_rc_box_acquire (timed)));
    }
  while (timed->asking && g_cond_wait_until (&timed->answered, &timed->lock, timed->deadline))
    ;
  *out = timed->last;
  g_mutex_unlock (&timed->lock);
}
