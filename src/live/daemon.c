#include "live/daemon.h"

#include "backfill.h"
#include "base/error.h"
#include "base/fd.h"
#include "forget-request.h"
#include "monitor.h"
#include "publisher.h"

#include <malloc.h>
#include <poll.h>
#include <sys/eventfd.h>

#define HEARTBEAT_SECONDS 15
#define EXPIRY_SECONDS 3600

/* Free memory is returned to the kernel after this many updates. During a long burst of work, that
 * happens only every few seconds. */
#define TRIM_UPDATES 1000
#define TRIM_SECONDS 5

/* A forget request is finished when no segment has had the index for this many seconds. By then the
 * tree shows the result. */
#define FORGET_SECONDS 2

/* How long the first generation waits for segments that are changing as the daemon starts. */
#define START_WAIT_NS (2 * SECOND_NS)
#define STOP_WAIT_NS (2 * SECOND_NS)

/* Events collect during this pause, so that a burst of them wakes the thread only once. */
#define EVENT_PAUSE_NS (2 * MILLISECOND_NS)

/* The pause after a generation is this many times as long as it took to make. So generations take
 * about a quarter of the time, even for large tables. */
#define PAUSE_PER_GENERATION 3

/* A generation that waits for the ledger checks it at this interval. */
#define LEDGER_POLL_NS MILLISECOND_NS

struct Daemon
{
  Tracker *tracker;
  const TrackerParts *parts;
  Monitor *monitor;
  Backfill *backfill;
  Publisher *publisher;
  PublishFunc publish;
  gpointer user_data;

  GThread *thread;
  int stop_fd;
  GMutex lock; /* held while publishing, and to change @stopping or @ended */
  GCond ending;
  _Atomic bool stopping;
  bool ended;

  Status status;      /* as last published */
  bool awaits_ledger; /* the ledger has not yet written the publisher's snapshots */
  gint64 ticked_at;
  guint ticks;
  gint64 published_ns; /* 0 until the first generation is out */
  gint64 next_generation_ns;
  gint64 next_events_ns;
  guint forget_seconds;
  guint64 trimmed_at; /* the catalog's count of updates at the last trim */
};

Daemon *
daemon_new (const char *data_dir, const Settings *settings, GError **error)
{
  g_autoptr (Tracker) tracker =
      tracker_new (data_dir, settings, NULL, &(Query){ .changes = true }, LEDGER_WRITE, error);
  if (tracker == NULL)
    return NULL;
  int stop_fd = eventfd (0, EFD_CLOEXEC);
  if (stop_fd < 0)
    {
      fail_errno (error, "cannot start");
      return NULL;
    }

  const TrackerParts *parts = tracker_parts (tracker);
  Daemon *daemon = g_new (Daemon, 1);
  *daemon = (Daemon){ g_steal_pointer (&tracker),
                      parts,
                      monitor_new (parts),
                      backfill_new (parts),
                      publisher_new (parts->context, parts->catalog),
                      .stop_fd = stop_fd,
                      .status = { .server = parts->context->dirs->server,
                                  .data_dir = parts->context->dirs->data_dir,
                                  .pid = getpid (),
                                  .started_at = time (NULL) } };
  g_mutex_init (&daemon->lock);
  g_cond_init (&daemon->ending);
  return daemon;
}

static void
describe (const Daemon *daemon, Status *status)
{
  const TrackerParts *parts = daemon->parts;
  *status = daemon->status;
  gint64 answered_at = lister_status (parts->lister).answered_at;
  if (ABS (answered_at - status->checked_at) >= HEARTBEAT_SECONDS)
    status->checked_at = answered_at;

  CatalogCounts counts = catalog_counts (parts->catalog);
  status->segments = counts.segments;
  status->pending_segments = scheduler_backlog (parts->scheduler).pending
                             + publisher_count_unpublished (daemon->publisher);
  status->pending_value_sizes = counts.uninspected_segments;
  status->segments_read = tracker_status (daemon->tracker).segments_read;
  status->index_bytes_read = throttle_count (parts->context->throttle);
  status->event_overflows = monitor_count_overflows (daemon->monitor);
  watcher_count (parts->context->watcher, &status->watches, &status->watch_failures);

  const LedgerStatus ledger = ledger_status (parts->context->ledger);
  status->ledger_state = ledger.path == NULL    ? LEDGER_OFF
                         : ledger.error != NULL ? LEDGER_NOT_WRITING
                                                : LEDGER_OK;
  status->ledger_path = ledger.path;
  status->ledger_detail = ledger.error ?: ledger.note;
}

/* Returns whether the status has a new version. Like any file, it gets at most one each second. */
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
  Ledger *ledger = daemon->parts->context->ledger;
  gint64 started_ns = clock_steady_ns ();
  if (!daemon->awaits_ledger && started_ns < daemon->next_generation_ns)
    return;
  if (!daemon->awaits_ledger && publisher_update (publisher))
    {
      ledger_flush (ledger);
      daemon->awaits_ledger = true;
      gint64 now_ns = clock_steady_ns ();
      daemon->next_generation_ns =
          now_ns + MIN (PAUSE_PER_GENERATION * (now_ns - started_ns), SECOND_NS / 2);
    }
  /* A size is written before it is served. */
  bool is_new = daemon->awaits_ledger;
  if (is_new ? !ledger_is_flushed (ledger) : daemon->published_ns == 0)
    return;
  daemon->awaits_ledger = false;
  is_new |= update_status (daemon);
  if (!is_new && started_ns - daemon->published_ns < HEARTBEAT_SECONDS * SECOND_NS)
    return;

  g_autoptr (Generation) generation = publisher_generation (publisher, &daemon->status);
  g_autoptr (GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new (&daemon->lock);
  if (!daemon->stopping)
    daemon->publish (generation, daemon->user_data);
  daemon->published_ns = clock_steady_ns ();
}

/* Sleeps until there is work, or the next second begins. */
static void
wait_for_work (Daemon *daemon)
{
  Tracker *tracker = daemon->tracker;
  gint64 now_ns = clock_steady_ns ();
  gint64 sleep_ns = MIN (tracker_sleep_ns (tracker), clock_until_next_second_ns ());
  if (daemon->awaits_ledger)
    sleep_ns = MIN (sleep_ns, LEDGER_POLL_NS);
  else if (daemon->published_ns != 0 && publisher_has_changes (daemon->publisher))
    sleep_ns = MIN (sleep_ns, MAX (daemon->next_generation_ns - now_ns, 0));
  bool listening = now_ns >= daemon->next_events_ns;
  if (!listening)
    sleep_ns = MIN (sleep_ns, daemon->next_events_ns - now_ns);

  struct pollfd sources[] = { { daemon->stop_fd, POLLIN, 0 },
                              { pool_fd (daemon->parts->pool), POLLIN, 0 },
                              { listening ? watcher_fd (daemon->parts->context->watcher) : -1,
                                POLLIN, 0 } };
  ppoll (sources, G_N_ELEMENTS (sources),
         &(struct timespec){ sleep_ns / SECOND_NS, sleep_ns % SECOND_NS }, NULL);
  if (sources[2].revents != 0)
    {
      monitor_read_events (daemon->monitor);
      daemon->next_events_ns = clock_steady_ns () + EVENT_PAUSE_NS;
    }
}

static void
scan_first (Daemon *daemon)
{
  Tracker *tracker = daemon->tracker;
  gint64 deadline_ns = NEVER;
  for (tracker_start (tracker); !daemon->stopping; wait_for_work (daemon))
    {
      tracker_step (tracker);
      TrackerStatus status = tracker_status (tracker);
      if (deadline_ns == NEVER && status.has_seen_all)
        deadline_ns = clock_steady_ns () + START_WAIT_NS;
      if (daemon->awaits_ledger || status.has_caught_up || clock_steady_ns () >= deadline_ns)
        publish_if_due (daemon);
      if (daemon->published_ns != 0)
        break;
    }

  tracker_begin_following (tracker);
  daemon->ticked_at = time (NULL);
  monitor_watch_newest (daemon->monitor);
}

/* Without this, the allocator would keep the memory that a burst of work needed. */
static void
trim_memory (Daemon *daemon)
{
  guint64 updates = catalog_counts (daemon->parts->catalog).updates;
  bool is_busy = scheduler_backlog (daemon->parts->scheduler).pending > 0;
  if (updates - daemon->trimmed_at < TRIM_UPDATES || (is_busy && daemon->ticks % TRIM_SECONDS != 0))
    return;
  daemon->trimmed_at = updates;
  malloc_trim (0);
}

static void
serve_forget_request (Daemon *daemon)
{
  Ledger *ledger = daemon->parts->context->ledger;
  ForgetRequest request;
  if (!ledger_peek_request (ledger, &request)
      || forget_in_catalog (daemon->parts->catalog, &request, true) > 0)
    daemon->forget_seconds = 0;
  else if (++daemon->forget_seconds % FORGET_SECONDS == 0)
    ledger_finish_request (ledger);
}

static void
tick (Daemon *daemon)
{
  daemon->ticked_at = time (NULL);
  tracker_take_merged (daemon->tracker);
  monitor_sweep (daemon->monitor);
  backfill_deliver (daemon->backfill);
  serve_forget_request (daemon);
  if (daemon->ticks++ % EXPIRY_SECONDS == 0)
    tracker_expire_ledger (daemon->tracker);
  trim_memory (daemon);
}

static gpointer
run (gpointer user_data)
{
  Daemon *daemon = user_data;
  for (scan_first (daemon); !daemon->stopping; wait_for_work (daemon))
    {
      tracker_step (daemon->tracker);
      if (daemon->ticked_at != time (NULL))
        tick (daemon);
      backfill_step (daemon->backfill);
      publish_if_due (daemon);
    }

  g_clear_pointer (&daemon->tracker, tracker_free);
  g_autoptr (GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new (&daemon->lock);
  daemon->ended = true;
  g_cond_signal (&daemon->ending);
  return NULL;
}

void
daemon_start (Daemon *daemon, const char *tree_dir, PublishFunc publish, gpointer user_data)
{
  server_dirs_exclude_resolved (daemon->parts->context->dirs, tree_dir);
  daemon->publish = publish;
  daemon->user_data = user_data;
  daemon->thread = g_thread_new ("tracker", run, daemon);
}

/* Returns false if the thread is still waiting for a disk that hangs. */
static bool
stop (Daemon *daemon)
{
  g_autoptr (GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new (&daemon->lock);
  daemon->stopping = true;
  eventfd_write (daemon->stop_fd, 1);
  gint64 deadline = (clock_steady_ns () + STOP_WAIT_NS) / 1000;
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
  publisher_free (daemon->publisher);
  backfill_free (daemon->backfill);
  g_free (daemon->monitor);
  fd_clear (&daemon->stop_fd);
  g_mutex_clear (&daemon->lock);
  g_cond_clear (&daemon->ending);
  g_free (daemon);
}
