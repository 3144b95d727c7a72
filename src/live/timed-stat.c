#include "live/timed-stat.h"

#include "base/error.h"
#include "model/access.h"

#define TIMEOUT (G_TIME_SPAN_SECOND / 5)

/* Reference-counted, because the thread that waits for the disk may outlive the owner. */
struct TimedStat
{
  char *path;
  char *copy;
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
  g_free (timed->copy);
  g_mutex_clear (&timed->lock);
  g_cond_clear (&timed->answered);
}

static bool
stat_directory (const char *path, const char *copy, struct stat *out)
{
  if (lstat (path, out) != 0)
    return false;
  Access access = { out->st_uid, out->st_gid, 0555 };
  if (copy != NULL)
    access_narrow_by_parents (&access, path, copy);
  out->st_mode &= ~((access.mode & S_IRWXG ? 0 : S_IRWXG) | (access.mode & S_IRWXO ? 0 : S_IRWXO));
  return true;
}

TimedStat *
timed_stat_new (const char *path, const char *copy, GError **error)
{
  struct stat status;
  if (!stat_directory (path, copy, &status))
    {
      fail_errno (error, "%s", path);
      return NULL;
    }

  TimedStat *timed = g_atomic_rc_box_new0 (TimedStat);
  timed->path = g_strdup (path);
  timed->copy = g_strdup (copy);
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
  bool found = stat_directory (timed->path, timed->copy, &status) && S_ISDIR (status.st_mode);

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
      timed->deadline = g_get_monotonic_time () + TIMEOUT;
      GThread *thread = g_thread_try_new ("timed-stat", ask, g_atomic_rc_box_acquire (timed), NULL);
      timed->asking = thread != NULL;
      if (thread != NULL)
        g_thread_unref (thread);
      else
        timed_stat_free (timed);
    }
  while (timed->asking && g_cond_wait_until (&timed->answered, &timed->lock, timed->deadline))
    ;
  *out = timed->last;
  g_mutex_unlock (&timed->lock);
}
