#include "catalog.h"

#include "base/fd.h"
#include "scan/listing.h"

/* Downloads and consuming segments change all the time, and only diskUsage.json shows them. So
 * their scans can wait this long. */
#define WORK_AREA_DELAY_NS SECOND_NS

typedef struct
{
  TableState state;
  GHashTable *segments; /* of SegmentState, by name */

  /* The totals. Each update changes them by its difference. */
  GArray *usage; /* of TableUsage, one for each filesystem */
  GHashTable *caches_with_problems;
  TableDraft *draft; /* NULL if no segment has changed since the last table was built */
  guint n_segments;
} TableEntry;

#define ENTRY(table) ((TableEntry *)(table))

struct Catalog
{
  const Context *context;
  Scheduler *scheduler;
  GPtrArray *tables;
  GHashTable *by_key;
  CatalogCounts counts;
  bool logs_changes;
  UninspectedFunc on_uninspected;
  gpointer user_data;
};

static void
segment_state_free (SegmentState *state)
{
  g_clear_pointer (&state->segment, segment_unref);
  g_clear_pointer (&state->stat_cache, stat_cache_unref);
  g_free (state->notes);
  g_free (state);
}

static void
table_entry_free (TableEntry *entry)
{
  g_clear_pointer (&entry->state.latest, table_unref);
  g_free (entry->state.dir_states);
  g_hash_table_unref (entry->segments);
  g_array_unref (entry->usage);
  g_hash_table_unref (entry->caches_with_problems);
  g_clear_pointer (&entry->draft, table_draft_free);
  g_free (entry);
}

Catalog *
catalog_new (const Context *context, Scheduler *scheduler)
{
  Catalog *catalog = g_new (Catalog, 1);
  *catalog = (Catalog){ context, scheduler,
                        g_ptr_array_new_with_free_func ((GDestroyNotify)table_entry_free),
                        .by_key = g_hash_table_new (g_str_hash, g_str_equal) };
  return catalog;
}

void
catalog_free (Catalog *catalog)
{
  g_autoptr (GPtrArray) states = catalog_list_segments (catalog, NULL);
  for (guint i = 0; i < states->len; i++)
    scheduler_remove (catalog->scheduler, ((SegmentState *)states->pdata[i])->task);
  g_hash_table_unref (catalog->by_key);
  g_ptr_array_unref (catalog->tables);
  g_free (catalog);
}

void
catalog_on_uninspected (Catalog *catalog, UninspectedFunc func, gpointer user_data)
{
  catalog->on_uninspected = func;
  catalog->user_data = user_data;
}

bool
catalog_log_changes (Catalog *catalog, bool enabled)
{
  bool before = catalog->logs_changes;
  catalog->logs_changes = enabled;
  return before;
}

const GPtrArray *
catalog_tables (const Catalog *catalog)
{
  return catalog->tables;
}

CatalogCounts
catalog_counts (const Catalog *catalog)
{
  return catalog->counts;
}

void
catalog_note_change (Catalog *catalog)
{
  catalog->counts.changes++;
}

TableState *
catalog_find_table (const Catalog *catalog, const char *key)
{
  return g_hash_table_lookup (catalog->by_key, key);
}

TableState *
catalog_add_table (Catalog *catalog, const char *name, const char *root)
{
  TableEntry *entry = g_new (TableEntry, 1);
  *entry = (TableEntry){
    { name, { 1, { root } }, .dir_states = g_new0 (DirState, 1) },
    g_hash_table_new_full (g_str_hash, g_str_equal, NULL, (GDestroyNotify)segment_state_free),
    .usage = g_array_new (false, false, sizeof (TableUsage)),
    .caches_with_problems = g_hash_table_new (NULL, NULL),
  };
  g_hash_table_insert (catalog->by_key, (gpointer)(name ?: root), entry);
  g_ptr_array_add (catalog->tables, entry);
  return &entry->state;
}

void
catalog_drop_if_gone (Catalog *catalog, TableState *table)
{
  bool gone = table->name != NULL && g_hash_table_size (ENTRY (table)->segments) == 0;
  for (guint dir = 0; dir < table->dirs.n; dir++)
    gone &= table->dir_states[dir].listing == LISTING_IDLE
            && errno_is_absence (table->dir_states[dir].error);
  if (!gone)
    return;
  g_hash_table_remove (catalog->by_key, table->name);
  g_ptr_array_remove (catalog->tables, table);
  catalog_note_change (catalog);
}

static void
add_to_list (gpointer name G_GNUC_UNUSED, gpointer state, gpointer list)
{
  g_ptr_array_add (list, state);
}

GPtrArray *
catalog_list_segments (const Catalog *catalog, const TableState *table)
{
  GPtrArray *list = g_ptr_array_new ();
  if (table != NULL)
    g_hash_table_foreach (ENTRY (table)->segments, add_to_list, list);
  for (guint i = 0; table == NULL && i < catalog->tables->len; i++)
    g_hash_table_foreach (ENTRY (catalog->tables->pdata[i])->segments, add_to_list, list);
  return list;
}

SegmentState *
table_state_find (const TableState *table, const char *name)
{
  return g_hash_table_lookup (ENTRY (table)->segments, name);
}

SegmentState *
catalog_find_segment (const Catalog *catalog, const SegmentInfo *info)
{
  const TableState *table = catalog_find_table (catalog, info->table);
  return table != NULL ? table_state_find (table, info->name) : NULL;
}

static bool
is_work_area (const SegmentState *state)
{
  return state->segment == NULL && (state->table->name == NULL || name_is_work_area (state->name));
}

static void
set_pending (Catalog *catalog, SegmentState *state)
{
  if (!is_work_area (state))
    scheduler_set_pending (catalog->scheduler, state->task, true);
}

static gint64
adjust_delay (const Catalog *catalog, const SegmentState *state, gint64 delay_ns)
{
  bool may_wait =
      delay_ns > 0 && catalog->context->phase == PHASE_FOLLOWING && is_work_area (state);
  return may_wait ? WORK_AREA_DELAY_NS : delay_ns;
}

SegmentState *
catalog_ensure_segment (Catalog *catalog, TableState *table, const char *name)
{
  SegmentState *state = table_state_find (table, name);
  if (state != NULL)
    return state;
  gsize size = strlen (name) + 1;
  state = g_malloc0 (sizeof *state + size);
  state->table = table;
  g_hash_table_insert (ENTRY (table)->segments, memcpy (state->name, name, size), state);
  catalog->counts.names++;
  catalog->counts.unscanned_names++;

  /* A root's other entries go last, because they may turn out to be tier directories. */
  bool following = catalog->context->phase == PHASE_FOLLOWING;
  state->task = scheduler_add (catalog->scheduler, state, following ? REASON_WATCH : REASON_CHECK,
                               table->name == NULL);
  if (following)
    set_pending (catalog, state);
  return state;
}

void
catalog_rescan (Catalog *catalog, SegmentState *state, gint64 delay_ns)
{
  set_pending (catalog, state);
  scheduler_note_change (catalog->scheduler, state->task, adjust_delay (catalog, state, delay_ns));
}

void
catalog_check (Catalog *catalog, SegmentState *state)
{
  set_pending (catalog, state);
  if (task_is_running (state->task))
    catalog_rescan (catalog, state, 0);
  scheduler_check (catalog->scheduler, state->task, REASON_CHECK);
}

void
catalog_finish_scan (Catalog *catalog, SegmentState *state, Outcome outcome)
{
  if (outcome.retry_ns > 0)
    set_pending (catalog, state);
  outcome.retry_ns = adjust_delay (catalog, state, outcome.retry_ns);
  outcome.recheck_ns = adjust_delay (catalog, state, outcome.recheck_ns);
  if (!scheduler_finish (catalog->scheduler, state->task, outcome))
    return;
  g_clear_pointer (&state->notes, g_free);
  if (state->segment != NULL || state->stat_cache != NULL)
    return;

  TableState *table = state->table;
  scheduler_remove (catalog->scheduler, state->task);
  g_hash_table_remove (ENTRY (table)->segments, state->name);
  catalog->counts.names--;
  catalog_drop_if_gone (catalog, table);
}

bool
catalog_may_change (const Catalog *catalog, const SegmentState *state)
{
  const Context *context = catalog->context;
  gint64 now = time (NULL);
  return state->segment == NULL || context->phase == PHASE_COMMAND
         || (state->segment->mtime != now
             && (context->epoch != now || context->phase != PHASE_FOLLOWING));
}

ScanNotes *
segment_state_notes (SegmentState *state)
{
  return state->notes ?: (state->notes = g_new0 (ScanNotes, 1));
}

bool
segment_state_is_uninspected (const Catalog *catalog, const SegmentState *state)
{
  return catalog->context->mode == COMPRESSION_FULL && state->segment != NULL
         && !state->segment->info.inspected && state->record != RECORD_NEW
         && state->record != RECORD_KEPT;
}

/* Returns: (transfer full): @found with the right mtime, or @before if the two are equal. */
static Segment *
choose_version (Segment *found, Segment *before)
{
  if (found == NULL)
    return NULL;
  if (segments_hold_the_same (found, before))
    return segment_ref (before);
  /* A segment that has an mtime may be shared, and then must not change. */
  Segment *version = found->mtime == 0 ? segment_ref (found) : segment_copy (found);
  version->mtime = segments_show_the_same (found, before) ? before->mtime : time (NULL);
  return version;
}

static void
update_ledger (const Catalog *catalog, const SegmentState *state, Segment *after, StatCache *cache,
               RecordState record)
{
  Ledger *ledger = catalog->context->ledger;
  Segment *before = state->segment;
  /* A stored stat cache lets the next run skip the scan. So it is stored only with a segment that
   * was read from the files which it describes. */
  StatCache *stored = record == RECORD_CURRENT ? cache : NULL;
  const StatCache *old =
      state->record == RECORD_NEW || state->record == RECORD_CURRENT ? state->stat_cache : NULL;
  bool same_cache = stored == old
                    || (stored != NULL && old != NULL && stored->fingerprint == old->fingerprint
                        && stored->expires_ns == old->expires_ns);
  if (before != NULL && (after == NULL || after->info.crc != before->info.crc))
    ledger_put_gone (ledger, before);
  if (after != NULL && (after != before || !same_cache))
    ledger_put (ledger, after, stored);
  if (catalog->logs_changes && !segments_show_the_same (before, after))
    ledger_log_changes (ledger, before, after);
}

static void
replace_segment (TableEntry *entry, Segment *before, Segment *after)
{
  if (before == after)
    return;
  if (entry->draft == NULL)
    entry->draft = table_draft_new (entry->state.name, entry->state.latest);
  table_draft_replace (entry->draft, before, after);
  entry->n_segments += (after != NULL) - (before != NULL);
}

static void
add_usage (const Catalog *catalog, TableEntry *entry, const BucketUsage *term, int sign)
{
  const TableUsage empty = { catalog->context->dirs->server, term->mount_point,
                             .table = entry->state.name };
  guint i = 0;
  while (i < entry->usage->len
         && g_array_index (entry->usage, TableUsage, i).mount_point != term->mount_point)
    i++;
  if (i == entry->usage->len)
    g_array_append_val (entry->usage, empty);

  Usage *buckets = g_array_index (entry->usage, TableUsage, i).buckets;
  buckets[term->bucket].apparent += sign * (Sum)term->apparent;
  buckets[term->bucket].allocated += sign * (Sum)term->allocated;
  if (sign < 0 && memcmp (buckets, empty.buckets, sizeof empty.buckets) == 0)
    g_array_remove_index_fast (entry->usage, i);
}

static void
replace_usage (const Catalog *catalog, TableEntry *entry, const StatCache *before,
               const StatCache *after)
{
  if (before == after)
    return;
  for (guint i = 0; before != NULL && i < before->n_usages; i++)
    add_usage (catalog, entry, &before->usages[i], -1);
  for (guint i = 0; after != NULL && i < after->n_usages; i++)
    add_usage (catalog, entry, &after->usages[i], 1);
  g_hash_table_remove (entry->caches_with_problems, before);
  if (after != NULL && after->problems != NULL)
    g_hash_table_add (entry->caches_with_problems, (gpointer)after);
}

void
catalog_update (Catalog *catalog, SegmentState *state, Segment *segment, StatCache *stat_cache,
                RecordState record)
{
  TableState *table = state->table;
  Segment *after = choose_version (segment, state->segment);
  StatCache *cache = table->is_alias ? NULL : stat_cache_ref (stat_cache);
  update_ledger (catalog, state, after, cache, record);

  CatalogCounts *counts = &catalog->counts;
  bool is_new = state->record == RECORD_NEW;
  counts->updates++;
  counts->unscanned_names -= is_new;
  counts->segment_changes += !segments_show_the_same (state->segment, after);
  counts->changes +=
      is_new || after != state->segment || !stat_caches_show_the_same (cache, state->stat_cache);
  counts->segments += (after != NULL) - (!is_new && state->segment != NULL);
  counts->uninspected_segments -= segment_state_is_uninspected (catalog, state);
  replace_segment (ENTRY (table), is_new ? NULL : state->segment, after);
  replace_usage (catalog, ENTRY (table), is_new ? NULL : state->stat_cache, cache);

  g_clear_pointer (&state->segment, segment_unref);
  g_clear_pointer (&state->stat_cache, stat_cache_unref);
  state->segment = after;
  state->stat_cache = cache;
  state->record = record;
  if (!segment_state_is_uninspected (catalog, state))
    return;
  counts->uninspected_segments++;
  if (catalog->on_uninspected != NULL)
    catalog->on_uninspected (state, catalog->user_data);
}

bool
catalog_replace (Catalog *catalog, SegmentState *state, Segment *segment, bool rescan)
{
  if (task_is_running (state->task) || !catalog_may_change (catalog, state))
    return false;
  catalog_update (catalog, state, segment, state->stat_cache,
                  rescan ? RECORD_OUTDATED : state->record);
  if (rescan)
    catalog_rescan (catalog, state, 0);
  return true;
}

bool
table_state_is_shown (const TableState *table)
{
  const DirState *first_dir = &table->dir_states[0];
  bool has_directory =
      (first_dir->listed_ns != 0 || first_dir->error != 0) && !errno_is_absence (first_dir->error);
  return table->name != NULL && (has_directory || ENTRY (table)->n_segments > 0);
}

bool
table_state_rebuild (TableState *table)
{
  TableDraft *draft = g_steal_pointer (&ENTRY (table)->draft);
  if (draft == NULL && (table->latest != NULL || !table_state_is_shown (table)))
    return false;
  Table *latest = table_draft_finish (draft ?: table_draft_new (table->name, NULL));
  g_clear_pointer (&table->latest, table_unref);
  table->latest = latest;
  return true;
}

void
catalog_describe_table (const Catalog *catalog, const TableState *table, GArray *usage,
                        GPtrArray *problems)
{
  g_array_append_vals (usage, ENTRY (table)->usage->data, ENTRY (table)->usage->len);
  GHashTableIter iterator;
  g_hash_table_iter_init (&iterator, ENTRY (table)->caches_with_problems);
  for (gpointer cache; g_hash_table_iter_next (&iterator, &cache, NULL);)
    problem_array_extend (problems, ((StatCache *)cache)->problems);

  for (guint dir = 0; dir < table->dirs.n; dir++)
    {
      /* A missing tier or table directory is normal, but a missing data directory is a problem. */
      int error = table->dir_states[dir].error;
      if (error == 0 || (errno_is_absence (error) && table != catalog->tables->pdata[0]))
        continue;
      bool is_dangling = error == LISTING_DANGLING;
      g_autofree char *path = g_build_filename (table->dirs.roots[dir], table->name, NULL);
      g_autofree char *detail =
          g_strconcat ("the directory cannot be listed: ",
                       error == ETIMEDOUT ? "its disk does not answer" : g_strerror (error), NULL);
      g_ptr_array_add (problems,
                       problem_new (&(Problem){
                           .kind = is_dangling ? PROBLEM_TIER_UNREACHABLE : PROBLEM_UNREADABLE,
                           .server = catalog->context->dirs->server,
                           .table = table->name,
                           .path = path,
                           .size = UNKNOWN,
                           .detail = is_dangling ? DANGLING_TABLE_DETAIL : detail }));
    }
}
