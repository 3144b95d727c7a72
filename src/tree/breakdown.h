/* Sums by tier and by index type, over any set of tables. */
#pragma once

#include "base/json-writer.h"
#include "stats/table.h"

typedef struct
{
  Counts counts;
  GArray *index_types; /* as in TierTotals */
  GTree *tiers;        /* from name to Breakdown; NULL in a tier's own */
} Breakdown;

/* Returns: (transfer full): of @n tables, any of which may be NULL. */
Breakdown *breakdown_of_tables (Table *const *tables, guint n);
void breakdown_free (Breakdown *breakdown);

/* Returns: (transfer full): the sum over every tier of @n tables, any of which may be NULL. */
TierTotals *totals_of_tables (Table *const *tables, guint n);

/* Writes the member storageBreakdown. */
void json_put_storage (JsonWriter *json, const Breakdown *breakdown);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (Breakdown, breakdown_free)
