/* How a daemon learns of changes: from inotify's events, and from a slow sweep for what they miss.
 * Only the tracker's thread uses it. */
#pragma once

#include "tracker.h"

typedef struct Monitor Monitor;

/* Free the result with g_free(). */
Monitor *monitor_new (const TrackerParts *parts);

/* Has the newest segments watched, as far as the budget for watches goes. */
void monitor_watch_newest (Monitor *monitor);

void monitor_read_events (Monitor *monitor);

/* Call it each second. */
void monitor_sweep (Monitor *monitor);

/* The number of times that the kernel dropped events. */
gint64 monitor_count_overflows (const Monitor *monitor);
