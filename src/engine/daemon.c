#include "engine/daemon.h"

#include "base/error.h"
#include "base/fd.h"
#include "engine/backfill.h"
#include "engine/forget.h"
#include "engine/publisher.h"
#include "engine/vigil.h"
#include "scan/data-dir.h"

#include <malloc.h>
#include <poll.h>
#include <stdatomic.h>
#include <sys/eventfd.h>

#define HEARTBEAT_SECONDS 15
#define TRIM_SECONDS 5
#define EXPIRY_SECONDS 3600

/* How long the first generation waits for segments that are changing as the daemon starts. */
#define START_PATIENCE_NS (2 * SECOND_NS)
#define STOP_PATIENCE_NS (2 * SECOND_NS)

/* Lets events gather, so that a burst costs one wake-up. */
#define EVENT_PAUSE_NS (2 * MILLISECOND_NS)

/* Making generations takes at most a share of the time, whatever the size of the tables. */
#define REST_PER_GENERATION 3

/* How often an generation that waits for the ledger asks again. */
#define LEDGER_POLL_NS MILLISECOND_NS

struct Daemon
{
  Tracker *tracker;
  Vigil vigil;
  Backfill *backfill;
  Publisher *publisher;
  PublishFunc publish;
  gpointer user_data;

  GThread *thread;
  int stop_fd;
  GMutex lock; /* held while publishing, and to change the next two */
  GCond ending;
  _Atomic bool stopping;
  bool ended;

  Status status;      /* as last published */
  bool awaits_ledger; /* the publisher has snapshots that the ledger has yet to write */
  gint64 ticked_at;
  guint ticks;
  gint64 published_ns;
  gint64 next_generation_ns;
  gint64 next_events_ns;
  guint forget_progress;
  guint trimmed_at; /* the tracker's updates when memory was last given back */
};

Daemon *
daemon_new (const char *data_dir, const Settings *settings, GError **error)
{
  g_autofree char *real = data_dir_check (data_dir, error);
  if (real == NULL)
    return NULL;
  g_autoptr (Tracker) tracker =
      tracker_new (real, settings, NULL, &(Query){ .changes = true }, LEDGER_WRITE, error);
  if (tracker == NULL)
    return NULL;
  int stop_fd = eventfd (0, EFD_CLOEXEC);
  if (stop_fd < 0)
    {
      fail_errno (error, "cannot start");
      return NULL;
    }

  tracker->patience = PATIENCE_START;
  tracker->context.watcher = watcher_new (settings->max_watches);
  tracker->context.throttle.rate = settings->read_rate;

  Daemon *daemon = g_new0 (Daemon, 1);
  daemon->tracker = g_steal_pointer (&tracker);
  daemon->vigil = (Vigil){ .tracker = daemon->tracker, .sweep_rate = settings->sweep_rate };
  daemon->backfill = backfill_new (daemon->tracker);
  daemon->stop_fd = stop_fd;
  daemon->status.started_at = time (NULL);
  g_mutex_init (&daemon->lock);
  g_cond_init (&daemon->ending);
  return daemon;
}

static void
describe (Daemon *daemon, Status *status)
{
  Tracker *tracker = daemon->tracker;
  const LedgerStatus ledger = ledger_status (tracker->context.ledger);
  *status = daemon->status;
  status->server = tracker->context.dirs->server;
  status->data_dir = tracker->context.dirs->data_dir;
  status->pid = getpid ();
  if (ABS (tracker->answered_at - status->checked_at) >= HEARTBEAT_SECONDS)
    status->checked_at = tracker->answered_at;

  status->segments = 0;
  for (guint i = 0; i < tracker->shelves->len; i++)
    status->segments += ((Shelf *)tracker->shelves->pdata[i])->n_segments;
  status->pending_segments =
      tracker->pending + tracker->changed_segments + daemon->publisher->unpublished;
  status->pending_value_sizes = tracker->awaiting_values;
  status->segments_read = tracker->segments_read;
  status->index_bytes_read = throttle_count (&tracker->context.throttle);
  status->event_overflows = daemon->vigil.overflows;
  watcher_count (tracker->context.watcher, &status->watches, &status->watch_failures);

  status->ledger_state = ledger.path == NULL    ? LEDGER_OFF
                         : ledger.error != NULL ? LEDGER_NOT_WRITING
                                                : LEDGER_OK;
  status->ledger_path = ledger.path;
  status->ledger_detail = ledger.error ?: ledger.note;
}

/* Returns whether the status has a new version. Like any file, it gets one a second at most. */
static bool
update_status (Daemon *daemon)
{
  Status status;
  if (daemon->status.mtime == time (NULL))
    return false;
  describe (daemon, &status);
  if (memcmp (&status, &daemon->status, sizeof status) == 0)
    return false;

  if (status.ledger_detail != daemon->status.ledger_detail)
    g_message ("ledger %s: %s", status.ledger_path,
               status.ledger_detail ?: "it is being written again");
  status.mtime = time (NULL);
  daemon->status = status;
  return true;
}

static void
publish_if_due (Daemon *daemon)
{
  Publisher *publisher = daemon->publisher;
  Ledger *ledger = daemon->tracker->context.ledger;
  gint64 started_ns = clock_steady_ns ();
  if (!daemon->awaits_ledger && started_ns < daemon->next_generation_ns)
    return;
  if (!daemon->awaits_ledger && publisher_update (publisher))
    {
      ledger_flush (ledger);
      daemon->awaits_ledger = true;
      gint64 now_ns = clock_steady_ns ();
      daemon->next_generation_ns =
          now_ns + MIN (REST_PER_GENERATION * (now_ns - started_ns), SECOND_NS / 2);
    }
  /* A size is written before it is served. */
  bool is_new = daemon->awaits_ledger;
  if (publisher->top == NULL || (is_new && !ledger_is_flushed (ledger)))
    return;
  daemon->awaits_ledger = false;
  is_new |= update_status (daemon);
  if (!is_new && started_ns - daemon->published_ns < HEARTBEAT_SECONDS * SECOND_NS)
    return;

  g_autoptr (Generation) generation =
      generation_new (publisher->top, publisher->tables, publisher->segments, &daemon->status);
  g_autoptr (GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new (&daemon->lock);
  if (!daemon->stopping)
    daemon->publish (generation, daemon->user_data);
  daemon->published_ns = clock_steady_ns ();
}

/* Sleeps until there is work, or the next second begins. */
static void
rest (Daemon *daemon)
{
  Tracker *tracker = daemon->tracker;
  gint64 now_ns = clock_steady_ns ();
  gint64 rest_ns = MIN (tracker_rest_ns (tracker), clock_until_next_second_ns ());
  if (daemon->awaits_ledger)
    rest_ns = MIN (rest_ns, LEDGER_POLL_NS);
  else if (tracker->changed && daemon->publisher->top != NULL)
    rest_ns = MIN (rest_ns, MAX (daemon->next_generation_ns - now_ns, 0));
  bool listening = now_ns >= daemon->next_events_ns;
  if (!listening)
    rest_ns = MIN (rest_ns, daemon->next_events_ns - now_ns);

  struct pollfd sources[] = { { daemon->stop_fd, POLLIN, 0 },
                              { pool_fd (tracker->pool), POLLIN, 0 },
                              { listening ? watcher_fd (tracker->context.watcher) : -1, POLLIN,
                                0 } };
  ppoll (sources, G_N_ELEMENTS (sources),
         &(struct timespec){ rest_ns / SECOND_NS, rest_ns % SECOND_NS }, NULL);
  if (sources[2].revents != 0)
    {
      vigil_read_events (&daemon->vigil);
      daemon->next_events_ns = clock_steady_ns () + EVENT_PAUSE_NS;
    }
}

static void
scan_first (Daemon *daemon)
{
  Tracker *tracker = daemon->tracker;
  tracker_start (tracker);
  daemon->publisher = publisher_new (tracker);

  gint64 deadline_ns = NEVER;
  for (tracker_step (tracker); !daemon->stopping; tracker_step (tracker))
    {
      if (deadline_ns == NEVER && tracker_has_caught_up (tracker, true))
        deadline_ns = clock_steady_ns () + START_PATIENCE_NS;
      if (daemon->awaits_ledger || tracker_has_caught_up (tracker, false)
          || clock_steady_ns () >= deadline_ns)
        publish_if_due (daemon);
      if (daemon->published_ns != 0)
        break;
      rest (daemon);
    }

  tracker->patience = PATIENCE_FULL;
  tracker->logs_changes = ledger_status (tracker->context.ledger).is_writer;
  daemon->ticked_at = time (NULL);
  vigil_begin (&daemon->vigil);
}

/* The allocator would keep what a burst of work once needed. */
static void
give_back_memory (Daemon *daemon)
{
  const guint burst = 1000;
  Tracker *tracker = daemon->tracker;
  if (tracker->updates - daemon->trimmed_at < burst
      || (tracker->pending > 0 && daemon->ticks % TRIM_SECONDS != 0))
    return;
  daemon->trimmed_at = tracker->updates;
  malloc_trim (0);
}

static void
tick (Daemon *daemon)
{
  daemon->ticked_at = time (NULL);
  tracker_take_merged (daemon->tracker);
  vigil_sweep (&daemon->vigil);
  backfill_deliver (daemon->backfill);
  forget_serve (daemon->tracker, &daemon->forget_progress);

  if (daemon->ticks++ % EXPIRY_SECONDS == 0)
    tracker_expire_ledger (daemon->tracker);
  give_back_memory (daemon);
}

static gpointer
run (gpointer user_data)
{
  Daemon *daemon = user_data;
  for (scan_first (daemon); !daemon->stopping; rest (daemon))
    {
      tracker_step (daemon->tracker);
      if (daemon->ticked_at != time (NULL))
        tick (daemon);
      backfill_step (daemon->backfill);
      publish_if_due (daemon);
    }

  g_clear_pointer (&daemon->publisher, publisher_free);
  g_clear_pointer (&daemon->tracker, tracker_free);
  g_autoptr (GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new (&daemon->lock);
  daemon->ended = true;
  g_cond_signal (&daemon->ending);
  return NULL;
}

void
daemon_start (Daemon *daemon, const char *tree_dir, PublishFunc publish, gpointer user_data)
{
  server_dirs_exclude_resolved (daemon->tracker->context.dirs, tree_dir);
  daemon->publish = publish;
  daemon->user_data = user_data;
  daemon->thread = g_thread_new ("tracker", run, daemon);
}

/* FALSE if its thread is stuck, on the ledger's disk. */
static bool
stop (Daemon *daemon)
{
  g_autoptr (GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new (&daemon->lock);
  daemon->stopping = true;
  eventfd_write (daemon->stop_fd, 1);
  gint64 deadline = (clock_steady_ns () + STOP_PATIENCE_NS) / 1000;
  while (!daemon->ended && g_cond_wait_until (&daemon->ending, &daemon->lock, deadline))
    continue;
  return daemon->ended;
}

void
daemon_free (Daemon *daemon)
{
  if (daemon->thread != NULL && !stop (daemon))
    return;
  if (daemon->thread != NULL)
    g_thread_join (daemon->thread);
  g_clear_pointer (&daemon->tracker, tracker_free);
  backfill_free (daemon->backfill);
  fd_clear (&daemon->stop_fd);
  g_mutex_clear (&daemon->lock);
  g_cond_clear (&daemon->ending);
  g_free (daemon);
}
