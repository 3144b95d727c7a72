#include "source/parallel.h"

#include "base/error.h"

/* With more busy threads than this, they only wait for the filesystem's locks. */
#define MAX_BUSY_THREADS 8
#define STEPS_WORTH_A_THREAD 4

typedef struct
{
  guint n;
  StepFunc func;
  gpointer user_data;
  _Atomic guint next;
  GMutex lock; /* guards the error */
  GError *error;
} Loop;

static gpointer
run_steps (gpointer data)
{
  Loop *loop = data;
  g_autoptr (GError) error = NULL;
  for (guint step; (step = loop->next++) < loop->n;)
    if (!loop->func (step, loop->user_data, &error))
      {
        loop->next = loop->n;
        g_autoptr (GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new (&loop->lock);
        if (g_error_matches (loop->error, SEGSTAT_ERROR, SEGSTAT_ERROR_CANCELLED))
          g_clear_error (&loop->error);
        loop->error = loop->error ?: g_steal_pointer (&error);
      }
  return NULL;
}

bool
parallel_for (guint n, guint threads, StepFunc func, gpointer user_data, GError **error)
{
  if (threads == 0 && (threads = MIN (n / STEPS_WORTH_A_THREAD, MAX_BUSY_THREADS)) > 1)
    threads = MIN (threads, g_get_num_processors ());

  Loop loop = { .n = n, .func = func, .user_data = user_data };
  g_autoptr (GPtrArray) others = g_ptr_array_new ();
  for (GThread *thread;
       others->len + 1 < MIN (threads, n)
       && (thread = g_thread_try_new ("parallel", run_steps, &loop, NULL)) != NULL;)
    g_ptr_array_add (others, thread);
  run_steps (&loop);
  for (guint i = 0; i < others->len; i++)
    g_thread_join (others->pdata[i]);

  if (loop.error != NULL)
    g_propagate_error (error, loop.error);
  return loop.error == NULL;
}
