#include "facts-reading.h"

#include "number-line.h"

char *
padded_copy (const char *text, gsize length)
{
  return memcpy (g_malloc0 (length + PROPERTIES_PADDING), text, length);
}

void
facts_describe (Facts *facts, GString *out)
{
  facts_order (facts);
  const SegmentState *segment = &facts->segment;
  APPEND_LINE (out, "segment", facts->damage->str, segment->version, segment->rows,
               segment->start_ms, segment->end_ms, segment->star_trees, segment->multi_column_text,
               segment->ends_in_newline);

  for (guint i = 0; i < facts->columns->len; i++)
    {
      const ColumnFacts *column = facts->columns->pdata[i];
      const ColumnState *now = &column->now;
      const ValueLayout *layout = &now->layout;
      APPEND_LINE (out, column->name, now->described ? column->data_type : NULL, now->listed,
                   now->complex, now->has_dictionary, now->auto_generated, now->key_codec,
                   now->stated_cardinality, now->max_values, now->raw_value_key,
                   now->dictionary_value_key, now->pinot_length, layout->rows, layout->entries,
                   layout->cardinality, layout->bits_per_id, layout->longest, layout->shortest,
                   layout->type, layout->single_value, layout->sorted, layout->dictionary_encoded,
                   layout->percent_padding);
    }

  for (guint i = 0; i < facts->indexes->len; i++)
    {
      const IndexFacts *index = facts->indexes->pdata[i];
      const IndexState *now = &index->now;
      g_assert_true (now->key >= UNKNOWN && now->key <= SIZE_LIMIT);
      g_assert_true (now->entry_size >= UNKNOWN && now->entry_size <= SIZE_LIMIT);
      g_assert_cmpint (now->offset, >=, UNKNOWN);
      APPEND_LINE (out, index->column->name, index->id, now->key, now->offset, now->entry_size,
                   now->seen);
    }
}

static char *
result_of (Facts *facts, const char *text, gsize length, FactsReader read)
{
  g_autofree char *padded = padded_copy (text, length);
  GString *out = g_string_new (NULL);
  facts_begin (facts);
  read (facts, padded, length, out);
  return g_string_free (out, FALSE);
}

/* A line that ends in a space means the same, and is never predicted. */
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
check_files_in_a_row (const guint8 *data, gsize size, FactsReader read)
{
  g_autoptr (Facts) used = facts_new ();
  for (gsize start = 0, length; start < size; start += length + 1)
    {
      const char *text = (const char *)data + start;
      const char *separator = memchr (text, FILE_SEPARATOR, size - start);
      length = separator != NULL ? (gsize)(separator - text) : size - start;

      g_autoptr (Facts) unused = facts_new ();
      g_autoptr (GString) spaced = with_trailing_spaces (text, length);
      g_autofree char *expected = result_of (unused, spaced->str, spaced->len, read);
      g_autofree char *after_others = result_of (used, text, length, read);
      g_autofree char *after_itself = result_of (unused, text, length, read);
      g_assert_cmpstr (after_others, ==, expected);
      g_assert_cmpstr (after_itself, ==, expected);
    }
}
