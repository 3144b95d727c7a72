/* An input is several files, with FILE_SEPARATOR between them. Each is read as an index_map and as
 * a star_tree_index_map. */
#include "format/index-map.h"
#include "fuzz.h"
#include "metadata-reading.h"

static void
read_maps (Metadata *metadata, const char *text, gsize length, GString *out)
{
  g_autoptr (GError) error = NULL;
  bool repeats;
  if (index_map_read (metadata, text, length, &repeats, &error))
    metadata_describe (metadata, g_string_append (out, repeats ? "repeats\n" : ""));
  else
    g_string_append (out, error->message);
  g_clear_error (&error);

  gint64 size;
  if (!star_tree_map_read (metadata, text, length, &size, &error))
    {
      g_string_append (out, error->message);
      return;
    }
  g_assert_true (size >= 0 && size <= SIZE_LIMIT);
  g_string_append_printf (out, "%" G_GINT64_FORMAT, size);
}

int
LLVMFuzzerTestOneInput (const uint8_t *data, size_t size)
{
  check_files_in_a_row (data, size, read_maps);
  return 0;
}
