#include "dictionary.h"

#include "base/error.h"
#include "base/size.h"
#include "cursor.h"
#include "processor.h"

/* The header of VarLengthValueWriter has a magic number, a version, the number of entries and the
 * position of the offsets. */
#define HEADER_SIZE 16
#define MAGIC_AND_VERSION ".vl;\0\0\0\1"

static bool
is_variable_length (const ByteRange *dictionary, const guint8 *header)
{
  return dictionary->length >= HEADER_SIZE + 4
         && memcmp (header, MAGIC_AND_VERSION, sizeof MAGIC_AND_VERSION - 1) == 0;
}

/* Stores the differences between @count + 1 offsets. Returns false if one is negative or above
 * @longest. The loop has no early exit, so that the compiler can vectorize it. */
ALWAYS_INLINE bool
store_differences (const guint8 *restrict offsets, gsize count, guint32 longest, LengthTable table,
                   gsize first_id)
{
  guint32 wrong = 0;
  for (gsize i = 0; i < count; i++)
    {
      guint32 start = load_be32 (offsets + 4 * i);
      guint32 end = load_be32 (offsets + 4 * i + 4);
      wrong |= (end < start) | (end - start > longest);
      length_table_set (&table, first_id + i, end - start);
    }
  return wrong == 0;
}

FOR_AVX2 static bool
store_differences_avx2 (const guint8 *offsets, gsize count, guint32 longest, LengthTable table,
                        gsize first_id)
{
  return store_differences (offsets, count, longest, table, first_id);
}

static bool
read_offsets (const ByteRange *dictionary, const guint8 *header, guint32 longest,
              LengthTable *table, ByteRange *out_values, GError **error)
{
  guint64 count = load_be32 (header + 8);
  guint64 offsets_start = load_be32 (header + 12);
  guint64 values_start = offsets_start + 4 * (count + 1);
  Cursor cursor;
  if (!cursor_init_slice (&cursor, dictionary, offsets_start, values_start - offsets_start, error)
      || !cursor_need (&cursor, 4, error))
    return false;
  if (offsets_start < HEADER_SIZE || load_be32 (cursor.next) != values_start)
    return fail (error, SEGSTAT_ERROR_MALFORMED, "its values do not follow its offsets");
  if (!length_table_init (table, count, longest, error))
    return false;

  for (gsize id = 0; id < count;)
    {
      if (!cursor_need (&cursor, 8, error))
        return false;
      gsize batch = cursor_buffered (&cursor) / 4 - 1;
      bool stored = HAS_AVX2 ? store_differences_avx2 (cursor.next, batch, longest, *table, id)
                             : store_differences (cursor.next, batch, longest, *table, id);
      if (!stored)
        return fail (error, SEGSTAT_ERROR_MALFORMED,
                     "the length of an entry is not between 0 and %u", longest);
      cursor.next += 4 * batch;
      id += batch;
    }
  if (load_be32 (cursor.next) != dictionary->length)
    return fail (error, SEGSTAT_ERROR_MALFORMED, "it does not end with its last value");
  return range_slice (dictionary, values_start, dictionary->length - values_start, out_values,
                      error);
}

/* Finds the length of the string in the next entry. The entry may be wider than the cursor's
 * buffer. */
static bool
read_padded_string (Cursor *cursor, guint32 width, bool percent_padding, guint32 *out_length,
                    GError **error)
{
  guint32 done = 0;
  *out_length = 0;
  for (bool ended = false; done < width && !ended;)
    {
      gsize size = MIN (width - done, CURSOR_CAPACITY);
      const guint8 *piece = cursor_take (cursor, size, error);
      if (piece == NULL)
        return false;
      gsize text = strnlen ((const char *)piece, size);
      ended = text < size;
      while (percent_padding && text > 0 && piece[text - 1] == '%')
        text--;
      if (text > 0)
        *out_length = done + text;
      done += size;
    }
  return done == width || cursor_skip (cursor, width - done, error);
}

static bool
read_fixed_width (const ValueLayout *layout, const ByteRange *dictionary, LengthTable *table,
                  GError **error)
{
  if (layout->cardinality < 1 || layout->longest == UNKNOWN
      || dictionary->length != (guint64)(layout->cardinality * layout->longest))
    return fail (error, SEGSTAT_ERROR_MALFORMED,
                 "its %" G_GUINT64_FORMAT " bytes are not the cardinality times the longest length",
                 dictionary->length);

  /* Only strings are padded. Other types use the variable-length layout if their lengths differ. */
  bool padded = layout->type == STORED_STRING && layout->longest > 0;
  if (!length_table_init (table, padded ? layout->cardinality : 1, layout->longest, error))
    return false;

  Cursor cursor;
  cursor_init (&cursor, dictionary);
  for (guint32 id = 0; id < table->count; id++)
    {
      guint32 length = layout->longest;
      if (padded
          && !read_padded_string (&cursor, layout->longest, layout->percent_padding, &length,
                                  error))
        return false;
      length_table_set (table, id, length);
    }
  return true;
}

bool
dictionary_read_lengths (const ValueLayout *layout, const ByteRange *dictionary, LengthTable *table,
                         GError **error)
{
  guint8 header[HEADER_SIZE];
  if (!range_read_head (dictionary, header, sizeof header, error))
    return false;
  if (!is_variable_length (dictionary, header))
    return read_fixed_width (layout, dictionary, table, error);

  /* lengthOfEachEntry is 0 if Pinot has not computed it. */
  guint32 longest = layout->longest > 0 ? layout->longest : G_MAXINT32;
  ByteRange values;
  return read_offsets (dictionary, header, longest, table, &values, error);
}

bool
dictionary_read_variable_length (const ByteRange *dictionary, LengthTable *table,
                                 ByteRange *out_values, GError **error)
{
  guint8 header[HEADER_SIZE];
  if (!range_read_head (dictionary, header, sizeof header, error))
    return false;
  if (!is_variable_length (dictionary, header))
    return fail (error, SEGSTAT_ERROR_MALFORMED, "a part is not a variable-length dictionary");
  return read_offsets (dictionary, header, G_MAXINT32, table, out_values, error);
}
