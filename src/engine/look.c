#include "engine/look.h"

/* After this, a whole copy is believed though it keeps changing. */
#define RESTLESS_NS (500 * MILLISECOND_NS)

#define RETRY_NS (15 * MILLISECOND_NS)
#define RETRY_SLOWLY_NS (250 * MILLISECOND_NS)
#define COMMAND_RETRIES_NS (2 * SECOND_NS)

/* What a look may read so that a small reload shows in one step, ratios and all. */
#define PROMPT_INSPECTION_BYTES (1 << 20)

#define MAX_WATCHES_PER_NAME 16

static bool
enter_root (const char *root, gpointer user_data)
{
  Look *look = user_data;
  DiskState state =
      pool_enter (disk_of_place (look->context->dirs, root, look->target.location.table));
  look->disk = MAX (look->disk, state);
  return state == DISK_OPEN;
}

typedef struct
{
  const Look *look;
  guint count;
  bool added;
} Watching;

static void
watch_directory (const char *path, gpointer user_data)
{
  Watching *watching = user_data;
  const NameLocation *target = &watching->look->target.location;
  const char *root = target->table == NULL ? target->table_dirs.roots[0] : NULL;
  if (watching->count++ < MAX_WATCHES_PER_NAME)
    watching->added |= watcher_add (watching->look->context->watcher, path,
                                    &(Watched){ root, target->table, target->name });
}

/* What changed before a new watch was in place raised no event. */
static void
watch (Look *look, const StatCache *stat_cache)
{
  Watching watching = { look, 0, false };
  if (look->watch && stat_cache != NULL)
    stat_cache_foreach_directory (stat_cache, look->target.location.table,
                                  look->target.location.name, watch_directory, &watching);
  if (watching.added)
    look->recheck_ns = RECHECK_NS;
}

static bool
lacks_inspection (const Look *look)
{
  return look->context->inspect_at_once && look->previous != NULL
         && !look->previous->info.inspected;
}

static bool
is_unchanged (Look *look)
{
  if (look->changed || look->previous_stat_cache == NULL || lacks_inspection (look)
      || !stat_cache_holds (look->previous_stat_cache, &look->target.location))
    return false;
  watch (look, look->previous_stat_cache);
  return true;
}

static void
complete_target (Look *look)
{
  look->target.last = look->previous != NULL ? &look->previous->info : NULL;
  look->target.location.gate = enter_root;
  look->target.location.user_data = look;
}

/* Returns: (transfer full) (nullable): the last record for the CRC that the scan found. */
static Segment *
find_memory (const Look *look, const NameScan *scan)
{
  const SegmentInfo *info = scan->observation != NULL ? &scan->observation->info : &scan->info;
  const Segment *previous = look->previous;
  if (previous != NULL
      && (info->crc == UNKNOWN || previous->info.crc == UNKNOWN || info->crc == previous->info.crc))
    return segment_ref (look->previous);
  return ledger_recall (look->context->ledger, info->table, info->name, info->crc);
}

static gboolean
admit_freely (gsize length G_GNUC_UNUSED, gpointer user_data G_GNUC_UNUSED)
{
  return pool_sleep (0);
}

typedef struct
{
  Throttle *throttle;
  gint64 left;
} Allowance;

static gboolean
admit_promptly (gsize length, gpointer user_data)
{
  Allowance *allowance = user_data;
  return (allowance->left -= length) >= 0 && throttle_admit (allowance->throttle, length, 0) == 0;
}

static gboolean
admit_in_time (gsize length, gpointer throttle)
{
  return pool_sleep (throttle_admit (throttle, length, NEVER));
}

/* A move between tiers can slip past a walk of its directories, and no event tells a command so. */
static bool
may_have_missed (const Look *look, const NameScan *scan)
{
  return look->patience == PATIENCE_NONE && scan->found == FOUND_NO_SEGMENT
         && (look->previous != NULL || look->target.location.entries != scan->entries)
         && look->waited_ns < COMMAND_RETRIES_NS;
}

static void
judge (Look *look, NameScan *scan)
{
  LookContext *context = look->context;
  gint64 quiet_ns = settle_measure_quiet (&look->stillness, scan);
  g_autoptr (Segment) memory = scan->found != FOUND_NO_SEGMENT ? find_memory (look, scan) : NULL;
  Allowance allowance = { &context->throttle, PROMPT_INSPECTION_BYTES };
  InspectPlan plan = { INSPECT_NOTHING, NULL, NULL };
  if (context->inspect_at_once)
    plan = (InspectPlan){ INSPECT_ALL, admit_freely, NULL };
  else if (context->watcher != NULL && memory != NULL && memory->info.raw_size != UNKNOWN)
    plan = (InspectPlan){ INSPECT_MISSING, admit_promptly, &allowance };

  Settled result = settle (scan, memory, quiet_ns, plan);
  look->segment = result.segment;
  look->kept = result.kept;
  gint64 needed_ns = result.is_whole && look->waited_ns >= RESTLESS_NS ? 0 : result.quiet_ns;
  bool same = look->segment == NULL || look->previous == NULL
                  ? look->segment == look->previous
                  : look->segment->digest == look->previous->digest
                        && look->segment->info.provisional == look->previous->info.provisional;
  if (!same && look->patience == PATIENCE_FULL && quiet_ns < needed_ns)
    look->wait_ns = needed_ns - quiet_ns;
  else if (result.being_saved && look->patience != PATIENCE_NONE)
    look->wait_ns = RECHECK_NS;
  else if (may_have_missed (look, scan) && quiet_ns < RETRY_NS)
    look->wait_ns = RETRY_NS;
}

static void
judge_blocked (Look *look, NameScan *scan)
{
  const NameLocation *location = &look->target.location;
  if (look->disk != DISK_HUNG)
    {
      look->wait_ns = RETRY_SLOWLY_NS;
      return;
    }
  if (look->previous == NULL && (location->table == NULL || name_is_work_area (location->name)))
    return;
  g_autoptr (GPtrArray) problems = problem_array_new ();
  g_ptr_array_add (
      problems, problem_of_segment (&scan->info, PROBLEM_TIER_UNREACHABLE, NULL, UNKNOWN,
                                    "its disk has not answered for %d seconds", POOL_HUNG_SECONDS));
  g_autoptr (SegmentStats) stats = refresh_hold (&scan->info, problems, look->previous);
  look->segment = segment_new (stats);
  look->kept = true;
}

static bool
must_retry (Look *look, const NameScan *scan)
{
  look->transient_error = name_scan_transient_error (scan);
  if ((!name_scan_was_disturbed (scan) && look->transient_error == 0)
      || (look->patience == PATIENCE_NONE && look->waited_ns >= COMMAND_RETRIES_NS))
    return false;
  look->wait_ns =
      look->transient_error != 0 && look->patience != PATIENCE_NONE ? RETRY_SLOWLY_NS : RETRY_NS;
  return true;
}

void
look_run (Look *look, SegmentReader *reader)
{
  gint64 started_ns = look->patience == PATIENCE_FULL ? clock_thread_ns () : 0;
  complete_target (look);
  if ((look->unchanged = is_unchanged (look)))
    {
      look->check_ns = started_ns != 0 ? clock_thread_ns () - started_ns : 0;
      return;
    }

  g_autoptr (NameScan) scan = name_scan (reader, &look->target);
  if (scan->found == FOUND_BLOCKED)
    {
      judge_blocked (look, scan);
      return;
    }

  look->was_read = scan->found == FOUND_COPY;
  look->has_stat_cache = name_scan_transient_error (scan) == 0;
  look->stat_cache = scan->stat_cache != NULL ? stat_cache_ref (scan->stat_cache) : NULL;
  look->presence = scan->entries;
  look->tier_root = scan->tier_root;
  look->places = scan->table_dirs;
  if (must_retry (look, scan))
    return;
  judge (look, scan);
  if (must_retry (look, scan))
    return;

  watch (look, look->stat_cache);
  look->recheck_ns = scan->recheck_ns ?: look->recheck_ns;
}

void
look_inspect (Look *look, SegmentReader *reader)
{
  complete_target (look);
  g_autoptr (NameScan) scan = name_scan (reader, &look->target);
  const SegmentInfo *last = &look->previous->info;
  if (scan->found != FOUND_COPY || scan->observation->metadata == NULL
      || name_scan_was_disturbed (scan)
      || scan->observation->info.data_fingerprint != last->data_fingerprint)
    return;
  g_autoptr (SegmentStats) stats = name_scan_refresh (
      scan, look->previous, (InspectPlan){ INSPECT_ALL, admit_in_time, &look->context->throttle });
  stats->info.provisional = last->provisional;
  stats->info.crc = last->crc;
  look->segment = segment_new (stats);
}

void
look_clear (Look *look)
{
  g_clear_pointer (&look->previous, segment_unref);
  g_clear_pointer (&look->previous_stat_cache, stat_cache_unref);
  g_clear_pointer (&look->stat_cache, stat_cache_unref);
  g_clear_pointer (&look->segment, segment_unref);
}
