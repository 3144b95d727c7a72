#include "../../src/scan/server-dirs-private.h"
#include "base/error.h"
#include "live/settings.h"

static void
set (Settings *settings, const char *name, const char *value)
{
  g_autoptr (GError) error = NULL;
  settings_set (settings, name, value, &error);
  g_assert_no_error (error);
}

static void
assert_state_dir (const Settings *settings, const char *expected)
{
  g_autofree char *found = settings_state_dir (settings, "/data");
  g_assert_cmpstr (found, ==, expected);
}

static void
test_the_last_state_option_wins (void)
{
  g_autoptr (Settings) settings = settings_new ();
  assert_state_dir (settings, "/data/.segstat");
  set (settings, "no-state", NULL);
  assert_state_dir (settings, NULL);
  set (settings, "state", "//var/./segstat/");
  assert_state_dir (settings, "/var/segstat");

  /* A relative path becomes absolute, because a daemon changes its working directory. */
  g_autofree char *here = g_get_current_dir ();
  g_autofree char *absolute = g_build_filename (here, "ledger", NULL);
  set (settings, "state", "ledger");
  assert_state_dir (settings, absolute);
  set (settings, "no-state", NULL);
  assert_state_dir (settings, NULL);
}

static void
test_read_rates (void)
{
  static const struct
  {
    const char *text;
    gint64 rate;
  } cases[] = { { "0", 0 },           { "500000", 500000 },
                { "1k", 1024 },       { "16M", 16 << 20 },
                { "2gb", 2LL << 30 }, { " 1.5 MiB/s ", 3 << 19 },
                { "0.1", 1 },         { "999999999999999G", SIZE_LIMIT } };
  g_autoptr (Settings) settings = settings_new ();
  for (gsize i = 0; i < G_N_ELEMENTS (cases); i++)
    {
      set (settings, "read-rate", cases[i].text);
      g_assert_cmpint (settings->read_rate, ==, cases[i].rate);
    }
}

static void
test_path_maps (void)
{
  static const char *const cases[][2] = {
    { "/pinot", "/mnt" },
    { "/pinot/hot/t", "/mnt/hot/t" },
    { "/pinot/cold/t", "/slow=disk/t" },
    { "/pinot/colder", "/mnt/colder" },
    { "/pinot2", "/host/pinot2" },
  };
  g_autoptr (Settings) settings = settings_new ();
  set (settings, "path-map", "//pinot/cold=/slow=disk");
  set (settings, "path-map", "/pinot/=/mnt/");
  set (settings, "path-map", "/=/host");
  for (gsize i = 0; i < G_N_ELEMENTS (cases); i++)
    {
      g_autofree char *mapped = path_maps_apply (settings->path_maps, cases[i][0]);
      g_assert_cmpstr (mapped, ==, cases[i][1]);
    }
}

static void
test_refusals (void)
{
  static const char *const cases[][3] = {
    { "colour", "red", "unknown option colour" },
    { "state", NULL, "state needs a value: state=DIR" },
    { "server", "", "server needs a value: server=NAME" },
    { "no-state", "yes", "no-state takes no value" },
    { "compression", "some", "compression=some: expected full, recorded or off" },
    { "path-map", "/a", "path-map=/a: expected FROM=TO" },
    { "path-map", "a=/b", "path-map=a=/b: expected FROM=TO" },
    { "path-map", "/a=", "path-map=/a=: expected FROM=TO" },
    { "read-rate", "-1", "read-rate=-1: expected bytes a second" },
    { "read-rate", "1,5M", "read-rate=1,5M: expected bytes a second" },
    { "read-rate", "\xff", "read-rate=\xff: expected bytes a second" },
    { "max-watches", "-1", "max-watches=-1: " },
    { "sweep-rate", "0", "sweep-rate=0: " },
    { "sweep-rate", "99999999999999999999", "sweep-rate=99999999999999999999: " },
  };
  for (gsize i = 0; i < G_N_ELEMENTS (cases); i++)
    {
      g_autoptr (Settings) settings = settings_new ();
      g_autoptr (GError) error = NULL;
      g_assert_false (settings_set (settings, cases[i][0], cases[i][1], &error));
      g_assert_error (error, SEGSTAT_ERROR, SEGSTAT_ERROR_USAGE);
      if (!g_str_has_prefix (error->message, cases[i][2]))
        g_test_fail_printf ("%s does not start with %s", error->message, cases[i][2]);
    }
}

static void
test_command_line (void)
{
  g_autoptr (Settings) settings = settings_new ();
  g_assert_cmpint (settings->compression, ==, COMPRESSION_FULL);
  g_assert_cmpstr (settings->default_tier, ==, "default");

  g_autoptr (GOptionContext) context = g_option_context_new (NULL);
  g_option_context_add_group (context, settings_option_group (settings));
  g_auto (GStrv) arguments =
      g_strsplit ("segstat --compression=Recorded --server größe --no-state /data "
                  "--default-tier=hot --max-watches=0 --sweep-rate=7",
                  " ", -1);
  g_assert_true (g_option_context_parse_strv (context, &arguments, NULL));
  g_assert_cmpstrv (arguments, ((const char *[]){ "segstat", "/data", NULL }));
  g_assert_cmpint (settings->compression, ==, COMPRESSION_RECORDED);
  g_assert_cmpstr (settings->server, ==, "größe");
  g_assert_cmpstr (settings->default_tier, ==, "hot");
  g_assert_cmpint (settings->max_watches, ==, 0);
  g_assert_cmpint (settings->sweep_rate, ==, 7);
  g_assert_true (settings->no_state);
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  g_test_add_func ("/settings/the-last-state-option-wins", test_the_last_state_option_wins);
  g_test_add_func ("/settings/read-rates", test_read_rates);
  g_test_add_func ("/settings/path-maps", test_path_maps);
  g_test_add_func ("/settings/refusals", test_refusals);
  g_test_add_func ("/settings/command-line", test_command_line);
  return g_test_run ();
}
