#include "stats/table.h"

#include "drift.h"
#include "tally.h"

#define RECENT_MS (G_TIME_SPAN_DAY / G_TIME_SPAN_MILLISECOND)

/* Thousands of small tables may be drafts at once, and a tally takes more memory than a list of
 * this many segments. So segments are added to it only in batches. */
#define MAX_UNTALLIED 32

typedef struct
{
  Tally *tally;
  GPtrArray *untallied;
} LazyTally;

struct TableDraft
{
  const char *name;
  Table *base;
  LazyTally added;
  LazyTally removed;
  GHashTable *new_segments;  /* the segments that @base lacks; a set that owns them */
  GHashTable *gone_segments; /* those of @base that are gone; a set */
};

static GPtrArray *
segment_array_new (guint reserved)
{
  return g_ptr_array_new_full (reserved, (GDestroyNotify)segment_unref);
}

static Table *
table_allocate (const char *name, GPtrArray *segments)
{
  Table *table = g_atomic_rc_box_new0 (Table);
  table->name = intern (name);
  table->segments = segments;
  table->tiers = g_ptr_array_new_with_free_func ((GDestroyNotify)tier_totals_free);
  table->problems = problem_array_new ();
  return table;
}

static void
table_clear (Table *table)
{
  g_ptr_array_unref (table->segments);
  g_ptr_array_unref (table->tiers);
  g_ptr_array_unref (table->problems);
}

Table *
table_ref (Table *table)
{
  return g_atomic_rc_box_acquire (table);
}

void
table_unref (Table *table)
{
  g_atomic_rc_box_release_full (table, (GDestroyNotify)table_clear);
}

/* Of two equal replicas the first wins, which is that of the first server by name. */
static Segment *
larger (Segment *first, Segment *second)
{
  return first != NULL && segment_info_size (&first->info) >= segment_info_size (&second->info)
             ? first
             : second;
}

bool
table_next_replicas (const Table *table, guint *next, Replicas *out_replicas)
{
  guint left = table->segments->len - *next;
  if (left == 0)
    return false;

  Segment *const *all = (Segment **)table->segments->pdata + *next;
  Replicas replicas = { all, 0, NULL, NULL };
  do
    {
      Segment *replica = all[replicas.n++];
      replicas.largest = larger (replicas.largest, replica);
      if (replica->info.raw_size != UNKNOWN)
        replicas.compression = larger (replicas.compression, replica);
    }
  while (replicas.n < left && all[replicas.n]->info.server != all[0]->info.server
         && g_str_equal (all[replicas.n]->info.name, all[0]->info.name));

  if (replicas.compression == NULL)
    replicas.compression = replicas.largest;
  *next += replicas.n;
  *out_replicas = replicas;
  return true;
}

/* The position of the first segment that does not come before @name. */
static guint
lower_bound (const GPtrArray *segments, const char *name)
{
  guint low = 0;
  for (guint high = segments->len; low < high;)
    {
      guint middle = low + (high - low) / 2;
      if (strcmp (((Segment *)segments->pdata[middle])->info.name, name) < 0)
        low = middle + 1;
      else
        high = middle;
    }
  return low;
}

bool
table_find_replicas (const Table *table, const char *segment_name, Replicas *out_replicas)
{
  guint next = lower_bound (table->segments, segment_name);
  return table_next_replicas (table, &next, out_replicas)
         && g_str_equal (out_replicas->largest->info.name, segment_name);
}

static void
sum_from_scratch (Table *table)
{
  g_autoptr (GHashTable) tally = tally_new ();
  Replicas replicas;
  for (guint next = 0; table_next_replicas (table, &next, &replicas);)
    tally_add (tally, &replicas);
  g_ptr_array_set_size (table->tiers, 0);
  tally_apply (tally, table->tiers, 1);
}

static void
sum_recent (Table *table, gint64 newest_ms)
{
  Replicas replicas;
  for (guint next = 0; table_next_replicas (table, &next, &replicas);)
    {
      const SegmentInfo *info = &replicas.compression->info;
      if (info->raw_size != UNKNOWN && info->created_ms != NOT_STATED
          && (Sum)newest_ms - info->created_ms <= RECENT_MS)
        {
          table->recent_raw_size += info->raw_size;
          table->recent_on_disk_size += info->on_disk_size;
        }
    }
}

/* Fills in what follows from the segments and the tiers' totals. */
static Table *
table_complete (Table *table)
{
  g_autoptr (SegmentStats) a = segment_stats_new ();
  g_autoptr (SegmentStats) b = segment_stats_new ();
  gint64 newest_ms = NOT_STATED;
  Replicas replicas;
  for (guint next = 0; table_next_replicas (table, &next, &replicas);)
    {
      for (guint i = 0; i < replicas.n; i++)
        {
          table->digest += replicas.all[i]->digest;
          problem_array_extend (table->problems, replicas.all[i]->problems);
        }
      if (replicas.compression->info.rows > 0)
        newest_ms = MAX (newest_ms, replicas.compression->info.created_ms);
      replica_mismatch_find (&replicas, a, b, table->problems);
    }
  sum_recent (table, newest_ms);

  for (guint i = 0; i < table->tiers->len; i++)
    {
      const TierTotals *tier = table->tiers->pdata[i];
      counts_add (&table->counts, &tier->counts);
      drift_find (table->name, tier, table->problems);
    }

  g_ptr_array_sort (table->problems, problem_compare_indirect);
  for (guint i = 0; i < table->problems->len; i++)
    table->problem_counts[((Problem *)table->problems->pdata[i])->kind]++;
  return table;
}

Table *
table_new (const char *name, const GPtrArray *segments)
{
  Table *table = table_allocate (name, segment_array_new (segments->len));
  for (guint i = 0; i < segments->len; i++)
    g_ptr_array_add (table->segments, segment_ref (segments->pdata[i]));
  g_ptr_array_sort (table->segments, segment_compare_indirect);
  sum_from_scratch (table);
  return table_complete (table);
}

static Tally *
lazy_tally_catch_up (LazyTally *lazy)
{
  for (guint i = 0; i < lazy->untallied->len; i++)
    {
      Segment *segment = lazy->untallied->pdata[i];
      tally_add (lazy->tally, &(Replicas){ &segment, 1, segment, segment });
    }
  g_ptr_array_set_size (lazy->untallied, 0);
  return lazy->tally;
}

static void
lazy_tally_add (LazyTally *lazy, Segment *segment)
{
  g_ptr_array_add (lazy->untallied, segment_ref (segment));
  if (lazy->untallied->len >= MAX_UNTALLIED)
    lazy_tally_catch_up (lazy);
}

static void
lazy_tally_clear (LazyTally *lazy)
{
  g_hash_table_unref (lazy->tally);
  g_ptr_array_unref (lazy->untallied);
}

TableDraft *
table_draft_new (const char *name, Table *base)
{
  TableDraft *draft = g_new (TableDraft, 1);
  *draft =
      (TableDraft){ name,
                    base != NULL ? table_ref (base) : table_allocate (name, segment_array_new (0)),
                    { tally_new (), segment_array_new (0) },
                    { tally_new (), segment_array_new (0) },
                    g_hash_table_new_full (NULL, NULL, (GDestroyNotify)segment_unref, NULL),
                    g_hash_table_new (NULL, NULL) };
  return draft;
}

void
table_draft_free (TableDraft *draft)
{
  table_unref (draft->base);
  lazy_tally_clear (&draft->added);
  lazy_tally_clear (&draft->removed);
  g_hash_table_unref (draft->new_segments);
  g_hash_table_unref (draft->gone_segments);
  g_free (draft);
}

void
table_draft_replace (TableDraft *draft, Segment *before, Segment *after)
{
  if (before != NULL)
    {
      lazy_tally_add (&draft->removed, before);
      if (!g_hash_table_remove (draft->new_segments, before))
        g_hash_table_add (draft->gone_segments, before);
    }
  if (after != NULL)
    {
      lazy_tally_add (&draft->added, after);
      g_hash_table_add (draft->new_segments, segment_ref (after));
    }
}

static GPtrArray *
merge_segments (const TableDraft *draft)
{
  guint n_new;
  g_autofree gpointer *new_segments = g_hash_table_get_keys_as_array (draft->new_segments, &n_new);
  qsort (new_segments, n_new, sizeof *new_segments, segment_compare_indirect);

  const GPtrArray *old = draft->base->segments;
  GPtrArray *segments = segment_array_new (old->len + n_new);
  for (guint i = 0, kept = 0; i <= n_new; i++)
    {
      guint end = i < n_new ? lower_bound (old, ((Segment *)new_segments[i])->info.name) : old->len;
      for (; kept < end; kept++)
        if (!g_hash_table_contains (draft->gone_segments, old->pdata[kept]))
          g_ptr_array_add (segments, segment_ref (old->pdata[kept]));
      if (i < n_new)
        g_ptr_array_add (segments, segment_ref (new_segments[i]));
    }
  return segments;
}

Table *
table_draft_finish (TableDraft *draft)
{
  Table *table = table_allocate (draft->name, merge_segments (draft));
  for (guint i = 0; i < draft->base->tiers->len; i++)
    g_ptr_array_add (table->tiers, tier_totals_copy (draft->base->tiers->pdata[i]));
  tally_apply (lazy_tally_catch_up (&draft->added), table->tiers, 1);
  tally_apply (lazy_tally_catch_up (&draft->removed), table->tiers, -1);
  for (guint i = 0; i < table->tiers->len; i++)
    if (!tier_totals_have_maxima (table->tiers->pdata[i]))
      {
        sum_from_scratch (table);
        break;
      }

  table_draft_free (draft);
  return table_complete (table);
}
