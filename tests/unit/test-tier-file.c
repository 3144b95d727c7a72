#include "base/error.h"
#include "format/tier-file.h"
#include "index-builder.h"

static GByteArray *
tier_file (const char *tier, const char *path)
{
  GByteArray *file = g_byte_array_new ();
  append_be32 (file, 1, strlen (tier));
  g_byte_array_append (file, (const guint8 *)tier, strlen (tier));
  append_be32 (file, strlen (path));
  return g_byte_array_append (file, (const guint8 *)path, strlen (path));
}

static void
assert_refused (const guint8 *bytes, gsize length, const char *cause)
{
  g_autoptr (GError) error = NULL;
  char *tier = NULL, *directory = NULL;
  g_assert_false (tier_file_read (bytes, length, "t_OFFLINE", "s", &tier, &directory, &error));
  g_assert_error (error, SEGSTAT_ERROR, SEGSTAT_ERROR_MALFORMED);
  g_assert_nonnull (strstr (error->message, cause));
  g_assert_true (tier == NULL && directory == NULL);
}

static void
test_directories (void)
{
  static const char *const cases[][2] = {
    { "/mnt/cold/t_OFFLINE/s", "/mnt/cold" },
    { "/t_OFFLINE/s", "/" },
    { "/mnt//./x/../größe/t_OFFLINE/s/", "/mnt/größe" },
    { "//mnt/t_OFFLINE/s", "/mnt" },
    { "/t_OFFLINE/s/t_OFFLINE/s", "/t_OFFLINE/s" },
  };
  for (gsize i = 0; i < G_N_ELEMENTS (cases); i++)
    {
      g_autoptr (GByteArray) file = tier_file ("kühl", cases[i][0]);
      g_autofree char *tier = NULL;
      g_autofree char *directory = NULL;
      g_assert_true (
          tier_file_read (file->data, file->len, "t_OFFLINE", "s", &tier, &directory, NULL));
      g_assert_cmpstr (tier, ==, "kühl");
      g_assert_cmpstr (directory, ==, cases[i][1]);
    }
}

static void
test_paths_of_other_things (void)
{
  static const char *const paths[] = { "cold/t_OFFLINE/s", "/cold/t_OFFLINE/other",
                                       "/cold/not_OFFLINE/s", "/cold/t_OFFLINE/s/..", "/" };
  for (gsize i = 0; i < G_N_ELEMENTS (paths); i++)
    {
      g_autoptr (GByteArray) file = tier_file ("cold", paths[i]);
      assert_refused (file->data, file->len, "does not end in /t_OFFLINE/s");
    }
}

static void
test_every_cut (void)
{
  g_autoptr (GByteArray) file = tier_file ("cold", "/cold/t_OFFLINE/s");
  for (gsize length = 0; length < file->len; length++)
    assert_refused (file->data, length, length < 4 ? "version 1" : "cut short");
}

static void
test_wrong_bytes (void)
{
  static const struct
  {
    guint position;
    guint8 byte;
    const char *cause;
  } cases[] = { { 3, 2, "version 1" },
                { 4, 0xff, "cut short" },
                { 9, 0, "cut short" },
                { 12, 0x7f, "cut short" } };
  for (gsize i = 0; i < G_N_ELEMENTS (cases); i++)
    {
      g_autoptr (GByteArray) file = tier_file ("cold", "/cold/t_OFFLINE/s");
      file->data[cases[i].position] = cases[i].byte;
      assert_refused (file->data, file->len, cases[i].cause);
    }
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  g_test_add_func ("/tier-file/directories", test_directories);
  g_test_add_func ("/tier-file/paths-of-other-things", test_paths_of_other_things);
  g_test_add_func ("/tier-file/every-cut", test_every_cut);
  g_test_add_func ("/tier-file/wrong-bytes", test_wrong_bytes);
  return g_test_run ();
}
