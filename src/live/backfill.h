/* Reads index data for a daemon, to find value sizes. It reads the newest segments first, on the
 * idle thread. Only the tracker's thread calls these functions. */
#pragma once

#include "tracker.h"

typedef struct Backfill Backfill;

/* Free the tracker first, since its pool may still hold jobs of the backfill. */
Backfill *backfill_new (const TrackerParts *parts);
void backfill_free (Backfill *backfill);

/* Gives the idle thread more jobs if it has few left. */
void backfill_step (Backfill *backfill);

/* Passes the results to the catalog. Each call makes new versions of tables, so call it rarely. */
void backfill_deliver (Backfill *backfill);
