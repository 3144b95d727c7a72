#include "metadata-reading.h"

#include "number-line.h"

char *
padded_copy (const char *text, gsize length)
{
  return memcpy (g_malloc0 (length + PROPERTIES_PADDING), text, length);
}

void
metadata_describe (Metadata *metadata, GString *out)
{
  metadata_order (metadata);
  const SegmentFields *segment = &metadata->segment;
  APPEND_LINE (out, "segment", metadata->damage->str, segment->version, segment->rows,
               segment->start_ms, segment->end_ms, segment->star_trees, segment->multi_column_text,
               segment->ends_in_newline);

  for (guint i = 0; i < metadata->columns->len; i++)
    {
      const ColumnMetadata *column = metadata->columns->pdata[i];
      const ColumnFields *fields = &column->fields;
      const ValueLayout *layout = &fields->layout;
      APPEND_LINE (out, column->name, fields->described ? column->data_type : NULL, fields->listed,
                   fields->complex, fields->has_dictionary, fields->auto_generated,
                   fields->key_codec, fields->stated_cardinality, fields->max_values,
                   fields->raw_value_key, fields->dictionary_value_key, fields->pinot_length,
                   layout->rows, layout->entries, layout->cardinality, layout->bits_per_id,
                   layout->longest, layout->shortest, layout->type, layout->single_value,
                   layout->sorted, layout->dictionary_encoded, layout->percent_padding);
    }

  for (guint i = 0; i < metadata->indexes->len; i++)
    {
      const IndexMetadata *index = metadata->indexes->pdata[i];
      const IndexFields *fields = &index->fields;
      g_assert_true (fields->key >= UNKNOWN && fields->key <= SIZE_LIMIT);
      g_assert_true (fields->entry_size >= UNKNOWN && fields->entry_size <= SIZE_LIMIT);
      g_assert_cmpint (fields->offset, >=, UNKNOWN);
      APPEND_LINE (out, index->column->name, index->id, fields->key, fields->offset,
                   fields->entry_size, fields->seen);
    }
}

static char *
result_of (Metadata *metadata, const char *text, gsize length, MetadataReader read)
{
  g_autofree char *padded = padded_copy (text, length);
  GString *out = g_string_new (NULL);
  metadata_begin (metadata);
  read (metadata, padded, length, out);
  return g_string_free (out, false);
}

/* A space at the end of a line does not change its meaning, but it disables key prediction. */
static GString *
with_trailing_spaces (const char *text, gsize length)
{
  GString *spaced = g_string_sized_new (length);
  for (gsize i = 0; i < length; i++)
    {
      if (text[i] == '\n' && i > 0 && text[i - 1] != '\r')
        g_string_append_c (spaced, ' ');
      g_string_append_c (spaced, text[i]);
    }
  return spaced;
}

void
check_files_in_a_row (const guint8 *data, gsize size, MetadataReader read)
{
  g_autoptr (Metadata) used = metadata_new ();
  for (gsize start = 0, length; start < size; start += length + 1)
    {
      const char *text = (const char *)data + start;
      const char *separator = memchr (text, FILE_SEPARATOR, size - start);
      length = separator != NULL ? (gsize)(separator - text) : size - start;

      g_autoptr (Metadata) unused = metadata_new ();
      g_autoptr (GString) spaced = with_trailing_spaces (text, length);
      g_autofree char *expected = result_of (unused, spaced->str, spaced->len, read);
      g_autofree char *after_others = result_of (used, text, length, read);
      g_autofree char *after_itself = result_of (unused, text, length, read);
      g_assert_cmpstr (after_others, ==, expected);
      g_assert_cmpstr (after_itself, ==, expected);
    }
}
