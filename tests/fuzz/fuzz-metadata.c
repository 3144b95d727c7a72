/* An input is several metadata.properties files, with FILE_SEPARATOR between them. */
#include "../../src/format/size-key-lines.h"
#include "fuzz.h"
#include "metadata-reading.h"

static void
append_key (const SizeKeyLine *line, gpointer out)
{
  g_assert_true (line->start < line->end);
  g_string_append_printf (out, "%s %s %s\n", line->column ?: "-", line->name, line->id ?: "-");
  /* Each name that was read must be valid for writing. */
  if (line->column != NULL)
    {
      g_assert_true (g_utf8_validate (line->column, -1, NULL));
      properties_append_key (out, line->column);
    }
}

static void
read_metadata (Metadata *metadata, const char *text, gsize length, GString *out)
{
  g_autoptr (GError) error = NULL;
  if (!metadata_file_read (metadata, text, length, &error))
    {
      g_string_append (out, error->message);
      return;
    }
  metadata_foreach_size_key (metadata, text, length, append_key, out);
  metadata_describe (metadata, out);
}

int
LLVMFuzzerTestOneInput (const uint8_t *data, size_t size)
{
  check_files_in_a_row (data, size, read_metadata);
  return 0;
}
