/* The monitor finds changes for a daemon. It reads inotify's events, and runs a slow sweep for the
 * changes that they miss. Only the tracker's thread uses it. */
#pragma once

#include "tracker.h"

typedef struct Monitor Monitor;

/* Free the result with g_free(). */
Monitor *monitor_new (const TrackerParts *parts);

/* Schedules watches for as many of the newest segments as the limit on watches allows. */
void monitor_watch_newest (Monitor *monitor);

void monitor_read_events (Monitor *monitor);

/* Call it each second. */
void monitor_sweep (Monitor *monitor);

/* The number of times that the kernel dropped events. */
gint64 monitor_count_overflows (const Monitor *monitor);
