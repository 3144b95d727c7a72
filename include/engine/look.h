/* One look at one name, on a thread of the pool: from what is on disk and what was known to what
 * the tree should show, or to how long to wait before that can be told. */
#pragma once

#include "engine/pool.h"
#include "engine/throttle.h"
#include "ledger/ledger.h"
#include "scan/settle.h"
#include "scan/watcher.h"

/* What all looks at one server share. */
typedef struct
{
  ServerDirs *dirs;
  Ledger *ledger;
  CompressionMode mode;
  bool inspect_at_once; /* read index data as part of every look */
  Watcher *watcher;     /* NULL outside a daemon */
  Throttle throttle;
} LookContext;

typedef enum
{
  PATIENCE_NONE,  /* a command: take what is there */
  PATIENCE_START, /* a daemon's first scan: wait only where a size could be lost */
  PATIENCE_FULL,
} Patience;

typedef struct
{
  LookContext *context;
  ScanTarget target;
  Segment *previous; /* or NULL, as is the next; both owned */
  StatCache *previous_stat_cache;
  bool changed; /* known to have, so the stat cache is not worth checking */
  bool watch;
  Patience patience;
  gint64 waited_ns;      /* since it was first known to have changed */
  QuietPeriod stillness; /* updated */

  /* Results. */
  bool unchanged;        /* then none of the others counts but @check_ns and @recheck_ns */
  gint64 check_ns;       /* the processor time that it took to tell; 0 before a daemon serves */
  bool was_read;         /* its metadata */
  bool has_stat_cache;   /* the next four count */
  StatCache *stat_cache; /* owned, and NULL if nothing goes by the name */
  TableDirs places;      /* the target's, and perhaps one more */
  EntrySet presence;
  const char *tier_root;
  gint64 wait_ns;      /* above 0 if it is too early to say; else the next two count */
  Segment *segment;    /* owned, and NULL if there is none */
  bool kept;           /* it is the previous one, since the copy on disk is not to be trusted */
  gint64 recheck_ns;   /* above 0 if a change could go unnoticed unless it is checked again then */
  int transient_error; /* see errno_is_transient() */
  DiskState disk;      /* the worst that it met */
} Look;

void look_run (Look *look, SegmentReader *reader);

/* Reads the index data of the copy that @look's previous segment describes, within the rate limit.
 * Its result is that segment's stats with the value sizes, or none if the copy has changed. */
void look_inspect (Look *look, SegmentReader *reader);

void look_clear (Look *look);

/* What stands for the disk of a place in pool_enter(). A table directory may be a mount of its own;
 * a tier is one disk as a rule, for many tables. */
static inline const void *
disk_of_place (const ServerDirs *dirs, const char *root, const char *table)
{
  return root == dirs->data_dir && table != NULL ? table : root;
}
