#include "scan/watcher.h"

#include "base/fd.h"

#include <sys/inotify.h>

#define EVENTS                                                                                     \
  (IN_CREATE | IN_DELETE | IN_MOVE | IN_MODIFY | IN_CLOSE_WRITE | IN_ATTRIB | IN_MOVE_SELF)

/* The kernel's limit is shared with everything else that the user runs. */
#define SHARE_OF_USER_LIMIT 4

typedef struct
{
  int descriptor;
  Watched watched;
  GList link; /* in Watcher.by_age, if it belongs to a name */
} Watch;

struct Watcher
{
  int fd;
  guint budget;
  GMutex lock;
  GHashTable *watches; /* by descriptor */
  GQueue by_age;
  gint64 failures;
};

static void
watch_free (Watch *watch)
{
  g_free ((char *)watch->watched.name);
  g_free (watch);
}

Watcher *
watcher_new (guint budget)
{
  Watcher *watcher = g_new0 (Watcher, 1);
  watcher->fd = inotify_init1 (IN_NONBLOCK | IN_CLOEXEC);
  watcher->budget = budget;
  watcher->watches = g_hash_table_new_full (NULL, NULL, NULL, (GDestroyNotify)watch_free);
  g_mutex_init (&watcher->lock);

  g_autofree char *limit = NULL;
  if (g_file_get_contents ("/proc/sys/fs/inotify/max_user_watches", &limit, NULL, NULL))
    watcher->budget = MIN (budget, g_ascii_strtoull (limit, NULL, 10) / SHARE_OF_USER_LIMIT);
  return watcher;
}

void
watcher_free (Watcher *watcher)
{
  fd_clear (&watcher->fd);
  g_hash_table_unref (watcher->watches);
  g_mutex_clear (&watcher->lock);
  g_free (watcher);
}

int
watcher_fd (const Watcher *watcher)
{
  return watcher->fd;
}

guint
watcher_budget (const Watcher *watcher)
{
  return watcher->budget;
}

static bool
forget (Watcher *watcher, int descriptor)
{
  Watch *watch = g_hash_table_lookup (watcher->watches, GINT_TO_POINTER (descriptor));
  if (watch != NULL && watch->watched.name != NULL)
    g_queue_unlink (&watcher->by_age, &watch->link);
  return g_hash_table_remove (watcher->watches, GINT_TO_POINTER (descriptor));
}

bool
watcher_add (Watcher *watcher, const char *path, const Watched *watched)
{
  if (watched->name != NULL && watcher->budget == 0)
    return false;

  /* The lock is not held here, because the disk may hang. Without IN_MASK_ADD, the kernel clears
   * the mask of an existing watch for an instant, and drops the events of that instant. */
  int descriptor =
      inotify_add_watch (watcher->fd, path, EVENTS | IN_ONLYDIR | IN_EXCL_UNLINK | IN_MASK_ADD);
  bool refused = descriptor < 0 && !errno_is_absence (errno);
  g_autoptr (GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new (&watcher->lock);
  watcher->failures += refused;
  if (descriptor < 0)
    return false;

  bool is_new = !forget (watcher, descriptor);
  Watch *watch = g_new (Watch, 1);
  *watch = (Watch){ descriptor, *watched, { .data = watch } };
  watch->watched.name = g_strdup (watched->name);
  g_hash_table_insert (watcher->watches, GINT_TO_POINTER (descriptor), watch);
  if (watched->name != NULL)
    g_queue_push_tail_link (&watcher->by_age, &watch->link);

  if (watcher->by_age.length > watcher->budget)
    {
      int oldest = ((Watch *)watcher->by_age.head->data)->descriptor;
      inotify_rm_watch (watcher->fd, oldest);
      forget (watcher, oldest);
    }
  return is_new;
}

bool
watcher_read (Watcher *watcher, WatchFunc func, gpointer user_data)
{
  _Alignas(struct inotify_event) char buffer[65536];
  gssize length = read (watcher->fd, buffer, sizeof buffer);

  g_autoptr (GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new (&watcher->lock);
  const struct inotify_event *event;
  for (gssize at = 0; at < length; at += sizeof *event + event->len)
    {
      event = (struct inotify_event *)(buffer + at);
      const Watch *watch = g_hash_table_lookup (watcher->watches, GINT_TO_POINTER (event->wd));
      if (event->mask & IN_Q_OVERFLOW)
        func (NULL, NULL, 0, user_data);
      else if (watch != NULL)
        func (&watch->watched, event->len > 0 ? event->name : NULL, event->mask, user_data);
      if (event->mask & IN_IGNORED)
        forget (watcher, event->wd);
    }
  return length > (gssize)sizeof buffer / 2;
}

void
watcher_count (Watcher *watcher, gint64 *out_watches, gint64 *out_failures)
{
  g_autoptr (GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new (&watcher->lock);
  *out_watches = g_hash_table_size (watcher->watches);
  *out_failures = watcher->failures;
}
