#include "scheduler.h"

/* If more names than this are pending, their results are collected in batches. */
#define MAX_URGENT 64

/* A name that changed while it was scanned waits at least this long for the next scan. */
#define MIN_RESCAN_NS (5 * MILLISECOND_NS)

/* No name is swept more often than this, however few there are. */
#define SWEEP_SECONDS 5

/* The processor time of a cheap check: a V3 segment whose inodes the kernel has cached. */
#define CHEAP_CHECK_NS 20000

typedef enum
{
  TASK_IDLE,
  TASK_QUEUED,
  TASK_QUEUED_LAST,
  N_QUEUES,
  TASK_DELAYED = N_QUEUES,
  TASK_RUNNING,
  TASK_RUNNING_CHANGED, /* it changed after its scan began */
} TaskState;

struct Task
{
  gpointer item;
  union
  {
    GList link; /* in the queue of its state */
    struct
    {
      GSequenceIter *timer; /* while it is delayed */
      gint64 due_ns;        /* while it is delayed, or is running and has changed */
    };
  };
  gint64 changed_ns; /* when it was first known to have changed, or 0 */
  guint8 state;      /* a TaskState */
  guint8 reason;     /* a Reason: of the coming scan, or of the running one */
  bool pending;
};

struct Scheduler
{
  ClockFunc clock;
  GQueue queues[N_QUEUES]; /* the oldest first */
  GSequence *timers;
  guint pending;

  gint64 sweep_rate;
  gint64 budget_ns; /* the processor time that the sweep has left; below 0 after costly checks */
  guint sweeps;
};

Scheduler *
scheduler_new (ClockFunc clock, gint64 sweep_rate)
{
  Scheduler *scheduler = g_new (Scheduler, 1);
  *scheduler = (Scheduler){ clock, .timers = g_sequence_new (NULL), .sweep_rate = sweep_rate };
  return scheduler;
}

void
scheduler_free (Scheduler *scheduler)
{
  g_sequence_free (scheduler->timers);
  g_free (scheduler);
}

static void
set_state (Scheduler *scheduler, Task *task, TaskState state)
{
  if (task->state < N_QUEUES)
    g_queue_unlink (&scheduler->queues[task->state], &task->link);
  else if (task->state == TASK_DELAYED)
    g_sequence_remove (task->timer);
  task->state = state;
  task->link = (GList){ .data = task };
  if (state < N_QUEUES)
    g_queue_push_tail_link (&scheduler->queues[state], &task->link);
}

void
scheduler_set_pending (Scheduler *scheduler, Task *task, bool pending)
{
  scheduler->pending += pending - task->pending;
  task->pending = pending;
}

Task *
scheduler_add (Scheduler *scheduler, gpointer item, Reason reason, bool last)
{
  Task *task = g_new (Task, 1);
  *task = (Task){ item, .state = TASK_RUNNING, .reason = reason };
  set_state (scheduler, task, last ? TASK_QUEUED_LAST : TASK_QUEUED);
  return task;
}

void
scheduler_remove (Scheduler *scheduler, Task *task)
{
  scheduler_set_pending (scheduler, task, false);
  set_state (scheduler, task, TASK_RUNNING);
  g_free (task);
}

static int
compare_timers (gconstpointer a, gconstpointer b, gpointer user_data G_GNUC_UNUSED)
{
  gint64 x = ((const Task *)a)->due_ns, y = ((const Task *)b)->due_ns;
  return (x > y) - (x < y);
}

/* A delay never gets longer, so that constant changes cannot postpone a scan. */
static void
delay (Scheduler *scheduler, Task *task, gint64 delay_ns)
{
  gint64 due_ns = scheduler->clock () + delay_ns;
  if (task->state == TASK_DELAYED && task->due_ns <= due_ns)
    return;
  set_state (scheduler, task, TASK_DELAYED);
  task->due_ns = due_ns;
  task->timer = g_sequence_insert_sorted (scheduler->timers, task, compare_timers, NULL);
}

void
scheduler_note_change (Scheduler *scheduler, Task *task, gint64 delay_ns)
{
  task->reason = REASON_CHANGE;
  if (task->changed_ns == 0)
    task->changed_ns = scheduler->clock ();
  if (task->state < TASK_RUNNING)
    delay (scheduler, task, delay_ns);
  else if (task->state == TASK_RUNNING)
    {
      task->state = TASK_RUNNING_CHANGED;
      task->due_ns = scheduler->clock () + delay_ns;
    }
}

void
scheduler_check (Scheduler *scheduler, Task *task, Reason reason)
{
  if (task->state < TASK_RUNNING)
    task->reason = MAX (task->reason, reason);
  if (task->state == TASK_IDLE)
    set_state (scheduler, task, TASK_QUEUED);
}

bool
task_is_running (const Task *task)
{
  return task->state >= TASK_RUNNING;
}

static Task *
first_delayed (const Scheduler *scheduler)
{
  GSequenceIter *first = g_sequence_get_begin_iter (scheduler->timers);
  return g_sequence_iter_is_end (first) ? NULL : g_sequence_get (first);
}

bool
scheduler_take (Scheduler *scheduler, TakeLimit limit, Assignment *out)
{
  Task *task = first_delayed (scheduler);
  bool is_due = task != NULL && task->due_ns <= scheduler->clock ();
  if (!is_due)
    task = limit >= TAKE_QUEUED ? g_queue_peek_head (&scheduler->queues[TASK_QUEUED]) : NULL;
  if (task == NULL && limit == TAKE_LAST)
    task = g_queue_peek_head (&scheduler->queues[TASK_QUEUED_LAST]);
  if (task == NULL)
    return false;

  set_state (scheduler, task, TASK_RUNNING);
  *out = (Assignment){ task->item, task->reason,
                       task->changed_ns != 0 ? scheduler->clock () - task->changed_ns : 0,
                       is_due && task->pending && scheduler->pending <= MAX_URGENT };
  return true;
}

bool
scheduler_finish (Scheduler *scheduler, Task *task, Outcome outcome)
{
  if (task->reason == REASON_SWEEP)
    scheduler->budget_ns -= MAX (outcome.cost_ns, CHEAP_CHECK_NS);
  gint64 rescan_ns = outcome.retry_ns ?: NEVER;
  if (task->state == TASK_RUNNING_CHANGED)
    rescan_ns = MIN (rescan_ns, MAX (task->due_ns - scheduler->clock (), MIN_RESCAN_NS));
  set_state (scheduler, task, TASK_IDLE);
  if (outcome.retry_ns == 0)
    task->changed_ns = 0;
  if (rescan_ns != NEVER)
    {
      scheduler_note_change (scheduler, task, rescan_ns);
      return false;
    }

  scheduler_set_pending (scheduler, task, false);
  task->reason = outcome.recheck_ns > 0 ? REASON_CHECK : REASON_SWEEP;
  if (outcome.recheck_ns > 0)
    delay (scheduler, task, outcome.recheck_ns);
  return task->state == TASK_IDLE;
}

guint
scheduler_sweep_share (const Scheduler *scheduler, guint total)
{
  return MIN ((total + scheduler->sweeps % SWEEP_SECONDS) / SWEEP_SECONDS, scheduler->sweep_rate);
}

void
scheduler_sweep (Scheduler *scheduler)
{
  gint64 refill_ns = scheduler->sweep_rate * CHEAP_CHECK_NS;
  scheduler->budget_ns = MIN (scheduler->budget_ns + refill_ns, refill_ns);
  scheduler->sweeps++;

  /* A backlog means that the disk is slow, and more work would not help that. */
  if (scheduler->budget_ns <= 0 || !g_queue_is_empty (&scheduler->queues[TASK_QUEUED]))
    return;
  GQueue *idle = &scheduler->queues[TASK_IDLE];
  for (guint left = scheduler_sweep_share (scheduler, idle->length); left > 0; left--)
    set_state (scheduler, g_queue_peek_head (idle), TASK_QUEUED);
}

Backlog
scheduler_backlog (const Scheduler *scheduler)
{
  const Task *first = first_delayed (scheduler);
  return (Backlog){ scheduler->pending, scheduler->queues[TASK_QUEUED].length,
                    scheduler->queues[TASK_QUEUED_LAST].length,
                    first != NULL ? MAX (first->due_ns - scheduler->clock (), 0) : NEVER };
}
