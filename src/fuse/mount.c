#include "mount.h"

#include "base/error.h"
#include "base/timed-join.h"
#include "mount-table.h"
#include "session.h"

#include <errno.h>
#include <signal.h>
#include <unistd.h>

#define CHECK_INTERVAL G_TIME_SPAN_SECOND
#define WATCHER_STOP_TIMEOUT G_TIME_SPAN_SECOND
#define SESSION_STOP_TIMEOUT (G_TIME_SPAN_SECOND / 4)

struct Mount
{
  const MountPoint *point;
  const Options *options;
  pthread_t watcher; /* it does all that may wait for the data's disk */
  bool watching;
  GError *failure; /* why the watcher ended */

  GMutex lock; /* guards what follows; never held by the watcher while it waits for a disk */
  GCond wake;
  bool stopping;
  Generation *generation;

  /* The current one first. An older one gets new generations for as long as someone can read it. */
  GQueue sessions;
};

static bool
add_session (Mount *mount, int parent_fd, GError **error)
{
  g_mutex_lock (&mount->lock);
  g_autoptr (Generation) generation = generation_ref (mount->generation);
  g_mutex_unlock (&mount->lock);
  Session *session = session_new (mount->point, parent_fd, mount->options, generation, error);
  if (session == NULL)
    return false;

  g_mutex_lock (&mount->lock);
  if (mount->generation != generation)
    session_publish (session, mount->generation);
  g_queue_push_head (&mount->sessions, session);
  g_mutex_unlock (&mount->lock);
  return true;
}

/* Returns false if it is time to stop. */
static bool
wait_for_next_check (Mount *mount)
{
  g_autoptr (GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new (&mount->lock);
  if (mount->sessions.length > 1 && session_try_free (mount->sessions.head->next->data))
    g_queue_pop_nth (&mount->sessions, 1);
  if (!mount->stopping)
    g_cond_wait_until (&mount->wake, &mount->lock, g_get_monotonic_time () + CHECK_INTERVAL);
  return !mount->stopping;
}

/* The new directory may be absent or unusable for a while, so that is tried again. A mount that
 * fails, or another daemon that was quicker, ends this daemon. */
static void *
watch (void *data)
{
  Mount *mount = data;
  pthread_setname_np (pthread_self (), "mount-watcher");
  for (bool reported = false; wait_for_next_check (mount);)
    {
      if (!session_leave_if_displaced (mount->sessions.head->data))
        continue;
      g_autoptr (GError) error = NULL;
      int parent_fd = mount_point_prepare (mount->point, &error);
      if (parent_fd >= 0 ? !add_session (mount, parent_fd, &error)
                         : mount_table_segstatfs (mount->point->path) != 0)
        {
          mount->failure = g_steal_pointer (&error);
          kill (getpid (), SIGTERM);
          break;
        }
      if (error != NULL && !reported)
        g_message ("%s; will keep trying", error->message);
      reported = error != NULL;
    }
  return NULL;
}

Mount *
mount_new (const MountPoint *point, const Options *options, Generation *generation, GError **error)
{
  Mount *mount = g_new (Mount, 1);
  *mount = (Mount){ .point = point, .options = options, .generation = generation_ref (generation) };
  int parent_fd = mount_point_prepare (point, error);
  bool started = parent_fd >= 0 && add_session (mount, parent_fd, error);
  if (started && point->in_place)
    started = mount->watching = (errno = pthread_create (&mount->watcher, NULL, watch, mount)) == 0
                                || fail_errno (error, "cannot start a thread");
  if (!started)
    mount_finish (mount, NULL);
  return started ? mount : NULL;
}

void
mount_publish (Mount *mount, Generation *generation)
{
  g_mutex_lock (&mount->lock);
  generation_unref (mount->generation);
  mount->generation = generation_ref (generation);
  g_queue_foreach (&mount->sessions, (GFunc)session_publish, generation);
  g_mutex_unlock (&mount->lock);
}

bool
mount_finish (Mount *mount, GError **error)
{
  g_mutex_lock (&mount->lock);
  mount->stopping = true;
  g_cond_signal (&mount->wake);
  g_mutex_unlock (&mount->lock);
  bool alone = !mount->watching || timed_join (mount->watcher, WATCHER_STOP_TIMEOUT, NULL);

  g_mutex_lock (&mount->lock);
  GError *failure = alone ? mount->failure : NULL;
  if (failure == NULL && mount->sessions.length > 0)
    session_check_served (mount->sessions.head->data, &failure);
  for (GList *link = mount->sessions.head; link != NULL; link = link->next)
    session_unmount (link->data);
  for (GList *link = mount->sessions.head; link != NULL; link = link->next)
    session_join (link->data, SESSION_STOP_TIMEOUT);
  g_mutex_unlock (&mount->lock);

  /* A watcher that waits for a disk may still use the sessions, so they cannot be freed. */
  if (alone)
    {
      for (Session *session; (session = g_queue_pop_head (&mount->sessions)) != NULL;)
        session_try_free (session);
      generation_unref (mount->generation);
      g_free (mount);
    }
  if (failure != NULL)
    g_propagate_error (error, failure);
  return failure == NULL;
}
