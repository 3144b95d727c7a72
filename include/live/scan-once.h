/* Scans a data directory once, for a command that answers and exits. */
#pragma once

#include "live/settings.h"
#include "model/query.h"
#include "stats/snapshot.h"

/* Is called regularly on the calling thread, with the numbers of segments that were scanned and
 * found so far. It returns false to cancel the scan. */
typedef bool (*ProgressFunc) (guint64 done, guint64 total, gpointer user_data);

/* @server is the name to use if @settings has none, or NULL for the host name. @progress may be
 * NULL. Fails as data_dir_check() does. */
Snapshot *scan_once (const char *data_dir, const Settings *settings, const char *server,
                     const Query *query, ProgressFunc progress, gpointer user_data, GError **error);
