#include "tracker.h"

#include "base/digest.h"
#include "base/fd.h"
#include "publisher.h"
#include "scan-job.h"
#include "scan/data-dir.h"

/* This many scans keep the threads busy between two steps. */
#define MAX_SCANS_IN_FLIGHT 1024

#define STEP_NS (5 * MILLISECOND_NS)
#define SLOW_STEP_NS (100 * MILLISECOND_NS)

#define SETTINGS_SCOPE "/settings"

struct Tracker
{
  Context context;
  TrackerParts parts;
  gint64 segments_read;
  int transient_error;
};

Tracker *
tracker_new (const char *data_dir, const Settings *settings, const char *server, const Query *query,
             LedgerUse use, GError **error)
{
  g_autofree char *real = data_dir_check (data_dir, error);
  if (real == NULL)
    return NULL;
  g_autoptr (ServerDirs) dirs = server_dirs_new (real, settings->server ?: server ?: g_get_host_name (),
                                                 settings->default_tier, settings->path_maps);
  g_autofree char *state_dir = settings_state_dir (settings, real);
  Ledger *ledger = ledger_open (state_dir, use, dirs, settings->compression, query, error);
  if (ledger == NULL)
    return NULL;
  if (state_dir != NULL)
    server_dirs_exclude_resolved (dirs, state_dir);

  bool is_daemon = use == LEDGER_WRITE;
  Tracker *tracker = g_new0 (Tracker, 1);
  Context *context = &tracker->context;
  *context = (Context){ g_steal_pointer (&dirs),
                        ledger,
                        *query,
                        settings->compression,
                        is_daemon ? watcher_new (settings->max_watches) : NULL,
                        throttle_new (settings->read_rate),
                        .phase = is_daemon ? PHASE_FIRST_SCAN : PHASE_COMMAND };
  context->query.value_sizes &= settings->compression == COMPRESSION_FULL;
  context->query.changes |= ledger_status (ledger).is_writer;

  TrackerParts *parts = &tracker->parts;
  *parts = (TrackerParts){ context, pool_new (),
                           .scheduler = scheduler_new (clock_steady_ns, settings->sweep_rate) };
  parts->catalog = catalog_new (context, parts->scheduler);
  parts->lister = lister_new (context, parts->pool, parts->scheduler, parts->catalog);
  return tracker;
}

void
tracker_free (Tracker *tracker)
{
  Context *context = &tracker->context;
  bool has_stopped = pool_free (tracker->parts.pool);
  if (!ledger_close (context->ledger) || !has_stopped)
    {
      /* A thread that waits on a hung disk may yet wake, so everything stays until the exit. */
      static GSList *abandoned;
      abandoned = g_slist_prepend (abandoned, tracker);
      return;
    }
  lister_free (tracker->parts.lister);
  catalog_free (tracker->parts.catalog);
  scheduler_free (tracker->parts.scheduler);
  g_clear_pointer (&context->watcher, watcher_free);
  throttle_free (context->throttle);
  ledger_free (context->ledger);
  server_dirs_free (context->dirs);
  g_free (tracker);
}

const TrackerParts *
tracker_parts (const Tracker *tracker)
{
  return &tracker->parts;
}

static void
take_record (Segment *segment, StatCache *stat_cache, gpointer user_data)
{
  const TrackerParts *parts = user_data;
  SegmentState *state = catalog_ensure_segment (
      parts->catalog, lister_table (parts->lister, segment->info.table), segment->info.name);
  g_clear_pointer (&state->segment, segment_unref);
  g_clear_pointer (&state->stat_cache, stat_cache_unref);
  state->segment = segment;
  state->stat_cache = stat_cache;
}

static void
add_tier_directories (Tracker *tracker)
{
  g_autofree const char **paths = ledger_list_tier_directories (tracker->context.ledger);
  for (const char **path = paths; *path != NULL; path++)
    lister_root (tracker->parts.lister, server_dirs_root (tracker->context.dirs, *path));
}

/* Every file of the tree gets a new mtime when a setting that decides its bytes has changed. */
static gint64
find_epoch (const Context *context)
{
  guint64 digest = digest_string (context->mode, SEGSTAT_VERSION);
  digest =
      digest_string (digest_string (digest, context->dirs->server), context->dirs->default_tier);
  MtimeRecord record = ledger_get_mtime (context->ledger, SETTINGS_SCOPE);
  if (record.digest != digest || record.mtime > time (NULL))
    record = (MtimeRecord){ digest, time (NULL) };
  ledger_put_mtime (context->ledger, SETTINGS_SCOPE, record);
  return record.mtime;
}

void
tracker_start (Tracker *tracker)
{
  Ledger *ledger = tracker->context.ledger;
  /* The segments that a new ledger finds at its first scan are not changes. */
  catalog_log_changes (tracker->parts.catalog,
                       ledger_status (ledger).is_writer
                           && ledger_get_mtime (ledger, TOP_SCOPE).mtime != 0);
  tracker->context.epoch = find_epoch (&tracker->context);
  lister_root (tracker->parts.lister, tracker->context.dirs->data_dir);
  add_tier_directories (tracker);
  lister_step (tracker->parts.lister);
  ledger_load_segments (ledger, take_record, &tracker->parts);
}

void
tracker_begin_following (Tracker *tracker)
{
  tracker->context.phase = PHASE_FOLLOWING;
  catalog_log_changes (tracker->parts.catalog, ledger_status (tracker->context.ledger).is_writer);
}

/* The scan may have found a new table directory, whose position in the catalog may be different. */
static void
take_entries (Tracker *tracker, const ScanJob *job)
{
  SegmentState *state = job->state;
  for (guint i = 0; i < job->table_dirs.n; i++)
    {
      int dir = lister_table_dir (tracker->parts.lister, state->table, job->table_dirs.roots[i]);
      EntrySet found = job->entries >> i * N_SUFFIXES & entries_in_dir (0);
      if (dir >= 0)
        state->entries = (state->entries & ~entries_in_dir (dir)) | found << dir * N_SUFFIXES;
    }
  if (job->tier_root != NULL && ledger_put_tier_directory (tracker->context.ledger, job->tier_root))
    lister_root (tracker->parts.lister, server_dirs_root (tracker->context.dirs, job->tier_root));
}

static Outcome
take_result (Tracker *tracker, const ScanJob *job)
{
  Catalog *catalog = tracker->parts.catalog;
  SegmentState *state = job->state;
  Outcome outcome = job->outcome;
  if (job->is_unchanged)
    {
      if (state->record == RECORD_NEW)
        catalog_update (catalog, state, state->segment, state->stat_cache, RECORD_CURRENT);
      return outcome;
    }

  tracker->segments_read += job->read_metadata;
  if (outcome.retry_ns == 0 && job->transient_error != 0)
    tracker->transient_error = job->transient_error;
  if (outcome.retry_ns == 0 && !segments_show_the_same (job->result.segment, state->segment)
      && !catalog_may_change (catalog, state))
    outcome.retry_ns = clock_until_next_second_ns ();
  if (outcome.retry_ns > 0 || outcome.recheck_ns > 0)
    segment_state_notes (state)->quiet = job->quiet;
  if (job->saw_entries)
    take_entries (tracker, job);

  RecordState record = job->result.kept   ? RECORD_KEPT
                       : job->saw_entries ? RECORD_CURRENT
                                          : RECORD_OUTDATED;
  /* The disk usage is updated at once, even if the segment itself has to wait. */
  bool must_wait = outcome.retry_ns > 0;
  catalog_update (catalog, state, must_wait ? state->segment : job->result.segment,
                  job->saw_entries ? job->stat_cache : state->stat_cache,
                  must_wait ? RECORD_OUTDATED : record);
  return outcome;
}

static void
finish_scan (Job *base, bool given_up)
{
  const ScanJob *job = (ScanJob *)base;
  Tracker *tracker = job->owner;
  catalog_finish_scan (tracker->parts.catalog, job->state,
                       given_up ? (Outcome){ .retry_ns = 1 } : take_result (tracker, job));
}

/* A first scan of a name relies on the listings, so it waits for them. Names that go last also wait
 * for all other scans, which may show them to be tier directories. */
static TakeLimit
find_take_limit (const Tracker *tracker)
{
  if (tracker->context.phase == PHASE_FOLLOWING)
    return TAKE_LAST;
  if (lister_status (tracker->parts.lister).unfinished > 0)
    return TAKE_DUE;
  bool others_done = pool_count (tracker->parts.pool, false) == 0
                     && scheduler_backlog (tracker->parts.scheduler).queued == 0;
  return others_done ? TAKE_LAST : TAKE_QUEUED;
}

void
tracker_step (Tracker *tracker)
{
  const TrackerParts *parts = &tracker->parts;
  pool_collect (parts->pool);
  lister_step (parts->lister);

  /* Names that are known to have changed have a higher limit, so queued names cannot delay them. */
  TakeLimit limit = find_take_limit (tracker);
  Assignment next;
  for (guint n = pool_count (parts->pool, false);
       n < 2 * MAX_SCANS_IN_FLIGHT
       && scheduler_take (parts->scheduler, n < MAX_SCANS_IN_FLIGHT ? limit : TAKE_DUE, &next);
       n++)
    pool_submit (parts->pool, &scan_job_new (&tracker->context, next, finish_scan, tracker)->job);
}

gint64
tracker_sleep_ns (const Tracker *tracker)
{
  const TrackerParts *parts = &tracker->parts;
  Backlog backlog = scheduler_backlog (parts->scheduler);
  ListerStatus listings = lister_status (parts->lister);
  gint64 sleep_ns = MIN (backlog.due_in_ns, listings.due_in_ns);
  if (pool_count (parts->pool, false) > 0)
    return CLAMP (sleep_ns, MILLISECOND_NS, STEP_NS);
  if (listings.unfinished == 0 && backlog.queued + backlog.queued_last > 0)
    return 0;
  return pool_count (parts->pool, true) > 0 ? MIN (sleep_ns, SLOW_STEP_NS) : sleep_ns;
}

TrackerStatus
tracker_status (const Tracker *tracker)
{
  const TrackerParts *parts = &tracker->parts;
  Backlog backlog = scheduler_backlog (parts->scheduler);
  ListerStatus listings = lister_status (parts->lister);
  bool has_seen_all =
      listings.unfinished == 0 && catalog_counts (parts->catalog).unscanned_names == 0;
  bool is_idle = backlog.due_in_ns == NEVER && pool_count (parts->pool, false) == 0;
  return (TrackerStatus){
    has_seen_all,
    has_seen_all && backlog.pending == 0 && (is_idle || tracker->context.phase != PHASE_COMMAND),
    tracker->segments_read,
    tracker->transient_error ?: listings.transient_error,
  };
}

void
tracker_take_merged (Tracker *tracker)
{
  Catalog *catalog = tracker->parts.catalog;
  add_tier_directories (tracker);

  /* A size that comes from a merge is not a change of the segment. */
  bool logs_changes = catalog_log_changes (catalog, false);
  g_autoptr (GPtrArray) segments = ledger_list_merged (tracker->context.ledger);
  for (guint i = 0; i < segments->len; i++)
    {
      Segment *segment = segments->pdata[i];
      SegmentState *state = catalog_find_segment (catalog, &segment->info);
      if (state != NULL)
        catalog_replace (catalog, state, segment, true);
    }
  catalog_log_changes (catalog, logs_changes);
}

void
tracker_expire_ledger (Tracker *tracker)
{
  const GPtrArray *tables = catalog_tables (tracker->parts.catalog);
  g_autoptr (GHashTable) in_use = g_hash_table_new (NULL, NULL);
  for (guint i = 0; i < tables->len; i++)
    {
      const TableState *table = tables->pdata[i];
      if (table_state_is_shown (table))
        g_hash_table_add (in_use, (gpointer)table->name);
      /* A tier's directory is in use while it holds a table's directory, or anything else. */
      g_autoptr (GPtrArray) names =
          table->name == NULL ? catalog_list_segments (tracker->parts.catalog, table) : NULL;
      bool is_empty_root = names != NULL && names->len == 0 && table->dir_states[0].listed_ns != 0;
      for (guint dir = 0; dir < table->dirs.n && !is_empty_root; dir++)
        if (!errno_is_absence (table->dir_states[dir].error))
          g_hash_table_add (in_use, (gpointer)table->dirs.roots[dir]);
    }
  ledger_expire (tracker->context.ledger, in_use);
}
