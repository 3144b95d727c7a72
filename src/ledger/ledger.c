#include "base/clock.h"
#include "base/error.h"
#include "rows.h"

#define RETRY_NS (2 * SECOND_NS)

static guint
hash_row (gconstpointer row)
{
  return g_str_hash (((const Row *)row)->segment->info.name);
}

static gboolean
rows_equal (gconstpointer a, gconstpointer b)
{
  const SegmentInfo *x = &((const Row *)a)->segment->info, *y = &((const Row *)b)->segment->info;
  return x->table == y->table && x->crc == y->crc && g_str_equal (x->name, y->name);
}

static void
row_clear (Row *row)
{
  g_clear_pointer (&row->segment, segment_unref);
  g_clear_pointer (&row->stat_cache, stat_cache_unref);
}

static void
row_free (Row *row)
{
  row_clear (row);
  g_free (row);
}

void
ledger_fail (Ledger *ledger, const GError *error)
{
  g_free (ledger->trouble);
  ledger->trouble = g_strdup (error->message);
  ledger->corrupt |= g_error_matches (error, STORE_ERROR, STORE_ERROR_CORRUPT);
}

static void
join_syncer (Ledger *ledger)
{
  if (ledger->syncer != NULL
      && !GPOINTER_TO_INT (g_thread_join (g_steal_pointer (&ledger->syncer))))
    ledger->has_unsynced = true;
}

static void
close_database (Ledger *ledger)
{
  join_syncer (ledger);
  g_clear_pointer (&ledger->db, sqlite3_close_v2);
  ledger->writable = false;
}

static void
add_unwritten (Ledger *ledger, Row row)
{
  Row *kept = g_memdup2 (&row, sizeof row);
  g_ptr_array_add (ledger->unwritten_in_order, kept);
  g_hash_table_add (ledger->unwritten, kept);
}

static void
rescue_row (Ledger *ledger, Row row)
{
  if (g_hash_table_contains (ledger->unwritten, &row))
    row_clear (&row);
  else
    add_unwritten (ledger, row);
}

/* Before the database is given up. Only it knows the segments that are gone. */
static void
mark_all_unwritten (Ledger *ledger)
{
  if (ledger->db != NULL)
    ledger_read_all_gone (ledger, rescue_row);

  GHashTableIter iterator;
  g_hash_table_iter_init (&iterator, ledger->datings);
  for (gpointer scope; g_hash_table_iter_next (&iterator, &scope, NULL);)
    g_hash_table_add (ledger->unwritten_scopes, scope);
  ledger->unwritten_changes = ledger->changes.length;
  ledger->has_unwritten_directories = ledger->was_emptied = true;
  ledger->shared.mode = 0;
}

static gboolean
set_aside (Ledger *ledger, GError **error)
{
  mark_all_unwritten (ledger);
  /* Closing must not fold the log into what is to be kept as it is. */
  if (ledger->db != NULL)
    sqlite3_db_config (ledger->db, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, NULL);
  close_database (ledger);
  g_autofree char *path = store_set_aside (ledger->store, error);
  if (path == NULL)
    return FALSE;
  g_free (ledger->note);
  ledger->note =
      g_strdup_printf ("a corrupt ledger (%s) was set aside as %s", ledger->trouble, path);
  ledger->corrupt = false;
  return TRUE;
}

static gboolean
open_to_write (Ledger *ledger, bool patient, GError **error)
{
  if (ledger->store->inode != 0 && !store_is_in_place (ledger->store))
    mark_all_unwritten (ledger);
  if (!store_lock (ledger->store, patient, error)
      || (ledger->corrupt && !set_aside (ledger, error)))
    return FALSE;
  close_database (ledger);
  ledger->db = store_open_to_write (ledger->store, error);
  return ledger->writable = ledger->db != NULL;
}

/* FALSE if there is a ledger that might be readable another time. */
static gboolean
open_to_read (Ledger *ledger, GError **error)
{
  g_autoptr (GError) cause = NULL;
  if (ledger->db == NULL)
    ledger->db = store_open_to_read (ledger->store, &cause);
  if (cause == NULL || cause->code == STORE_ERROR_ABSENT)
    return TRUE;
  if (ledger->trouble == NULL)
    ledger_fail (ledger, cause);
  return cause->code != STORE_ERROR_FAILED
         || !g_file_test (ledger->store->path, G_FILE_TEST_IS_REGULAR)
         || fail (error, SEGSTAT_ERROR_FAILED, "cannot read the ledger %s: %s", ledger->store->path,
                  cause->message);
}

Ledger *
ledger_open (const char *directory, LedgerUse use, const ServerDirs *dirs, CompressionMode mode,
             GError **error)
{
  g_autoptr (Ledger) ledger = g_new0 (Ledger, 1);
  ledger->dirs = dirs;
  ledger->mode = mode;
  g_mutex_init (&ledger->lock);
  ledger->unwritten = g_hash_table_new (hash_row, rows_equal);
  ledger->unwritten_in_order = g_ptr_array_new_with_free_func ((GDestroyNotify)row_free);
  ledger->tier_directories = g_hash_table_new (NULL, NULL);
  ledger->datings = g_hash_table_new_full (NULL, NULL, NULL, g_free);
  ledger->unwritten_scopes = g_hash_table_new (NULL, NULL);
  if (directory == NULL)
    return g_steal_pointer (&ledger);

  g_autoptr (GError) cause = NULL;
  ledger->store = store_new (directory);
  ledger->writer = use != LEDGER_READ_ONLY;
  if (ledger->writer && !open_to_write (ledger, use == LEDGER_WRITE, &cause))
    {
      if (cause->code == STORE_ERROR_LINK
          || (cause->code == STORE_ERROR_LOCKED && use == LEDGER_WRITE))
        {
          g_propagate_error (error, g_steal_pointer (&cause));
          return NULL;
        }
      if ((ledger->writer = cause->code != STORE_ERROR_LOCKED))
        ledger_fail (ledger, cause);
    }

  /* A writer that went on without its memory would later overwrite it. */
  if (!open_to_read (ledger, ledger->writer ? error : NULL) && ledger->writer)
    return NULL;
  return g_steal_pointer (&ledger);
}

LedgerStanding
ledger_standing (const Ledger *ledger)
{
  return (LedgerStanding){ .path = ledger->store != NULL ? ledger->store->path : NULL,
                           .trouble = ledger->trouble,
                           .note = ledger->note,
                           .writer = ledger->writer,
                           .unwritten_rows = ledger->unwritten_in_order->len };
}

void
ledger_share (Ledger *ledger, const Access *access)
{
  if (!ledger->writable || access_equal (&ledger->shared, access))
    return;
  store_share (ledger->store, access);
  ledger->shared = *access;
}

bool
ledger_take_emptied (Ledger *ledger)
{
  bool was_emptied = ledger->was_emptied;
  ledger->was_emptied = false;
  return was_emptied;
}

void
ledger_abandon (Ledger *ledger)
{
  g_mutex_lock (&ledger->lock);
  close_database (ledger);
  g_clear_pointer (&ledger->store, store_free);
  g_mutex_unlock (&ledger->lock);
}

void
ledger_close (Ledger *ledger)
{
  ledger_abandon (ledger);
  g_mutex_clear (&ledger->lock);
  g_hash_table_unref (ledger->unwritten);
  g_ptr_array_unref (ledger->unwritten_in_order);
  g_hash_table_unref (ledger->tier_directories);
  g_hash_table_unref (ledger->datings);
  g_hash_table_unref (ledger->unwritten_scopes);
  g_queue_clear_full (&ledger->changes, (GDestroyNotify)change_unref);
  g_free (ledger->trouble);
  g_free (ledger->note);
  g_free (ledger);
}

static const Row *
find_unwritten (const Ledger *ledger, const char *table, const char *name, gint64 crc)
{
  const Row *found = NULL;
  if (crc != UNKNOWN)
    {
      Segment wanted = { .info = { .table = table, .name = name, .crc = crc } };
      found = g_hash_table_lookup (ledger->unwritten, &(Row){ .segment = &wanted });
    }
  for (guint i = 0; crc == UNKNOWN && i < ledger->unwritten_in_order->len; i++)
    {
      const Row *row = ledger->unwritten_in_order->pdata[i];
      if (row->segment->info.table == table && (found == NULL || row->gone_at >= found->gone_at)
          && g_str_equal (row->segment->info.name, name))
        found = row;
    }
  return found != NULL && found->gone_at != 0 ? found : NULL;
}

Segment *
ledger_recall (Ledger *ledger, const char *table, const char *name, gint64 crc)
{
  if (!g_atomic_int_get (&ledger->has_gone))
    return NULL;
  g_autoptr (GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new (&ledger->lock);
  const Row *row = find_unwritten (ledger, table, name, crc);
  if (row != NULL)
    return segment_ref (row->segment);
  return ledger->db != NULL ? ledger_read_gone (ledger, table, name, crc) : NULL;
}

static void
put_row (Ledger *ledger, Row row)
{
  g_autoptr (GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new (&ledger->lock);
  Row *kept = g_hash_table_lookup (ledger->unwritten, &row);
  if (kept == NULL && !ledger->writer && row.gone_at == 0)
    return;

  segment_ref (row.segment);
  if (row.stat_cache != NULL)
    stat_cache_ref (row.stat_cache);
  if (kept == NULL)
    {
      add_unwritten (ledger, row);
      return;
    }
  row_clear (kept);
  *kept = row;
}

void
ledger_put (Ledger *ledger, Segment *segment, StatCache *stat_cache)
{
  /* A record has no room for the rest, and such names are few enough to read again. */
  bool lasting =
      stat_cache != NULL && stat_cache->expires_ns == NEVER && stat_cache->problems == NULL;
  put_row (ledger, (Row){ segment, lasting ? stat_cache : NULL, 0 });
}

void
ledger_put_gone (Ledger *ledger, Segment *segment)
{
  put_row (ledger, (Row){ segment, NULL, time (NULL) });
  g_atomic_int_set (&ledger->has_gone, TRUE);
}

bool
ledger_put_tier_directory (Ledger *ledger, const char *spelled)
{
  bool is_new = g_hash_table_add (ledger->tier_directories, (gpointer)spelled);
  ledger->has_unwritten_directories |= is_new;
  return is_new;
}

GPtrArray *
ledger_list_tier_directories (const Ledger *ledger)
{
  GPtrArray *directories = g_ptr_array_new ();
  GHashTableIter iterator;
  g_hash_table_iter_init (&iterator, ledger->tier_directories);
  for (gpointer spelled; g_hash_table_iter_next (&iterator, &spelled, NULL);)
    g_ptr_array_add (directories, spelled);
  return directories;
}

GPtrArray *
ledger_list_changes (const Ledger *ledger)
{
  if (ledger->db == NULL && !ledger->writer)
    return NULL;
  GPtrArray *changes = g_ptr_array_new_full (ledger->changes.length, (GDestroyNotify)change_unref);
  for (const GList *link = ledger->changes.head; link != NULL; link = link->next)
    g_ptr_array_add (changes, change_ref (link->data));
  return changes;
}

void
ledger_put_dating (Ledger *ledger, const char *scope, MtimeRecord dating)
{
  MtimeRecord old = ledger_dating (ledger, scope);
  if (old.digest == dating.digest && old.mtime == dating.mtime)
    return;
  scope = intern (scope);
  g_hash_table_insert (ledger->datings, (gpointer)scope, g_memdup2 (&dating, sizeof dating));
  g_hash_table_add (ledger->unwritten_scopes, (gpointer)scope);
}

MtimeRecord
ledger_dating (const Ledger *ledger, const char *scope)
{
  const MtimeRecord *dating = g_hash_table_lookup (ledger->datings, intern (scope));
  return dating != NULL ? *dating : (MtimeRecord){ 0, 0 };
}

void
ledger_log_changes (Ledger *ledger, const Segment *before, const Segment *after)
{
  g_autoptr (GPtrArray) changes = g_ptr_array_new ();
  changes_between (before, after, g_get_real_time () / 1000, changes);
  for (guint i = 0; i < changes->len; i++)
    g_queue_push_tail (&ledger->changes, changes->pdata[i]);
  while (ledger->changes.length > CHANGES_KEPT)
    change_unref (g_queue_pop_head (&ledger->changes));
  ledger->unwritten_changes = MIN (ledger->unwritten_changes + changes->len, CHANGES_KEPT);
}

static bool
has_unwritten (const Ledger *ledger)
{
  return ledger->unwritten_in_order->len > 0 || ledger->has_unwritten_directories
         || g_hash_table_size (ledger->unwritten_scopes) > 0 || ledger->unwritten_changes > 0
         || ledger->is_untidy || ledger->trouble != NULL || !store_is_in_place (ledger->store);
}

static gboolean
try_to_write (Ledger *ledger, GError **error)
{
  if (ledger->trouble == NULL && !store_is_in_place (ledger->store))
    {
      /* Not made again at once, which would trip whoever is removing the data directory. */
      g_set_error_literal (error, STORE_ERROR, STORE_ERROR_ABSENT, "it was removed or replaced");
      return FALSE;
    }
  /* Reopening also folds the log into the database, which frees its room on a full disk. */
  return (ledger->trouble == NULL || open_to_write (ledger, false, error))
         && ledger_write (ledger, error);
}

void
ledger_flush (Ledger *ledger)
{
  g_autoptr (GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new (&ledger->lock);
  if (!ledger->writer || !has_unwritten (ledger) || clock_steady_ns () < ledger->retry_ns)
    return;

  g_autoptr (GError) error = NULL;
  if (!try_to_write (ledger, &error))
    {
      bool was_corrupt = ledger->corrupt;
      ledger_fail (ledger, error);
      open_to_read (ledger, NULL);
      ledger->retry_ns = ledger->corrupt && !was_corrupt ? 0 : clock_steady_ns () + RETRY_NS;
      return;
    }

  g_clear_pointer (&ledger->trouble, g_free);
  g_hash_table_remove_all (ledger->unwritten);
  g_ptr_array_set_size (ledger->unwritten_in_order, 0);
  g_hash_table_remove_all (ledger->unwritten_scopes);
  ledger->unwritten_changes = 0;
  ledger->has_unwritten_directories = ledger->is_untidy = false;
  ledger->has_unsynced = true;
}

/* Returns whether all is synced, which any reader can prevent. */
static gpointer
checkpoint (gpointer user_data)
{
  Ledger *ledger = user_data;
  g_autoptr (Store) store = store_new (ledger->store->directory);
  g_autoptr (sqlite3) db = store_open_to_write (store, NULL);
  bool synced = false;
  /* The first does the slow part without holding up the writer. */
  if (db != NULL)
    {
      sqlite3_busy_timeout (db, 0);
      if (sqlite3_wal_checkpoint_v2 (db, NULL, SQLITE_CHECKPOINT_PASSIVE, NULL, NULL) == SQLITE_OK)
        synced = sqlite3_wal_checkpoint_v2 (db, NULL, SQLITE_CHECKPOINT_TRUNCATE, NULL, NULL)
                 == SQLITE_OK;
    }
  g_atomic_int_set (&ledger->syncing, FALSE);
  return GINT_TO_POINTER (synced);
}

void
ledger_sync (Ledger *ledger)
{
  if (g_atomic_int_get (&ledger->syncing))
    return;
  join_syncer (ledger);
  if (!ledger->has_unsynced || ledger->trouble != NULL || !store_is_in_place (ledger->store))
    return;
  ledger->syncing = TRUE;
  ledger->syncer = g_thread_try_new ("ledger-sync", checkpoint, ledger, NULL);
  ledger->has_unsynced = ledger->syncer == NULL;
  if (ledger->syncer == NULL)
    ledger->syncing = FALSE;
}

void
ledger_tidy (Ledger *ledger)
{
  g_autoptr (GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new (&ledger->lock);
  gint64 expired_at = time (NULL) - LEDGER_KEEPS_GONE_SECONDS;
  for (guint i = ledger->unwritten_in_order->len; i-- > 0 && !ledger->writer;)
    {
      Row *row = ledger->unwritten_in_order->pdata[i];
      if (row->gone_at < expired_at && g_hash_table_remove (ledger->unwritten, row))
        g_ptr_array_remove_index_fast (ledger->unwritten_in_order, i);
    }
  ledger->is_untidy = ledger->writer;
}
