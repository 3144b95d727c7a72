/* What the tree shows at one moment. Immutable and reference-counted; any thread may use it.
 *
 * A file may have only one version a second, because its mtime must tell them apart. Each level of
 * the tree has its own snapshot, which may be up to a second older than the next. A busy table thus
 * delays neither its segments' files nor other tables. */
#pragma once

#include "stats/snapshot.h"

typedef enum
{
  LEDGER_OK,
  LEDGER_OFF,         /* no-state */
  LEDGER_NOT_WRITING, /* serving goes on from memory */
} LedgerState;

/* A daemon's health. */
typedef struct
{
  gint64 mtime;
  const char *server; /* interned, as are the other strings */
  const char *data_dir;
  gint64 pid;
  gint64 started_at; /* seconds, as is the next */
  gint64 checked_at; /* the heartbeat: when the data directory last answered */
  gint64 segments;
  gint64 pending_segments;
  gint64 pending_value_sizes;
  gint64 segments_read;    /* times that a segment's metadata was read, since the start */
  gint64 index_bytes_read; /* for value sizes, since the start */
  gint64 watches;
  gint64 watch_failures;
  gint64 event_overflows;
  gint64 ledger_state;       /* a LedgerState; 64 bits, so that memcmp() meets no padding */
  const char *ledger_path;   /* NULL if off */
  const char *ledger_detail; /* why it is not written, or what was set aside; or NULL */
} Status;

typedef struct
{
  Snapshot *top;      /* for the files at the top of the tree */
  Snapshot *tables;   /* for the list of tables, and their files */
  Snapshot *segments; /* for everything under TABLE/segments */
  Access access;      /* that of @tables, or narrower */
  bool has_status;
  Status status;
} Generation;

/* Adds a reference to each snapshot. @status is NULL outside a daemon. */
Generation *generation_new (Snapshot *top, Snapshot *tables, Snapshot *segments,
                            const Status *status);
Generation *generation_ref (Generation *generation);
void generation_unref (Generation *generation);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (Generation, generation_unref)
