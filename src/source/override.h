/* Applies options to figures that were written without them. */
#pragma once

#include "stats/snapshot.h"

/* Changes @snapshot, which nobody else may have yet: leaves out what @mode does, and, unless
 * @server is NULL, gives that name to its only server. */
void snapshot_override (Snapshot *snapshot, CompressionMode mode, const char *server);
