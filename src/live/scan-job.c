#include "scan-job.h"

/* After this time, a whole copy is accepted even if it keeps changing. */
#define MAX_WAIT_WHOLE_NS (500 * MILLISECOND_NS)

#define RETRY_NS (15 * MILLISECOND_NS)
#define RETRY_SLOWLY_NS (250 * MILLISECOND_NS)
#define COMMAND_RETRIES_NS (2 * SECOND_NS)

/* A daemon's scan may read this much index data, so that a small reloaded segment has its
 * compression ratios at once. */
#define MAX_SCAN_INDEX_BYTES (1 << 20)

#define MAX_WATCHES_PER_NAME 16

static SegmentReader *
thread_reader (void)
{
  static GPrivate reader = G_PRIVATE_INIT ((GDestroyNotify)segment_reader_free);
  if (g_private_get (&reader) == NULL)
    g_private_set (&reader, segment_reader_new ());
  return g_private_get (&reader);
}

static bool
enter_root (const char *root, gpointer user_data)
{
  ScanJob *job = user_data;
  DiskState state = pool_enter (context_disk (job->context, root, job->target.location.table));
  job->disk = MAX (job->disk, state);
  return state == DISK_OPEN;
}

static void
add_watches (ScanJob *job, const StatCache *stat_cache)
{
  const NameLocation *location = &job->target.location;
  if (job->phase != PHASE_FOLLOWING || job->assignment.reason < REASON_WATCH || stat_cache == NULL)
    return;
  Watched watched = { location->table == NULL ? location->table_dirs.roots[0] : NULL,
                      location->table, location->name };
  g_autoptr (GPtrArray) paths = stat_cache_list_directories (stat_cache, location->table,
                                                             location->name, MAX_WATCHES_PER_NAME);
  /* A change just before the watch was added raised no event, so check again. */
  for (guint i = 0; i < paths->len; i++)
    if (watcher_add (job->context->watcher, paths->pdata[i], &watched)
        && job->outcome.recheck_ns == 0)
      job->outcome.recheck_ns = RECHECK_NS;
}

static bool
allow_until_stopped (gsize length G_GNUC_UNUSED, gpointer user_data G_GNUC_UNUSED)
{
  return pool_sleep (0);
}

typedef struct
{
  Throttle *throttle;
  gint64 left;
} ReadBudget;

static bool
allow_within_budget (gsize length, gpointer user_data)
{
  ReadBudget *budget = user_data;
  return (budget->left -= length) >= 0 && throttle_reserve (budget->throttle, length, 0) == 0;
}

static bool
wait_for_throttle (gsize length, gpointer throttle)
{
  return pool_sleep (throttle_reserve (throttle, length, NEVER));
}

/* Returns: (transfer full) (nullable): the last record for the CRC that the scan found. */
static Segment *
find_memory (const ScanJob *job, const NameScan *scan)
{
  const SegmentInfo *info = scan->observation != NULL ? &scan->observation->info : &scan->info;
  const Segment *previous = job->previous;
  if (scan->found == FOUND_NO_SEGMENT)
    return NULL;
  if (previous != NULL
      && (info->crc == UNKNOWN || previous->info.crc == UNKNOWN || info->crc == previous->info.crc))
    return segment_ref (job->previous);
  return ledger_recall (job->context->ledger, info->table, info->name, info->crc);
}

static bool
may_retry (const ScanJob *job)
{
  return job->phase != PHASE_COMMAND || job->assignment.waited_ns < COMMAND_RETRIES_NS;
}

/* Returns how long to wait before the result can be accepted, or 0. */
static gint64
find_result (ScanJob *job, NameScan *scan)
{
  const Context *context = job->context;
  gint64 quiet_ns = settle_measure_quiet (&job->quiet, scan);
  g_autoptr (Segment) memory = find_memory (job, scan);
  ReadBudget budget = { context->throttle, MAX_SCAN_INDEX_BYTES };
  InspectPlan plan = { INSPECT_NOTHING, NULL, NULL };
  if (context->query.value_sizes)
    plan = (InspectPlan){ INSPECT_ALL, allow_until_stopped, NULL };
  else if (job->phase != PHASE_COMMAND && memory != NULL && memory->info.raw_size != UNKNOWN)
    plan = (InspectPlan){ INSPECT_MISSING, allow_within_budget, &budget };
  job->result = settle (scan, memory, quiet_ns, plan);

  const Segment *found = job->result.segment;
  bool same = segments_show_the_same (found, job->previous)
              && (found == NULL || found->info.provisional == job->previous->info.provisional);
  bool waited_enough = job->result.is_whole && job->assignment.waited_ns >= MAX_WAIT_WHOLE_NS;
  if (job->phase == PHASE_FOLLOWING && !same && !waited_enough && quiet_ns < job->result.quiet_ns)
    return job->result.quiet_ns - quiet_ns;
  if (job->phase != PHASE_COMMAND)
    return job->result.being_saved ? RECHECK_NS : 0;

  /* A walk can miss a segment that moves between tiers, and a command gets no event about that. */
  bool may_have_missed =
      found == NULL && (job->previous != NULL || job->target.location.entries != scan->entries);
  return may_have_missed && quiet_ns < RETRY_NS && may_retry (job) ? RETRY_NS : 0;
}

static gint64
keep_on_hung_disk (ScanJob *job, NameScan *scan)
{
  const NameLocation *location = &job->target.location;
  if (job->disk != DISK_HUNG)
    return RETRY_SLOWLY_NS;
  if (job->previous == NULL && (location->table == NULL || name_is_work_area (location->name)))
    return 0;
  g_ptr_array_set_size (scan->problems, 0);
  g_ptr_array_add (scan->problems,
                   problem_of_segment (&scan->info, PROBLEM_TIER_UNREACHABLE, NULL, UNKNOWN,
                                       "its disk has not answered for %d seconds",
                                       POOL_HUNG_SECONDS));
  g_autoptr (SegmentStats) stats = refresh_hold (&scan->info, scan->problems, job->previous);
  job->result = (Settled){ segment_new (stats), .kept = true };
  return 0;
}

static gint64
find_retry_delay (ScanJob *job, const NameScan *scan)
{
  job->transient_error = name_scan_transient_error (scan);
  if ((job->transient_error == 0 && !name_scan_saw_change (scan)) || !may_retry (job))
    return 0;
  return job->transient_error != 0 && job->phase != PHASE_COMMAND ? RETRY_SLOWLY_NS : RETRY_NS;
}

/* Returns how long to wait before the next scan, or 0 if there is a result. */
static gint64
read_name (ScanJob *job)
{
  g_autoptr (NameScan) scan = name_scan (thread_reader (), &job->target);
  if (scan->found == FOUND_BLOCKED)
    return keep_on_hung_disk (job, scan);

  job->read_metadata = scan->found == FOUND_COPY;
  job->saw_entries = name_scan_transient_error (scan) == 0;
  job->stat_cache = stat_cache_ref (scan->stat_cache);
  job->table_dirs = scan->table_dirs;
  job->entries = scan->entries;
  job->tier_root = scan->tier_root;

  /* Reading index data may also show that the copy has changed. */
  gint64 retry_ns = find_retry_delay (job, scan);
  gint64 wait_ns = retry_ns == 0 ? find_result (job, scan) : 0;
  if ((retry_ns = find_retry_delay (job, scan)) > 0)
    return retry_ns;
  job->outcome.recheck_ns = job->phase != PHASE_COMMAND ? scan->recheck_ns : 0;
  add_watches (job, job->stat_cache);
  return wait_ns;
}

static void
run_scan (Job *base)
{
  ScanJob *job = (ScanJob *)base;
  bool is_sweep = job->assignment.reason == REASON_SWEEP;
  gint64 started_ns = is_sweep ? clock_thread_ns () : 0;
  job->is_unchanged = job->previous_cache != NULL
                      && stat_cache_is_valid (job->previous_cache, &job->target.location);
  if (job->is_unchanged)
    add_watches (job, job->previous_cache);
  else
    job->outcome.retry_ns = read_name (job);

  if (is_sweep
      && (job->is_unchanged || segments_show_the_same (job->result.segment, job->previous)))
    job->outcome.cost_ns = clock_thread_ns () - started_ns;
}

static void
run_inspection (Job *base)
{
  ScanJob *job = (ScanJob *)base;
  const SegmentInfo *last = &job->previous->info;
  g_autoptr (NameScan) scan = name_scan (thread_reader (), &job->target);
  if (scan->found != FOUND_COPY || scan->observation->metadata == NULL
      || name_scan_saw_change (scan)
      || scan->observation->info.data_fingerprint != last->data_fingerprint)
    return;
  g_autoptr (SegmentStats) stats = name_scan_refresh (
      scan, job->previous, (InspectPlan){ INSPECT_ALL, wait_for_throttle, job->context->throttle });
  stats->info.provisional = last->provisional;
  stats->info.crc = last->crc;
  job->result.segment = segment_new (stats);
}

static void
free_job (Job *base)
{
  ScanJob *job = (ScanJob *)base;
  g_clear_pointer (&job->previous, segment_unref);
  g_clear_pointer (&job->previous_cache, stat_cache_unref);
  g_clear_pointer (&job->stat_cache, stat_cache_unref);
  g_clear_pointer (&job->result.segment, segment_unref);
  g_free (job);
}

static ScanJob *
job_new (const Context *context, SegmentState *state, Job base, gpointer owner)
{
  gsize name_size = strlen (state->name) + 1;
  ScanJob *job = g_malloc (sizeof *job + name_size);
  *job = (ScanJob){
    base,
    owner,
    state,
    context,
    context->phase,
    .target = { { context->dirs, state->table->name, job->name, state->table->dirs, state->entries,
                  enter_root, job },
                .last = state->segment != NULL ? &state->segment->info : NULL,
                .mode = context->mode },
    .previous = state->segment != NULL ? segment_ref (state->segment) : NULL,
  };
  memcpy (job->name, state->name, name_size);
  return job;
}

/* Returns the time of the oldest listing of the table's directories, or 0 if one is not listed. */
static gint64
listed_since (const TableState *table)
{
  gint64 since_ns = NEVER;
  for (guint dir = 0; dir < table->dirs.n; dir++)
    since_ns = MIN (since_ns, table->dir_states[dir].listed_ns);
  return since_ns;
}

ScanJob *
scan_job_new (const Context *context, Assignment assignment, void (*finish) (Job *, bool),
              gpointer owner)
{
  SegmentState *state = assignment.item;
  ScanJob *job = job_new (
      context, state,
      (Job){ run_scan, finish, free_job, .class = assignment.urgent ? JOB_URGENT : JOB_BULK },
      owner);
  job->assignment = assignment;
  if (state->notes != NULL)
    {
      job->quiet = state->notes->quiet;
      job->target.signs = state->notes->events;
    }

  bool must_read = assignment.reason == REASON_CHANGE || state->record == RECORD_OUTDATED
                   || (state->record == RECORD_KEPT && state->segment->info.data_fingerprint == 0);
  /* Only a listing can show that no entry was added since the ledger's stat cache was made. */
  if (state->record == RECORD_NEW && !must_read)
    must_read = (job->target.listed_ns = listed_since (state->table)) == 0;
  must_read |=
      context->query.value_sizes && state->segment != NULL && !state->segment->info.inspected;
  if (!must_read)
    job->previous_cache = stat_cache_ref (state->stat_cache);
  return job;
}

ScanJob *
scan_job_new_inspection (const Context *context, SegmentState *state, void (*finish) (Job *, bool),
                         gpointer owner)
{
  return job_new (context, state, (Job){ run_inspection, finish, free_job, .class = JOB_IDLE },
                  owner);
}
