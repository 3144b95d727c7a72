#include "lister.h"

#include "base/fd.h"
#include "model/table-name.h"
#include "scan/listing.h"

#define RETRY_NS (200 * MILLISECOND_NS)
#define COMMAND_RETRIES 10

struct Lister
{
  const Context *context;
  Pool *pool;
  Scheduler *scheduler;
  Catalog *catalog;
  GQueue queued; /* of ListJob */
  gint64 retry_ns;
  ListerStatus status;
};

typedef struct
{
  Job job;
  Lister *lister;
  TableState *table;
  guint dir;

  /* A thread of the pool uses only the context and these. */
  const char *root;
  const char *table_name;
  guint64 known_fingerprint;
  Listing listing;
} ListJob;

Lister *
lister_new (const Context *context, Pool *pool, Scheduler *scheduler, Catalog *catalog)
{
  Lister *lister = g_new (Lister, 1);
  *lister = (Lister){ context, pool, scheduler, catalog, .queued = G_QUEUE_INIT };
  return lister;
}

void
lister_free (Lister *lister)
{
  g_queue_clear_full (&lister->queued, g_free);
  g_free (lister);
}

static void
run_listing (Job *job)
{
  ListJob *list = (ListJob *)job;
  const Context *context = list->lister->context;
  DiskState disk = pool_enter (context_disk (context, list->root, list->table_name));
  if (disk != DISK_OPEN)
    {
      list->listing.error = disk == DISK_HUNG ? ETIMEDOUT : EAGAIN;
      return;
    }
  listing_take (&list->listing, context->dirs, list->root, list->table_name,
                list->known_fingerprint, context->watcher);
}

static void
free_listing (Job *job)
{
  listing_clear (&((ListJob *)job)->listing);
  g_free (job);
}

/* Schedules a scan of every name of @table, because the set of files that count for it has
 * changed. */
static void
recount (Lister *lister, const TableState *table)
{
  g_autoptr (GPtrArray) states = catalog_list_segments (lister->catalog, table);
  for (guint i = 0; i < states->len; i++)
    {
      SegmentState *state = states->pdata[i];
      if (state->record != RECORD_NEW || task_is_running (state->task))
        catalog_rescan (lister->catalog, state, 0);
    }
}

static bool
is_same_directory (const struct stat *a, const struct stat *b)
{
  return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

/* A tier's directory may be the data directory, or another tier's, under another path. */
static void
review_aliases (Lister *lister)
{
  const GPtrArray *tables = catalog_tables (lister->catalog);
  for (guint i = 0; i < tables->len; i++)
    {
      TableState *root = tables->pdata[i];
      bool is_alias = false;
      for (guint j = 0; root->name == NULL && j < i; j++)
        {
          const TableState *earlier = tables->pdata[j];
          is_alias |=
              earlier->name == NULL && earlier->dir_states[0].status.st_mode != 0
              && is_same_directory (&earlier->dir_states[0].status, &root->dir_states[0].status);
        }
      if (root->is_alias == is_alias)
        continue;
      root->is_alias = is_alias;
      root->dir_states[0].fingerprint = 0;
      lister_queue (lister, root, 0);
      recount (lister, root);
    }
}

static void
take_table (Lister *lister, const char *root, const char *name)
{
  TableState *table = lister_table (lister, name);
  int dir = table != NULL ? lister_table_dir (lister, table, root) : -1;
  if (dir >= 0 && table->dir_states[dir].error != 0)
    lister_queue (lister, table, dir);
}

static void
take_entries (Lister *lister, TableState *table, guint dir, const GPtrArray *entries)
{
  bool wants_names =
      table->name != NULL || (lister->context->query.table == NULL && !table->is_alias);
  g_autoptr (GHashTable) suffixes = g_hash_table_new (NULL, NULL);
  for (guint i = 0; entries != NULL && i < entries->len; i++)
    {
      const char *entry = entries->pdata[i];
      if (entry[0] == LISTED_TABLE)
        take_table (lister, table->dirs.roots[0], entry + 1);
      else if (wants_names)
        {
          SegmentState *state = catalog_ensure_segment (lister->catalog, table, entry + 1);
          gsize listed = GPOINTER_TO_SIZE (g_hash_table_lookup (suffixes, state));
          g_hash_table_insert (suffixes, state,
                               GSIZE_TO_POINTER (listed | entry_bit (0, entry[0])));
        }
    }

  g_autoptr (GPtrArray) states = catalog_list_segments (lister->catalog, table);
  for (guint i = 0; i < states->len; i++)
    {
      SegmentState *state = states->pdata[i];
      EntrySet before = state->entries,
               listed = GPOINTER_TO_SIZE (g_hash_table_lookup (suffixes, state));
      state->entries = (before & ~entries_in_dir (dir)) | listed << dir * N_SUFFIXES;
      if (state->entries != before
          && (state->record != RECORD_NEW || task_is_running (state->task)))
        catalog_rescan (lister->catalog, state, 0);
    }
}

/* Is called when another directory is now at this path, or when its listing has begun or stopped
 * failing. */
static void
review_replaced (Lister *lister, const TableState *table, guint dir)
{
  g_autoptr (GPtrArray) states = catalog_list_segments (lister->catalog, table);
  for (guint i = 0; i < states->len; i++)
    {
      const SegmentState *state = states->pdata[i];
      if (dir == 0 || state->entries & (entries_in_dir (dir) | entry_bit (0, SUFFIX_TIER)))
        scheduler_check (lister->scheduler, state->task, REASON_CHECK);
    }

  const GPtrArray *tables = catalog_tables (lister->catalog);
  for (guint i = 0; table->name == NULL && i < tables->len; i++)
    {
      TableState *inside = tables->pdata[i];
      int position =
          inside->name != NULL ? table_dirs_find (&inside->dirs, table->dirs.roots[0]) : -1;
      if (position >= 0)
        lister_queue (lister, inside, position);
    }
}

static void
take_listing (Lister *lister, TableState *table, guint dir, const Listing *listing)
{
  DirState *state = &table->dir_states[dir];
  const struct stat *old = &state->status, *new = &listing->status;
  bool was_listed = state->listed_ns != 0 || state->error != 0;
  bool replaced = state->error != listing->error || !is_same_directory (old, new);
  if (replaced || old->st_mode != new->st_mode || old->st_uid != new->st_uid
      || old->st_gid != new->st_gid)
    catalog_note_change (lister->catalog);

  bool absent = errno_is_absence (listing->error);
  state->error = listing->error;
  state->status = listing->status;
  state->fingerprint = listing->error == 0 ? listing->fingerprint : 0;
  state->listed_ns = listing->error == 0 || absent ? listing->taken_ns : 0;
  if (errno_is_transient (listing->error))
    lister->status.transient_error = listing->error;
  if (table == catalog_tables (lister->catalog)->pdata[0] && listing->error != ETIMEDOUT)
    lister->status.answered_at = time (NULL);

  if (replaced && table->name == NULL)
    review_aliases (lister);
  if (absent || listing->entries != NULL)
    take_entries (lister, table, dir, listing->entries);
  if (replaced && was_listed)
    review_replaced (lister, table, dir);
  catalog_drop_if_gone (lister->catalog, table);
}

static void
finish_listing (Job *job, bool given_up)
{
  const ListJob *list = (ListJob *)job;
  const Listing *listing = given_up ? &(Listing){ .error = ETIMEDOUT } : &list->listing;
  Lister *lister = list->lister;
  DirState *state = &list->table->dir_states[list->dir];
  bool again = state->listing == LISTING_RUNNING_AGAIN;
  bool retry = errno_is_transient (listing->error)
               && (lister->context->phase != PHASE_COMMAND || listing->error == EAGAIN
                   || ++state->failures < COMMAND_RETRIES);
  state->listing = LISTING_IDLE;
  lister->status.unfinished--;
  if (retry || again)
    lister_queue (lister, list->table, list->dir);
  if (retry)
    lister->retry_ns = clock_steady_ns () + RETRY_NS;
  else
    take_listing (lister, list->table, list->dir, listing);
}

void
lister_queue (Lister *lister, TableState *table, guint dir)
{
  /* Trying the possible entries of one segment is faster than listing a large table. */
  if (lister->context->query.segment != NULL && table->name != NULL)
    {
      catalog_ensure_segment (lister->catalog, table, lister->context->query.segment);
      return;
    }

  DirState *state = &table->dir_states[dir];
  if (state->listing == LISTING_RUNNING)
    state->listing = LISTING_RUNNING_AGAIN;
  if (state->listing != LISTING_IDLE)
    return;
  ListJob *list = g_new (ListJob, 1);
  *list = (ListJob){ { run_listing, finish_listing, free_listing, .class = JOB_URGENT },
                     lister,
                     table,
                     dir,
                     table->dirs.roots[dir],
                     .table_name = table->name };
  g_queue_push_tail (&lister->queued, list);
  state->listing = LISTING_QUEUED;
  lister->status.unfinished++;
}

void
lister_step (Lister *lister)
{
  while (!g_queue_is_empty (&lister->queued) && clock_steady_ns () >= lister->retry_ns)
    {
      ListJob *list = g_queue_pop_head (&lister->queued);
      list->table->dir_states[list->dir].listing = LISTING_RUNNING;
      list->known_fingerprint = list->table->dir_states[list->dir].fingerprint;
      pool_submit (lister->pool, &list->job);
    }
}

ListerStatus
lister_status (const Lister *lister)
{
  ListerStatus status = lister->status;
  status.due_in_ns =
      lister->queued.length > 0 ? MAX (lister->retry_ns - clock_steady_ns (), 0) : NEVER;
  return status;
}

TableState *
lister_table (Lister *lister, const char *name)
{
  TableState *table = catalog_find_table (lister->catalog, name);
  if (table != NULL || !table_name_covers (lister->context->query.table, name))
    return table;
  table = catalog_add_table (lister->catalog, intern (name), lister->context->dirs->data_dir);
  lister_queue (lister, table, 0);
  return table;
}

TableState *
lister_root (Lister *lister, const char *root)
{
  TableState *table = catalog_find_table (lister->catalog, root);
  if (table != NULL)
    return table;

  /* The new root may lie inside a directory that was already counted. It now counts separately. */
  server_dirs_exclude (lister->context->dirs, root);
  const GPtrArray *tables = catalog_tables (lister->catalog);
  for (guint i = 0; i < tables->len; i++)
    {
      const TableState *other = tables->pdata[i];
      if (other->name == NULL || strstr (root, other->name) != NULL)
        recount (lister, other);
    }
  table = catalog_add_table (lister->catalog, NULL, root);
  lister_queue (lister, table, 0);
  return table;
}

int
lister_table_dir (Lister *lister, TableState *table, const char *root)
{
  guint known = table->dirs.n;
  int dir = table_dirs_add (&table->dirs, root);
  if (table->dirs.n == known)
    return dir;
  table->dir_states = g_renew (DirState, table->dir_states, table->dirs.n);
  table->dir_states[dir] = (DirState){ .listing = LISTING_IDLE };
  lister_queue (lister, table, dir);
  return dir;
}
