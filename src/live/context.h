/* What all parts of the live layer know about the server that they follow. */
#pragma once

#include "ledger/ledger.h"
#include "scan/watcher.h"
#include "throttle.h"

typedef enum
{
  PHASE_COMMAND,    /* a command reads the files as they are, and exits */
  PHASE_FIRST_SCAN, /* a daemon does the same, before it serves anything */
  PHASE_FOLLOWING,  /* a daemon waits for each change to settle */
} Phase;

/* After the work has begun, only the phase changes. Only the tracker's thread reads the phase. */
typedef struct
{
  ServerDirs *dirs;
  Ledger *ledger;
  Query query;
  CompressionMode mode;
  Watcher *watcher; /* NULL outside a daemon */
  Throttle *throttle;
  gint64 epoch; /* see Snapshot */
  Phase phase;
} Context;

/* Returns the key that identifies the disk of a table directory in pool_enter(). A table in the
 * data directory may be a separate mount. A tier is usually one disk for many tables. */
static inline const void *
context_disk (const Context *context, const char *root, const char *table)
{
  return root == context->dirs->data_dir && table != NULL ? table : root;
}
