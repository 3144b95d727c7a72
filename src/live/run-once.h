/* The part of a scan that scan_once() and forget_index() share. */
#pragma once

#include "tracker.h"

/* Starts a command's tracker, and runs it until all scans are done. The other arguments are those
 * of scan_once(). */
Snapshot *tracker_run_once (Tracker *tracker, ProgressFunc progress, gpointer user_data,
                            GError **error);
