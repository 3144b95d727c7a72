/* An input is the file s.tier of the table t_OFFLINE. */
#include "format/tier-file.h"
#include "fuzz.h"

int
LLVMFuzzerTestOneInput (const uint8_t *data, size_t size)
{
  g_autofree char *tier = NULL;
  g_autofree char *directory = NULL;
  g_autoptr (GError) error = NULL;
  if (!tier_file_read (data, size, "t_OFFLINE", "s", &tier, &directory, &error))
    {
      g_assert_true (error != NULL && tier == NULL && directory == NULL);
      return 0;
    }

  g_autofree char *canonical = g_canonicalize_filename (directory, "/");
  g_assert_cmpstr (directory, ==, canonical);
  g_assert_false (g_str_has_prefix (directory, "//"));
  g_assert_cmpuint (strlen (tier), >, 0);
  g_assert_cmpmem (tier, strlen (tier), data + 8, strlen (tier));
  return 0;
}
