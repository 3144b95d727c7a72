#include "../../src/live/pool.h"
#include "../../src/live/scheduler.h"

#include <linux/ioprio.h>
#include <sched.h>
#include <sys/syscall.h>
#include <unistd.h>

#define MS MILLISECOND_NS
#define SWEEP_RATE 150
#define CHEAP_NS 12000

static gint64 now_ns;

static gint64
read_clock (void)
{
  return now_ns;
}

/* Each task's item is its position. */
typedef struct
{
  Scheduler *scheduler;
  GPtrArray *tasks;
} Fixture;

static Task *
add_task (Fixture *fixture, bool last)
{
  Task *task = scheduler_add (fixture->scheduler, GUINT_TO_POINTER (fixture->tasks->len),
                              REASON_CHECK, last);
  g_ptr_array_add (fixture->tasks, task);
  return task;
}

/* Runs every scan that is due or queued, and returns their number. */
static guint
run_all (Fixture *fixture, Outcome outcome)
{
  guint n = 0;
  for (Assignment next; scheduler_take (fixture->scheduler, TAKE_LAST, &next); n++)
    scheduler_finish (fixture->scheduler, fixture->tasks->pdata[GPOINTER_TO_UINT (next.item)],
                      outcome);
  return n;
}

/* Begins with @n_idle names that have been scanned. */
static Fixture
fixture_new (guint n_idle)
{
  now_ns = SECOND_NS;
  Fixture fixture = { scheduler_new (read_clock, SWEEP_RATE), g_ptr_array_new () };
  for (guint i = 0; i < n_idle; i++)
    add_task (&fixture, false);
  g_assert_cmpuint (run_all (&fixture, (Outcome){ 0 }), ==, n_idle);
  return fixture;
}

static void
fixture_clear (Fixture *fixture)
{
  for (guint i = 0; i < fixture->tasks->len; i++)
    scheduler_remove (fixture->scheduler, fixture->tasks->pdata[i]);
  g_assert_cmpuint (scheduler_backlog (fixture->scheduler).pending, ==, 0);
  g_ptr_array_unref (fixture->tasks);
  scheduler_free (fixture->scheduler);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Fixture, fixture_clear)

/* Returns the position of the next task, or -1. */
static int
take (Fixture *fixture, TakeLimit limit, Assignment *out)
{
  return scheduler_take (fixture->scheduler, limit, out) ? GPOINTER_TO_INT (out->item) : -1;
}

static void
test_changes_go_before_the_queue (void)
{
  g_auto (Fixture) fixture = fixture_new (1);
  Assignment next;
  add_task (&fixture, true);
  add_task (&fixture, false);
  g_assert_cmpint (take (&fixture, TAKE_DUE, &next), ==, -1);
  scheduler_note_change (fixture.scheduler, fixture.tasks->pdata[0], 0);
  g_assert_cmpint (take (&fixture, TAKE_LAST, &next), ==, 0);
  g_assert_cmpint (take (&fixture, TAKE_LAST, &next), ==, 2);
  g_assert_cmpint (take (&fixture, TAKE_QUEUED, &next), ==, -1);
  g_assert_cmpint (take (&fixture, TAKE_LAST, &next), ==, 1);
}

static void
test_constant_change_does_not_put_a_scan_off (void)
{
  g_auto (Fixture) fixture = fixture_new (1);
  Assignment next;
  for (; now_ns < SECOND_NS + 25 * MS; now_ns += MS)
    {
      scheduler_note_change (fixture.scheduler, fixture.tasks->pdata[0], 25 * MS);
      g_assert_cmpint (take (&fixture, TAKE_LAST, &next), ==, -1);
    }
  g_assert_cmpint (take (&fixture, TAKE_DUE, &next), ==, 0);
  g_assert_cmpint (next.reason, ==, REASON_CHANGE);
  g_assert_cmpint (next.waited_ns, ==, 25 * MS);
}

static void
test_a_change_during_a_scan_is_scanned_again (void)
{
  g_auto (Fixture) fixture = fixture_new (0);
  Task *task = add_task (&fixture, false);
  Assignment next;
  take (&fixture, TAKE_QUEUED, &next);
  scheduler_note_change (fixture.scheduler, task, 25 * MS);
  now_ns += 10 * MS;
  g_assert_cmpint (take (&fixture, TAKE_LAST, &next), ==, -1);
  g_assert_false (scheduler_finish (fixture.scheduler, task, (Outcome){ .retry_ns = SECOND_NS }));
  g_assert_cmpint (scheduler_backlog (fixture.scheduler).due_in_ns, ==, 15 * MS);
}

static void
test_a_name_is_pending_until_it_has_a_result (void)
{
  g_auto (Fixture) fixture = fixture_new (1);
  Task *task = fixture.tasks->pdata[0];
  Assignment next;
  scheduler_set_pending (fixture.scheduler, task, true);
  scheduler_note_change (fixture.scheduler, task, 0);
  run_all (&fixture, (Outcome){ .retry_ns = 100 * MS });
  g_assert_cmpuint (scheduler_backlog (fixture.scheduler).pending, ==, 1);

  now_ns += 100 * MS;
  take (&fixture, TAKE_DUE, &next);
  g_assert_cmpint (next.waited_ns, ==, 100 * MS);
  g_assert_false (scheduler_finish (fixture.scheduler, task, (Outcome){ .recheck_ns = 200 * MS }));
  g_assert_cmpuint (scheduler_backlog (fixture.scheduler).pending, ==, 0);

  now_ns += 200 * MS;
  take (&fixture, TAKE_DUE, &next);
  g_assert_true (next.reason == REASON_CHECK && next.waited_ns == 0 && !next.urgent);
  g_assert_true (scheduler_finish (fixture.scheduler, task, (Outcome){ 0 }));
  g_assert_cmpint (scheduler_backlog (fixture.scheduler).due_in_ns, ==, NEVER);
}

static void
test_only_a_few_changes_are_urgent (void)
{
  for (guint n = 64; n <= 65; n++)
    {
      g_auto (Fixture) fixture = fixture_new (n);
      for (guint i = 0; i < n; i++)
        {
          scheduler_set_pending (fixture.scheduler, fixture.tasks->pdata[i], true);
          scheduler_note_change (fixture.scheduler, fixture.tasks->pdata[i], 0);
        }
      Assignment next;
      take (&fixture, TAKE_DUE, &next);
      g_assert_cmpint (next.urgent, ==, n == 64);
    }
}

static guint
count_swept (guint names, guint seconds, gint64 cost_ns)
{
  g_auto (Fixture) fixture = fixture_new (names);
  guint checks = 0;
  for (guint i = 0; i < seconds; i++, now_ns += SECOND_NS)
    {
      scheduler_sweep (fixture.scheduler);
      checks += run_all (&fixture, (Outcome){ .cost_ns = cost_ns });
    }
  return checks;
}

static void
test_a_small_server_is_swept_every_five_seconds (void)
{
  const guint sizes[] = { 1, 7, 750 };
  for (gsize i = 0; i < G_N_ELEMENTS (sizes); i++)
    g_assert_cmpuint (count_swept (sizes[i], 10, CHEAP_NS), ==, 2 * sizes[i]);
}

static void
test_the_sweep_keeps_to_its_budget (void)
{
  g_assert_cmpuint (count_swept (10000, 60, CHEAP_NS), ==, 60 * SWEEP_RATE);
  g_assert_cmpuint (count_swept (10000, 60, 120000), ==, 10 * SWEEP_RATE);
  /* One directory that takes 0.3 s to walk uses up the budget of 100 s. */
  g_assert_cmpuint (count_swept (1, 1000, 300 * MS), ==, 10);
}

static void
test_the_sweep_waits_for_a_backlog (void)
{
  g_auto (Fixture) fixture = fixture_new (10000);
  for (int i = 0; i < 3; i++)
    scheduler_sweep (fixture.scheduler);
  g_assert_cmpuint (run_all (&fixture, (Outcome){ 0 }), ==, SWEEP_RATE);

  Assignment next;
  scheduler_sweep (fixture.scheduler);
  g_assert_cmpint (take (&fixture, TAKE_QUEUED, &next), ==, SWEEP_RATE);
}

static void
assert_idle_priority (Job *job G_GNUC_UNUSED)
{
  g_assert_cmpint (sched_getscheduler (0), ==, SCHED_IDLE);
  g_assert_cmpint (IOPRIO_PRIO_CLASS (syscall (SYS_ioprio_get, IOPRIO_WHO_PROCESS, 0)), ==,
                   IOPRIO_CLASS_IDLE);
}

static void
assert_not_given_up (Job *job G_GNUC_UNUSED, bool given_up)
{
  g_assert_false (given_up);
}

static void
test_only_the_idle_thread_has_idle_priority (void)
{
  int policy = sched_getscheduler (0);
  long priority = syscall (SYS_ioprio_get, IOPRIO_WHO_PROCESS, 0);
  Job job = { assert_idle_priority, assert_not_given_up, (void (*) (Job *))g_free,
              .class = JOB_IDLE };
  static Pool *pool; /* It stays allocated if its thread is slow to end. */
  pool = pool_new ();
  for (pool_submit (pool, g_memdup2 (&job, sizeof job)); pool_count (pool, true) > 0;
       g_usleep (1000))
    pool_collect (pool);
  if (pool_free (pool))
    pool = NULL;
  g_assert_cmpint (sched_getscheduler (0), ==, policy);
  g_assert_cmpint (syscall (SYS_ioprio_get, IOPRIO_WHO_PROCESS, 0), ==, priority);
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  g_test_add_func ("/scheduler/changes-first", test_changes_go_before_the_queue);
  g_test_add_func ("/scheduler/constant-change", test_constant_change_does_not_put_a_scan_off);
  g_test_add_func ("/scheduler/change-during-a-scan", test_a_change_during_a_scan_is_scanned_again);
  g_test_add_func ("/scheduler/pending", test_a_name_is_pending_until_it_has_a_result);
  g_test_add_func ("/scheduler/urgent", test_only_a_few_changes_are_urgent);
  g_test_add_func ("/scheduler/small-server", test_a_small_server_is_swept_every_five_seconds);
  g_test_add_func ("/scheduler/sweep-budget", test_the_sweep_keeps_to_its_budget);
  g_test_add_func ("/scheduler/sweep-backlog", test_the_sweep_waits_for_a_backlog);
  g_test_add_func ("/pool/idle-priority", test_only_the_idle_thread_has_idle_priority);
  return g_test_run ();
}
