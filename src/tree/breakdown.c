#include "tree/breakdown.h"

static Breakdown *
tier_breakdown_new (void)
{
  Breakdown *breakdown = g_new0 (Breakdown, 1);
  breakdown->index_types = g_array_new (FALSE, FALSE, sizeof (IndexTotal));
  return breakdown;
}

static int
compare_names (gconstpointer a, gconstpointer b, G_GNUC_UNUSED gpointer user_data)
{
  return strcmp (a, b);
}

Breakdown *
breakdown_new (void)
{
  Breakdown *breakdown = tier_breakdown_new ();
  breakdown->tiers = g_tree_new_full (compare_names, NULL, NULL, (GDestroyNotify)breakdown_free);
  return breakdown;
}

void
breakdown_free (Breakdown *breakdown)
{
  g_clear_pointer (&breakdown->tiers, g_tree_unref);
  g_array_unref (breakdown->index_types);
  g_free (breakdown);
}

static void
add_tier (Breakdown *sum, const TierTotals *tier)
{
  counts_add (&sum->counts, &tier->counts);
  index_types_add (sum->index_types, tier->index_types);
}

void
breakdown_add_table (Breakdown *breakdown, const Table *table)
{
  for (guint i = 0; i < table->tiers->len; i++)
    {
      const TierTotals *tier = table->tiers->pdata[i];
      Breakdown *sum = g_tree_lookup (breakdown->tiers, tier->tier);
      if (sum == NULL)
        {
          sum = tier_breakdown_new ();
          g_tree_insert (breakdown->tiers, (gpointer)tier->tier, sum);
        }
      add_tier (sum, tier);
      add_tier (breakdown, tier);
    }
}

Breakdown *
breakdown_of_subject (const Subject *subject)
{
  Breakdown *breakdown = breakdown_new ();
  for (TableType type = 0; type < N_TABLE_TYPES; type++)
    if (subject->halves[type] != NULL)
      breakdown_add_table (breakdown, subject->halves[type]);
  return breakdown;
}

TierTotals *
totals_of_tables (Table *const *tables, guint n)
{
  g_autoptr (GPtrArray) tiers = g_ptr_array_new ();
  for (guint i = 0; i < n; i++)
    if (tables[i] != NULL)
      g_ptr_array_extend (tiers, tables[i]->tiers, NULL, NULL);
  return tier_totals_sum ((TierTotals *const *)tiers->pdata, tiers->len);
}

static const char *
column_at (GArray *totals, guint position)
{
  G_STATIC_ASSERT (offsetof (IndexTotal, column) == 0 && offsetof (ColumnTotal, column) == 0);
  if (position >= totals->len)
    return NULL;
  return *(const char **)(totals->data + (gsize)position * g_array_get_element_size (totals));
}

bool
next_column_run (GArray *totals, Run *run)
{
  run->start = run->end;
  const char *column = column_at (totals, run->start);
  while (column != NULL && column_at (totals, run->end) == column)
    run->end++;
  return column != NULL;
}

void
seek_column_run (GArray *indexes, const char *column, Run *run)
{
  while (next_column_run (indexes, run))
    {
      int order = strcmp (column_at (indexes, run->start), column);
      if (order > 0)
        run->end = run->start;
      if (order >= 0)
        return;
    }
}

void
json_put_servers (JsonWriter *json, const GPtrArray *servers)
{
  json_open_row_array (json, "servers");
  for (guint i = 0; i < servers->len; i++)
    json_put_string (json, NULL, servers->pdata[i]);
  json_close_array (json);
}

void
json_open_table_file (JsonWriter *json, const Subject *subject)
{
  json_open_object (json, NULL);
  json_put_string (json, "tableName", subject->table_name);
  json_put_servers (json, subject->servers);
}

void
json_put_index_types (JsonWriter *json, const GArray *index_types)
{
  json_open_object (json, "indexSizeBreakdown");
  for (guint i = 0; i < index_types->len; i++)
    {
      const IndexTotal *total = &g_array_index (index_types, IndexTotal, i);
      if (total->segments == 0)
        continue;
      json_put_key (json, total->id);
      json_open_row (json, NULL);
      json_put_size (json, "sizePerReplicaInBytes", index_total_size (total));
      json_close_object (json);
    }
  json_close_object (json);
}

void
json_put_coverage (JsonWriter *json, gint64 covered, gint64 total)
{
  json_put_integer (json, "totalSegments", total);
  json_put_integer (json, "segmentsWithStats", covered);
  json_put_bool (json, "isPartialCoverage", covered < total);
}

void
json_put_index_sizes (JsonWriter *json, const Counts *counts, const GArray *index_types)
{
  json_put_index_types (json, index_types);
  json_put_size (json, "nonIndexSizePerReplicaInBytes",
                 counts_size (counts) == UNKNOWN ? UNKNOWN : counts->size - counts->index_size);
  json_put_coverage (json, counts->segments_with_index_stats, counts->segments);
}

void
json_put_sizes (JsonWriter *json, const Counts *counts)
{
  gint64 size = counts_size (counts);
  json_put_size (json, "sizePerReplicaInBytes", size);
  json_put_size (json, "remoteSizePerReplicaInBytes", counts_remote_size (counts));
  json_put_size (json, "allReplicasSizeInBytes", size == UNKNOWN ? UNKNOWN : counts->replicas_size);
}

static gboolean
put_tier (gpointer name, gpointer value, gpointer json)
{
  const Breakdown *tier = value;
  json_put_key (json, name);
  json_open_object (json, NULL);
  json_put_integer (json, "count", tier->counts.segments);
  json_put_sizes (json, &tier->counts);
  json_put_index_types (json, tier->index_types);
  json_close_object (json);
  return FALSE;
}

void
json_put_storage (JsonWriter *json, const Breakdown *breakdown)
{
  json_open_object (json, "storageBreakdown");
  json_open_object (json, "tiers");
  g_tree_foreach (breakdown->tiers, put_tier, json);
  json_close_object (json);
  json_close_object (json);
}
