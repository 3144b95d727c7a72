#include "number-line.h"
#include "stats/table.h"

#define TABLE "t_OFFLINE"
#define PICK(random, array) ((array)[g_rand_int_range ((random), 0, G_N_ELEMENTS (array))])

static SegmentStats *
begin_stats (const char *server, const char *name, const char *tier)
{
  SegmentStats *stats = segment_stats_new ();
  stats->info.server = intern (server);
  stats->info.table = intern (TABLE);
  stats->info.tier = intern (tier);
  stats->info.name = name;
  stats->info.rows = 10;
  return stats;
}

static void
add_index (SegmentStats *stats, const char *column, const char *id, gint64 size, bool remote)
{
  IndexStats index = INDEX_STATS_INIT;
  index.column = column;
  index.id = id;
  index.size = size;
  index.remote_size = remote ? size_or_zero (size) : 0;
  index.packed = column != NULL;
  g_array_append_val (stats->indexes, index);
}

static bool
one_in (GRand *random, int n)
{
  return g_rand_int_range (random, 0, n) == 0;
}

static gint64
random_size (GRand *random)
{
  return one_in (random, 12) ? UNKNOWN : g_rand_int_range (random, 0, 1000);
}

static void
add_random_column (GRand *random, SegmentStats *stats, const char *name)
{
  static const char *const types[] = { "INT", "INT", "STRING", NULL };
  static const Codec codecs[] = { CODEC_UNKNOWN, CODEC_DICT_ENCODED, CODEC_LZ4, CODEC_LZ4 };
  static const gint64 cardinalities[] = { NOT_STATED, G_MININT32, 1, 5, 5, 9, G_MAXINT32 };
  static const char *const ids[] = { ID_DICTIONARY, ID_FORWARD_INDEX, ID_INVERTED_INDEX };

  ColumnStats column = { .name = intern (name) };
  column.data_type = intern (PICK (random, types));
  column.listed = !one_in (random, 8);
  column.multi_value = one_in (random, 4);
  column.sorted = one_in (random, 4);
  column.cardinality = PICK (random, cardinalities);
  column.length = g_rand_int_range (random, 0, 50);
  column.max_values = column.multi_value ? 3 : 0;
  column.known.size = random_size (random);
  column.known.codec = PICK (random, codecs);
  column.dictionary_encoded = column.known.codec == CODEC_DICT_ENCODED;
  g_array_append_val (stats->columns, column);
  for (gsize i = 0; i < G_N_ELEMENTS (ids); i++)
    if (!one_in (random, 4))
      {
        gint64 size = random_size (random);
        add_index (stats, column.name, ids[i], size, one_in (random, 5));
      }
}

static Segment *
random_segment (GRand *random, const char *name)
{
  static const char *const tiers[] = { "cold", "default", "default", "hot" };
  static const char *const columns[] = { "a", "b", "c" };
  g_autoptr (SegmentStats) stats = begin_stats ("a", name, PICK (random, tiers));
  stats->info.rows = one_in (random, 10) ? 0 : random_size (random);
  stats->info.disk_size = random_size (random);
  stats->info.created_ms = g_rand_int_range (random, 0, 200000000);
  for (gsize i = 0; i < G_N_ELEMENTS (columns); i++)
    if (!one_in (random, 4))
      add_random_column (random, stats, columns[i]);
  if (one_in (random, 3))
    add_index (stats, NULL, ID_STAR_TREE, random_size (random), false);
  if (one_in (random, 5))
    segment_stats_add_problem (stats, PROBLEM_DAMAGED, NULL, UNKNOWN, "scratched");
  return segment_new (stats);
}

static void
describe_indexes (GString *out, const GArray *totals)
{
  for (guint i = 0; i < totals->len; i++)
    {
      const IndexTotal *t = &g_array_index (totals, IndexTotal, i);
      APPEND_LINE (out, t->column, t->id, t->segments, t->unknown_segments, t->sorted_segments,
                   t->packed_replicas, t->size, t->remote_size, t->packed_size);
    }
}

static void
describe_tier (GString *out, const TierTotals *tier)
{
  const Counts *c = &tier->counts;
  APPEND_LINE (out, "tier", tier->tier, c->segments, c->segments_with_rows, c->segments_with_size,
               c->segments_with_index_stats, c->segments_with_compression, c->replicas, c->rows,
               c->size, c->remote_size, c->index_size, c->raw_size, c->on_disk_size,
               c->replicas_size);
  describe_indexes (out, tier->indexes);
  describe_indexes (out, tier->index_types);
  for (guint i = 0; i < tier->columns->len; i++)
    {
      const ColumnTotal *t = &g_array_index (tier->columns, ColumnTotal, i);
      APPEND_LINE (out, t->column, t->data_type, t->codec, t->usable, t->segments,
                   t->segments_at_max, t->max_cardinality, t->rows, t->raw_size, t->on_disk_size);
    }
  for (guint i = 0; i < tier->pinot_columns->len; i++)
    {
      const PinotColumnTotal *t = &g_array_index (tier->pinot_columns, PinotColumnTotal, i);
      APPEND_LINE (out, t->column, NULL, t->replicas, t->multi_value_replicas, t->length,
                   t->cardinality, t->max_values);
    }
}

static char *
describe (const Table *table)
{
  GString *out = g_string_new (NULL);
  APPEND_LINE (out, table->name, NULL, table->digest, table->counts.size, table->recent_raw_size,
               table->recent_on_disk_size);
  for (guint i = 0; i < table->segments->len; i++)
    g_string_append_printf (out, " %p", table->segments->pdata[i]);
  for (guint i = 0; i < table->tiers->len; i++)
    describe_tier (out, table->tiers->pdata[i]);
  for (guint i = 0; i < table->problems->len; i++)
    APPEND_LINE (out, "problem", ((Problem *)table->problems->pdata[i])->detail, i);
  return g_string_free (out, false);
}

static void
assert_same (const Table *a, const Table *b)
{
  g_autofree char *first = describe (a);
  g_autofree char *second = describe (b);
  g_assert_cmpstr (first, ==, second);
}

/* Takes ownership of @segments, and skips those that are NULL. */
static Table *
table_of (Segment **segments, guint n)
{
  g_autoptr (GPtrArray) present = g_ptr_array_new_with_free_func ((GDestroyNotify)segment_unref);
  for (guint i = 0; i < n; i++)
    if (segments[i] != NULL)
      g_ptr_array_add (present, segments[i]);
  return table_new (TABLE, present);
}

#define TABLE_OF(...)                                                                              \
  table_of ((Segment *[]){ __VA_ARGS__ },                                                          \
            sizeof ((Segment *[]){ __VA_ARGS__ }) / sizeof (Segment *))

static void
change_at_random (GRand *random, TableDraft *draft, Segment **segments, guint n)
{
  for (int changes = g_rand_int_range (random, 0, 5); changes > 0; changes--)
    {
      guint i = g_rand_int_range (random, 0, n);
      g_autofree char *name = g_strdup_printf ("s%u", i);
      g_autoptr (Segment) before = segments[i];
      segments[i] = one_in (random, 3) ? NULL : random_segment (random, name);
      table_draft_replace (draft, before, segments[i]);
    }
}

static void
test_updates_equal_a_rebuild (void)
{
  for (guint seed = 1; seed <= 24; seed++)
    {
      g_autoptr (GRand) random = g_rand_new_with_seed (seed);
      g_autoptr (Table) table = NULL;
      g_autofree Segment **segments = g_new0 (Segment *, seed);
      for (int round = 0; round < 60; round++)
        {
          g_autoptr (Table) base = table;
          g_autofree char *base_before = base != NULL ? describe (base) : NULL;
          TableDraft *draft = table_draft_new (TABLE, base);
          change_at_random (random, draft, segments, seed);
          table = table_draft_finish (draft);

          for (guint i = 0; i < seed; i++)
            if (segments[i] != NULL)
              segment_ref (segments[i]);
          g_autoptr (Table) from_scratch = table_of (segments, seed);
          assert_same (table, from_scratch);
          g_autofree char *base_after = base != NULL ? describe (base) : NULL;
          g_assert_cmpstr (base_after, ==, base_before);
        }
      table_unref (table_of (segments, seed));
    }
}

/* Returns a segment with one raw column, and 100 bytes besides its forward index. */
static Segment *
replica (const char *server, const char *name, const char *tier, gint64 size, gint64 raw_size,
         bool remote)
{
  g_autoptr (SegmentStats) stats = begin_stats (server, name, tier);
  stats->info.disk_size = remote ? 100 : size + 100;
  ColumnStats column = { .name = intern ("c"),
                         .listed = true,
                         .known = { raw_size, PROVENANCE_MEASURED, CODEC_LZ4 } };
  g_array_append_val (stats->columns, column);
  add_index (stats, column.name, ID_FORWARD_INDEX, size, remote);
  return segment_new (stats);
}

static const TierTotals *
tier_at (const Table *table, guint position, const char *name)
{
  const TierTotals *tier = table->tiers->pdata[position];
  g_assert_cmpstr (tier->tier, ==, name);
  return tier;
}

static gint64
forward_index_size (const TierTotals *tier)
{
  return index_total_size (&g_array_index (tier->index_types, IndexTotal, 0));
}

static void
test_the_largest_replica_counts (void)
{
  g_autoptr (Table) table = TABLE_OF (replica ("a", "s", "hot", 1000, 7000, false),
                                      replica ("b", "s", "cold", 3000, UNKNOWN, true),
                                      replica ("c", "s", "hot", 2000, 8000, false));
  const TierTotals *cold = tier_at (table, 0, "cold"), *hot = tier_at (table, 1, "hot");
  g_assert_cmpint (table->counts.segments, ==, 1);
  g_assert_cmpint (table->counts.replicas, ==, 3);
  g_assert_cmpint (counts_size (&cold->counts), ==, 3100);
  g_assert_cmpint (sum_to_size (cold->counts.remote_size), ==, 3000);
  g_assert_cmpint (forward_index_size (cold), ==, 3000);
  g_assert_cmpint (hot->counts.segments, ==, 0);
  g_assert_cmpint (hot->index_types->len, ==, 0);
  g_assert_cmpint (hot->counts.replicas_size, ==, 3200);

  /* The compression stats come from the largest replica that has them. */
  g_assert_cmpint (table->counts.raw_size, ==, 8000);
  g_assert_cmpint (table->counts.on_disk_size, ==, 2000);
}

static void
test_ties_go_to_the_first_server (void)
{
  Segment *a = replica ("a", "s", "hot", 1000, 7000, false);
  Segment *b = replica ("b", "s", "cold", 1000, 8000, false);
  g_autoptr (Table) forwards = TABLE_OF (segment_ref (a), segment_ref (b));
  g_autoptr (Table) backwards = TABLE_OF (b, a);
  assert_same (forwards, backwards);
  g_assert_cmpint (tier_at (backwards, 1, "hot")->counts.segments, ==, 1);
  g_assert_cmpint (backwards->counts.raw_size, ==, 7000);
}

static void
test_names_count_once (void)
{
  g_autoptr (Table) table = TABLE_OF (
      replica ("b", "s1", "hot", 1, 10, false), replica ("a", "s2", "hot", 20, UNKNOWN, false),
      replica ("a", "s1", "hot", 1, 10, false), replica ("b", "s10", "hot", 300, 1000, false));
  g_assert_cmpint (table->counts.segments, ==, 3);
  g_assert_cmpint (forward_index_size (tier_at (table, 0, "hot")), ==, 321);
  g_assert_cmpint (table->counts.segments_with_compression, ==, 2);
  g_assert_cmpint (table->counts.on_disk_size, ==, 301);

  Replicas replicas;
  g_assert_true (table_find_replicas (table, "s1", &replicas));
  g_assert_cmpuint (replicas.n, ==, 2);
  g_assert_false (table_find_replicas (table, "s", &replicas));
  g_assert_false (table_find_replicas (table, "s3", &replicas));
}

static void
test_sums_past_64_bits (void)
{
  /* With this many segments, an unsigned 64-bit sum would overflow to a small number. */
  const guint n = (1 << 14) + 1;
  g_autofree Segment **segments = g_new (Segment *, n);
  for (guint i = 0; i < n; i++)
    {
      g_autofree char *name = g_strdup_printf ("s%u", i);
      segments[i] = replica ("a", name, "hot", SIZE_LIMIT, SIZE_LIMIT, true);
    }
  g_autoptr (Table) huge = table_of (segments, n);
  g_assert_cmpint (counts_size (&huge->counts), ==, UNKNOWN);
  g_assert_cmpint (sum_to_size (huge->counts.remote_size), ==, UNKNOWN);
  g_assert_cmpint (forward_index_size (tier_at (huge, 0, "hot")), ==, UNKNOWN);

  TableDraft *draft = table_draft_new (TABLE, huge);
  for (guint i = 3; i < n; i++)
    table_draft_replace (draft, segments[i], NULL);
  g_autoptr (Table) small = table_draft_finish (draft);
  g_assert_cmpint (counts_size (&small->counts), ==, 3 * (SIZE_LIMIT + 100));
  g_assert_cmpint (forward_index_size (tier_at (small, 0, "hot")), ==, 3 * SIZE_LIMIT);
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  g_test_add_func ("/table/updates-equal-a-rebuild", test_updates_equal_a_rebuild);
  g_test_add_func ("/table/the-largest-replica-counts", test_the_largest_replica_counts);
  g_test_add_func ("/table/ties-go-to-the-first-server", test_ties_go_to_the_first_server);
  g_test_add_func ("/table/names-count-once", test_names_count_once);
  g_test_add_func ("/table/sums-past-64-bits", test_sums_past_64_bits);
  return g_test_run ();
}
