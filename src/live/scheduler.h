/* Decides when each name is scanned. It accesses no disk and starts no thread, and it reads the
 * time only from the clock that it is given. One thread uses it. */
#pragma once

#include "base/clock.h"

#include <stdbool.h>

typedef struct Scheduler Scheduler;

/* A task is one name's entry in the schedule. */
typedef struct Task Task;

typedef gint64 (*ClockFunc) (void);

/* Why a name is scanned. If there are several reasons, the one that is last in this list wins. */
typedef enum
{
  REASON_SWEEP,  /* the sweep has reached it, and the scan counts against its budget */
  REASON_CHECK,  /* it may have changed */
  REASON_WATCH,  /* the same, and it should get watches */
  REASON_CHANGE, /* it is known to have changed */
} Reason;

/* @sweep_rate is the number of cheap checks that the sweep may make each second. */
Scheduler *scheduler_new (ClockFunc clock, gint64 sweep_rate);
/* Remove every task first. */
void scheduler_free (Scheduler *scheduler);

/* Queues a new name. With @last, it waits until scheduler_take() is called with TAKE_LAST. */
Task *scheduler_add (Scheduler *scheduler, gpointer item, Reason reason, bool last);
void scheduler_remove (Scheduler *scheduler, Task *task);

/* Schedules a scan after @delay_ns, for a name that has changed. An earlier scan keeps its time. */
void scheduler_note_change (Scheduler *scheduler, Task *task, gint64 delay_ns);

/* Queues a name, unless a scan of it is coming or running already. */
void scheduler_check (Scheduler *scheduler, Task *task, Reason reason);

/* Sets whether a name counts as pending. A scan that reaches a result clears that. */
void scheduler_set_pending (Scheduler *scheduler, Task *task, bool pending);

bool task_is_running (const Task *task);

/* Which names scheduler_take() may give. */
typedef enum
{
  TAKE_DUE,    /* only those whose delay has passed */
  TAKE_QUEUED, /* also those in the queue */
  TAKE_LAST,   /* also those that go last */
} TakeLimit;

typedef struct
{
  gpointer item;
  Reason reason;
  gint64 waited_ns; /* since it was first known to have changed */
  bool urgent;
} Assignment;

/* Gives the next name to scan, which then counts as running. Returns false if there is none. */
bool scheduler_take (Scheduler *scheduler, TakeLimit limit, Assignment *out);

typedef struct
{
  gint64 retry_ns;   /* above 0 if there was no result, and the name must be scanned again then */
  gint64 recheck_ns; /* above 0 if the result should be checked again then */
  gint64 cost_ns;    /* the processor time of a scan that found no change */
} Outcome;

/* Ends a running scan. Returns whether the name is now idle. */
bool scheduler_finish (Scheduler *scheduler, Task *task, Outcome outcome);

/* Queues the names that have been idle longest, as far as the budget allows. Call it each second.
 */
void scheduler_sweep (Scheduler *scheduler);

/* Returns how many of @total items to visit in this second. Each item is then visited every few
 * seconds, unless that would exceed the sweep's rate. */
guint scheduler_sweep_share (const Scheduler *scheduler, guint total);

typedef struct
{
  guint pending;
  guint queued;
  guint queued_last;
  gint64 due_in_ns; /* until the first delay has passed; NEVER if no name waits for one */
} Backlog;

Backlog scheduler_backlog (const Scheduler *scheduler);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (Scheduler, scheduler_free)
