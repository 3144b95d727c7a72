/* Drops a remembered index when the user says that it is gone. */
#pragma once

#include "live/settings.h"

/* Tells the ledger that an index whose bytes are not here was dropped from @table, a raw or typed
 * name. A daemon may be running. @column is NULL for an index that has none. */
bool forget_index (const char *data_dir, const Settings *settings, const char *table,
                   const char *column, const char *id, guint *out_segments, GError **error);
