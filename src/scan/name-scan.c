#include "base/clock.h"
#include "name-files.h"
#include "segment/inspect.h"

#define RECHECK_UNSETTLED_FOR_NS (10 * SECOND_NS)

static void
top_entry_free (TopEntry *top)
{
  file_tree_free (top->tree);
  g_free (top);
}

static NameFiles *
name_files_new (const ScanTarget *target)
{
  NameFiles *files = g_new0 (NameFiles, 1);
  files->target = target;
  files->tops = g_ptr_array_new_with_free_func ((GDestroyNotify)top_entry_free);
  files->expires_ns = NEVER;
  files->needed = entries_in_dir (0);

  const NameLocation *location = &target->location;
  NameScan *scan = &files->scan;
  scan->table_dirs = location->table_dirs;
  scan->signs = target->signs;
  scan->problems = problem_array_new ();
  scan->started_ns = clock_file_ns ();
  scan->changed_ns = NO_TIME;
  scan->info = SEGMENT_INFO_INIT;
  scan->info.server = location->dirs->server;
  scan->info.table = location->table;
  scan->info.name = location->name;
  scan->info.tier = location->dirs->default_tier;
  scan->info.mode = target->mode;
  return files;
}

void
name_scan_free (NameScan *scan)
{
  g_clear_pointer (&scan->observation, observation_free);
  g_clear_pointer (&scan->stat_cache, stat_cache_unref);
  g_ptr_array_unref (scan->problems);
  g_ptr_array_unref (((NameFiles *)scan)->tops);
  g_free (scan);
}

/* Returns NULL if the entries that were listed turn out to be out of date. */
static NameFiles *
walk_and_read (SegmentReader *reader, const ScanTarget *target, bool walk_all)
{
  const NameLocation *location = &target->location;
  NameFiles *files = name_files_new (target);
  for (guint dir = 0; dir < location->table_dirs.n; dir++)
    name_files_walk (files, dir, walk_all ? G_MAXUINT64 : location->entries);
  bool as_listed =
      (files->scan.entries | (files->blocked & location->entries)) == location->entries;
  if ((walk_all || as_listed) && (location->table == NULL || find_copy (files, reader, walk_all)))
    return files;
  name_scan_free (&files->scan);
  return NULL;
}

static bool
needs_recheck (const NameFiles *files)
{
  const NameScan *scan = &files->scan;
  for (guint i = 0; i < files->tops->len; i++)
    {
      gint64 changed_ns = top_entry (files->tops->pdata[i])->changed_ns;
      gint64 age_ns = scan->started_ns - MAX (changed_ns, 0);
      /* If the segment has no watch, no event will say that Pinot's work in it has ended. */
      if (!fingerprint_is_reliable (changed_ns, scan->started_ns)
          || (scan->unsettled && age_ns >= 0 && age_ns < RECHECK_UNSETTLED_FOR_NS))
        return true;
    }
  return false;
}

/* A missing directory can come back, and an I/O error can pass, with no change to any file. */
static bool
may_recover_without_change (const NameScan *scan)
{
  const GPtrArray *problems = scan->observation != NULL ? scan->observation->problems : NULL;
  for (guint i = 0; problems != NULL && i < problems->len; i++)
    if (((Problem *)problems->pdata[i])->kind == PROBLEM_UNREADABLE)
      return true;
  return scan->problems->len > 0 || scan->found == FOUND_NO_COPY;
}

NameScan *
name_scan (SegmentReader *reader, const ScanTarget *target)
{
  NameFiles *files = target->listed_ns != 0 ? walk_and_read (reader, target, false) : NULL;
  if (files == NULL)
    files = walk_and_read (reader, target, true);

  NameScan *scan = &files->scan;
  if (files->blocked & (target->location.entries | scan->entries | files->needed))
    scan->found = FOUND_BLOCKED;
  if (scan->found == FOUND_BLOCKED || scan->entries == 0)
    return scan;

  name_usage_count (files);
  scan->stat_cache = stat_cache_of_files (files);
  scan->stat_cache->expires_ns =
      may_recover_without_change (scan) ? 0 : MIN (scan->stat_cache->expires_ns, files->expires_ns);
  scan->stat_cache->problems = g_steal_pointer (&files->other_problems);
  if (needs_recheck (files))
    scan->recheck_ns = RECHECK_NS;
  files->saw_change =
      scan->changed_ns >= scan->started_ns && scan->changed_ns <= g_get_real_time () * 1000;
  return scan;
}

bool
name_scan_saw_change (const NameScan *scan)
{
  const NameFiles *files = (const NameFiles *)scan;
  bool saw_change = files->saw_change;
  for (guint i = 0; i < files->tops->len; i++)
    saw_change |= ((TopEntry *)files->tops->pdata[i])->tree->changed;
  return saw_change;
}

int
name_scan_transient_error (const NameScan *scan)
{
  const GPtrArray *tops = ((const NameFiles *)scan)->tops;
  int error = 0;
  for (guint i = 0; i < tops->len && error == 0; i++)
    error = ((TopEntry *)tops->pdata[i])->tree->transient_error;
  return error;
}

SegmentStats *
name_scan_refresh (NameScan *scan, const Segment *memory, InspectPlan plan)
{
  NameFiles *files = (NameFiles *)scan;
  Observation *observation = scan->observation;
  problem_array_extend (observation->problems, scan->problems);
  if (observation->metadata == NULL)
    return refresh_stats (observation, &scan->signs, memory);

  bool is_inspected = memory != NULL && memory->info.inspected
                      && memory->info.data_fingerprint == observation->info.data_fingerprint;
  InspectLevel level =
      is_inspected || scan->info.mode != COMPRESSION_FULL ? INSPECT_NOTHING : plan.level;
  bool complete = true;
  if (memory != NULL && memory->info.has_zeroed_entries)
    complete = inspect_markers (observation);
  files->copy->tree->before_read = plan.before_read;
  files->copy->tree->before_read_data = plan.user_data;
  if (level == INSPECT_ALL && (memory == NULL || !memory->info.has_zeroed_entries))
    complete = inspect_markers (observation);

  SegmentStats *stats = refresh_stats (observation, &scan->signs, memory);
  /* If the rule used only remembered stats, the files have nothing to add. */
  if (level == INSPECT_NOTHING
      || stats->info.data_fingerprint != observation->info.data_fingerprint)
    return stats;
  complete = complete && inspect_values (observation, stats, level == INSPECT_MISSING);
  stats->info.inspected = complete && level == INSPECT_ALL;
  files->saw_change |= !complete && level == INSPECT_ALL;
  return stats;
}
