#include "stats/totals.h"

/* How to compare and add one type of total, so that sorted arrays of them can be merged. */
typedef struct
{
  gsize size;
  GCompareFunc compare;
  bool (*add) (gpointer sum, gconstpointer term, int sign); /* false if nothing is left */
} TotalKind;

static int
compare_indexes (gconstpointer a, gconstpointer b)
{
  const IndexTotal *x = a, *y = b;
  return index_order (x->column, x->id, y->column, y->id);
}

static bool
add_index (gpointer to, gconstpointer from, int sign)
{
  IndexTotal *sum = to;
  const IndexTotal *term = from;
  sum->segments += sign * term->segments;
  sum->unknown_segments += sign * term->unknown_segments;
  sum->sorted_segments += sign * term->sorted_segments;
  sum->packed_replicas += sign * term->packed_replicas;
  sum->size += sign * term->size;
  sum->remote_size += sign * term->remote_size;
  sum->packed_size += sign * term->packed_size;
  return sum->segments > 0 || sum->sorted_segments > 0 || sum->packed_replicas > 0;
}

static int
compare_names (const char *a, const char *b)
{
  return a == b ? 0 : g_strcmp0 (a, b);
}

static int
compare_columns (gconstpointer a, gconstpointer b)
{
  const ColumnTotal *x = a, *y = b;
  return compare_names (x->column, y->column)
             ?: compare_names (x->data_type, y->data_type)
             ?: (x->codec - y->codec) ?: (x->usable - y->usable);
}

static bool
add_column (gpointer to, gconstpointer from, int sign)
{
  ColumnTotal *sum = to;
  const ColumnTotal *term = from;
  if (term->max_cardinality > sum->max_cardinality)
    {
      sum->max_cardinality = term->max_cardinality;
      sum->segments_at_max = 0;
    }
  if (term->max_cardinality == sum->max_cardinality)
    sum->segments_at_max += sign * term->segments_at_max;
  sum->segments += sign * term->segments;
  sum->rows += sign * term->rows;
  sum->raw_size += sign * term->raw_size;
  sum->on_disk_size += sign * term->on_disk_size;
  return sum->segments > 0;
}

static int
compare_pinot_columns (gconstpointer a, gconstpointer b)
{
  return compare_names (((const PinotColumnTotal *)a)->column,
                        ((const PinotColumnTotal *)b)->column);
}

static bool
add_pinot_column (gpointer to, gconstpointer from, int sign)
{
  PinotColumnTotal *sum = to;
  const PinotColumnTotal *term = from;
  sum->replicas += sign * term->replicas;
  sum->multi_value_replicas += sign * term->multi_value_replicas;
  sum->length += sign * term->length;
  sum->cardinality += sign * term->cardinality;
  sum->max_values += sign * term->max_values;
  return sum->replicas > 0;
}

static const TotalKind INDEXES = { sizeof (IndexTotal), compare_indexes, add_index };
static const TotalKind COLUMNS = { sizeof (ColumnTotal), compare_columns, add_column };
static const TotalKind PINOT_COLUMNS = { sizeof (PinotColumnTotal), compare_pinot_columns,
                                         add_pinot_column };

/* Replaces *@sum by a new array. Whatever is subtracted must have been added before. */
static void
merge (const TotalKind *kind, GArray **sum, GArray *term, int sign)
{
  g_autoptr (GArray) old = *sum;
  if (old->len == 0 || term->len == 0)
    {
      *sum = g_array_ref (old->len == 0 ? term : old);
      return;
    }

  GArray *merged = g_array_sized_new (false, false, kind->size, MAX (old->len, term->len));
  for (guint i = 0, j = 0; i < old->len || j < term->len;)
    {
      const char *a = old->data + i * kind->size, *b = term->data + j * kind->size;
      int order = i == old->len ? 1 : j == term->len ? -1 : kind->compare (a, b);
      g_array_append_vals (merged, order <= 0 ? a : b, 1);
      if (order == 0 && !kind->add (merged->data + (merged->len - 1) * kind->size, b, sign))
        g_array_set_size (merged, merged->len - 1);
      i += order <= 0;
      j += order >= 0;
    }
  *sum = merged;
}

static void
counts_add_signed (Counts *sum, const Counts *term, int sign)
{
  sum->segments += sign * term->segments;
  sum->segments_with_rows += sign * term->segments_with_rows;
  sum->segments_with_size += sign * term->segments_with_size;
  sum->segments_with_index_stats += sign * term->segments_with_index_stats;
  sum->segments_with_compression += sign * term->segments_with_compression;
  sum->replicas += sign * term->replicas;
  sum->rows += sign * term->rows;
  sum->size += sign * term->size;
  sum->remote_size += sign * term->remote_size;
  sum->index_size += sign * term->index_size;
  sum->raw_size += sign * term->raw_size;
  sum->on_disk_size += sign * term->on_disk_size;
  sum->replicas_size += sign * term->replicas_size;
}

void
counts_add (Counts *sum, const Counts *term)
{
  counts_add_signed (sum, term, 1);
}

gint64
counts_size (const Counts *counts)
{
  return counts->segments > 0 && counts->segments_with_size == 0 ? UNKNOWN
                                                                 : sum_to_size (counts->size);
}

gint64
index_total_size (const IndexTotal *total)
{
  return total->segments > total->unknown_segments ? sum_to_size (total->size) : UNKNOWN;
}

TierTotals *
tier_totals_new (const char *tier)
{
  TierTotals *totals = g_new0 (TierTotals, 1);
  totals->tier = tier;
  totals->indexes = g_array_new (false, false, INDEXES.size);
  totals->index_types = g_array_new (false, false, INDEXES.size);
  totals->columns = g_array_new (false, false, COLUMNS.size);
  totals->pinot_columns = g_array_new (false, false, PINOT_COLUMNS.size);
  return totals;
}

TierTotals *
tier_totals_copy (const TierTotals *totals)
{
  TierTotals *copy = g_memdup2 (totals, sizeof *totals);
  g_array_ref (copy->indexes);
  g_array_ref (copy->index_types);
  g_array_ref (copy->columns);
  g_array_ref (copy->pinot_columns);
  return copy;
}

void
tier_totals_free (TierTotals *totals)
{
  g_array_unref (totals->indexes);
  g_array_unref (totals->index_types);
  g_array_unref (totals->columns);
  g_array_unref (totals->pinot_columns);
  g_free (totals);
}

void
tier_totals_complete (TierTotals *totals)
{
  g_array_sort (totals->indexes, INDEXES.compare);
  g_array_sort (totals->columns, COLUMNS.compare);
  g_array_sort (totals->pinot_columns, PINOT_COLUMNS.compare);

  GArray *types = totals->index_types;
  g_autoptr (GHashTable) positions = g_hash_table_new (NULL, NULL);
  for (guint i = 0; i < totals->indexes->len; i++)
    {
      IndexTotal term = g_array_index (totals->indexes, IndexTotal, i);
      if (term.segments == 0)
        continue;
      term.column = NULL;
      term.sorted_segments = 0;
      guint after = GPOINTER_TO_UINT (g_hash_table_lookup (positions, term.id));
      if (after > 0)
        add_index (&g_array_index (types, IndexTotal, after - 1), &term, 1);
      else
        g_hash_table_insert (positions, (gpointer)term.id,
                             GUINT_TO_POINTER (g_array_append_val (types, term)->len));
    }
  g_array_sort (types, INDEXES.compare);
}

void
tier_totals_add (TierTotals *sum, const TierTotals *term, int sign)
{
  counts_add_signed (&sum->counts, &term->counts, sign);
  merge (&INDEXES, &sum->indexes, term->indexes, sign);
  merge (&INDEXES, &sum->index_types, term->index_types, sign);
  merge (&COLUMNS, &sum->columns, term->columns, sign);
  merge (&PINOT_COLUMNS, &sum->pinot_columns, term->pinot_columns, sign);
}

bool
tier_totals_have_maxima (const TierTotals *totals)
{
  for (guint i = 0; i < totals->columns->len; i++)
    if (g_array_index (totals->columns, ColumnTotal, i).segments_at_max == 0)
      return false;
  return true;
}

TierTotals *
tier_totals_sum (TierTotals *const *tiers, guint n)
{
  if (n <= 1)
    {
      TierTotals *sum = n == 0 ? tier_totals_new (NULL) : tier_totals_copy (tiers[0]);
      sum->tier = NULL;
      return sum;
    }

  /* It sums each half, so that many tables with different columns do not take quadratic time. */
  TierTotals *sum = tier_totals_sum (tiers, n / 2);
  g_autoptr (TierTotals) rest = tier_totals_sum (tiers + n / 2, n - n / 2);
  tier_totals_add (sum, rest, 1);
  return sum;
}

void
index_types_add (GArray **sum, GArray *term)
{
  merge (&INDEXES, sum, term, 1);
}
