#include "source/parallel.h"

#include <stdbool.h>

/* Beyond this the filesystem's locks leave nothing to gain. */
#define MAX_THREADS 8
#define ROUNDS_WORTH_A_THREAD 4

typedef struct
{
  guint n;
  RoundFunc func;
  gpointer user_data;
  gint next; /* atomic, as is the error */
  GError *error;
} Loop;

/* Cores in use beyond the first. */
static gint borrowed_cores;

static bool
borrow_core (void)
{
  static gsize cores;
  if (g_once_init_enter (&cores))
    g_once_init_leave (&cores, MIN (g_get_num_processors (), MAX_THREADS));
  gint borrowed = g_atomic_int_get (&borrowed_cores);
  return borrowed + 1 < (gint)cores
         && g_atomic_int_compare_and_exchange (&borrowed_cores, borrowed, borrowed + 1);
}

static bool
run_round (Loop *loop)
{
  guint round = g_atomic_int_add (&loop->next, 1);
  if (round >= loop->n || g_atomic_pointer_get (&loop->error) != NULL)
    return false;
  GError *error = NULL;
  if (!loop->func (round, loop->user_data, &error)
      && !g_atomic_pointer_compare_and_exchange (&loop->error, NULL, error))
    g_error_free (error);
  return true;
}

static gpointer
help (gpointer loop)
{
  while (run_round (loop))
    ;
  g_atomic_int_add (&borrowed_cores, -1);
  return NULL;
}

bool
parallel_for (guint n, RoundFunc func, gpointer user_data, GError **error)
{
  Loop loop = { .n = n, .func = func, .user_data = user_data };
  GThread *helpers[MAX_THREADS];
  guint n_helpers = 0;
  do
    while (n_helpers < MAX_THREADS
           && (guint)g_atomic_int_get (&loop.next) + (n_helpers + 1) * ROUNDS_WORTH_A_THREAD <= n
           && borrow_core ())
      {
        helpers[n_helpers] = g_thread_try_new ("segstat-helper", help, &loop, NULL);
        if (helpers[n_helpers] == NULL)
          {
            g_atomic_int_add (&borrowed_cores, -1);
            break;
          }
        n_helpers++;
      }
  while (run_round (&loop));

  /* While this thread waits, a loop inside a helper's round may have its core. */
  for (guint i = 0; i < n_helpers; i++)
    {
      g_atomic_int_add (&borrowed_cores, -1);
      g_thread_join (helpers[i]);
      g_atomic_int_inc (&borrowed_cores);
    }
  if (loop.error == NULL)
    return true;
  g_propagate_error (error, loop.error);
  return false;
}
