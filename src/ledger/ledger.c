/* The ledger's interface, and the thread that writes its contents to its files. That thread never
 * holds the lock while it waits for the disk. */
#include "base/clock.h"
#include "base/error.h"
#include "requests.h"
#include "store.h"

#include <fcntl.h>
#include <pthread.h>
#include <unistd.h>

/* At this interval, the thread checks the files and writes what nobody has flushed. */
#define ROUND_NS SECOND_NS

/* After a failure, the files must be unchanged for this long before the next try. Creating them
 * again at once would disturb someone who is removing or restoring them. */
#define RETRY_NS (2 * SECOND_NS)

/* The pause after a failed try is at least this many times the processor time that it used. */
#define PAUSE_PER_TRY 20

#define HUNG_SECONDS 5

/* The thread writes without waiting for a flush when this many rows are waiting. */
#define ROWS_PER_BATCH 500

struct Ledger
{
  const char *directory; /* interned, or NULL */
  LedgerUse use;
  const ServerDirs *dirs;
  CompressionMode mode;
  Query query;
  pthread_t thread;
  bool has_thread;

  GMutex lock; /* guards the rest */
  GCond change;
  Contents *contents;
  Batch *unwritten; /* NULL if the next batch must be all of the contents */
  LedgerStatus status;
  GError *open_error;
  bool has_files;
  Access access; /* its mode is 0 until ledger_share() */

  /* Batches are numbered from 1. */
  guint64 last_begun;
  guint64 last_written;
  guint64 last_wanted;

  bool has_read;    /* the thread has tried to read the files */
  bool is_open;     /* ledger_open() has stopped waiting for that */
  bool was_flushed; /* no sync happens before this, as it would delay the first scan */
  bool is_closing;
  bool has_ended;

  ForgetRequest request;
  char *request_name; /* NULL if there is no request */
  bool is_request_finished;

  /* These detect a hung disk. The thread uses some processor time in every round, unless it
   * hangs. */
  clockid_t thread_clock;
  gint64 thread_time_ns;
  gint64 checked_ns;
  gint64 stalled_ns;
};

#define HOLD_LOCK(ledger)                                                                          \
  g_autoptr (GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new (&(ledger)->lock)

static void
drop_unwritten (Ledger *ledger)
{
  g_clear_pointer (&ledger->unwritten, batch_free);
}

static guint32
new_origin (void)
{
  return g_random_int () | 1;
}

/* These functions run on the ledger's thread. */

/* Takes over @theirs if nobody has used the ledger yet, and returns whether it did. */
static bool
adopt (Ledger *ledger, Contents **theirs)
{
  HOLD_LOCK (ledger);
  ledger->has_files = true;
  if (ledger->is_open || ledger->has_read)
    return false;
  contents_free (ledger->contents);
  ledger->contents = g_steal_pointer (theirs);
  ledger->contents->origin = ledger->contents->origin ?: new_origin ();
  return true;
}

static void
merge (Ledger *ledger, const Contents *theirs)
{
  /* The lock is taken for each row, so that a large merge does not block other threads. */
  const GPtrArray *rows = row_set_list (theirs->rows);
  for (guint i = 0; i < rows->len; i++)
    {
      HOLD_LOCK (ledger);
      row_set_merge (ledger->contents->rows, rows->pdata[i],
                     theirs->origin == ledger->contents->origin);
    }
  HOLD_LOCK (ledger);
  history_merge (&ledger->contents->history, &theirs->history);
}

/* Locks the files, and adds what they hold to the contents. Returns whether they may be written. */
static bool
lock_and_read (Ledger *ledger, Store *store, bool is_first, GError **error)
{
  g_autoptr (GError) cause = NULL;
  bool is_writer = ledger->use != LEDGER_READ_ONLY;
  if (is_writer
      && !state_dir_lock (store_dir (store), is_first && ledger->use == LEDGER_WRITE, &cause)
      && cause->code == STORE_ERROR_LOCKED)
    {
      if (ledger->use == LEDGER_WRITE || !is_first)
        return store_fail (error, cause->code, "%s", cause->message);
      g_clear_error (&cause);
      HOLD_LOCK (ledger);
      is_writer = ledger->status.is_writer = false;
    }

  /* Files that cannot be locked, as on a read-only disk, may still be read. */
  g_autoptr (Contents) theirs = NULL;
  bool is_read = store_read (store, is_writer ? NULL : &ledger->query, &theirs, error);
  if (theirs != NULL && !adopt (ledger, &theirs))
    merge (ledger, theirs);
  else if (is_first && is_writer && cause == NULL)
    store_resume (store);
  return is_read && (cause == NULL || store_fail (error, cause->code, "%s", cause->message));
}

static bool
write_batch (Ledger *ledger, Store *store, GError **error)
{
  g_mutex_lock (&ledger->lock);
  if (!store_is_open (store)
      || store_needs_rewrite (store, row_set_list (ledger->contents->rows)->len))
    drop_unwritten (ledger);
  bool is_rewrite = ledger->unwritten == NULL;
  g_autoptr (Batch) batch = ledger->unwritten ?: contents_to_batch (ledger->contents);
  ledger->unwritten = batch_new (ledger->contents->origin);
  ledger->last_begun++;
  Access access = ledger->access;
  g_mutex_unlock (&ledger->lock);

  store_share (store, &access);
  if (!(is_rewrite ? store_rewrite : store_append) (store, batch, error))
    return false;

  HOLD_LOCK (ledger);
  ledger->last_written = ledger->last_begun;
  ledger->status.error = NULL;
  ledger->status.note = store_note (store);
  g_cond_broadcast (&ledger->change);
  return true;
}

/* @finished_name is a request whose effects have been written, or NULL. */
static void
update_request (Ledger *ledger, Store *store, const char *finished_name)
{
  if (finished_name != NULL)
    unlinkat (store_dir (store)->fd, finished_name, 0);
  ForgetRequest request;
  g_autofree char *name = requests_find (store_dir (store), &request);

  HOLD_LOCK (ledger);
  if (finished_name != NULL)
    g_clear_pointer (&ledger->request_name, g_free);
  if (ledger->request_name != NULL || name == NULL)
    return;
  ledger->request = request;
  ledger->request_name = g_steal_pointer (&name);
  ledger->is_request_finished = false;
}

/* Call it with the lock held. */
static bool
has_work (const Ledger *ledger)
{
  return ledger->is_closing
         || (ledger->status.error == NULL
             && (ledger->last_wanted > ledger->last_begun || ledger->unwritten == NULL
                 || ledger->unwritten->rows->len >= ROWS_PER_BATCH));
}

static void
report_failure (Ledger *ledger, Store *store, const GError *error)
{
  state_dir_is_quiet (store_dir (store));
  HOLD_LOCK (ledger);
  ledger->status.error = intern (error->message);
  drop_unwritten (ledger);
  g_cond_broadcast (&ledger->change);
}

static bool
write_and_sync (Ledger *ledger, Store *store, bool may_sync, GError **error)
{
  g_autoptr (GError) cause = NULL;
  if (!write_batch (ledger, store, &cause))
    return cause->code == STORE_ERROR_CORRUPT
               ? write_batch (ledger, store, error)
               : store_fail (error, cause->code, "%s", cause->message);
  return !may_sync || store_sync_if_due (store, error);
}

/* Whether to try the files again after a failure. The last try, on closing, does not wait until
 * they stop changing. But it does not create a ledger that was removed. */
static bool
may_retry (Ledger *ledger, Store *store, bool is_due, bool is_last)
{
  if (is_last)
    return g_file_test (ledger->status.path, G_FILE_TEST_EXISTS);
  return is_due && state_dir_is_quiet (store_dir (store));
}

static void
write_until_closed (Ledger *ledger, Store *store, bool may_write)
{
  gint64 due_ns = clock_steady_ns () + (may_write ? ROUND_NS : RETRY_NS);
  for (bool is_last = false; !is_last;)
    {
      g_mutex_lock (&ledger->lock);
      gint64 wake_ns = MIN (due_ns, clock_steady_ns () + ROUND_NS);
      while (!has_work (ledger)
             && g_cond_wait_until (&ledger->change, &ledger->lock, wake_ns / 1000 + 1))
        continue;
      is_last = ledger->is_closing;
      bool may_sync = ledger->was_flushed;
      const char *finished_name = ledger->is_request_finished ? ledger->request_name : NULL;
      g_mutex_unlock (&ledger->lock);

      g_autoptr (GError) error = NULL;
      gint64 used_ns = clock_thread_ns ();
      bool is_due = clock_steady_ns () >= due_ns;
      if (store_is_open (store))
        may_write = store_check (store, &error);
      if (!may_write && may_retry (ledger, store, is_due && error == NULL, is_last))
        {
          g_clear_error (&error);
          may_write = lock_and_read (ledger, store, false, &error);
        }
      may_write = may_write && write_and_sync (ledger, store, may_sync, &error);

      if (error != NULL)
        report_failure (ledger, store, error);
      if (may_write && is_due)
        update_request (ledger, store, finished_name);
      if (is_due || error != NULL)
        due_ns = clock_steady_ns ()
                 + (may_write ? ROUND_NS
                              : MAX (RETRY_NS, PAUSE_PER_TRY * (clock_thread_ns () - used_ns)));
    }
}

static gpointer
run (gpointer user_data)
{
  Ledger *ledger = user_data;
  pthread_setname_np (pthread_self (), "ledger");
  Store *store = store_new (ledger->directory, ledger->dirs, ledger->mode);
  g_autoptr (GError) error = NULL;
  bool may_write = lock_and_read (ledger, store, true, &error);
  if (error != NULL)
    report_failure (ledger, store, error);

  g_mutex_lock (&ledger->lock);
  /* A daemon that started without the remembered sizes would serve nulls. */
  if (error != NULL && ledger->status.is_writer && !ledger->is_open)
    {
      if (error->code == STORE_ERROR_CANNOT_OPEN)
        g_prefix_error (&error, "cannot read the ledger %s: ", ledger->status.path);
      if (error->code == STORE_ERROR_CANNOT_OPEN || error->code == STORE_ERROR_LINK
          || error->code == STORE_ERROR_LOCKED)
        ledger->open_error = g_steal_pointer (&error);
    }
  if (store_is_open (store) && !ledger->is_open)
    ledger->unwritten = batch_new (ledger->contents->origin);
  bool is_writer = ledger->status.is_writer && ledger->open_error == NULL;
  ledger->has_read = true;
  g_cond_broadcast (&ledger->change);
  g_mutex_unlock (&ledger->lock);

  if (is_writer)
    write_until_closed (ledger, store, may_write);
  store_free (store);

  HOLD_LOCK (ledger);
  ledger->has_ended = true;
  g_cond_broadcast (&ledger->change);
  return NULL;
}

/* These functions run on the other threads. */

/* Call it with the lock held. */
static bool
is_hung (Ledger *ledger)
{
  struct timespec used;
  if (ledger->has_ended || clock_gettime (ledger->thread_clock, &used) < 0)
    return false;
  /* Time in which the whole process was stopped does not count as waiting for the disk. */
  gint64 now_ns = clock_steady_ns (), elapsed_ns = MIN (now_ns - ledger->checked_ns, SECOND_NS);
  ledger->stalled_ns =
      timespec_ns (used) == ledger->thread_time_ns ? ledger->stalled_ns + elapsed_ns : 0;
  ledger->thread_time_ns = timespec_ns (used);
  ledger->checked_ns = now_ns;
  return ledger->stalled_ns >= HUNG_SECONDS * SECOND_NS;
}

/* Call it with the lock held. Waits a moment for the thread, and returns false if its disk
 * hangs. */
static bool
wait_for_thread (Ledger *ledger)
{
  if (is_hung (ledger))
    return false;
  g_cond_wait_until (&ledger->change, &ledger->lock, (clock_steady_ns () + SECOND_NS / 10) / 1000);
  return true;
}

Ledger *
ledger_open (const char *directory, LedgerUse use, const ServerDirs *dirs, CompressionMode mode,
             const Query *query, GError **error)
{
  g_autofree char *path =
      directory != NULL ? g_build_filename (directory, LEDGER_FILE, NULL) : NULL;
  Ledger *ledger = g_new (Ledger, 1);
  *ledger = (Ledger){
    .directory = intern (directory),
    .use = use,
    .dirs = dirs,
    .mode = mode,
    .query = { intern (query->table), intern (query->segment), .changes = query->changes },
    .contents = contents_new (),
    .status = { intern (path), .is_writer = directory != NULL && use != LEDGER_READ_ONLY },
    .has_ended = directory == NULL,
  };
  ledger->contents->origin = new_origin ();
  g_mutex_init (&ledger->lock);
  g_cond_init (&ledger->change);
  if (directory == NULL)
    return ledger;

  g_mutex_lock (&ledger->lock);
  if ((errno = pthread_create (&ledger->thread, NULL, run, ledger)) != 0)
    fail_errno (&ledger->open_error, "cannot start a thread");
  else
    ledger->has_thread = pthread_getcpuclockid (ledger->thread, &ledger->thread_clock) == 0;
  while (ledger->has_thread && !ledger->has_read && wait_for_thread (ledger))
    continue;
  ledger->is_open = true;
  GError *cause = g_steal_pointer (&ledger->open_error);
  g_mutex_unlock (&ledger->lock);
  if (cause == NULL)
    return ledger;

  g_propagate_error (error, cause);
  if (!ledger->has_thread || ledger_close (ledger))
    ledger_free (ledger);
  return NULL;
}

bool
ledger_close (Ledger *ledger)
{
  HOLD_LOCK (ledger);
  ledger->is_closing = true;
  g_cond_broadcast (&ledger->change);
  while (!ledger->has_ended && wait_for_thread (ledger))
    continue;
  if (ledger->has_ended && ledger->has_thread)
    pthread_join (ledger->thread, NULL);
  return ledger->has_ended;
}

void
ledger_free (Ledger *ledger)
{
  drop_unwritten (ledger);
  contents_free (ledger->contents);
  g_free (ledger->request_name);
  g_cond_clear (&ledger->change);
  g_mutex_clear (&ledger->lock);
  g_free (ledger);
}

LedgerStatus
ledger_status (Ledger *ledger)
{
  HOLD_LOCK (ledger);
  LedgerStatus status = ledger->status;
  if (is_hung (ledger))
    status.error = intern ("its disk has not answered for " G_STRINGIFY (HUNG_SECONDS) " seconds");
  return status;
}

void
ledger_flush (Ledger *ledger)
{
  HOLD_LOCK (ledger);
  ledger->was_flushed = true;
  ledger->last_wanted =
      ledger->last_begun + (ledger->unwritten == NULL || !batch_is_empty (ledger->unwritten));
  if (has_work (ledger))
    g_cond_broadcast (&ledger->change);
}

/* Call it with the lock held. */
static bool
is_writing_wanted_batch (const Ledger *ledger)
{
  return ledger->status.is_writer && ledger->status.error == NULL
         && ledger->last_written < ledger->last_wanted;
}

bool
ledger_is_flushed (Ledger *ledger)
{
  HOLD_LOCK (ledger);
  return !is_writing_wanted_batch (ledger) || is_hung (ledger);
}

void
ledger_flush_and_wait (Ledger *ledger)
{
  ledger_flush (ledger);
  HOLD_LOCK (ledger);
  while (is_writing_wanted_batch (ledger) && wait_for_thread (ledger))
    continue;
}

void
ledger_share (Ledger *ledger, const Access *access)
{
  HOLD_LOCK (ledger);
  ledger->access = *access;
}

void
ledger_load_segments (Ledger *ledger, LedgerFunc func, gpointer user_data)
{
  HOLD_LOCK (ledger);
  row_set_load_segments (ledger->contents->rows, &ledger->query, func, user_data);
}

Segment *
ledger_recall (Ledger *ledger, const char *table, const char *name, gint64 crc)
{
  HOLD_LOCK (ledger);
  return row_set_recall (ledger->contents->rows, table, name, crc);
}

static void
put_row (Ledger *ledger, Segment *segment, StatCache *stat_cache, bool is_gone)
{
  HOLD_LOCK (ledger);
  RowSet *rows = ledger->contents->rows;
  const SegmentInfo *info = &segment->info;
  /* A reader never writes, so it needs only the rows that ledger_recall() may return. */
  if (!ledger->status.is_writer && !is_gone
      && row_set_find (rows, info->table, info->name, info->crc) == NULL)
    return;

  const Row *row = row_set_put (rows, segment, stat_cache, is_gone);
  if (ledger->unwritten == NULL)
    return;
  batch_add_row (ledger->unwritten, row);
  if (ledger->unwritten->rows->len == ROWS_PER_BATCH)
    g_cond_broadcast (&ledger->change);
  /* While the disk hangs, the batch must not grow without bound. */
  if (ledger->unwritten->rows->len > row_set_list (rows)->len + ROWS_PER_BATCH)
    drop_unwritten (ledger);
}

void
ledger_put (Ledger *ledger, Segment *segment, StatCache *stat_cache)
{
  /* A record cannot store an expiry time or these problems. Few names have them, so those names are
   * simply scanned again. */
  bool is_storable =
      stat_cache != NULL && stat_cache->expires_ns == NEVER && stat_cache->problems == NULL;
  put_row (ledger, segment, is_storable ? stat_cache : NULL, false);
}

void
ledger_put_gone (Ledger *ledger, Segment *segment)
{
  put_row (ledger, segment, NULL, true);
}

GPtrArray *
ledger_list_merged (Ledger *ledger)
{
  HOLD_LOCK (ledger);
  return row_set_list_merged (ledger->contents->rows);
}

bool
ledger_put_tier_directory (Ledger *ledger, const char *pinot_path)
{
  HOLD_LOCK (ledger);
  bool is_new = g_hash_table_add (ledger->contents->history.tier_directories, (gpointer)pinot_path);
  if (is_new && ledger->unwritten != NULL)
    g_hash_table_add (ledger->unwritten->history.tier_directories, (gpointer)pinot_path);
  return is_new;
}

const char **
ledger_list_tier_directories (Ledger *ledger)
{
  HOLD_LOCK (ledger);
  return (const char **)g_hash_table_get_keys_as_array (ledger->contents->history.tier_directories,
                                                        NULL);
}

MtimeRecord
ledger_get_mtime (Ledger *ledger, const char *scope)
{
  HOLD_LOCK (ledger);
  const MtimeRecord *record =
      g_hash_table_lookup (ledger->contents->history.mtimes, intern (scope));
  return record != NULL ? *record : (MtimeRecord){ 0, 0 };
}

void
ledger_put_mtime (Ledger *ledger, const char *scope, MtimeRecord record)
{
  MtimeRecord old = ledger_get_mtime (ledger, scope);
  if (old.digest == record.digest && old.mtime == record.mtime)
    return;
  HOLD_LOCK (ledger);
  history_put_mtime (&ledger->contents->history, scope, record);
  if (ledger->unwritten != NULL)
    history_put_mtime (&ledger->unwritten->history, scope, record);
}

void
ledger_log_changes (Ledger *ledger, const Segment *before, const Segment *after)
{
  g_autoptr (GPtrArray) changes = g_ptr_array_new ();
  changes_between (before, after, g_get_real_time () / 1000, changes);
  HOLD_LOCK (ledger);
  for (guint i = 0; i < changes->len; i++)
    {
      if (ledger->unwritten != NULL)
        history_add_change (&ledger->unwritten->history, change_ref (changes->pdata[i]));
      history_add_change (&ledger->contents->history, changes->pdata[i]);
    }
}

GPtrArray *
ledger_list_changes (Ledger *ledger)
{
  HOLD_LOCK (ledger);
  if (!ledger->has_files && !ledger->status.is_writer)
    return NULL;
  const GQueue *kept = &ledger->contents->history.changes;
  GPtrArray *changes = g_ptr_array_new_full (kept->length, (GDestroyNotify)change_unref);
  for (const GList *link = kept->head; link != NULL; link = link->next)
    g_ptr_array_add (changes, change_ref (link->data));
  return changes;
}

void
ledger_expire (Ledger *ledger, GHashTable *in_use)
{
  HOLD_LOCK (ledger);
  if (contents_expire (ledger->contents, ledger->dirs, in_use))
    drop_unwritten (ledger);
}

bool
ledger_send_request (Ledger *ledger, const ForgetRequest *request, GError **error)
{
  return requests_send (ledger->directory, request, error);
}

bool
ledger_peek_request (Ledger *ledger, ForgetRequest *out)
{
  HOLD_LOCK (ledger);
  *out = ledger->request;
  return ledger->request_name != NULL && !ledger->is_request_finished;
}

void
ledger_finish_request (Ledger *ledger)
{
  HOLD_LOCK (ledger);
  ledger->is_request_finished = true;
}
