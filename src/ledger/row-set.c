#include "row-set.h"

#include "segment/refresh.h"

/* Dropping rows needs a rewrite of the files, so it waits until one row expired this long ago. */
#define EXPIRY_DELAY_SECONDS (20 * 3600)

struct RowSet
{
  GPtrArray *all;
  GHashTable *by_name; /* the first row of each name */
  GHashTable *merged;  /* the rows that row_set_list_merged() must consider */
  gint64 version;
  gint64 started_at; /* this process made the versions from this one on */
};

static guint
hash_name (gconstpointer row)
{
  return g_str_hash (((const Row *)row)->segment->info.name);
}

static gboolean
names_equal (gconstpointer a, gconstpointer b)
{
  const SegmentInfo *x = &((const Row *)a)->segment->info, *y = &((const Row *)b)->segment->info;
  return x->table == y->table && g_str_equal (x->name, y->name);
}

void
row_clear (Row *row)
{
  g_clear_pointer (&row->segment, segment_unref);
  g_clear_pointer (&row->stat_cache, stat_cache_unref);
}

static void
row_free (Row *row)
{
  row_clear (row);
  g_slice_free (Row, row);
}

RowSet *
row_set_new (void)
{
  RowSet *rows = g_new (RowSet, 1);
  *rows = (RowSet){ g_ptr_array_new (), g_hash_table_new (hash_name, names_equal),
                    g_hash_table_new (NULL, NULL), 0, g_get_real_time () };
  return rows;
}

void
row_set_free (RowSet *rows)
{
  g_ptr_array_set_free_func (rows->all, (GDestroyNotify)row_free);
  g_ptr_array_unref (rows->all);
  g_hash_table_unref (rows->by_name);
  g_hash_table_unref (rows->merged);
  g_free (rows);
}

const GPtrArray *
row_set_list (const RowSet *rows)
{
  return rows->all;
}

gint64
row_set_version (const RowSet *rows)
{
  return rows->version;
}

static Row *
find_first (const RowSet *rows, const char *table, const char *name)
{
  Segment wanted = { .info = { .table = table, .name = name } };
  return g_hash_table_lookup (rows->by_name, &(Row){ .segment = &wanted });
}

static Row *
find_crc (Row *row, gint64 crc)
{
  while (row != NULL && row->segment->info.crc != crc)
    row = row->next;
  return row;
}

/* Returns the latest of the rows from @row on that are gone, or of those that are not gone. */
static Row *
find_latest (Row *row, bool is_gone)
{
  Row *latest = NULL;
  for (; row != NULL; row = row->next)
    if ((row->gone_at != 0) == is_gone
        && (latest == NULL || row->gone_at > latest->gone_at
            || (row->gone_at == latest->gone_at && row->version > latest->version)))
      latest = row;
  return latest;
}

const Row *
row_set_find (const RowSet *rows, const char *table, const char *name, gint64 crc)
{
  return find_crc (find_first (rows, table, name), crc);
}

/* @first is the first row of its name so far, or NULL. */
static void
link_row (RowSet *rows, Row *row, Row *first)
{
  g_ptr_array_add (rows->all, row);
  row->next = first != NULL ? first->next : NULL;
  if (first != NULL)
    first->next = row;
  else
    g_hash_table_add (rows->by_name, row);
}

/* Returns the row for @segment's table, name and CRC. A new row gets @segment and @version. */
static Row *
find_or_add (RowSet *rows, Segment *segment, gint64 version)
{
  Row *first = find_first (rows, segment->info.table, segment->info.name);
  Row *row = find_crc (first, segment->info.crc);
  if (row == NULL)
    {
      row = g_slice_new (Row);
      *row = (Row){ segment_ref (segment), .version = version, .first_version = version };
      link_row (rows, row, first);
    }
  return row;
}

static void
assign (Row *row, Segment *segment, StatCache *stat_cache, gint64 version)
{
  Row old = *row;
  row->segment = segment_ref (segment);
  row->stat_cache = stat_cache_ref (stat_cache);
  row->version = version;
  row_clear (&old);
}

static gint64
next_version (RowSet *rows)
{
  gint64 now = g_get_real_time ();
  return rows->version = MAX (now, rows->version + 1);
}

void
row_set_restore (RowSet *rows, const Row *stored)
{
  Row *row = find_or_add (rows, stored->segment, stored->version);
  assign (row, stored->segment, stored->stat_cache, stored->version);
  row->first_version = stored->version;
  row->gone_at = stored->gone_at;
  row->is_unseen = true;
  rows->version = MAX (rows->version, stored->version);
}

void
row_set_load_segments (RowSet *rows, const Query *query, LedgerFunc func, gpointer user_data)
{
  for (guint i = 0; i < rows->all->len; i++)
    {
      Row *row = rows->all->pdata[i];
      const SegmentInfo *info = &row->segment->info;
      if (row->gone_at != 0 || !query_covers (query, info->table, info->name))
        continue;
      row->is_unseen = false;
      func (segment_ref (row->segment), stat_cache_ref (row->stat_cache), user_data);
    }
}

static bool
is_expired (const Row *row, gint64 now)
{
  return row->gone_at != 0 && row->gone_at < now - GONE_KEPT_SECONDS;
}

Segment *
row_set_recall (RowSet *rows, const char *table, const char *name, gint64 crc)
{
  Row *first = find_first (rows, table, name);
  Row *row = crc != UNKNOWN ? find_crc (first, crc) : find_latest (first, true);
  if (row == NULL || is_expired (row, time (NULL)))
    return NULL;
  row->is_unseen = false;
  return segment_ref (row->segment);
}

/* A segment is not reliable if it was read while it changed, or could not be read at all. */
static bool
is_reliable (const Segment *segment)
{
  return !segment->info.provisional && segment->info.rows != UNKNOWN;
}

/* Returns: (transfer full): @ours itself if @theirs adds nothing. */
static Segment *
join (Segment *ours, Segment *theirs)
{
  if (!is_reliable (ours) && is_reliable (theirs))
    return segment_ref (theirs);
  if (ours->digest == theirs->digest)
    return segment_ref (ours);
  Segment *joined = refresh_merge (ours, theirs);
  if (joined != ours)
    joined->mtime = time (NULL);
  return joined;
}

/* A copy without creation.meta keeps its last CRC. The scan may not have seen the row of that
 * CRC. */
static void
compare_with_last_crc (RowSet *rows, Segment *segment)
{
  Row *last = find_latest (find_first (rows, segment->info.table, segment->info.name), true);
  if (last == NULL || !last->is_unseen)
    return;
  g_autoptr (Segment) joined = join (segment, last->segment);
  last->is_unseen = joined != segment;
  g_hash_table_add (rows->merged, last);
}

const Row *
row_set_put (RowSet *rows, Segment *segment, StatCache *stat_cache, bool is_gone)
{
  gint64 now = time (NULL), version = next_version (rows);
  Row *row = find_or_add (rows, segment, version);
  g_autoptr (Segment) kept = row->is_unseen && !is_expired (row, now) ? join (segment, row->segment)
                                                                      : segment_ref (segment);
  assign (row, kept, kept == segment ? stat_cache : NULL, version);
  row->gone_at = is_gone ? now : 0;
  row->is_unseen = is_gone || kept != segment;
  if (!is_gone && row->is_unseen)
    g_hash_table_add (rows->merged, row);
  else if (!is_gone && segment->info.crc == UNKNOWN)
    compare_with_last_crc (rows, segment);
  return row;
}

/* Whether this process has had @version of @row. The row was then derived from that version. */
static bool
was_held (const RowSet *rows, const Row *row, gint64 version)
{
  return version == row->first_version
         || (version >= MAX (row->first_version, rows->started_at) && version <= row->version);
}

void
row_set_merge (RowSet *rows, const Row *theirs, bool same_origin)
{
  gint64 now = time (NULL), version = next_version (rows);
  if (is_expired (theirs, now))
    return;
  Row *row = find_or_add (rows, theirs->segment, version);
  if (row->first_version == version)
    row->gone_at = theirs->gone_at ?: now;
  else
    {
      /* If our row was derived from theirs, whatever it lacks was dropped on purpose. */
      if (same_origin && was_held (rows, row, theirs->version))
        return;
      if (row->gone_at != 0)
        row->gone_at = MAX (row->gone_at, theirs->gone_at ?: now);
      g_autoptr (Segment) joined = join (row->segment, theirs->segment);
      if (joined == row->segment)
        return;
      assign (row, joined, NULL, version);
    }
  row->is_unseen = true;
  g_hash_table_add (rows->merged, row);
}

/* Returns: (transfer full) (nullable): the segment that is on disk now, with what @row adds to
 * it. */
static Segment *
improve_present (const RowSet *rows, Row *row)
{
  Row *first = find_first (rows, row->segment->info.table, row->segment->info.name);
  Row *present = find_latest (first, false);
  if (!row->is_unseen || present == NULL)
    return NULL;
  if (present == row)
    return segment_ref (row->segment);

  if (present->segment->info.crc != UNKNOWN || row != find_latest (first, true)
      || is_expired (row, time (NULL)))
    return NULL;
  g_autoptr (Segment) joined = join (present->segment, row->segment);
  return joined != present->segment ? g_steal_pointer (&joined) : NULL;
}

GPtrArray *
row_set_list_merged (RowSet *rows)
{
  GPtrArray *segments = g_ptr_array_new_with_free_func ((GDestroyNotify)segment_unref);
  GHashTableIter iterator;
  g_hash_table_iter_init (&iterator, rows->merged);
  for (gpointer row; g_hash_table_iter_next (&iterator, &row, NULL);)
    {
      Segment *segment = improve_present (rows, row);
      if (segment != NULL)
        g_ptr_array_add (segments, segment);
      else
        g_hash_table_iter_remove (&iterator);
    }
  return segments;
}

bool
row_set_expire (RowSet *rows)
{
  gint64 now = time (NULL);
  bool is_due = false;
  for (guint i = 0; i < rows->all->len && !is_due; i++)
    is_due = is_expired (rows->all->pdata[i], now - EXPIRY_DELAY_SECONDS);
  if (!is_due)
    return false;

  g_autoptr (GPtrArray) all = rows->all;
  rows->all = g_ptr_array_new ();
  g_hash_table_remove_all (rows->by_name);
  for (guint i = 0; i < all->len; i++)
    {
      Row *row = all->pdata[i];
      if (!is_expired (row, now))
        link_row (rows, row, g_hash_table_lookup (rows->by_name, row));
      else
        {
          g_hash_table_remove (rows->merged, row);
          row_free (row);
        }
    }
  return true;
}
