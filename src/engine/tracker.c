/* The tracker's looks: when each name gets one, and what its result changes. */
#include "engine/tracker.h"

#include "base/digest.h"

/* Enough to keep the threads busy between two steps. */
#define MAX_LOOKS_IN_FLIGHT 1024
/* Beyond these, changes come in bulk and need not wake anyone one by one. */
#define MAX_URGENT_LOOKS 64
#define STEP_NS (5 * MILLISECOND_NS)
#define SLOW_STEP_NS (100 * MILLISECOND_NS)

/* Downloads and consuming segments change all the time, and only diskUsage.json shows them. */
#define WORK_AREA_DELAY_NS SECOND_NS

/* A sweep spends at most this share of the time on a name that is slow to walk. */
#define REST_PER_WORK 200

#define SETTINGS_SCOPE "/settings"

typedef struct
{
  Job job;
  Tracker *tracker;
  Slot *slot;
  Look look;
  char name[];
} LookJob;

static void
move_to (Slot *slot, GQueue *queue)
{
  if (slot->queue != NULL)
    g_queue_unlink (slot->queue, &slot->link);
  if ((slot->queue = queue) != NULL)
    g_queue_push_tail_link (queue, &slot->link);
}

static bool
is_work_area (const Slot *slot)
{
  return slot->segment == NULL && (slot->shelf->table == NULL || name_is_work_area (slot->name));
}

static void
set_pending (Tracker *tracker, Slot *slot, bool pending)
{
  pending = pending && !is_work_area (slot);
  tracker->pending += pending - slot->pending;
  slot->pending = pending;
}

static Wait *
wait_of (Slot *slot)
{
  return slot->wait ?: (slot->wait = g_new0 (Wait, 1));
}

static int
compare_timers (gconstpointer a, gconstpointer b, gpointer user_data G_GNUC_UNUSED)
{
  gint64 x = ((const Slot *)a)->wait->due_ns, y = ((const Slot *)b)->wait->due_ns;
  return (x > y) - (x < y);
}

/* A timer only ever moves forward, so that constant change cannot put a look off. */
static void
set_timer (Tracker *tracker, Slot *slot, gint64 delay_ns)
{
  Wait *wait = wait_of (slot);
  gint64 due_ns = clock_steady_ns () + delay_ns;
  if (wait->timer != NULL && wait->due_ns <= due_ns)
    return;
  g_clear_pointer (&wait->timer, g_sequence_remove);
  wait->due_ns = due_ns;
  wait->timer = g_sequence_insert_sorted (tracker->timers, slot, compare_timers, NULL);
  move_to (slot, NULL);
}

void
tracker_touch (Tracker *tracker, Slot *slot, gint64 delay_ns)
{
  slot->changed = slot->watch = true;
  set_pending (tracker, slot, true);
  if (wait_of (slot)->since_ns == 0)
    slot->wait->since_ns = clock_steady_ns ();
  if (delay_ns > 0 && tracker->patience == PATIENCE_FULL && is_work_area (slot))
    delay_ns = WORK_AREA_DELAY_NS;
  if (!slot->busy)
    set_timer (tracker, slot, delay_ns);
}

void
tracker_check (Tracker *tracker, Slot *slot)
{
  if (slot->queue == &tracker->resting)
    move_to (slot, &tracker->due);
}

void
tracker_doubt (Tracker *tracker, Slot *slot)
{
  if (slot->busy)
    tracker_touch (tracker, slot, 0);
  set_pending (tracker, slot, true);
  tracker_check (tracker, slot);
}

Slot *
tracker_slot (Tracker *tracker, Shelf *shelf, const char *name)
{
  Slot *slot = shelf_find_slot (shelf, name);
  if (slot != NULL)
    return slot;
  slot = shelf_add_slot (shelf, name);
  slot->watch = tracker->patience == PATIENCE_FULL;
  tracker->uncounted++;
  move_to (slot, shelf->table != NULL ? &tracker->due : &tracker->strays);
  if (tracker->patience == PATIENCE_FULL)
    set_pending (tracker, slot, true);
  return slot;
}

Slot *
tracker_find_slot (const Tracker *tracker, const char *table, const char *name)
{
  const Shelf *shelf = g_hash_table_lookup (tracker->tables, table);
  return shelf != NULL ? shelf_find_slot (shelf, name) : NULL;
}

bool
tracker_may_change (const Tracker *tracker, const Slot *slot)
{
  gint64 now = time (NULL);
  return slot->segment == NULL || tracker->patience == PATIENCE_NONE
         || (slot->segment->mtime != now
             && (tracker->epoch != now || tracker->patience != PATIENCE_FULL));
}

static bool
shows_the_same (const Segment *a, const Segment *b)
{
  return a == b || (a != NULL && b != NULL && a->digest == b->digest);
}

/* Returns: (transfer full): @segment, or a copy if it is shared, with the right mtime. */
static Segment *
date_segment (Segment *segment, const Segment *before)
{
  Segment *dated = segment->mtime == 0
                       ? segment_ref (segment)
                       : segment_restore (
                           &segment->info, segment->shape, segment->packed, segment->packed_length,
                           segment->problems != NULL ? g_ptr_array_ref (segment->problems) : NULL);
  dated->mtime = shows_the_same (segment, before) ? before->mtime : time (NULL);
  return dated;
}

static bool
remembers_the_same (const Segment *a, const Segment *b)
{
  return shows_the_same (a, b)
         && (a == b
             || (a->info.provisional == b->info.provisional
                 && a->info.inspected == b->info.inspected
                 && a->info.data_stamp == b->info.data_stamp
                 && a->info.tier_root == b->info.tier_root));
}

static bool
trace_is_the_same (const Trace *a, const Trace *b)
{
  return a == b
         || (a != NULL && b != NULL && a->fingerprint == b->fingerprint
             && a->expires_ns == b->expires_ns);
}

static void
note_if_awaiting_values (Tracker *tracker, Slot *slot)
{
  bool awaits = tracker->context.mode == COMPRESSION_FULL && slot->segment != NULL
                && !slot->segment->info.inspected && !slot->kept;
  tracker->awaiting_values += awaits - slot->awaits_values;
  slot->awaits_values = awaits;
  if (awaits && !slot->inspecting && tracker->to_inspect != NULL)
    {
      slot->inspecting = true;
      g_ptr_array_add (tracker->to_inspect, segment_ref (slot->segment));
    }
}

static void
update (Tracker *tracker, Slot *slot, Segment *found, Trace *trace)
{
  if (slot->shelf->is_alias)
    trace = NULL;
  Ledger *ledger = tracker->context.ledger;
  Segment *before = slot->segment;
  g_autoptr (Segment) dated =
      found != NULL && !remembers_the_same (found, before) ? date_segment (found, before) : NULL;
  Segment *after = found == NULL ? NULL : dated ?: before;

  if (before != NULL && (after == NULL || after->info.crc != before->info.crc))
    ledger_put_gone (ledger, before);
  if (after != NULL && (after != before || !trace_is_the_same (trace, slot->trace)))
    ledger_put (ledger, after, slot->stale_trace ? NULL : trace);
  if (!shows_the_same (before, after))
    {
      tracker->changed_segments++;
      if (tracker->logs_changes)
        ledger_log_changes (ledger, before, after);
    }

  tracker->changed |= !slot->counted || after != before || !traces_look_alike (trace, slot->trace);
  tracker->uncounted -= !slot->counted;
  tracker->updates++;
  slot_set (slot, tracker->context.site->server, after, trace);
  note_if_awaiting_values (tracker, slot);
}

void
tracker_amend (Tracker *tracker, Slot *slot, Segment *segment)
{
  update (tracker, slot, segment, slot->trace);
}

/* The look may have numbered a new place otherwise than the shelf now does. */
static void
take_presence (Tracker *tracker, Slot *slot, const Look *look)
{
  Presence presence = 0, considered = 0;
  for (guint i = 0; i < look->places.n; i++)
    {
      Presence parts = look->presence >> i * N_PARTS & presence_in_place (0);
      int place = i < look->subject.places.n
                      ? (int)i
                      : tracker_place (tracker, slot->shelf, look->places.roots[i]);
      if (place < 0)
        continue;
      presence |= parts << place * N_PARTS;
      considered |= presence_in_place (place);
    }
  slot->presence = presence | (slot->presence & ~considered);

  if (look->tier_root != NULL
      && !g_hash_table_contains (tracker->context.ledger->tier_directories, look->tier_root))
    {
      ledger_put_tier_directory (tracker->context.ledger, look->tier_root);
      tracker_root (tracker, site_root (tracker->context.site, look->tier_root));
    }
}

/* Returns how long to wait before looking again, or 0 if the look was conclusive. */
static gint64
take_result (Tracker *tracker, Slot *slot, const Look *look)
{
  tracker->segments_read += look->was_read;
  if (look->passing_error != 0 && look->wait_ns == 0)
    tracker->shortage = look->passing_error;
  if (look->unchanged)
    {
      if (!slot->counted)
        update (tracker, slot, slot->segment, slot->trace);
      return 0;
    }

  gint64 wait_ns = look->wait_ns;
  if (wait_ns == 0 && !shows_the_same (look->segment, slot->segment)
      && !tracker_may_change (tracker, slot))
    wait_ns = clock_until_next_second_ns ();
  if (look->has_trace)
    take_presence (tracker, slot, look);

  /* The disk usage is true at once, but the trace then vouches for figures that were not taken. */
  slot->stale_trace = wait_ns > 0 || !look->has_trace;
  if (wait_ns == 0)
    slot->kept = look->kept;
  update (tracker, slot, wait_ns == 0 ? look->segment : slot->segment,
          look->has_trace ? look->trace : slot->trace);
  if (wait_ns > 0 || look->recheck_ns > 0)
    wait_of (slot)->stillness = look->stillness;
  return wait_ns;
}

static void
finish_look (Job *job, bool given_up)
{
  const LookJob *done = (LookJob *)job;
  Tracker *tracker = done->tracker;
  Slot *slot = done->slot;
  bool changed_meanwhile = slot->changed;
  slot->busy = false;

  gint64 wait_ns = given_up ? 1 : take_result (tracker, slot, &done->look);
  if (wait_ns > 0 || changed_meanwhile)
    {
      if (wait_ns == 0)
        wait_of (slot)->since_ns = 0;
      tracker_touch (tracker, slot,
                     changed_meanwhile ? CLAMP (wait_ns, STEP_NS, EVENT_DELAY_NS * 4) : wait_ns);
      return;
    }

  set_pending (tracker, slot, false);
  slot->watch = false;
  if (job->took_ns > SECOND_NS / REST_PER_WORK)
    slot->rest_until = (clock_steady_ns () + job->took_ns * REST_PER_WORK) / SECOND_NS;
  if (done->look.recheck_ns > 0 && tracker->patience != PATIENCE_NONE)
    {
      wait_of (slot)->since_ns = 0;
      set_timer (tracker, slot, is_work_area (slot) ? WORK_AREA_DELAY_NS : done->look.recheck_ns);
      return;
    }

  g_clear_pointer (&slot->wait, g_free);
  if (slot->segment == NULL && slot->trace == NULL)
    shelf_remove_slot (slot);
  else
    move_to (slot, &tracker->resting);
}

static void
run_look (Job *job, Scanner *scanner)
{
  look_run (&((LookJob *)job)->look, scanner);
}

static void
free_look (Job *job)
{
  look_clear (&((LookJob *)job)->look);
  g_free (job);
}

/* Since when the listings tell all the parts that a name has; 0 if they do not. */
static gint64
listed_since (const Shelf *shelf)
{
  gint64 since_ns = NEVER;
  for (guint place = 0; place < shelf->places.n; place++)
    since_ns = MIN (since_ns, shelf->states[place].listed_ns);
  return since_ns;
}

void
slot_prepare_look (Tracker *tracker, const Slot *slot, const char *name, Look *look)
{
  *look = (Look){
    .context = &tracker->context,
    .subject = { .table = slot->shelf->table,
                 .name = name,
                 .places = slot->shelf->places,
                 .presence = slot->presence },
    .previous = slot->segment != NULL ? segment_ref (slot->segment) : NULL,
    .previous_trace = slot->trace != NULL ? trace_ref (slot->trace) : NULL,
    .changed = slot->changed || slot->stale_trace,
    .watch = slot->watch && tracker->patience == PATIENCE_FULL,
    .patience = tracker->patience,
  };
}

static void
submit_look (Tracker *tracker, Slot *slot, JobClass class)
{
  gsize name_size = strlen (slot->name) + 1;
  LookJob *job = g_malloc (sizeof *job + name_size);
  job->job = (Job){ run_look, finish_look, free_look, .class = class };
  job->tracker = tracker;
  job->slot = slot;

  Look *look = &job->look;
  slot_prepare_look (tracker, slot, memcpy (job->name, slot->name, name_size), look);
  if (!slot->counted && !slot->changed)
    {
      /* Only a listing shows that no part has come since the ledger's trace was taken. */
      look->subject.listed_ns = listed_since (slot->shelf);
      look->changed = look->subject.listed_ns == 0;
    }
  if (slot->wait != NULL)
    {
      look->stillness = slot->wait->stillness;
      look->reloaded_ns = slot->wait->reloaded_ns;
      look->waited_ns = slot->wait->since_ns != 0 ? clock_steady_ns () - slot->wait->since_ns : 0;
      g_clear_pointer (&slot->wait->timer, g_sequence_remove);
    }

  move_to (slot, NULL);
  slot->busy = true;
  slot->changed = false;
  pool_submit (tracker->pool, &job->job);
}

static Slot *
next_timer (const Tracker *tracker)
{
  GSequenceIter *first = g_sequence_get_begin_iter (tracker->timers);
  return g_sequence_iter_is_end (first) ? NULL : g_sequence_get (first);
}

void
tracker_step (Tracker *tracker)
{
  pool_collect (tracker->pool);
  tracker_submit_listings (tracker);

  gint64 now_ns = clock_steady_ns ();
  for (Slot *slot; (slot = next_timer (tracker)) != NULL && slot->wait->due_ns <= now_ns
                   && pool_count (tracker->pool, false) < 2 * MAX_LOOKS_IN_FLIGHT;)
    submit_look (tracker, slot,
                 slot->pending && tracker->pending <= MAX_URGENT_LOOKS ? JOB_URGENT : JOB_BULK);

  /* A first look trusts the listings, so it waits for them. */
  if (tracker->patience != PATIENCE_FULL && (tracker->listings > 0 || tracker->relists->len > 0))
    return;
  GQueue *queue = &tracker->due;
  if (g_queue_is_empty (queue)
      && (tracker->patience == PATIENCE_FULL || pool_count (tracker->pool, false) == 0))
    queue = &tracker->strays;
  while (!g_queue_is_empty (queue) && pool_count (tracker->pool, false) < MAX_LOOKS_IN_FLIGHT)
    submit_look (tracker, queue->head->data, JOB_BULK);
}

gint64
tracker_rest_ns (const Tracker *tracker)
{
  gint64 now_ns = clock_steady_ns (), rest_ns = NEVER;
  const Slot *first = next_timer (tracker);
  if (first != NULL)
    rest_ns = first->wait->due_ns - now_ns;
  if (tracker->relists->len > 0)
    rest_ns = MIN (rest_ns, tracker->relist_ns - now_ns);
  if (pool_count (tracker->pool, false) > 0)
    rest_ns = CLAMP (rest_ns, MILLISECOND_NS, STEP_NS);
  else if (tracker->relists->len == 0 && tracker->due.length + tracker->strays.length > 0)
    rest_ns = 0;
  else if (pool_count (tracker->pool, true) > 0)
    rest_ns = MIN (rest_ns, SLOW_STEP_NS);
  return MAX (rest_ns, 0);
}

bool
tracker_has_caught_up (const Tracker *tracker, bool timers_aside)
{
  if (tracker->listings > 0 || tracker->relists->len > 0 || tracker->uncounted > 0)
    return false;
  return timers_aside
         || (tracker->pending == 0
             && (tracker->patience != PATIENCE_NONE
                 || (next_timer (tracker) == NULL && pool_count (tracker->pool, false) == 0)));
}

Tracker *
tracker_new (const char *data_dir, const Settings *settings, const char *server, const Needs *needs,
             LedgerUse use, GError **error)
{
  Site *site = site_new (data_dir, settings->server ?: server ?: g_get_host_name (),
                         settings->default_tier, settings->path_maps);
  g_autofree char *state_dir = settings_state_dir (settings, data_dir);
  Ledger *ledger = ledger_open (state_dir, use, site, settings->compression, error);
  if (ledger == NULL)
    {
      site_free (site);
      return NULL;
    }
  if (state_dir != NULL)
    site_exclude_resolved (site, state_dir);

  Tracker *tracker = g_new0 (Tracker, 1);
  tracker->context = (LookContext){ .site = site, .ledger = ledger, .mode = settings->compression };
  g_mutex_init (&tracker->context.throttle.lock);
  tracker->needs = *needs;
  tracker->pool = pool_new (site);
  tracker->tables = g_hash_table_new (g_str_hash, g_str_equal);
  tracker->roots = g_hash_table_new (NULL, NULL);
  tracker->shelves = g_ptr_array_new_with_free_func ((GDestroyNotify)shelf_free);
  tracker->timers = g_sequence_new (NULL);
  tracker->relists = g_ptr_array_new ();
  return tracker;
}

void
tracker_free (Tracker *tracker)
{
  if (!pool_free (tracker->pool))
    {
      /* A thread that waits on a hung disk may yet wake, so all stays until the process ends. That
       * may have to wait for the disk too, which the next daemon must not. */
      ledger_abandon (tracker->context.ledger);
      static GSList *abandoned;
      abandoned = g_slist_prepend (abandoned, tracker);
      return;
    }
  g_sequence_free (tracker->timers);
  g_ptr_array_unref (tracker->relists);
  g_hash_table_unref (tracker->tables);
  g_hash_table_unref (tracker->roots);
  g_ptr_array_unref (tracker->shelves);
  g_clear_pointer (&tracker->to_inspect, g_ptr_array_unref);
  g_clear_pointer (&tracker->context.watcher, watcher_free);
  g_mutex_clear (&tracker->context.throttle.lock);
  ledger_close (tracker->context.ledger);
  site_free (tracker->context.site);
  g_free (tracker);
}

/* Of all besides the disk that decides a file's bytes. */
static guint64
digest_settings (const LookContext *context)
{
  const Site *site = context->site;
  guint64 digest = digest_string (context->mode, SEGSTAT_VERSION);
  return digest_string (digest_string (digest, site->server), site->default_tier);
}

static void
take_record (Segment *segment, Trace *trace, gpointer user_data)
{
  Tracker *tracker = user_data;
  Slot *slot =
      tracker_slot (tracker, tracker_table (tracker, segment->info.table), segment->info.name);
  segment->mtime = CLAMP (segment->mtime, 1, time (NULL));
  g_clear_pointer (&slot->segment, segment_unref);
  g_clear_pointer (&slot->trace, trace_unref);
  slot->segment = segment;
  slot->trace = trace;
}

void
tracker_start (Tracker *tracker)
{
  Ledger *ledger = tracker->context.ledger;
  Site *site = tracker->context.site;
  ledger_load_history (ledger, tracker->needs.changes);

  Dating settings = ledger_dating (ledger, SETTINGS_SCOPE);
  tracker->logs_changes = ledger->writer && ledger_dating (ledger, TOP_SCOPE).mtime != 0;
  if (settings.digest != digest_settings (&tracker->context) || settings.mtime > time (NULL))
    settings = (Dating){ digest_settings (&tracker->context), time (NULL) };
  ledger_put_dating (ledger, SETTINGS_SCOPE, settings);
  tracker->epoch = settings.mtime;

  tracker_root (tracker, site->data_dir);
  GHashTableIter iterator;
  g_hash_table_iter_init (&iterator, ledger->tier_directories);
  for (gpointer spelled; g_hash_table_iter_next (&iterator, &spelled, NULL);)
    tracker_root (tracker, site_root (site, spelled));
  tracker_submit_listings (tracker);

  ledger_load_segments (ledger, tracker->needs.table, tracker->needs.segment, take_record, tracker);
}
