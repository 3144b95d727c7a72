#include "tally.h"

typedef struct
{
  const char *column;
  const char *detail;
  guint variant;
  guint position;
  union
  {
    IndexTotal index;
    ColumnTotal column;
    PinotColumnTotal pinot;
  } total;
} Cell;

/* Totals by key. Segments mostly ask for the same keys in the same order, so the cell after the
 * last one is tried before the hash table. */
typedef struct
{
  GPtrArray *in_order;
  GHashTable *by_key;
  guint next;
} Cells;

typedef struct
{
  const char *tier;
  Counts counts;
  Cells indexes;
  Cells sorted; /* separate, because the sorted columns differ between segments */
  Cells columns;
  Cells pinot_columns;
} TierTally;

static guint
hash_cell (gconstpointer key)
{
  const Cell *cell = key;
  return g_direct_hash (cell->column) * 31 + g_direct_hash (cell->detail) + cell->variant;
}

static inline gboolean
cells_equal (gconstpointer a, gconstpointer b)
{
  const Cell *x = a, *y = b;
  return x->column == y->column && x->detail == y->detail && x->variant == y->variant;
}

static Cells
cells_new (void)
{
  return (Cells){ g_ptr_array_new_with_free_func (g_free),
                  g_hash_table_new (hash_cell, cells_equal), 0 };
}

static void
cells_clear (Cells *cells)
{
  g_hash_table_unref (cells->by_key);
  g_ptr_array_unref (cells->in_order);
}

static Cell *
cells_look_up (Cells *cells, const char *column, const char *detail, guint variant)
{
  Cell key = { .column = column, .detail = detail, .variant = variant };
  Cell *cell = g_hash_table_lookup (cells->by_key, &key);
  if (cell == NULL)
    {
      cell = g_new0 (Cell, 1);
      cell->column = column;
      cell->detail = detail;
      cell->variant = variant;
      cell->position = cells->in_order->len;
      g_ptr_array_add (cells->in_order, cell);
      g_hash_table_add (cells->by_key, cell);
    }
  return cell;
}

static inline Cell *
cells_get (Cells *cells, const char *column, const char *detail, guint variant)
{
  Cell *cell = cells->next < cells->in_order->len ? cells->in_order->pdata[cells->next] : NULL;
  if (cell == NULL || cell->column != column || cell->detail != detail || cell->variant != variant)
    cell = cells_look_up (cells, column, detail, variant);
  cells->next = cell->position + 1;
  return cell;
}

static void
tier_tally_free (TierTally *tier)
{
  cells_clear (&tier->indexes);
  cells_clear (&tier->sorted);
  cells_clear (&tier->columns);
  cells_clear (&tier->pinot_columns);
  g_free (tier);
}

static TierTally *
tally_tier (Tally *tally, const char *name)
{
  TierTally *tier = g_hash_table_lookup (tally, name);
  if (tier == NULL)
    {
      tier = g_new (TierTally, 1);
      *tier = (TierTally){ name, { 0 }, cells_new (), cells_new (), cells_new (), cells_new () };
      g_hash_table_insert (tally, (gpointer)name, tier);
    }
  return tier;
}

Tally *
tally_new (void)
{
  return g_hash_table_new_full (NULL, NULL, NULL, (GDestroyNotify)tier_tally_free);
}

static inline void
add_index (TierTally *tier, const IndexStats *index, bool listed, bool largest)
{
  IndexTotal *total = &cells_get (&tier->indexes, index->column, index->id, 0)->total.index;
  if (index->packed && listed)
    {
      total->packed_replicas++;
      total->packed_size += size_or_zero (index->size);
    }
  if (largest)
    {
      total->segments++;
      total->unknown_segments += index->size == UNKNOWN;
      total->size += size_or_zero (index->size);
      total->remote_size += index->remote_size;
    }
}

static void
add_counts (Counts *counts, const SegmentStats *stats, bool largest)
{
  const SegmentInfo *info = &stats->info;
  Sum size = info->disk_size != UNKNOWN ? info->disk_size + stats->remote_sum : 0;
  counts->replicas++;
  counts->replicas_size += size;
  if (!largest)
    return;
  counts->segments++;
  counts->segments_with_rows += info->rows > 0 && info->has_index_stats;
  counts->segments_with_size += info->disk_size != UNKNOWN;
  counts->segments_with_index_stats += info->has_index_stats;
  counts->rows += size_or_zero (info->rows);
  counts->size += size;
  counts->remote_size += stats->remote_sum;
  counts->index_size += stats->index_sum;
}

static void
add_replica (TierTally *tier, const SegmentStats *stats, bool largest)
{
  add_counts (&tier->counts, stats, largest);

  guint position = 0;
  tier->indexes.next = tier->sorted.next = tier->pinot_columns.next = 0;
  for (guint i = 0; i < stats->columns->len; i++)
    {
      const ColumnStats *column = segment_stats_column (stats, i);
      bool inverted = false;
      for (; position < column->first_index + column->n_indexes; position++)
        {
          add_index (tier, segment_stats_index (stats, position), column->listed, largest);
          inverted |= segment_stats_index (stats, position)->id == ID_INVERTED_INDEX;
        }
      cells_get (&tier->sorted, column->name, ID_INVERTED_INDEX, 0)->total.index.sorted_segments +=
          largest && column->sorted && !inverted && stats->info.rows > 0;

      if (!column->listed)
        continue;
      PinotColumnTotal *total =
          &cells_get (&tier->pinot_columns, column->name, NULL, 0)->total.pinot;
      total->replicas++;
      total->multi_value_replicas += column->multi_value;
      /* Pinot holds each of these in 32 bits, so their sums fit. */
      total->length += (gint32)column->length;
      total->cardinality += (gint32)column->cardinality;
      total->max_values += (gint32)column->max_values;
    }
  for (; position < stats->indexes->len; position++)
    add_index (tier, segment_stats_index (stats, position), false, largest);
}

static void
add_compression (TierTally *tier, const SegmentStats *stats)
{
  if (stats->info.raw_size != UNKNOWN)
    {
      tier->counts.segments_with_compression++;
      tier->counts.raw_size += stats->info.raw_size;
      tier->counts.on_disk_size += stats->info.on_disk_size;
    }

  tier->columns.next = 0;
  for (guint i = 0; i < stats->columns->len; i++)
    {
      const ColumnStats *column = segment_stats_column (stats, i);
      if (!column->has_forward_index)
        continue;
      ColumnTotal *total = &cells_get (&tier->columns, column->name, column->data_type,
                                       column->shown.codec << 1 | column->usable)
                                ->total.column;
      gint32 cardinality = CLAMP (column->cardinality, -1, G_MAXINT32);
      if (total->segments++ == 0 || cardinality > total->max_cardinality)
        {
          total->max_cardinality = cardinality;
          total->segments_at_max = 0;
        }
      total->segments_at_max += cardinality == total->max_cardinality;
      total->rows += size_or_zero (stats->info.rows);
      if (column->usable)
        {
          total->raw_size += column->shown.size;
          total->on_disk_size += column->on_disk_size;
        }
    }
}

void
tally_add (Tally *tally, const Replicas *replicas)
{
  static GPrivate scratch = G_PRIVATE_INIT ((GDestroyNotify)segment_stats_free);
  if (g_private_get (&scratch) == NULL)
    g_private_set (&scratch, segment_stats_new ());
  SegmentStats *stats = g_private_get (&scratch);

  TierTally *largest_tier = tally_tier (tally, replicas->largest->info.tier);
  for (guint i = 0; i < replicas->n; i++)
    {
      const Segment *replica = replicas->all[i];
      segment_unpack (replica, stats);
      add_replica (tally_tier (tally, replica->info.tier), stats, replica == replicas->largest);
      if (replica == replicas->compression)
        add_compression (largest_tier, stats);
    }
}

static TierTotals *
tier_tally_totals (TierTally *tier)
{
  TierTotals *totals = tier_totals_new (tier->tier);
  totals->counts = tier->counts;

  for (guint i = 0; i < tier->sorted.in_order->len; i++)
    {
      const Cell *cell = tier->sorted.in_order->pdata[i];
      if (cell->total.index.sorted_segments > 0)
        cells_get (&tier->indexes, cell->column, cell->detail, 0)->total.index.sorted_segments =
            cell->total.index.sorted_segments;
    }
  for (guint i = 0; i < tier->indexes.in_order->len; i++)
    {
      Cell *cell = tier->indexes.in_order->pdata[i];
      cell->total.index.column = cell->column;
      cell->total.index.id = cell->detail;
      g_array_append_val (totals->indexes, cell->total.index);
    }
  for (guint i = 0; i < tier->columns.in_order->len; i++)
    {
      Cell *cell = tier->columns.in_order->pdata[i];
      cell->total.column.column = cell->column;
      cell->total.column.data_type = cell->detail;
      cell->total.column.codec = cell->variant >> 1;
      cell->total.column.usable = cell->variant & 1;
      g_array_append_val (totals->columns, cell->total.column);
    }
  for (guint i = 0; i < tier->pinot_columns.in_order->len; i++)
    {
      Cell *cell = tier->pinot_columns.in_order->pdata[i];
      cell->total.pinot.column = cell->column;
      g_array_append_val (totals->pinot_columns, cell->total.pinot);
    }

  tier_totals_complete (totals);
  return totals;
}

static int
compare_tiers (gconstpointer a, gconstpointer b)
{
  return strcmp ((*(TierTotals *const *)a)->tier, (*(TierTotals *const *)b)->tier);
}

void
tally_apply (Tally *tally, GPtrArray *tiers, int sign)
{
  for (guint i = tiers->len; i-- > 0;)
    {
      TierTotals *sum = tiers->pdata[i];
      TierTally *tier = g_hash_table_lookup (tally, sum->tier);
      if (tier == NULL)
        continue;
      g_autoptr (TierTotals) term = tier_tally_totals (tier);
      g_hash_table_remove (tally, sum->tier);
      tier_totals_add (sum, term, sign);
      if (sum->counts.replicas == 0)
        g_ptr_array_remove_index_fast (tiers, i);
    }

  GHashTableIter iterator;
  gpointer tier;
  for (g_hash_table_iter_init (&iterator, tally); g_hash_table_iter_next (&iterator, NULL, &tier);)
    g_ptr_array_add (tiers, tier_tally_totals (tier));
  g_ptr_array_sort (tiers, compare_tiers);
}
