/* What the commands share. */
#pragma once

#include "tracker.h"

/* Starts a command's tracker, and runs it until it has caught up. The rest is as in scan_once(). */
Snapshot *tracker_run_once (Tracker *tracker, ProgressFunc progress, gpointer user_data,
                            GError **error);
