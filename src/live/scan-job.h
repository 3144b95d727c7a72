/* One scan of one name, on a thread of the pool. It goes from what is on disk and what was known to
 * what the tree should show, or else to how long to wait before that can be told. */
#pragma once

#include "catalog.h"
#include "pool.h"

typedef struct
{
  Job job;
  gpointer owner;
  SegmentState *state; /* only the tracker's thread may follow this pointer */

  /* What the scan starts from. */
  const Context *context;
  Phase phase;
  Assignment assignment;
  ScanTarget target;
  Segment *previous;
  StatCache *previous_cache; /* NULL if it is not worth checking */
  QuietPeriod quiet;         /* the scan updates this */

  /* What it found. */
  bool is_unchanged; /* the previous stat cache is still valid, so nothing was read */
  Outcome outcome;
  Settled result;
  bool saw_entries; /* then the next four are valid */
  StatCache *stat_cache;
  TableDirs table_dirs;
  EntrySet entries;
  const char *tier_root;
  bool read_metadata;
  int transient_error;
  DiskState disk; /* the worst that it met */

  char name[];
} ScanJob;

/* The job has references of its own to all that it needs. */
ScanJob *scan_job_new (const Context *context, Assignment assignment, void (*finish) (Job *, bool),
                       gpointer owner);

/* Returns a job for the idle thread, which reads the index data of @state's segment within the rate
 * limit. Its result is that segment with its value sizes, or none if the copy has changed. */
ScanJob *scan_job_new_inspection (const Context *context, SegmentState *state,
                                  void (*finish) (Job *, bool), gpointer owner);
