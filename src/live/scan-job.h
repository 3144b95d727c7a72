/* A scan job scans one name on a thread of the pool. It combines the files with the last record,
 * and returns what the tree should show. If it is too early to know that, it returns a delay. */
#pragma once

#include "catalog.h"
#include "pool.h"

typedef struct
{
  Job job;
  gpointer owner;
  SegmentState *state; /* only the tracker's thread may follow this pointer */

  /* The input of the scan. */
  const Context *context;
  Phase phase;
  Assignment assignment;
  ScanTarget target;
  Segment *previous;
  StatCache *previous_cache; /* NULL if it is not worth checking */
  QuietPeriod quiet;         /* the scan updates this */

  /* The results of the scan. */
  bool is_unchanged; /* the previous stat cache is still valid, so nothing was read */
  Outcome outcome;
  Settled result;
  bool saw_entries; /* the next four are valid only if this is set */
  StatCache *stat_cache;
  TableDirs table_dirs;
  EntrySet entries;
  const char *tier_root;
  bool read_metadata;
  int transient_error;
  DiskState disk; /* the worst state of the disks that it needed */

  char name[];
} ScanJob;

/* The job holds its own references to everything that it needs. */
ScanJob *scan_job_new (const Context *context, Assignment assignment, void (*finish) (Job *, bool),
                       gpointer owner);

/* Returns a job for the idle thread, which reads the index data of @state's segment within the rate
 * limit. Its result is that segment with its value sizes, or none if the copy has changed. */
ScanJob *scan_job_new_inspection (const Context *context, SegmentState *state,
                                  void (*finish) (Job *, bool), gpointer owner);
