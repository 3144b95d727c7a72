#include "engine/vigil.h"

/* No directory or segment is swept more often, however few there are. */
#define SWEEP_SECONDS 5

/* A segment's directory, and its v3. */
#define WATCHES_PER_SEGMENT 2

/* What a V3 segment's layout takes at most. One with more files counts as several. */
#define LAYOUT_BYTES_PER_SEGMENT 256

/* The processor time allowed for each segment of the sweep rate. A check takes less if the kernel
 * has the inodes cached, and several times more if it must read them from Pinot's disk. */
#define NS_PER_CHECK 20000
#define MAX_SLOWDOWN 10

#define MAX_READS 16

static int
compare_ages (gconstpointer a, gconstpointer b)
{
  const Segment *x = (*(Slot *const *)a)->segment, *y = (*(Slot *const *)b)->segment;
  gint64 first = x != NULL ? x->info.created_ms : G_MAXINT64,
         second = y != NULL ? y->info.created_ms : G_MAXINT64;
  return (first > second) - (first < second);
}

/* Returns: (transfer container) */
static GPtrArray *
list_slots (const Tracker *tracker)
{
  GPtrArray *slots = g_ptr_array_new ();
  for (guint i = 0; i < tracker->shelves->len; i++)
    {
      GHashTableIter iterator;
      g_hash_table_iter_init (&iterator, ((Shelf *)tracker->shelves->pdata[i])->slots);
      for (gpointer slot; g_hash_table_iter_next (&iterator, NULL, &slot);)
        g_ptr_array_add (slots, slot);
    }
  return slots;
}

void
vigil_begin (Vigil *vigil)
{
  /* The oldest first, since the watcher drops those first. */
  g_autoptr (GPtrArray) slots = list_slots (vigil->tracker);
  g_ptr_array_sort (slots, compare_ages);
  guint watched =
      MIN (slots->len, watcher_budget (vigil->tracker->context.watcher) / WATCHES_PER_SEGMENT);
  for (guint i = slots->len - watched; i < slots->len; i++)
    {
      ((Slot *)slots->pdata[i])->watch = true;
      tracker_check (vigil->tracker, slots->pdata[i]);
    }
}

static void
list_shelf (Tracker *tracker, Shelf *shelf)
{
  for (guint place = 0; place < shelf->places.n; place++)
    tracker_list (tracker, shelf, place);
}

static void
rescan (Tracker *tracker)
{
  for (guint i = 0; i < tracker->shelves->len; i++)
    list_shelf (tracker, tracker->shelves->pdata[i]);
  g_autoptr (GPtrArray) slots = list_slots (tracker);
  for (guint i = 0; i < slots->len; i++)
    tracker_doubt (tracker, slots->pdata[i]);
}

static void
on_root_entry (Tracker *tracker, Shelf *root, const char *entry)
{
  if (name_is_ours (entry))
    return;
  tracker_list (tracker, root, 0);
  Slot *slot = shelf_find_slot (root, entry);
  if (slot != NULL)
    tracker_touch (tracker, slot, EVENT_DELAY_NS);

  Shelf *table = g_hash_table_lookup (tracker->tables, entry);
  int place = table != NULL ? table_dirs_find (&table->places, root->places.roots[0]) : -1;
  if (place >= 0)
    tracker_list (tracker, table, place);
}

static void
on_place_entry (Tracker *tracker, Shelf *table, const char *entry, bool is_directory)
{
  gsize length;
  Suffix part = suffix_of_entry (entry, is_directory, &length);
  g_autofree char *name = g_strndup (entry, length);
  Slot *slot = tracker_slot (tracker, table, name);
  tracker_touch (tracker, slot, EVENT_DELAY_NS);
  if (part == SUFFIX_TIER && slot->wait->signs.tier_event_ns == 0)
    slot->wait->signs.tier_event_ns = clock_file_ns ();
}

static void
on_event (const Watched *watched, const char *entry, bool is_directory, gpointer user_data)
{
  Vigil *vigil = user_data;
  Tracker *tracker = vigil->tracker;
  if (watched == NULL)
    {
      vigil->overflows++;
      rescan (tracker);
      return;
    }

  Shelf *shelf = watched->table != NULL ? tracker_table (tracker, watched->table)
                                        : tracker_root (tracker, watched->root);
  if (watched->name != NULL)
    {
      Slot *slot = shelf_find_slot (shelf, watched->name);
      if (slot == NULL)
        return;
      tracker_touch (tracker, slot, EVENT_DELAY_NS);
      slot->wait->signs.changed_after_tier_event = slot->wait->signs.tier_event_ns != 0;
    }
  else if (entry == NULL)
    tracker_list (tracker, shelf, table_dirs_find (&shelf->places, watched->root));
  else if (watched->table == NULL)
    on_root_entry (tracker, shelf, entry);
  else
    on_place_entry (tracker, shelf, entry, is_directory);
}

void
vigil_read_events (Vigil *vigil)
{
  for (int i = 0; i < MAX_READS && watcher_read (vigil->tracker->context.watcher, on_event, vigil);
       i++)
    continue;
}

static gint64
share_of (const Vigil *vigil, guint total)
{
  return MIN ((total + SWEEP_SECONDS - 1 - vigil->ticks % SWEEP_SECONDS) / SWEEP_SECONDS,
              vigil->sweep_rate);
}

gint64
vigil_affordable_checks (gint64 sweep_rate, guint segments, gint64 check_ns)
{
  /* A small server's inodes are checked so often that they stay cached. */
  if (segments <= SWEEP_SECONDS * sweep_rate)
    return sweep_rate;
  return MAX (
      sweep_rate * NS_PER_CHECK / CLAMP (check_ns, NS_PER_CHECK, MAX_SLOWDOWN * NS_PER_CHECK), 1);
}

void
vigil_sweep (Vigil *vigil)
{
  Tracker *tracker = vigil->tracker;
  if (vigil->ticks++ % SWEEP_SECONDS == 0)
    tracker_list (tracker, tracker->shelves->pdata[0], 0);
  for (gint64 left = share_of (vigil, tracker->shelves->len); left > 0; left--)
    list_shelf (tracker, tracker->shelves->pdata[vigil->next_shelf++ % tracker->shelves->len]);

  /* A backlog means that the disk is slow, which more work would not help. */
  if (!g_queue_is_empty (&tracker->due))
    return;
  gint64 now = clock_steady_ns () / SECOND_NS, effort = vigil->sweep_rate;
  guint segments = tracker->resting.length;
  gint64 affordable = vigil_affordable_checks (vigil->sweep_rate, segments, tracker->check_ns);
  for (gint64 left = MIN (share_of (vigil, segments), affordable); left > 0 && effort > 0; left--)
    {
      Slot *slot = tracker->resting.head->data;
      if (slot->rest_until > now)
        {
          g_queue_push_tail_link (&tracker->resting, g_queue_pop_head_link (&tracker->resting));
          continue;
        }
      effort -=
          1
          + (slot->stat_cache != NULL ? slot->stat_cache->layout->length / LAYOUT_BYTES_PER_SEGMENT
                                      : 0);
      tracker_check (tracker, slot);
    }
}
