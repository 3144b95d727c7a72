/* Dropping a remembered index, at the user's word. */
#pragma once

#include "engine/tracker.h"

/* Tells the ledger that an index which it cannot see was dropped from @table, a raw or typed name,
 * whether or not a daemon runs. @column is NULL for an index that has none. */
gboolean forget_index (const char *data_dir, const Settings *settings, const char *table,
                       const char *column, const char *id, guint *out_segments, GError **error);

/* In a daemon, once a second: works on the oldest request. @progress is the caller's, zero at
 * first. */
void forget_serve (Tracker *tracker, guint *progress);
