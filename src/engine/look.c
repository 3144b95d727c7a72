#include "engine/look.h"

#include "base/digest.h"
#include "scan/copy.h"
#include "scan/listing.h"
#include "segment/refresh.h"

#include <sys/stat.h>

/* How long a name must have been still before it is believed. Pinot's own steps follow each other
 * within milliseconds. */
#define QUIET_WHOLE_NS (100 * MILLISECOND_NS)
#define QUIET_GONE_NS (200 * MILLISECOND_NS)
#define QUIET_PARTIAL_NS (500 * MILLISECOND_NS)
#define QUIET_HIDDEN_NS (1000 * MILLISECOND_NS)
#define QUIET_DROPPED_NS (1500 * MILLISECOND_NS)
/* A mark that a crash left would otherwise freeze a whole copy's stats for good. */
#define QUIET_MARKED_NS (600 * SECOND_NS)

/* After this, a whole copy is believed though it keeps changing. */
#define RESTLESS_NS (500 * MILLISECOND_NS)

#define RETRY_NS (15 * MILLISECOND_NS)
#define RETRY_SLOWLY_NS (250 * MILLISECOND_NS)
#define COMMAND_RETRIES_NS (2 * SECOND_NS)
#define RECHECK_NS (200 * MILLISECOND_NS)
#define RECHECK_UNSETTLED_FOR_NS (10 * SECOND_NS)

/* What a look may read so that a small reload shows in one step, ratios and all. */
#define PROMPT_INSPECTION_BYTES (1 << 20)

#define MAX_WATCHES_PER_NAME 16

static bool
enter_root (const char *root, gpointer user_data)
{
  Look *look = user_data;
  DiskState state = pool_enter (disk_of_place (look->context->dirs, root, look->target.table));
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
  const Target *target = &watching->look->target;
  const char *root = target->table == NULL ? target->places.roots[0] : NULL;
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
    stat_cache_foreach_directory (stat_cache, look->target.table, look->target.name,
                                  watch_directory, &watching);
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
  const Target *target = &look->target;
  if (look->changed || look->previous_stat_cache == NULL || lacks_inspection (look)
      || !stat_cache_holds (look->previous_stat_cache, look->context->dirs, &target->places,
                            target->presence, target->table, target->name, enter_root, look))
    return false;
  watch (look, look->previous_stat_cache);
  return true;
}

static void
take_sighting (Look *look, Scanner *scanner, Sighting *sighting)
{
  Target target = look->target;
  target.last = look->previous != NULL ? &look->previous->info : NULL;
  target.gate = enter_root;
  target.user_data = look;
  sighting_take (scanner, &target, sighting);
  scanner->stats->info.mode = look->context->mode;
}

/* Returns: (transfer full) (nullable): the last stats for the CRC that the scanner found. */
static Segment *
find_memory (const Look *look, const Scanner *scanner)
{
  const SegmentInfo *info = &scanner->stats->info;
  const Segment *previous = look->previous;
  if (previous != NULL
      && (info->crc == UNKNOWN || previous->info.crc == UNKNOWN || info->crc == previous->info.crc))
    return segment_ref (look->previous);
  return ledger_recall (look->context->ledger, info->table, info->name, info->crc);
}

static SegmentStats *
unpack (const Segment *segment)
{
  SegmentStats *stats = segment_stats_new ();
  segment_unpack (segment, stats);
  return stats;
}

/* The stats of a segment that cannot be read: those remembered, or else nearly none. */
static Segment *
hold (const Scanner *scanner, const Segment *memory)
{
  g_autoptr (SegmentStats) remembered = memory != NULL ? unpack (memory) : NULL;
  SegmentStats *stats = remembered ?: scanner->stats;
  if (remembered != NULL)
    refresh_hold (remembered, scanner->stats->problems);
  else if (stats->problems->len == 0)
    segment_stats_add_problem (stats, PROBLEM_UNKNOWN_SIZE, NULL, UNKNOWN,
                               "its .tier file names no copy that could be read");

  /* There is nothing to inspect until it can be read, and then its stamp is another. */
  stats->info.inspected = true;
  stats->info.data_fingerprint = 0;
  return segment_new (stats);
}

/* Applies the rule to the copy that the scanner read. Returns as refresh_stats(). */
static bool
refresh (Scanner *scanner, const Segment *memory)
{
  g_autoptr (SegmentStats) last = memory != NULL ? unpack (memory) : NULL;
  bool trusted = last != NULL && !last->info.provisional;
  bool dropped = refresh_stats (&scanner->observation, trusted ? last : NULL, scanner->stats);
  if (last != NULL && !trusted
      && last->info.data_fingerprint == scanner->stats->info.data_fingerprint)
    {
      segment_stats_derive (scanner->stats);
      refresh_adopt_values (scanner->stats, last);
    }
  return dropped;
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

static void
inspect_if_due (Look *look, Scanner *scanner, const Segment *memory)
{
  LookContext *context = look->context;
  if (context->mode != COMPRESSION_FULL || scanner->stats->info.inspected)
    return;
  if (context->inspect_at_once)
    scanner->moved |= !copy_inspect (scanner, false, admit_freely, NULL);
  else if (context->watcher != NULL && memory != NULL && memory->info.raw_size != UNKNOWN)
    copy_inspect (scanner, true, admit_promptly,
                  &(Allowance){ &context->throttle, PROMPT_INSPECTION_BYTES });
}

/* By the clock of its files where that tells, and otherwise by ours. */
static gint64
measure_quiet (Look *look, const Scanner *scanner, const Sighting *sighting)
{
  gint64 now_ns = clock_steady_ns ();
  guint64 digest = digest_numbers (
      sighting->presence, sighting->stat_cache != NULL ? sighting->stat_cache->fingerprint : 0);
  if (digest != look->stillness.digest)
    look->stillness = (Stillness){ digest, now_ns };
  gint64 quiet_ns = now_ns - look->stillness.since_ns;
  return scanner->copy != NULL ? MAX (quiet_ns, scanner->started_ns - sighting->changed_ns)
                               : quiet_ns;
}

/* Whether nothing in the copy is newer than a reload, so that no eviction has followed it. Its
 * event may have been read late, but its end also changed the directory that held its backup. */
static bool
is_as_reloaded (Look *look, const Sighting *sighting)
{
  const Target *target = &look->target;
  for (guint i = 0; i < target->places.n && sighting->changed_ns <= look->reloaded_ns; i++)
    {
      g_autofree char *path = g_build_filename (target->places.roots[i], target->table, NULL);
      struct stat status;
      if (enter_root (target->places.roots[i], look) && stat (path, &status) == 0
          && sighting->changed_ns <= timespec_ns (status.st_mtim))
        return true;
    }
  return false;
}

/* Sets the look's segment from a readable copy. Returns the quiet that it takes to believe that. */
static gint64
judge_copy (Look *look, Scanner *scanner, Sighting *sighting, Segment *memory, gint64 quiet_ns)
{
  SegmentStats *stats = scanner->stats;
  bool whole = scanner->observation.gap == NULL;
  bool being_saved = !scanner->metadata->segment.ends_in_newline && quiet_ns < QUIET_HIDDEN_NS;
  bool outlasted = whole && !sighting->astray && quiet_ns >= QUIET_MARKED_NS;
  bool unsettled = being_saved || (sighting->unsettled && !outlasted);
  if (being_saved)
    sighting->stat_cache->expires_ns = 0;
  else if (unsettled && whole)
    sighting->stat_cache->expires_ns =
        MIN (sighting->stat_cache->expires_ns,
             scanner->started_ns + QUIET_MARKED_NS - MIN (quiet_ns, QUIET_MARKED_NS));

  if (unsettled && memory != NULL && !memory->info.provisional)
    {
      look->kept = true;
      look->segment = sighting->astray ? hold (scanner, memory) : segment_ref (memory);
      if (being_saved && look->patience != PATIENCE_NONE)
        look->wait_ns = RECHECK_NS;
      return sighting->astray ? QUIET_HIDDEN_NS : 0;
    }

  bool dropped = refresh (scanner, memory) && !is_as_reloaded (look, sighting);
  stats->info.provisional = unsettled;
  inspect_if_due (look, scanner, memory);
  look->segment = segment_new (stats);

  if (dropped && look->patience == PATIENCE_START)
    look->patience = PATIENCE_FULL;
  if (dropped)
    return QUIET_DROPPED_NS;
  if (!whole && !unsettled)
    return QUIET_PARTIAL_NS;
  return sighting->from_backup || look->waited_ns >= RESTLESS_NS ? 0 : QUIET_WHOLE_NS;
}

/* A move between tiers can slip past a walk of its places, and no event tells a command so. */
static bool
may_have_missed (const Look *look, const Sighting *sighting)
{
  return look->patience == PATIENCE_NONE && sighting->sight == SIGHT_NO_SEGMENT
         && (look->previous != NULL || look->target.presence != sighting->presence)
         && look->waited_ns < COMMAND_RETRIES_NS;
}

static void
judge (Look *look, Scanner *scanner, Sighting *sighting)
{
  gint64 quiet_ns = measure_quiet (look, scanner, sighting), needed_ns = QUIET_GONE_NS;
  g_autoptr (Segment) memory =
      sighting->sight != SIGHT_NO_SEGMENT ? find_memory (look, scanner) : NULL;
  if (sighting->sight == SIGHT_COPY)
    needed_ns = judge_copy (look, scanner, sighting, memory, quiet_ns);
  else if (sighting->sight == SIGHT_HIDDEN)
    {
      look->segment = hold (scanner, memory);
      needed_ns = QUIET_HIDDEN_NS;
    }

  bool same = look->segment == NULL || look->previous == NULL
                  ? look->segment == look->previous
                  : look->segment->digest == look->previous->digest
                        && look->segment->info.provisional == look->previous->info.provisional;
  if (!same && look->patience == PATIENCE_FULL && quiet_ns < needed_ns)
    look->wait_ns = needed_ns - quiet_ns;
  else if (may_have_missed (look, sighting) && quiet_ns < RETRY_NS)
    look->wait_ns = RETRY_NS;
}

static void
judge_blocked (Look *look, Scanner *scanner)
{
  if (look->disk != DISK_HUNG)
    {
      look->wait_ns = RETRY_SLOWLY_NS;
      return;
    }
  if (look->previous == NULL
      && (look->target.table == NULL || name_is_work_area (look->target.name)))
    return;
  g_ptr_array_set_size (scanner->stats->problems, 0);
  segment_stats_add_problem (scanner->stats, PROBLEM_TIER_UNREACHABLE, NULL, UNKNOWN,
                             "its disk has not answered for %d seconds", POOL_HUNG_SECONDS);
  look->segment = hold (scanner, look->previous);
  look->kept = true;
}

static bool
must_retry (Look *look, const Scanner *scanner)
{
  look->transient_error = scanner->transient_error;
  if ((!scanner->moved && scanner->transient_error == 0)
      || (look->patience == PATIENCE_NONE && look->waited_ns >= COMMAND_RETRIES_NS))
    return false;
  look->wait_ns =
      scanner->transient_error != 0 && look->patience != PATIENCE_NONE ? RETRY_SLOWLY_NS : RETRY_NS;
  return true;
}

static bool
needs_recheck (const Scanner *scanner, const Sighting *sighting)
{
  for (guint i = 0; i < scanner->walk->n_tops; i++)
    {
      gint64 changed_ns = walk_top_entry (scanner->walk, &scanner->walk->tops[i])->changed_ns;
      gint64 age_ns = scanner->started_ns - MAX (changed_ns, 0);
      /* The end of work inside a segment that has no watch raises no event. */
      if (!fingerprint_is_reliable (changed_ns, scanner->started_ns)
          || (sighting->unsettled && age_ns >= 0 && age_ns < RECHECK_UNSETTLED_FOR_NS))
        return true;
    }
  return false;
}

void
look_run (Look *look, Scanner *scanner)
{
  gint64 started_ns = look->patience == PATIENCE_FULL ? clock_thread_ns () : 0;
  if ((look->unchanged = is_unchanged (look)))
    {
      look->check_ns = started_ns != 0 ? clock_thread_ns () - started_ns : 0;
      return;
    }

  Sighting sighting;
  take_sighting (look, scanner, &sighting);
  if (sighting.sight == SIGHT_BLOCKED)
    {
      judge_blocked (look, scanner);
      return;
    }

  look->was_read = scanner->copy != NULL;
  look->has_stat_cache = scanner->transient_error == 0;
  look->stat_cache = sighting.stat_cache;
  look->presence = sighting.presence;
  look->tier_root = sighting.tier_root;
  look->places = scanner->places;
  if (must_retry (look, scanner))
    return;
  judge (look, scanner, &sighting);
  if (must_retry (look, scanner))
    return;

  watch (look, look->stat_cache);
  if (needs_recheck (scanner, &sighting))
    look->recheck_ns = RECHECK_NS;
}

void
look_inspect (Look *look, Scanner *scanner)
{
  Sighting sighting;
  take_sighting (look, scanner, &sighting);
  look->stat_cache = sighting.stat_cache;
  const SegmentInfo *info = &scanner->stats->info;
  if (sighting.sight != SIGHT_COPY || scanner->moved
      || info->data_fingerprint != look->previous->info.data_fingerprint)
    return;
  refresh (scanner, look->previous);
  scanner->stats->info.provisional = look->previous->info.provisional;
  scanner->stats->info.crc = look->previous->info.crc;
  copy_inspect (scanner, false, admit_in_time, &look->context->throttle);
  look->segment = segment_new (scanner->stats);
}

void
look_clear (Look *look)
{
  g_clear_pointer (&look->previous, segment_unref);
  g_clear_pointer (&look->previous_stat_cache, stat_cache_unref);
  g_clear_pointer (&look->stat_cache, stat_cache_unref);
  g_clear_pointer (&look->segment, segment_unref);
}
