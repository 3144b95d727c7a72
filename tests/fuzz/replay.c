/* Runs a fuzz target over each file of its corpus, the directory named by the one argument. */
#include "fuzz.h"

#include <glib.h>

static void
test_input (gconstpointer path)
{
  g_autofree char *contents = NULL;
  gsize size;
  g_assert_true (g_file_get_contents (path, &contents, &size, NULL));

  /* A copy has no NUL at its end to hide a read past it. */
  g_autofree guint8 *exact = size > 0 ? g_memdup2 (contents, size) : g_malloc (1);
  g_assert_cmpint (LLVMFuzzerTestOneInput (exact, size), ==, 0);
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  g_assert_cmpint (argc, ==, 2);

  g_autoptr (GError) error = NULL;
  g_autoptr (GDir) corpus = g_dir_open (argv[1], 0, &error);
  g_assert_no_error (error);
  for (const char *name; (name = g_dir_read_name (corpus)) != NULL;)
    {
      g_autofree char *test = g_strconcat ("/corpus/", name, NULL);
      g_test_add_data_func_full (test, g_build_filename (argv[1], name, NULL), test_input, g_free);
    }
  return g_test_run ();
}
