/* One look at a data directory, for a command that answers and exits. */
#pragma once

#include "engine/settings.h"
#include "model/needs.h"
#include "stats/snapshot.h"

/* Called now and then on the calling thread, with the segments done and found so far. */
typedef void (*ProgressFunc) (guint64 done, guint64 total, gpointer user_data);

/* @server is the name to use if @settings has none, or NULL for the host name. @progress may be
 * NULL. Fails as data_dir_check() does. */
Snapshot *survey_data_dir (const char *data_dir, const Settings *settings, const char *server,
                           const Needs *needs, ProgressFunc progress, gpointer user_data,
                           GError **error);

/* Tells the ledger that an index which it cannot see was dropped from @table, a raw or typed name,
 * whether or not a daemon runs. @column is NULL for an index that has none. */
gboolean forget_index (const char *data_dir, const Settings *settings, const char *table,
                       const char *column, const char *id, guint *out_segments, GError **error);
