/* The tracker's start and end. */
#include "engine/tracker.h"

#include "base/digest.h"

#define SETTINGS_SCOPE "/settings"

Tracker *
tracker_new (const char *data_dir, const Settings *settings, const char *server, const Query *query,
             LedgerUse use, GError **error)
{
  ServerDirs *dirs = server_dirs_new (data_dir, settings->server ?: server ?: g_get_host_name (),
                         settings->default_tier, settings->path_maps);
  g_autofree char *state_dir = settings_state_dir (settings, data_dir);
  Ledger *ledger = ledger_open (state_dir, use, dirs, settings->compression, error);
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
  segment->mtime = CLAMP (segment->mtime, 1, time (NULL));
  g_clear_pointer (&slot->segment, segment_unref);
  g_clear_pointer (&slot->stat_cache, stat_cache_unref);
  slot->segment = segment;
  slot->stat_cache = stat_cache;
}

void
tracker_start (Tracker *tracker)
{
  Ledger *ledger = tracker->context.ledger;
  ServerDirs *dirs = tracker->context.dirs;
  ledger_load_history (ledger, tracker->query.changes);

  MtimeRecord settings = ledger_dating (ledger, SETTINGS_SCOPE);
  tracker->logs_changes =
      ledger_standing (ledger).writer && ledger_dating (ledger, TOP_SCOPE).mtime != 0;
  if (settings.digest != digest_settings (&tracker->context) || settings.mtime > time (NULL))
    settings = (MtimeRecord){ digest_settings (&tracker->context), time (NULL) };
  ledger_put_dating (ledger, SETTINGS_SCOPE, settings);
  tracker->epoch = settings.mtime;

  tracker_root (tracker, dirs->data_dir);
  g_autoptr (GPtrArray) tier_directories = ledger_list_tier_directories (ledger);
  for (guint i = 0; i < tier_directories->len; i++)
    tracker_root (tracker, server_dirs_root (dirs, tier_directories->pdata[i]));
  tracker_submit_listings (tracker);

  ledger_load_segments (ledger, tracker->query.table, tracker->query.segment, take_record, tracker);
}
