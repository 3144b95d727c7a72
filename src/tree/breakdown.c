#include "breakdown.h"

#include "tree/json-members.h"

static Breakdown *
breakdown_new (void)
{
  Breakdown *breakdown = g_new0 (Breakdown, 1);
  breakdown->index_types = g_array_new (false, false, sizeof (IndexTotal));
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
  index_types_add (&sum->index_types, tier->index_types);
}

static void
add_table (Breakdown *breakdown, const Table *table)
{
  for (guint i = 0; i < table->tiers->len; i++)
    {
      const TierTotals *tier = table->tiers->pdata[i];
      Breakdown *sum = g_tree_lookup (breakdown->tiers, tier->tier);
      if (sum == NULL)
        {
          sum = breakdown_new ();
          g_tree_insert (breakdown->tiers, (gpointer)tier->tier, sum);
        }
      add_tier (sum, tier);
      add_tier (breakdown, tier);
    }
}

static int
compare_names (gconstpointer a, gconstpointer b, G_GNUC_UNUSED gpointer user_data)
{
  return strcmp (a, b);
}

Breakdown *
breakdown_of_tables (Table *const *tables, guint n)
{
  Breakdown *breakdown = breakdown_new ();
  breakdown->tiers = g_tree_new_full (compare_names, NULL, NULL, (GDestroyNotify)breakdown_free);
  for (guint i = 0; i < n; i++)
    if (tables[i] != NULL)
      add_table (breakdown, tables[i]);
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
  return false;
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
