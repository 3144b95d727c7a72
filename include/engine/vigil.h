/* How a daemon learns of changes: inotify's events, and a slow sweep for what they miss. Only the
 * tracker's thread uses it. */
#pragma once

#include "engine/tracker.h"

typedef struct
{
  Tracker *tracker;
  gint64 sweep_rate;
  guint next_shelf;
  guint ticks;
  gint64 overflows;
} Vigil;

/* Has the newest segments watched, as far as the budget goes, once the first scan is served. */
void vigil_begin (Vigil *vigil);

void vigil_read_events (Vigil *vigil);

/* How many of @segments may be checked in a second, if each check takes @check_ns. */
gint64 vigil_affordable_checks (gint64 sweep_rate, guint segments, gint64 check_ns);

/* Once a second. */
void vigil_sweep (Vigil *vigil);
