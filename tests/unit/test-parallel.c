#include "source/parallel.h"

#include "base/error.h"

static bool
count_step (guint step, gpointer counts, GError **error G_GNUC_UNUSED)
{
  ((int *)counts)[step]++;
  return true;
}

static void
test_each_step_runs_once (void)
{
  for (guint threads = 0; threads <= 5; threads++)
    for (guint n = 0; n <= 100; n += 25)
      {
        int counts[101] = { 0 };
        g_assert_true (parallel_for (n, threads, count_step, counts, NULL));
        for (guint i = 0; i < G_N_ELEMENTS (counts); i++)
          g_assert_cmpint (counts[i], ==, i < n);
      }
}

/* Steps 0 and 1 run at the same time, and one of them is cancelled. No other step may start. */
static bool
fail_together (guint step, gpointer user_data, GError **error)
{
  _Atomic guint *started = user_data;
  guint order = (*started)++;
  while (*started < 2)
    g_thread_yield ();
  g_assert_cmpuint (step, <, 2);
  return fail (error, order == 0 ? SEGSTAT_ERROR_FAILED : SEGSTAT_ERROR_CANCELLED, "%u", order);
}

static void
test_a_cancellation_does_not_hide_a_failure (void)
{
  for (int i = 0; i < 20; i++)
    {
      _Atomic guint started = 0;
      g_autoptr (GError) error = NULL;
      g_assert_false (parallel_for (10, 2, fail_together, (gpointer)&started, &error));
      g_assert_error (error, SEGSTAT_ERROR, SEGSTAT_ERROR_FAILED);
    }
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  g_test_add_func ("/parallel/each-step-runs-once", test_each_step_runs_once);
  g_test_add_func ("/parallel/a-cancellation-does-not-hide-a-failure",
                   test_a_cancellation_does_not_hide_a_failure);
  return g_test_run ();
}
