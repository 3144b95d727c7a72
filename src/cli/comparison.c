#include "comparison.h"

/* For a side that does not have the thing at all. That differs from an UNKNOWN size. */
#define ABSENT ((gint64)-2)

typedef struct
{
  Comparison *result;
  TableComparison *table;
  GHashTable *all_tiers; /* sets of Delta, which own them */
  GHashTable *tiers;
  GHashTable *indexes;
  SegmentStats *stats[N_SIDES];
} Comparer;

gint64
delta_size (const Delta *delta, guint side)
{
  return delta->unknown[side] ? UNKNOWN : sum_to_size (delta->size[side]);
}

gint64
delta_amount (const Delta *delta)
{
  gint64 older = delta_size (delta, OLD), newer = delta_size (delta, NEW);
  return older != UNKNOWN && newer != UNKNOWN ? newer - older : NOT_STATED;
}

const char *
delta_verb (const Delta *delta)
{
  if (!delta->present[OLD] && !delta->unknown[OLD])
    return "added";
  if (!delta->present[NEW] && !delta->unknown[NEW])
    return "removed";
  gint64 amount = delta_amount (delta);
  return amount == NOT_STATED || amount == 0 ? "changed" : amount > 0 ? "grew" : "shrank";
}

/* Adds one segment's part. Returns whether it differs. */
static bool
delta_add (Delta *delta, gint64 older, gint64 newer)
{
  const gint64 sizes[] = { [OLD] = older, [NEW] = newer };
  for (guint side = OLD; side < N_SIDES; side++)
    {
      delta->present[side] |= sizes[side] != ABSENT;
      delta->unknown[side] |= sizes[side] == UNKNOWN;
      delta->size[side] += size_or_zero (sizes[side]);
    }
  if (older != UNKNOWN && newer != UNKNOWN)
    delta->known_delta += size_or_zero (newer) - size_or_zero (older);
  delta->differs |= older != newer;
  return older != newer;
}

static guint
hash_delta (gconstpointer key)
{
  const Delta *delta = key;
  return g_direct_hash (delta->name) * 31 + g_direct_hash (delta->column);
}

static gboolean
same_subject (gconstpointer a, gconstpointer b)
{
  const Delta *x = a, *y = b;
  return x->name == y->name && x->column == y->column;
}

static GHashTable *
delta_set_new (void)
{
  return g_hash_table_new_full (hash_delta, same_subject, g_free, NULL);
}

/* @name and @column are interned. */
static Delta *
delta_in (GHashTable *set, const char *name, const char *column)
{
  const Delta key = { .name = name, .column = column };
  Delta *delta = g_hash_table_lookup (set, &key);
  if (delta == NULL)
    g_hash_table_add (set, delta = g_memdup2 (&key, sizeof key));
  return delta;
}

static int
compare_deltas (gconstpointer a, gconstpointer b)
{
  const Delta *x = *(Delta *const *)a, *y = *(Delta *const *)b;
  if (ABS (x->known_delta) != ABS (y->known_delta))
    return ABS (x->known_delta) > ABS (y->known_delta) ? -1 : 1;
  return g_strcmp0 (x->column, y->column) ?: strcmp (x->name, y->name);
}

/* Returns: (transfer full): those of @set that differ, in order. It empties @set. */
static GPtrArray *
take_differences (GHashTable *set)
{
  GPtrArray *deltas = g_ptr_array_new_with_free_func (g_free);
  GHashTableIter iterator;
  gpointer delta;
  for (g_hash_table_iter_init (&iterator, set); g_hash_table_iter_next (&iterator, &delta, NULL);)
    if (((Delta *)delta)->differs)
      g_ptr_array_add (deltas, g_memdup2 (delta, sizeof (Delta)));
  g_hash_table_remove_all (set);
  g_ptr_array_sort (deltas, compare_deltas);
  return deltas;
}

/* Without index stats, the remote bytes are unknown. The bytes on disk are only a lower bound. */
static gint64
size_of (const Segment *segment)
{
  if (segment == NULL)
    return ABSENT;
  return segment->info.has_index_stats ? segment_info_size (&segment->info) : UNKNOWN;
}

static bool
compare_indexes (Comparer *comparer, Segment *const pair[N_SIDES])
{
  /* A segment of unknown size may still have an index that it does not list. */
  gint64 unlisted[N_SIDES];
  for (guint side = OLD; side < N_SIDES; side++)
    {
      unlisted[side] = size_of (pair[side]) == UNKNOWN ? UNKNOWN : ABSENT;
      if (pair[side] != NULL)
        segment_unpack (pair[side], comparer->stats[side]);
      else
        segment_stats_reset (comparer->stats[side]);
    }

  const SegmentStats *older = comparer->stats[OLD], *newer = comparer->stats[NEW];
  bool differ = false;
  for (IndexPair index = { 0 }; segment_stats_next_pair (older, newer, &index);)
    differ |= delta_add (delta_in (comparer->indexes, index.either->id, index.either->column),
                         index.a != NULL ? index.a->size : unlisted[OLD],
                         index.b != NULL ? index.b->size : unlisted[NEW]);
  return differ;
}

static void
add_to_tiers (GHashTable *tiers, const Delta *segment, gint64 older, gint64 newer)
{
  if (segment->tier[OLD] == segment->tier[NEW])
    {
      delta_add (delta_in (tiers, segment->tier[OLD], NULL), older, newer);
      return;
    }
  if (segment->tier[OLD] != NULL)
    delta_add (delta_in (tiers, segment->tier[OLD], NULL), older, ABSENT);
  if (segment->tier[NEW] != NULL)
    delta_add (delta_in (tiers, segment->tier[NEW], NULL), ABSENT, newer);
}

static void
compare_segment (Comparer *comparer, Segment *const pair[N_SIDES])
{
  Delta segment = { 0 };
  for (guint side = OLD; side < N_SIDES; side++)
    if (pair[side] != NULL)
      {
        segment.name = pair[side]->info.name;
        segment.tier[side] = pair[side]->info.tier;
      }
  segment.replaced = pair[OLD] != NULL && pair[NEW] != NULL && pair[OLD]->info.crc != UNKNOWN
                     && pair[NEW]->info.crc != UNKNOWN
                     && pair[OLD]->info.crc != pair[NEW]->info.crc;

  gint64 older = size_of (pair[OLD]), newer = size_of (pair[NEW]);
  delta_add (&segment, older, newer);
  delta_add (&comparer->table->total, older, newer);
  delta_add (&comparer->result->total, older, newer);
  add_to_tiers (comparer->tiers, &segment, older, newer);
  add_to_tiers (comparer->all_tiers, &segment, older, newer);
  if (compare_indexes (comparer, pair) || segment.differs || segment.replaced
      || segment.tier[OLD] != segment.tier[NEW])
    g_ptr_array_add (comparer->table->segments, g_memdup2 (&segment, sizeof segment));
}

/* The largest replica of the next segment of @table, which may be NULL; or NULL at its end. */
static Segment *
next_segment (const Table *table, guint *next)
{
  Replicas replicas;
  return table != NULL && table_next_replicas (table, next, &replicas) ? replicas.largest : NULL;
}

static void
table_comparison_free (TableComparison *table)
{
  g_ptr_array_unref (table->tiers);
  g_ptr_array_unref (table->indexes);
  g_ptr_array_unref (table->segments);
  g_free (table);
}

static void
compare_table (Comparer *comparer, const char *name, const Table *older, const Table *newer)
{
  TableComparison *table = comparer->table = g_new0 (TableComparison, 1);
  table->total = (Delta){ .name = name, .present = { older != NULL, newer != NULL } };
  table->segments = g_ptr_array_new_with_free_func (g_free);

  guint next[N_SIDES] = { 0 };
  Segment *a = next_segment (older, &next[OLD]), *b = next_segment (newer, &next[NEW]);
  while (a != NULL || b != NULL)
    {
      int order = a == NULL ? 1 : b == NULL ? -1 : strcmp (a->info.name, b->info.name);
      compare_segment (comparer, (Segment *[]){ order <= 0 ? a : NULL, order >= 0 ? b : NULL });
      a = order <= 0 ? next_segment (older, &next[OLD]) : a;
      b = order >= 0 ? next_segment (newer, &next[NEW]) : b;
    }

  g_ptr_array_sort (table->segments, compare_deltas);
  table->tiers = take_differences (comparer->tiers);
  table->indexes = take_differences (comparer->indexes);
  if (older == NULL || newer == NULL || table->segments->len > 0)
    g_ptr_array_add (comparer->result->tables, table);
  else
    table_comparison_free (table);
}

Comparison *
comparison_new (const Snapshot *older, const Snapshot *newer)
{
  Comparison *result = g_new (Comparison, 1);
  *result = (Comparison){
    .snapshots = { older, newer },
    .total.present = { true, true },
    .tables = g_ptr_array_new_with_free_func ((GDestroyNotify)table_comparison_free),
  };
  g_autoptr (GHashTable) all_tiers = delta_set_new ();
  g_autoptr (GHashTable) tiers = delta_set_new ();
  g_autoptr (GHashTable) indexes = delta_set_new ();
  g_autoptr (SegmentStats) old_stats = segment_stats_new ();
  g_autoptr (SegmentStats) new_stats = segment_stats_new ();
  Comparer comparer = { result, NULL, all_tiers, tiers, indexes, { old_stats, new_stats } };

  for (guint i = 0; i < older->tables->len; i++)
    {
      const Table *table = older->tables->pdata[i];
      compare_table (&comparer, table->name, table, snapshot_find_table (newer, table->name));
    }
  for (guint i = 0; i < newer->tables->len; i++)
    {
      const Table *table = newer->tables->pdata[i];
      if (snapshot_find_table (older, table->name) == NULL)
        compare_table (&comparer, table->name, NULL, table);
    }

  /* A TableComparison begins with its Delta. */
  g_ptr_array_sort (result->tables, compare_deltas);
  result->tiers = take_differences (all_tiers);
  return result;
}

void
comparison_free (Comparison *comparison)
{
  g_ptr_array_unref (comparison->tiers);
  g_ptr_array_unref (comparison->tables);
  g_free (comparison);
}
