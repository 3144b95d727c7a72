/* Sums of a batch of segments, on their way into a table's totals. One thread at a time. */
#pragma once

#include "stats/table.h"

typedef struct Tally Tally;

Tally *tally_new (void);
void tally_free (Tally *tally);

void tally_add (Tally *tally, const Replicas *replicas);

/* Adds the sums to @tiers, an array like Table.tiers, or with a @sign of -1 takes them out. */
void tally_apply (const Tally *tally, GPtrArray *tiers, int sign);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (Tally, tally_free)
