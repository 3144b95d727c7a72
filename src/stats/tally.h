/* Sums a batch of segments, before that is added to a table's totals. One thread at a time may use
 * a tally. */
#pragma once

#include "stats/table.h"

/* It maps each tier's name to that tier's sums. */
typedef GHashTable Tally;

Tally *tally_new (void);
void tally_add (Tally *tally, const Replicas *replicas);

/* Adds the sums to @tiers, an array like Table.tiers. With a @sign of -1 it subtracts them. After
 * this, @tally may only be freed. */
void tally_apply (Tally *tally, GPtrArray *tiers, int sign);
