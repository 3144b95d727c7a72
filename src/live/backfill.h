/* A daemon's reading of index data for value sizes. It takes the newest segments first, on the idle
 * thread. Only the tracker's thread uses it. */
#pragma once

#include "tracker.h"

typedef struct Backfill Backfill;

/* Free the tracker first, since its pool may still hold jobs of the backfill. */
Backfill *backfill_new (const TrackerParts *parts);
void backfill_free (Backfill *backfill);

/* Keeps the idle thread at work. */
void backfill_step (Backfill *backfill);

/* Gives what was found to the catalog. Each call makes new versions of tables, so call it seldom.
 */
void backfill_deliver (Backfill *backfill);
