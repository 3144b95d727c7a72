#include "publisher.h"

#include "base/digest.h"
#include "model/table-name.h"

#include <unistd.h>

typedef struct
{
  Table *table; /* NULL if it has not been served in this run, or has gone */
  MtimeRecord record;
} Served;

static void
served_free (Served *served)
{
  g_clear_pointer (&served->table, table_unref);
  g_free (served);
}

struct Publisher
{
  const Context *context;
  Catalog *catalog;
  GHashTable *served;     /* of Served, by table name */
  MtimeRecord top_record; /* of @top; at first, the one from the last run */
  Snapshot *top;          /* these three are NULL at first */
  Snapshot *tables;
  Snapshot *segments;
  guint64 changes_taken; /* as the catalog counts them */
  guint64 segment_changes_shown;
  bool is_behind; /* something waits for the next second */
  gint64 updated_at;
};

Publisher *
publisher_new (const Context *context, Catalog *catalog)
{
  Publisher *publisher = g_new (Publisher, 1);
  *publisher = (Publisher){ context, catalog,
                            g_hash_table_new_full (g_str_hash, g_str_equal, NULL,
                                                   (GDestroyNotify)served_free),
                            ledger_get_mtime (context->ledger, TOP_SCOPE), .is_behind = true };
  return publisher;
}

void
publisher_free (Publisher *publisher)
{
  g_hash_table_unref (publisher->served);
  g_clear_pointer (&publisher->top, snapshot_unref);
  g_clear_pointer (&publisher->tables, snapshot_unref);
  g_clear_pointer (&publisher->segments, snapshot_unref);
  g_free (publisher);
}

static Served *
find_served (Publisher *publisher, const char *table)
{
  Served *served = g_hash_table_lookup (publisher->served, table);
  if (served == NULL)
    {
      served = g_new0 (Served, 1);
      served->record = ledger_get_mtime (publisher->context->ledger, table);
      g_hash_table_insert (publisher->served, (gpointer)table, served);
    }
  return served;
}

/* Returns the mtime for the version that follows one with the mtime @last. If the clock was set
 * back, the mtimes go back too. */
static gint64
next_mtime (const Publisher *publisher, gint64 last, gint64 now)
{
  bool taken = last == now || (publisher->context->epoch == now && publisher->top != NULL);
  return taken && publisher->context->phase != PHASE_COMMAND ? now + 1 : now;
}

/* The files under a hybrid table's raw name have the later mtime of its two halves. */
static gint64
last_mtime_of_halves (Publisher *publisher, const char *table, gint64 now)
{
  g_autofree char *raw = table_name_raw (table);
  gint64 last = 0;
  for (TableType type = 0; type < N_TABLE_TYPES; type++)
    {
      g_autofree char *half = table_name_typed (raw, type);
      const Served *served = g_hash_table_lookup (publisher->served, half);
      if (served != NULL && served->record.mtime <= now)
        last = MAX (last, served->record.mtime);
    }
  return last;
}

static void
set_table_mtime (Publisher *publisher, Table *table, gint64 now)
{
  const Served *served = find_served (publisher, table->name);
  if (table->digest == served->record.digest && served->record.mtime != 0
      && served->record.mtime <= now)
    table->mtime = served->record.mtime;
  else
    table->mtime = next_mtime (publisher, last_mtime_of_halves (publisher, table->name, now), now);
}

/* The tree is as private as the most private of the data's directories. */
static Access
find_access (const Publisher *publisher)
{
  const GPtrArray *states = catalog_tables (publisher->catalog);
  const struct stat *top = &((TableState *)states->pdata[0])->dir_states[0].status;
  if (top->st_mode == 0)
    return publisher->tables != NULL ? publisher->tables->access
                                     : (Access){ geteuid (), getegid (), 0500 };

  Access access = { top->st_uid, top->st_gid, 0555 };
  for (guint i = 0; i < states->len; i++)
    {
      const TableState *state = states->pdata[i];
      const struct stat *status = &state->dir_states[0].status;
      if (i == 0 || (table_state_is_shown (state) && status->st_mode != 0))
        access_narrow (&access, status->st_gid, status->st_mode);
      else if (table_state_is_shown (state) && publisher->tables != NULL)
        access.mode &= publisher->tables->access.mode;
    }
  return access;
}

static Snapshot *
begin_snapshot (const Publisher *publisher, Access access)
{
  Snapshot *snapshot = snapshot_new (publisher->context->mode);
  snapshot->epoch = snapshot->mtime = publisher->context->epoch;
  snapshot->access = access;
  g_ptr_array_add (snapshot->servers, (gpointer)publisher->context->dirs->server);
  return snapshot;
}

static void
serve_table (Publisher *publisher, TableState *state, gint64 now)
{
  Served *served = find_served (publisher, state->name);
  Table *table = table_state_is_shown (state) ? state->latest : NULL;
  if (table == served->table)
    return;
  if (table != NULL && table->mtime == now + 1)
    {
      publisher->is_behind = true;
      return;
    }

  g_clear_pointer (&served->table, table_unref);
  if (table == NULL)
    return;
  served->table = table_ref (table);
  served->record = (MtimeRecord){ table->digest, table->mtime };
  if (publisher->context->query.segment == NULL)
    ledger_put_mtime (publisher->context->ledger, table->name, served->record);
}

static guint64
digest_top (const Snapshot *top)
{
  guint64 digest = 0;
  for (guint i = 0; i < top->tables->len; i++)
    digest += digest_string (((Table *)top->tables->pdata[i])->digest,
                             ((Table *)top->tables->pdata[i])->name);
  for (guint i = 0; i < top->problems->len; i++)
    digest += problem_digest (top->problems->pdata[i]);
  for (guint i = 0; i < top->usage->len; i++)
    {
      const TableUsage *usage = &g_array_index (top->usage, TableUsage, i);
      digest += digest_bytes (digest_string (digest_string (0, usage->mount_point), usage->table),
                              usage->buckets, sizeof usage->buckets);
    }
  if (top->changes != NULL && top->changes->len > 0)
    digest += digest_numbers (top->changes->len,
                              ((Change *)top->changes->pdata[top->changes->len - 1])->time_ms);
  return digest + (top->changes != NULL);
}

static Snapshot *
make_top (const Publisher *publisher)
{
  Snapshot *top = begin_snapshot (publisher, publisher->tables->access);
  for (guint i = 0; i < publisher->tables->tables->len; i++)
    g_ptr_array_add (top->tables, table_ref (publisher->tables->tables->pdata[i]));

  top->usage = g_array_new (false, false, sizeof (TableUsage));
  const GPtrArray *states = catalog_tables (publisher->catalog);
  for (guint i = 0; i < states->len; i++)
    catalog_describe_table (publisher->catalog, states->pdata[i], top->usage, top->problems);
  if (publisher->context->query.changes)
    top->changes = ledger_list_changes (publisher->context->ledger);
  snapshot_sort (top);
  return top;
}

static void
update_top (Publisher *publisher, gint64 now)
{
  gint64 mtime = next_mtime (publisher, publisher->top_record.mtime, now);
  if (mtime > now && publisher->top != NULL)
    {
      publisher->is_behind = true;
      return;
    }

  g_autoptr (Snapshot) top = make_top (publisher);
  MtimeRecord record = { digest_top (top), mtime };
  if (record.digest == publisher->top_record.digest && publisher->top_record.mtime != 0)
    record.mtime = MIN (publisher->top_record.mtime, now);
  if ((publisher->is_behind |= record.mtime > now) && publisher->top == NULL)
    return;

  top->mtime = record.mtime;
  publisher->top_record = record;
  g_clear_pointer (&publisher->top, snapshot_unref);
  publisher->top = g_steal_pointer (&top);
  if (publisher->context->query.table == NULL)
    ledger_put_mtime (publisher->context->ledger, TOP_SCOPE, record);
}

/* A record from this second is kept, because the table's files must not get that mtime again. */
static gboolean
is_dropped (gpointer name, gpointer value, gpointer user_data)
{
  const Publisher *publisher = user_data;
  const Served *served = value;
  const TableState *state = catalog_find_table (publisher->catalog, name);
  return (state == NULL || !table_state_is_shown (state))
         && served->record.mtime != publisher->updated_at;
}

bool
publisher_has_changes (const Publisher *publisher)
{
  return catalog_counts (publisher->catalog).changes != publisher->changes_taken;
}

guint64
publisher_count_unpublished (const Publisher *publisher)
{
  return catalog_counts (publisher->catalog).segment_changes - publisher->segment_changes_shown;
}

Generation *
publisher_generation (const Publisher *publisher, const Status *status)
{
  return generation_new (publisher->top, publisher->tables, publisher->segments, status);
}

bool
publisher_update (Publisher *publisher)
{
  gint64 now = time (NULL);
  if (!publisher_has_changes (publisher) && (!publisher->is_behind || publisher->updated_at == now))
    return false;
  CatalogCounts counts = catalog_counts (publisher->catalog);
  const GPtrArray *states = catalog_tables (publisher->catalog);
  publisher->changes_taken = counts.changes;
  publisher->updated_at = now;
  publisher->is_behind = false;

  Access access = find_access (publisher);
  Snapshot *tables = begin_snapshot (publisher, access),
           *segments = begin_snapshot (publisher, access);
  for (guint i = 0; i < states->len; i++)
    {
      TableState *state = states->pdata[i];
      if (table_state_rebuild (state))
        set_table_mtime (publisher, state->latest, now);
    }
  for (guint i = 0; i < states->len; i++)
    {
      TableState *state = states->pdata[i];
      if (state->name == NULL)
        continue;
      serve_table (publisher, state, now);
      Table *served = find_served (publisher, state->name)->table;
      if (served == NULL)
        continue;
      g_ptr_array_add (tables->tables, table_ref (served));
      g_ptr_array_add (segments->tables, table_ref (state->latest));
    }
  snapshot_sort (tables);
  snapshot_sort (segments);
  g_clear_pointer (&publisher->tables, snapshot_unref);
  g_clear_pointer (&publisher->segments, snapshot_unref);
  publisher->tables = tables;
  publisher->segments = segments;

  update_top (publisher, now);
  if (!publisher->is_behind)
    publisher->segment_changes_shown = counts.segment_changes;
  g_hash_table_foreach_remove (publisher->served, is_dropped, publisher);
  ledger_share (publisher->context->ledger, &access);
  return publisher->top != NULL;
}
