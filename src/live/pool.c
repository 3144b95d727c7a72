#include "pool.h"

#include "base/fd.h"
#include "base/progress.h"

#include <linux/ioprio.h>
#include <sched.h>
#include <sys/eventfd.h>
#include <sys/resource.h>
#include <sys/syscall.h>

/* More threads would only wait for the owner, which adds up their results. */
#define MAX_BUSY_THREADS 4
/* This many parallel requests keep a disk busy when nothing is cached. */
#define MAX_WAITING_THREADS 32

/* A scan of cached files takes less time than this. */
#define WAITING_NS (MILLISECOND_NS / 5)
#define SLOW_NS SECOND_NS
#define EXIT_AFTER_NS (5 * SECOND_NS)
#define STOP_NS (500 * MILLISECOND_NS)
#define REVIEW_NS (5 * MILLISECOND_NS)
#define BULK_BATCH 256

typedef struct
{
  Pool *pool;
  bool idle;
  Job *job;
  bool given_up;
  bool exited;
  const _Atomic unsigned *progress; /* its thread_progress */
  _Atomic (const void *) disk;

  /* The owner's thread updates these. */
  guint seen_progress;
  gint64 progress_ns;
  DiskState state;
} Worker;

typedef struct
{
  GQueue waiting;
  GCond arrival;
  guint unfinished;
} JobQueue;

struct Pool
{
  int event_fd;
  GMutex lock;
  GCond change;       /* of @stopping, or a worker's @exited */
  JobQueue queues[2]; /* by Worker.idle */
  GQueue done;
  GPtrArray *workers;
  guint base_threads;
  guint wanted_threads;
  _Atomic guint stalled; /* workers whose state is not DISK_OPEN */
  _Atomic bool stopping;

  gint64 reviewed_ns;
  gint64 processor_ns; /* that the process had used by then */
  guint finished;      /* jobs since the last review */
  guint waited;        /* those of them that waited on the disk */
};

static _Thread_local Worker *self;

/* Call it with the lock held. Returns the worst state that another worker has on @disk. */
static DiskState
state_of_disk (const Worker *asking, const void *disk)
{
  const GPtrArray *workers = asking->pool->workers;
  DiskState state = DISK_OPEN;
  for (guint i = 0; i < workers->len; i++)
    {
      const Worker *other = workers->pdata[i];
      /* The idle thread does not count, because it also stalls on a disk that is only busy. */
      if (other != asking && !other->idle && other->disk == disk)
        state = MAX (state, other->state);
    }
  return state;
}

DiskState
pool_enter (const void *disk)
{
  Pool *pool = self->pool;
  DiskState state = DISK_OPEN;
  thread_note_progress ();
  if (pool->stalled > 0)
    {
      g_autoptr (GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new (&pool->lock);
      state = state_of_disk (self, disk);
    }
  if (state == DISK_OPEN)
    atomic_store_explicit (&self->disk, disk, memory_order_relaxed);
  return state;
}

bool
pool_sleep (gint64 duration_ns)
{
  Pool *pool = self->pool;
  for (gint64 until_ns = clock_steady_ns () + duration_ns; duration_ns > 0 && !pool->stopping;
       duration_ns = until_ns - clock_steady_ns ())
    {
      g_autoptr (GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new (&pool->lock);
      if (!pool->stopping)
        g_cond_wait_until (&pool->change, &pool->lock, until_ns / 1000 + 1);
    }
  thread_note_progress ();
  return !pool->stopping;
}

/* Call it with the lock held. Returns NULL if the thread should end. */
static Job *
take_job (Worker *worker)
{
  Pool *pool = worker->pool;
  JobQueue *queue = &pool->queues[worker->idle];
  gint64 exit_ns = 0;
  while (!pool->stopping && g_queue_is_empty (&queue->waiting))
    {
      if (exit_ns == 0)
        exit_ns = clock_steady_ns ()
                  + (pool->workers->len > pool->base_threads + 1 ? REVIEW_NS * 20 : EXIT_AFTER_NS);
      if (!g_cond_wait_until (&queue->arrival, &pool->lock, exit_ns / 1000)
          && g_queue_is_empty (&queue->waiting))
        return NULL;
    }
  return pool->stopping ? NULL : g_queue_pop_head_link (&queue->waiting)->data;
}

static void
return_job (Worker *worker)
{
  Pool *pool = worker->pool;
  Job *job = g_steal_pointer (&worker->job);
  pool->stalled -= worker->state != DISK_OPEN;
  worker->state = DISK_OPEN;
  worker->disk = NULL;
  job->given_up = worker->given_up;
  worker->given_up = false;

  g_queue_push_tail_link (&pool->done, &job->link);
  if (job->class == JOB_URGENT || pool->done.length == BULK_BATCH
      || g_queue_is_empty (&pool->queues[worker->idle].waiting))
    eventfd_write (pool->event_fd, 1);
}

/* Whether this thread has slept several times since the last call. Preemption does not count,
 * because more threads would not help with that. */
static bool
has_slept (long *switches)
{
  struct rusage usage;
  getrusage (RUSAGE_THREAD, &usage);
  long before = *switches;
  return (*switches = usage.ru_nvcsw) > before + 1;
}

/* Gives the calling thread idle CPU and I/O priority. */
static void
become_idle (void)
{
  /* On Linux both calls take 0 to mean this thread alone, and neither needs a privilege. */
  sched_setscheduler (0, SCHED_IDLE, &(struct sched_param){ 0 });
  syscall (SYS_ioprio_set, IOPRIO_WHO_PROCESS, 0, IOPRIO_PRIO_VALUE (IOPRIO_CLASS_IDLE, 0));
}

static gpointer
work (gpointer worker)
{
  self = worker;
  Pool *pool = self->pool;
  if (self->idle)
    become_idle ();
  self->progress = &thread_progress;
  long switches = 0;

  g_mutex_lock (&pool->lock);
  while ((self->job = take_job (self)) != NULL)
    {
      thread_note_progress ();
      g_mutex_unlock (&pool->lock);
      gint64 started_ns = clock_steady_ns ();
      self->job->run (self->job);
      bool waited = clock_steady_ns () - started_ns > WAITING_NS && has_slept (&switches);
      g_mutex_lock (&pool->lock);
      pool->finished++;
      pool->waited += waited && !self->idle;
      return_job (self);
    }
  self->exited = true;
  g_cond_broadcast (&pool->change);
  g_mutex_unlock (&pool->lock);
  return NULL;
}

Pool *
pool_new (void)
{
  Pool *pool = g_new0 (Pool, 1);
  /* If this fails, poll() ignores the descriptor, and the owner still collects regularly. */
  pool->event_fd = eventfd (0, EFD_CLOEXEC | EFD_NONBLOCK);
  g_mutex_init (&pool->lock);
  g_cond_init (&pool->change);
  for (int idle = 0; idle < 2; idle++)
    g_cond_init (&pool->queues[idle].arrival);
  pool->workers = g_ptr_array_new_with_free_func (g_free);
  /* One extra thread keeps the cores busy while a thread that waited for a lock is being woken. */
  pool->wanted_threads = pool->base_threads = MIN (g_get_num_processors () + 1, MAX_BUSY_THREADS);
  return pool;
}

static void
free_jobs (GQueue *jobs)
{
  for (GList *link; (link = g_queue_pop_head_link (jobs)) != NULL;)
    ((Job *)link->data)->free (link->data);
}

/* Call it with the lock held. */
static void
forget_exited (Pool *pool)
{
  for (guint i = pool->workers->len; i-- > 0;)
    if (((Worker *)pool->workers->pdata[i])->exited)
      g_ptr_array_remove_index_fast (pool->workers, i);
}

bool
pool_free (Pool *pool)
{
  g_mutex_lock (&pool->lock);
  pool->stopping = true;
  g_cond_broadcast (&pool->change);
  for (int idle = 0; idle < 2; idle++)
    g_cond_broadcast (&pool->queues[idle].arrival);
  gint64 deadline = (clock_steady_ns () + STOP_NS) / 1000;
  do
    forget_exited (pool);
  while (pool->workers->len > 0 && g_cond_wait_until (&pool->change, &pool->lock, deadline));
  bool stuck = pool->workers->len > 0;
  g_mutex_unlock (&pool->lock);
  if (stuck)
    return false;

  for (int idle = 0; idle < 2; idle++)
    {
      free_jobs (&pool->queues[idle].waiting);
      g_cond_clear (&pool->queues[idle].arrival);
    }
  free_jobs (&pool->done);
  g_ptr_array_unref (pool->workers);
  g_cond_clear (&pool->change);
  g_mutex_clear (&pool->lock);
  fd_clear (&pool->event_fd);
  g_free (pool);
  return true;
}

int
pool_fd (const Pool *pool)
{
  return pool->event_fd;
}

guint
pool_count (const Pool *pool, bool idle)
{
  return pool->queues[idle].unfinished;
}

/* Call it with the lock held. */
static void
add_threads (Pool *pool, bool idle)
{
  guint working = 0, without_job = 0;
  for (guint i = 0; i < pool->workers->len; i++)
    {
      const Worker *worker = pool->workers->pdata[i];
      bool counts = worker->idle == idle && !worker->exited
                    && (idle ? !worker->given_up : worker->state == DISK_OPEN);
      working += counts;
      without_job += counts && worker->job == NULL;
    }

  for (; working < (idle ? 1 : pool->wanted_threads)
         && without_job < pool->queues[idle].waiting.length;
       working++, without_job++)
    {
      Worker *worker = g_new0 (Worker, 1);
      worker->pool = pool;
      worker->idle = idle;
      GThread *thread = g_thread_try_new (idle ? "value-sizes" : "scan", work, worker, NULL);
      if (thread == NULL)
        {
          g_free (worker);
          return;
        }
      /* It is never joined, because an idle thread may take very long to end on a busy host. */
      g_thread_unref (thread);
      g_ptr_array_add (pool->workers, worker);
    }
}

void
pool_submit (Pool *pool, Job *job)
{
  g_autoptr (GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new (&pool->lock);
  JobQueue *queue = &pool->queues[job->class == JOB_IDLE];
  job->link = (GList){ .data = job };
  (job->class == JOB_URGENT ? g_queue_push_head_link : g_queue_push_tail_link) (&queue->waiting,
                                                                                &job->link);
  queue->unfinished++;
  if (queue->waiting.length <= pool->base_threads)
    add_threads (pool, job->class == JOB_IDLE);
  g_cond_signal (&queue->arrival);
}

/* Call it with the lock held. Returns the worker's job if that is given up now. */
static Job *
review_worker (Pool *pool, Worker *worker, gint64 now_ns)
{
  guint progress = worker->job != NULL ? *worker->progress : 0;
  if (worker->job == NULL || progress != worker->seen_progress)
    worker->progress_ns = now_ns;
  worker->seen_progress = progress;
  if (worker->job == NULL)
    return NULL;

  /* The idle thread gets more time, because it waits for the rate limit and for all other I/O. */
  bool may_be_slow = worker->idle && state_of_disk (worker, worker->disk) != DISK_HUNG;
  gint64 hung_ns = POOL_HUNG_SECONDS * SECOND_NS * (may_be_slow ? 60 : 1);
  gint64 waited_ns = now_ns - worker->progress_ns;
  DiskState state = waited_ns >= hung_ns ? DISK_HUNG : waited_ns >= SLOW_NS ? DISK_SLOW : DISK_OPEN;
  pool->stalled += (state != DISK_OPEN) - (worker->state != DISK_OPEN);
  worker->state = state;
  if (state != DISK_HUNG || worker->given_up)
    return NULL;
  worker->given_up = true;
  return worker->job;
}

/* Threads also sleep when they wait for each other, for example in malloc(). The cores are busy
 * then, so more threads would not help. */
static bool
left_cores_idle (Pool *pool, gint64 elapsed_ns)
{
  struct timespec used;
  clock_gettime (CLOCK_PROCESS_CPUTIME_ID, &used);
  gint64 before_ns = pool->processor_ns;
  pool->processor_ns = timespec_ns (used);
  return (pool->processor_ns - before_ns) * 4 / 3 / (pool->base_threads - 1) < elapsed_ns;
}

/* Call it with the lock held. */
static void
review_threads (Pool *pool, gint64 elapsed_ns)
{
  bool has_room = left_cores_idle (pool, elapsed_ns);
  if (g_queue_is_empty (&pool->queues[false].waiting))
    pool->wanted_threads = pool->base_threads;
  else if (has_room && 2 * pool->waited > pool->finished)
    pool->wanted_threads = MIN (2 * pool->wanted_threads, MAX_WAITING_THREADS);
  pool->finished = pool->waited = 0;
  forget_exited (pool);
  add_threads (pool, false);
  add_threads (pool, true);
}

void
pool_collect (Pool *pool)
{
  eventfd_t unused;
  eventfd_read (pool->event_fd, &unused);
  g_autoptr (GPtrArray) given_up = g_ptr_array_new ();

  g_mutex_lock (&pool->lock);
  GQueue done = pool->done;
  g_queue_init (&pool->done);
  gint64 now_ns = clock_steady_ns ();
  if (now_ns - pool->reviewed_ns >= REVIEW_NS)
    {
      /* Time in which the whole process was stopped does not count as waiting for the disk. */
      bool was_stopped = now_ns - pool->reviewed_ns > 3 * SECOND_NS;
      for (guint i = 0; i < pool->workers->len; i++)
        {
          Worker *worker = pool->workers->pdata[i];
          if (was_stopped && !worker->given_up)
            worker->progress_ns = now_ns;
          Job *job = review_worker (pool, worker, now_ns);
          if (job != NULL)
            g_ptr_array_add (given_up, job);
        }
      review_threads (pool, now_ns - pool->reviewed_ns);
      pool->reviewed_ns = now_ns;
    }
  g_mutex_unlock (&pool->lock);

  /* A job that was given up stays allocated until a later call finds it done. */
  for (guint i = 0; i < given_up->len; i++)
    {
      Job *job = given_up->pdata[i];
      pool->queues[job->class == JOB_IDLE].unfinished--;
      job->finish (job, true);
    }
  for (GList *link; (link = g_queue_pop_head_link (&done)) != NULL;)
    {
      Job *job = link->data;
      if (!job->given_up)
        {
          pool->queues[job->class == JOB_IDLE].unfinished--;
          job->finish (job, false);
        }
      job->free (job);
    }
}
