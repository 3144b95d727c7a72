/* Applies the options `compression` and `server` to stats that were written without them. */
#pragma once

#include "stats/snapshot.h"

/* Changes @snapshot, which must not be shared yet. It removes the stats that @mode leaves out. If
 * @server is not NULL, the snapshot's only server gets that name. */
void snapshot_override (Snapshot *snapshot, CompressionMode mode, const char *server);
