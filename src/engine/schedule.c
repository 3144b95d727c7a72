/* The tracker's looks: when each name gets one. */
#include "engine/tracker.h"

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

/* A timer only ever moves earlier, so that constant change cannot put a look off. */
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

static void
finish_look (Job *job, bool given_up)
{
  const LookJob *done = (LookJob *)job;
  Tracker *tracker = done->tracker;
  Slot *slot = done->slot;
  bool changed_meanwhile = slot->changed;
  slot->busy = false;

  gint64 wait_ns = given_up ? 1 : tracker_take_result (tracker, slot, &done->look);
  if (!given_up && !done->look.unchanged && (wait_ns > 0 || done->look.recheck_ns > 0))
    wait_of (slot)->stillness = done->look.stillness;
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
  if (slot->segment == NULL && slot->stat_cache == NULL)
    shelf_remove_slot (slot);
  else
    move_to (slot, &tracker->resting);
}

static void
run_look (Job *job, SegmentReader *reader)
{
  look_run (&((LookJob *)job)->look, reader);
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
    .target = { .location = { .dirs = tracker->context.dirs,
                              .table = slot->shelf->table,
                              .name = name,
                              .table_dirs = slot->shelf->places,
                              .entries = slot->presence },
                .mode = tracker->context.mode },
    .previous = slot->segment != NULL ? segment_ref (slot->segment) : NULL,
    .previous_stat_cache = slot->stat_cache != NULL ? stat_cache_ref (slot->stat_cache) : NULL,
    .changed = slot->changed || slot->stale_stat_cache,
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
      /* Only a listing shows that no part has come since the ledger's stat cache was taken. */
      look->target.listed_ns = listed_since (slot->shelf);
      look->changed = look->target.listed_ns == 0;
    }
  if (slot->wait != NULL)
    {
      look->stillness = slot->wait->stillness;
      look->target.signs = slot->wait->signs;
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
