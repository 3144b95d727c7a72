/* The tracker's start and end, and what it takes from the ledger. */
#include "engine/tracker.h"

#include "base/digest.h"
#include "base/fd.h"

#define SETTINGS_SCOPE "/settings"

Tracker *
tracker_new (const char *data_dir, const Settings *settings, const char *server, const Query *query,
             LedgerUse use, GError **error)
{
  ServerDirs *dirs = server_dirs_new (data_dir, settings->server ?: server ?: g_get_host_name (),
                         settings->default_tier, settings->path_maps);
  g_autofree char *state_dir = settings_state_dir (settings, data_dir);
  Ledger *ledger = ledger_open (state_dir, use, dirs, settings->compression, query, error);
  if (ledger == NULL)
    {
      server_dirs_free (dirs);
      return NULL;
    }
  if (state_dir != NULL)
    server_dirs_exclude_resolved (dirs, state_dir);

  Tracker *tracker = g_new0 (Tracker, 1);
  tracker->context = (LookContext){ .dirs = dirs, .ledger = ledger, .mode = settings->compression };
  g_mutex_init (&tracker->context.throttle.lock);
  tracker->query = *query;
  tracker->pool = pool_new ();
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
  bool has_stopped = pool_free (tracker->pool);
  if (!ledger_close (tracker->context.ledger) || !has_stopped)
    {
      /* A thread that waits on a hung disk may yet wake, so all stays until the process ends. */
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
  ledger_free (tracker->context.ledger);
  server_dirs_free (tracker->context.dirs);
  g_free (tracker);
}

/* Of all besides the disk that decides a file's bytes. */
static guint64
digest_settings (const LookContext *context)
{
  const ServerDirs *dirs = context->dirs;
  guint64 digest = digest_string (context->mode, SEGSTAT_VERSION);
  return digest_string (digest_string (digest, dirs->server), dirs->default_tier);
}

static void
take_record (Segment *segment, StatCache *stat_cache, gpointer user_data)
{
  Tracker *tracker = user_data;
  Slot *slot =
      tracker_slot (tracker, tracker_table (tracker, segment->info.table), segment->info.name);
  g_clear_pointer (&slot->segment, segment_unref);
  g_clear_pointer (&slot->stat_cache, stat_cache_unref);
  slot->segment = segment;
  slot->stat_cache = stat_cache;
}

static void
add_tier_directories (Tracker *tracker)
{
  g_autoptr (GPtrArray) spelled = ledger_list_tier_directories (tracker->context.ledger);
  for (guint i = 0; i < spelled->len; i++)
    tracker_root (tracker, server_dirs_root (tracker->context.dirs, spelled->pdata[i]));
}

void
tracker_start (Tracker *tracker)
{
  Ledger *ledger = tracker->context.ledger;
  MtimeRecord settings = ledger_get_mtime (ledger, SETTINGS_SCOPE);
  tracker->logs_changes =
      ledger_status (ledger).is_writer && ledger_get_mtime (ledger, TOP_SCOPE).mtime != 0;
  if (settings.digest != digest_settings (&tracker->context) || settings.mtime > time (NULL))
    settings = (MtimeRecord){ digest_settings (&tracker->context), time (NULL) };
  ledger_put_mtime (ledger, SETTINGS_SCOPE, settings);
  tracker->epoch = settings.mtime;

  tracker_root (tracker, tracker->context.dirs->data_dir);
  add_tier_directories (tracker);
  tracker_submit_listings (tracker);
  ledger_load_segments (ledger, take_record, tracker);
}

void
tracker_take_merged (Tracker *tracker)
{
  add_tier_directories (tracker);

  /* To learn a size is no change to the segment. */
  bool logs_changes = tracker->logs_changes;
  tracker->logs_changes = false;
  g_autoptr (GPtrArray) segments = ledger_list_merged (tracker->context.ledger);
  for (guint i = 0; i < segments->len; i++)
    {
      Segment *segment = segments->pdata[i];
      Slot *slot = tracker_find_slot (tracker, segment->info.table, segment->info.name);
      if (slot != NULL)
        tracker_correct (tracker, slot, segment);
    }
  tracker->logs_changes = logs_changes;
}

void
tracker_expire_ledger (Tracker *tracker)
{
  g_autoptr (GHashTable) in_use = g_hash_table_new (NULL, NULL);
  for (guint i = 0; i < tracker->shelves->len; i++)
    {
      const Shelf *shelf = tracker->shelves->pdata[i];
      if (shelf_is_table (shelf))
        g_hash_table_add (in_use, (gpointer)shelf->table);
      /* A tier's directory is in use while it holds a table's directory, or anything else. */
      bool is_empty_root = shelf->table == NULL && g_hash_table_size (shelf->slots) == 0
                           && shelf->states[0].listed_ns != 0;
      for (guint place = 0; place < shelf->places.n && !is_empty_root; place++)
        if (!errno_is_absence (shelf->states[place].error))
          g_hash_table_add (in_use, (gpointer)shelf->places.roots[place]);
    }
  ledger_expire (tracker->context.ledger, in_use);
}
