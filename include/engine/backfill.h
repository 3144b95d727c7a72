/* A daemon's reading of index data for value sizes: newest segments first, on the idle thread. Only
 * the tracker's thread uses it. */
#pragma once

#include "engine/tracker.h"

typedef struct Backfill Backfill;

/* Takes the segments that @tracker finds to await values. Free the tracker's pool first. */
Backfill *backfill_new (Tracker *tracker);
void backfill_free (Backfill *backfill);

/* Keeps the idle thread at work. */
void backfill_step (Backfill *backfill);

/* Gives what was found to the tracker. Each call makes new versions of tables, so they are few. */
void backfill_deliver (Backfill *backfill);
