/* Runs a fuzz target on each file of its corpus. The only argument is the corpus directory. */
#include "fuzz.h"

#include <glib.h>

static void
test_input (gconstpointer path)
{
  g_autofree char *contents = NULL;
  gsize size;
  g_assert_true (g_file_get_contents (path, &contents, &size, NULL));

  /* g_file_get_contents() adds a NUL, which would hide a read past the end. The copy has none. */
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
