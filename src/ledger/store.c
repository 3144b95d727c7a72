#include "store.h"

#include "base/clock.h"
#include "base/fd.h"
#include "database.h"
#include "mirror.h"

#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/statvfs.h>

#define SYNC_NS (5 * SECOND_NS)

/* A larger log is emptied at once. If a reader prevents that, the files are rewritten. */
#define MAX_LOG_SIZE (3 << 20)
#define READER_TIMEOUT_MS 500

/* The mirror may hold half as many replaced rows as current ones, plus this many. */
#define SPARE_REPLACED_ROWS 256

#define MAX_READS 3

struct Store
{
  const ServerDirs *dirs;
  CompressionMode mode;
  StateDir *dir;
  Access access; /* its mode is 0 until the files are shared */
  const char *note;

  /* These describe the last read. */
  bool is_read;       /* the files, as they were noted, have been read without a failure */
  bool is_in_step;    /* both are in the current format, and hold the same rows */
  const char *damage; /* interned, or NULL */
  bool is_torn;       /* the files are a copy that was made while they were in use */
  Mirror mirror;

  /* These are valid while the store is open. */
  sqlite3 *db;
  int mirror_fd;
  gint64 sync_ns; /* when the next sync is due, or NEVER */
  bool is_log_blocked;
};

/* SQLite maps the log's index into memory. A restore with `cp` first truncates that file, and an
 * access to the map then raises SIGBUS. On a store's thread, the handler maps a page of zeros at
 * that address, and the store treats the files as replaced. */
static _Thread_local volatile sig_atomic_t is_store_thread, has_lost_map;
static struct sigaction usual_bus_action;

static void
on_bus_error (int number, siginfo_t *info, void *context G_GNUC_UNUSED)
{
  gsize page_size = getpagesize ();
  has_lost_map = is_store_thread && info->si_code == BUS_ADRERR
                 && mmap ((void *)((guintptr)info->si_addr & -page_size), page_size,
                          PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0)
                        != MAP_FAILED;
  if (!has_lost_map && sigaction (number, &usual_bus_action, NULL) == 0)
    raise (number);
}

Store *
store_new (const char *directory, const ServerDirs *dirs, CompressionMode mode)
{
  static gint has_handler;
  is_store_thread = true;
  if (g_atomic_int_compare_and_exchange (&has_handler, false, true))
    sigaction (SIGBUS, &(struct sigaction){ .sa_sigaction = on_bus_error, .sa_flags = SA_SIGINFO },
               &usual_bus_action);

  Store *store = g_new (Store, 1);
  *store = (Store){ dirs, mode, state_dir_new (directory), .mirror_fd = -1 };
  return store;
}

StateDir *
store_dir (const Store *store)
{
  return store->dir;
}

bool
store_is_open (const Store *store)
{
  return store->db != NULL;
}

const char *
store_note (const Store *store)
{
  return store->note;
}

/* Always returns false, so that a caller that has failed can return its result. */
static bool
close_files (Store *store)
{
  g_clear_pointer (&store->db, sqlite3_close_v2);
  fd_clear (&store->mirror_fd);
  has_lost_map = store->is_log_blocked = false;
  return false;
}

bool
store_check (Store *store, GError **error)
{
  if (!has_lost_map && state_dir_is_unchanged (store->dir, NULL))
    return true;
  /* Our log would hide the pages of a database that was restored without one. */
  if (store_is_open (store) && !state_dir_is_unchanged (store->dir, LEDGER_FILE)
      && state_dir_file_size (store->dir, LOG_FILE) > 0
      && state_dir_is_unchanged (store->dir, LOG_FILE))
    unlinkat (store->dir->fd, LOG_FILE, 0);
  store->is_read = false;
  close_files (store);
  return store_fail (error, STORE_ERROR_FAILED, "it was removed or replaced");
}

static Contents *
read_files (Store *store, const Query *query, GError **error)
{
  Loader loader = loader_new (store->dirs, store->mode, query);
  if (!state_dir_is_unchanged (store->dir, NULL))
    store->damage = NULL;
  state_dir_note (store->dir, NULL);

  /* The mirror is written first and read last, so that it has all that the database has. */
  bool is_current;
  store->is_read = database_read (store->dir, &loader, &is_current, error);
  guint n_rows = row_set_list (loader.contents->rows)->len;
  store->is_read &=
      mirror_read (&store->mirror, store->dir, &loader, store->is_read ? error : NULL);

  Contents *contents = loader_finish (&loader);
  /* After a failed read, missing data may look like damage. */
  if (store->is_read && loader.damage != NULL)
    store->damage = loader.damage;
  store->is_torn = store->mirror.is_intact && state_dir_is_live_copy (store->dir);
  store->is_in_step = is_current && store->damage == NULL && !store->is_torn
                      && store->mirror.size == state_dir_file_size (store->dir, MIRROR_FILE)
                      && loader.n_replaced == 0 && loader.n_equal == n_rows
                      && row_set_list (contents->rows)->len == n_rows
                      && (contents->origin != 0 || n_rows == 0);
  return contents;
}

static bool
read_to_write (Store *store, Contents **out, GError **error)
{
  if (store->is_read && state_dir_is_unchanged (store->dir, NULL))
    return true;
  *out = read_files (store, &(Query){ .changes = true }, error);
  if (!store->is_read)
    return false;
  /* If we rewrote the files during a pause in a restore, it would go on writing to a deleted
   * file. */
  store->is_read =
      !state_dir_is_being_written (store->dir, MIRROR_FILE)
      && (store->damage == NULL || !state_dir_is_being_written (store->dir, LEDGER_FILE));
  return store->is_read || store_fail (error, STORE_ERROR_FAILED, "another program is writing it");
}

static bool
read_only (Store *store, const Query *query, Contents **out, GError **error)
{
  if (state_dir_file_size (store->dir, LEDGER_FILE) < 0 && errno == ENOENT
      && state_dir_file_size (store->dir, MIRROR_FILE) < 0)
    return true;
  /* During a daemon's rewrite, a reader may open the old database with the new one's log. */
  for (int reads = 1;; reads++)
    {
      g_autoptr (GError) cause = NULL;
      g_clear_pointer (out, contents_free);
      *out = read_files (store, query, &cause);
      if (cause == NULL && store->damage == NULL)
        return true;
      if (reads == MAX_READS || state_dir_is_unchanged (store->dir, NULL))
        return store_fail (error, STORE_ERROR_FAILED, "%s",
                           cause != NULL ? cause->message : store->damage);
    }
}

bool
store_read (Store *store, const Query *query, Contents **out, GError **error)
{
  g_autoptr (GError) cause = NULL;
  *out = NULL;
  if (!state_dir_open (store->dir, &cause))
    return cause->code == STORE_ERROR_ABSENT
           || store_fail (error, cause->code, "%s", cause->message);
  return query != NULL ? read_only (store, query, out, error) : read_to_write (store, out, error);
}

static void
share_files (Store *store)
{
  if (store->access.mode != 0)
    {
      Access access = store->access;
      g_autofree char *path = state_dir_path (store->dir, LEDGER_FILE);
      access_narrow_by_parents (&access, store->dirs->data_dir, path);
      state_dir_share (store->dir, &access);
    }
  /* This comes last, because giving the lock file its owner changes its ctime. */
  state_dir_mark_in_use (store->dir, true);
}

void
store_share (Store *store, const Access *access)
{
  if (access_equal (&store->access, access))
    return;
  store->access = *access;
  if (store_is_open (store))
    share_files (store);
}

static void
remove_new_files (const Store *store)
{
  unlinkat (store->dir->fd, MIRROR_FILE NEW_SUFFIX, 0);
  unlinkat (store->dir->fd, LEDGER_FILE NEW_SUFFIX, 0);
}

static bool
open_files (Store *store, GError **error)
{
  store->is_read = false;
  /* A kill during a rewrite may have left these files. */
  remove_new_files (store);
  store->mirror_fd = openat (store->dir->fd, MIRROR_FILE,
                             O_WRONLY | O_APPEND | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
  if (store->mirror_fd < 0)
    return state_dir_fail (store->dir, MIRROR_FILE, error);
  if ((store->db = database_open_to_write (store->dir, error)) == NULL)
    return close_files (store);
  state_dir_note (store->dir, LOG_FILE);
  store->sync_ns = state_dir_file_size (store->dir, LOG_FILE) > 0 ? 0 : NEVER;
  share_files (store);
  return true;
}

void
store_resume (Store *store)
{
  if (store->is_read && store->is_in_step && state_dir_is_unchanged (store->dir, NULL))
    open_files (store, NULL);
}

bool
store_needs_rewrite (const Store *store, guint n_rows)
{
  return store->is_log_blocked || store->mirror.n_rows > n_rows + n_rows / 2 + SPARE_REPLACED_ROWS;
}

/* Closes the store. Some damage, such as a damaged index, is found only by writing. */
static bool
fail_to_write (Store *store, const GError *cause, GError **error)
{
  if (!store_check (store, error))
    return false;
  if (cause->code == STORE_ERROR_CORRUPT)
    store->damage = intern (cause->message);
  store->is_torn = false;
  close_files (store);
  return store_fail (error, cause->code, "%s", cause->message);
}

bool
store_append (Store *store, const Batch *batch, GError **error)
{
  if (batch_is_empty (batch))
    return true;
  if (!mirror_append (&store->mirror, store->mirror_fd, batch))
    {
      state_dir_fail (store->dir, MIRROR_FILE, error);
      return close_files (store);
    }
  /* If the size is not as expected, a restore has begun since the last check. That change must not
   * be saved as our own. */
  if (state_dir_file_size (store->dir, MIRROR_FILE) == store->mirror.size)
    state_dir_note (store->dir, MIRROR_FILE);
  if (!store_check (store, error))
    return false;

  g_autoptr (GError) cause = NULL;
  bool is_written = database_write (store->db, batch, &cause);
  state_dir_note (store->dir, LOG_FILE);
  store->sync_ns = MIN (store->sync_ns, clock_steady_ns () + SYNC_NS);
  return is_written || fail_to_write (store, cause, error);
}

/* A rewrite that cannot fit must not fill Pinot's disk before it fails. */
static bool
check_room (const Store *store, const Batch *batch, GError **error)
{
  guint64 needed = 256 << 10;
  for (guint i = 0; i < batch->rows->len; i++)
    needed += 2 * (g_array_index (batch->rows, Row, i).segment->packed_length + 512);
  struct statvfs filesystem;
  if (fstatvfs (store->dir->fd, &filesystem) < 0 || filesystem.f_blocks == 0
      || (guint64)filesystem.f_bavail * filesystem.f_frsize >= needed)
    return true;
  errno = ENOSPC;
  return state_dir_fail (store->dir, NULL, error);
}

static bool
write_new_files (Store *store, const Batch *batch, GError **error)
{
  const char *name = MIRROR_FILE NEW_SUFFIX;
  mirror_reset (&store->mirror);
  auto_fd int fd = state_dir_create (store->dir, name, error);
  return fd >= 0
         && ((mirror_append (&store->mirror, fd, batch) && fdatasync (fd) == 0)
             || state_dir_fail (store->dir, name, error))
         && database_create (store->dir, LEDGER_FILE NEW_SUFFIX, batch, error);
}

static bool
note_damage (Store *store, GError **error)
{
  g_autofree char *path = NULL;
  if (!store->is_torn && (path = state_dir_set_aside (store->dir, error)) == NULL)
    return false;
  g_autofree char *note =
      path != NULL
          ? g_strdup_printf ("a corrupt ledger (%s) was set aside as %s", store->damage, path)
          : g_strdup ("it was copied while it was in use, and has been repaired");
  store->note = intern (note);
  store->damage = NULL;
  return true;
}

/* The mirror is replaced first, so that one of the files always has every size. The old log is
 * removed before the database is replaced, because it would corrupt the new database. */
static bool
install_new_files (Store *store, GError **error)
{
  int fd = store->dir->fd;
  store->is_read = false;
  close_files (store);
  if (store->damage != NULL && !note_damage (store, error))
    return false;
  if (renameat (fd, MIRROR_FILE NEW_SUFFIX, fd, MIRROR_FILE) < 0)
    return state_dir_fail (store->dir, MIRROR_FILE, error);
  fsync (fd);
  if ((unlinkat (fd, LOG_FILE, 0) < 0 && errno != ENOENT)
      || (unlinkat (fd, LOG_INDEX_FILE, 0) < 0 && errno != ENOENT)
      || renameat (fd, LEDGER_FILE NEW_SUFFIX, fd, LEDGER_FILE) < 0)
    return state_dir_fail (store->dir, LEDGER_FILE, error);
  state_dir_note (store->dir, NULL);
  fsync (fd);
  return open_files (store, error);
}

bool
store_rewrite (Store *store, const Batch *batch, GError **error)
{
  if (check_room (store, batch, error) && write_new_files (store, batch, error))
    {
      share_files (store);
      if (store_check (store, error) && install_new_files (store, error))
        return true;
    }
  remove_new_files (store);
  return close_files (store);
}

static bool
sync_files (Store *store, int timeout_ms, GError **error)
{
  if (fdatasync (store->mirror_fd) < 0)
    {
      state_dir_fail (store->dir, MIRROR_FILE, error);
      return close_files (store);
    }
  if (!store_check (store, error))
    return false;

  g_autoptr (GError) cause = NULL;
  bool is_synced = database_checkpoint (store->db, timeout_ms, &cause);
  state_dir_note (store->dir, LEDGER_FILE);
  state_dir_note (store->dir, LOG_FILE);
  gint64 log_size = state_dir_file_size (store->dir, LOG_FILE);
  store->is_log_blocked = log_size > MAX_LOG_SIZE;
  store->sync_ns = log_size > 0 ? clock_steady_ns () + SYNC_NS : NEVER;
  return is_synced || fail_to_write (store, cause, error);
}

bool
store_sync_if_due (Store *store, GError **error)
{
  if (store->sync_ns != NEVER && state_dir_file_size (store->dir, LOG_FILE) > MAX_LOG_SIZE)
    return sync_files (store, READER_TIMEOUT_MS, error);
  return clock_steady_ns () < store->sync_ns || sync_files (store, 0, error);
}

void
store_free (Store *store)
{
  if (store_is_open (store) && (store->sync_ns == NEVER || sync_files (store, 0, NULL)))
    state_dir_mark_in_use (store->dir, false);
  close_files (store);
  g_clear_pointer (&store->mirror.shapes, g_hash_table_unref);
  state_dir_free (store->dir);
  g_free (store);
}
