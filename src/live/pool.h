/* The threads that touch Pinot's disks, so that the thread which owns the pool never does, and a
 * disk that hangs costs only what is on it. */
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
  /* On the owner's thread. After @given_up, the job's results must not be read. */
  void (*finish) (Job *job, bool given_up);
  void (*free) (Job *job);
  JobClass class;
  bool given_up; /* the pool sets this and the next */
  GList link;
};

Pool *pool_new (void);

/* false if a thread is stuck on a disk: it may still use its job, and whatever that points to. */
bool pool_free (Pool *pool);

/* Becomes readable when there are jobs to finish. */
int pool_fd (const Pool *pool);

void pool_submit (Pool *pool, Job *job);

/* Finishes the jobs that are done or given up, and adds threads where they wait on the disk. The
 * owner calls it every few milliseconds while there are jobs. */
void pool_collect (Pool *pool);

/* The jobs of the idle thread, or of the others, that are not finished. */
guint pool_count (const Pool *pool, bool idle);

/* The rest is for jobs as they run. */

typedef enum
{
  DISK_OPEN,
  DISK_SLOW, /* another job has waited on it for a second */
  DISK_HUNG,
} DiskState;

/* Says that the job is about to touch @disk, any pointer that stands for one. It must not unless
 * that is DISK_OPEN. */
DiskState pool_enter (const void *disk);

/* Waits, unless the pool is being freed; false if it is. */
bool pool_sleep (gint64 duration_ns);
