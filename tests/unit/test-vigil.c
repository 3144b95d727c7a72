#include "engine/vigil.h"

#define CACHED_NS 12000
#define UNCACHED_NS 120000

static void
test_cheap_checks_go_at_the_rate (void)
{
  g_assert_cmpint (vigil_affordable_checks (150, 100000, 0), ==, 150);
  g_assert_cmpint (vigil_affordable_checks (150, 100000, CACHED_NS), ==, 150);
}

static void
test_costly_checks_slow_the_sweep (void)
{
  g_assert_cmpint (vigil_affordable_checks (150, 100000, UNCACHED_NS), ==, 25);
  g_assert_cmpint (vigil_affordable_checks (1500, 100000, UNCACHED_NS), ==, 250);
}

static void
test_the_sweep_never_stops (void)
{
  g_assert_cmpint (vigil_affordable_checks (150, 100000, SECOND_NS), ==, 15);
  g_assert_cmpint (vigil_affordable_checks (1, 100000, SECOND_NS), ==, 1);
}

static void
test_a_small_server_is_not_slowed (void)
{
  g_assert_cmpint (vigil_affordable_checks (150, 750, UNCACHED_NS), ==, 150);
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  g_test_add_func ("/vigil/cheap-checks", test_cheap_checks_go_at_the_rate);
  g_test_add_func ("/vigil/costly-checks", test_costly_checks_slow_the_sweep);
  g_test_add_func ("/vigil/never-stops", test_the_sweep_never_stops);
  g_test_add_func ("/vigil/small-server", test_a_small_server_is_not_slowed);
  return g_test_run ();
}
