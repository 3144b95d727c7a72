/* The pool's threads make all accesses to Pinot's disks. So the thread that owns the pool never
 * waits for a disk, and a hung disk affects only the segments on it. */
#pragma once

#include "base/clock.h"

#include <stdbool.h>

/* A job that makes no progress for this long is given up, and its disk counts as hung. */
#define POOL_HUNG_SECONDS 10

typedef struct Pool Pool;
typedef struct Job Job;

typedef enum
{
  JOB_BULK,
  JOB_URGENT, /* goes first, and wakes the owner when done */
  JOB_IDLE,   /* runs on the one thread with idle priority */
} JobClass;

struct Job
{
  void (*run) (Job *job);
  /* This runs on the owner's thread. If @given_up is set, it must not read the job's results. */
  void (*finish) (Job *job, bool given_up);
  void (*free) (Job *job);
  JobClass class;
  bool given_up; /* the pool sets this and the next */
  GList link;
};

Pool *pool_new (void);

/* Returns false if a thread is stuck on a disk. That thread may still use its job, and whatever the
 * job points to. */
bool pool_free (Pool *pool);

/* The descriptor becomes readable when there are jobs to finish. */
int pool_fd (const Pool *pool);

void pool_submit (Pool *pool, Job *job);

/* Finishes the jobs that are done or given up, and adds threads if the others wait for a disk. The
 * owner calls it every few milliseconds while there are jobs. */
void pool_collect (Pool *pool);

/* Returns the number of unfinished jobs of the idle thread, or of the other threads. */
guint pool_count (const Pool *pool, bool idle);

/* Only running jobs call the functions below. */

typedef enum
{
  DISK_OPEN,
  DISK_SLOW, /* another job has waited on it for a second */
  DISK_HUNG,
} DiskState;

/* A job calls this before it accesses a disk, and may go on only if the result is DISK_OPEN. @disk
 * is any pointer that identifies the disk. */
DiskState pool_enter (const void *disk);

/* Sleeps for @duration_ns. Returns false at once if the pool is being freed. */
bool pool_sleep (gint64 duration_ns);
