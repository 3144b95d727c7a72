#include "monitor.h"

#include <sys/inotify.h>

/* The delay from an event to the scan, so that one scan serves a burst of events. */
#define EVENT_DELAY_NS (25 * MILLISECOND_NS)

/* A segment needs a watch on its directory, and one on its v3 directory. */
#define WATCHES_PER_SEGMENT 2

#define MAX_READS 16

struct Monitor
{
  const TrackerParts *parts;
  guint next_table;
  gint64 overflows;
};

Monitor *
monitor_new (const TrackerParts *parts)
{
  return g_memdup2 (&(Monitor){ .parts = parts }, sizeof (Monitor));
}

gint64
monitor_count_overflows (const Monitor *monitor)
{
  return monitor->overflows;
}

static int
compare_ages (gconstpointer a, gconstpointer b)
{
  const Segment *x = (*(SegmentState *const *)a)->segment,
                *y = (*(SegmentState *const *)b)->segment;
  gint64 first = x != NULL ? x->info.created_ms : G_MAXINT64;
  gint64 second = y != NULL ? y->info.created_ms : G_MAXINT64;
  return (first > second) - (first < second);
}

void
monitor_watch_newest (Monitor *monitor)
{
  /* The oldest get their watches first, since the watcher drops them in that order. */
  const TrackerParts *parts = monitor->parts;
  g_autoptr (GPtrArray) states = catalog_list_segments (parts->catalog, NULL);
  g_ptr_array_sort (states, compare_ages);
  guint watched = MIN (states->len, watcher_budget (parts->context->watcher) / WATCHES_PER_SEGMENT);
  for (guint i = states->len - watched; i < states->len; i++)
    scheduler_check (parts->scheduler, ((SegmentState *)states->pdata[i])->task, REASON_WATCH);
}

static void
list_table (const TrackerParts *parts, guint position)
{
  TableState *table = catalog_tables (parts->catalog)->pdata[position];
  for (guint dir = 0; dir < table->dirs.n; dir++)
    lister_queue (parts->lister, table, dir);
}

static void
check_everything (const TrackerParts *parts)
{
  for (guint i = 0; i < catalog_tables (parts->catalog)->len; i++)
    list_table (parts, i);
  g_autoptr (GPtrArray) states = catalog_list_segments (parts->catalog, NULL);
  for (guint i = 0; i < states->len; i++)
    catalog_check (parts->catalog, states->pdata[i]);
}

static void
list_table_dir (const TrackerParts *parts, TableState *table, const char *root)
{
  int dir = table != NULL ? table_dirs_find (&table->dirs, root) : -1;
  if (dir >= 0)
    lister_queue (parts->lister, table, dir);
}

static void
on_root_entry (const TrackerParts *parts, TableState *root, const char *entry)
{
  if (name_is_ours (entry))
    return;
  lister_queue (parts->lister, root, 0);
  list_table_dir (parts, catalog_find_table (parts->catalog, entry), root->dirs.roots[0]);
  SegmentState *state = table_state_find (root, entry);
  if (state != NULL)
    catalog_rescan (parts->catalog, state, EVENT_DELAY_NS);
}

static void
on_table_entry (const TrackerParts *parts, TableState *table, const char *entry, guint32 mask)
{
  gsize length;
  Suffix suffix = suffix_of_entry (entry, mask & IN_ISDIR, &length);
  g_autofree char *name = g_strndup (entry, length);
  SegmentState *state = catalog_ensure_segment (parts->catalog, table, name);
  catalog_rescan (parts->catalog, state, EVENT_DELAY_NS);
  if (suffix == SUFFIX_TIER && mask & IN_MODIFY
      && segment_state_notes (state)->events.tier_event_ns == 0)
    state->notes->events.tier_event_ns = clock_file_ns ();
}

static void
on_change_inside (const TrackerParts *parts, SegmentState *state, guint32 mask)
{
  if (state == NULL)
    return;
  catalog_rescan (parts->catalog, state, EVENT_DELAY_NS);
  /* Events may be read late, but they keep their order. */
  if (mask & IN_DELETE && state->notes != NULL && state->notes->events.tier_event_ns != 0)
    state->notes->events.changed_after_tier_event = true;
}

static void
on_event (const Watched *watched, const char *entry, guint32 mask, gpointer user_data)
{
  Monitor *monitor = user_data;
  const TrackerParts *parts = monitor->parts;
  if (watched == NULL)
    {
      monitor->overflows++;
      check_everything (parts);
      return;
    }

  TableState *table = watched->table != NULL ? lister_table (parts->lister, watched->table)
                                             : lister_root (parts->lister, watched->root);
  if (watched->name != NULL)
    on_change_inside (parts, table_state_find (table, watched->name), mask);
  else if (entry == NULL)
    list_table_dir (parts, table, watched->root);
  else if (watched->table == NULL)
    on_root_entry (parts, table, entry);
  else
    on_table_entry (parts, table, entry, mask);
}

void
monitor_read_events (Monitor *monitor)
{
  Watcher *watcher = monitor->parts->context->watcher;
  for (int i = 0; i < MAX_READS && watcher_read (watcher, on_event, monitor); i++)
    continue;
}

void
monitor_sweep (Monitor *monitor)
{
  const TrackerParts *parts = monitor->parts;
  scheduler_sweep (parts->scheduler);
  /* The listing of the data directory is the daemon's heartbeat, so it runs every few seconds
   * however many tables there are. */
  if (scheduler_sweep_share (parts->scheduler, 1) > 0)
    list_table (parts, 0);
  guint n_tables = catalog_tables (parts->catalog)->len;
  for (guint left = scheduler_sweep_share (parts->scheduler, n_tables); left > 0; left--)
    list_table (parts, monitor->next_table++ % n_tables);
}
