#include "encoded-index.h"

#include "base/error.h"
#include "base/size.h"
#include "packed-ids.h"

#define ENTRY_DICTIONARY_MAGIC 0xFFABCDEF
#define ENTRY_DICTIONARY_HEADER_SIZE 24

/* A sorted index stores the first and last row of each id
 * (SingleValueSortedForwardIndexCreator). */
static bool
measure_sorted (guint64 rows, const ByteRange *index, const LengthTable *lengths, guint64 *out_size,
                GError **error)
{
  if (index->length != 8 * (guint64)lengths->count)
    return fail (error, SEGSTAT_ERROR_MALFORMED,
                 "its %" G_GUINT64_FORMAT " bytes are not one run for each of %u ids",
                 index->length, lengths->count);

  Cursor cursor;
  cursor_init (&cursor, index);
  guint64 covered = 0;
  *out_size = 0;
  for (guint32 id = 0; id < lengths->count; id++)
    {
      const guint8 *run = cursor_take (&cursor, 8, error);
      if (run == NULL)
        return false;
      guint64 first = load_be32 (run);
      guint64 last = load_be32 (run + 4);
      bool unused = first == G_MAXINT32 && last == (guint32)G_MININT32;
      if (unused)
        continue;
      if (first > last || last >= rows)
        return fail (error, SEGSTAT_ERROR_MALFORMED, "the run of id %u is outside the rows", id);
      covered += last - first + 1;
      *out_size += (last - first + 1) * length_table_get (lengths, id);
    }
  if (covered != rows)
    return fail (error, SEGSTAT_ERROR_MALFORMED,
                 "its runs cover %" G_GUINT64_FORMAT " rows, not %" G_GUINT64_FORMAT, covered,
                 rows);
  return true;
}

/* Computes the size of each distinct row. Its ids are between two consecutive @positions. */
static bool
measure_distinct_rows (const PackedIds *positions, const PackedIds *ids, const LengthTable *lengths,
                       LengthTable *row_sizes, GError **error)
{
  IdReader position_reader, id_reader;
  id_reader_init (&position_reader, positions);
  id_reader_init (&id_reader, ids);

  guint32 start;
  if (!length_table_init (row_sizes, positions->count - 1, G_MAXINT32, error)
      || !id_reader_next (&position_reader, &start, error))
    return false;
  for (guint32 row = 0; row < row_sizes->count; row++)
    {
      guint32 end;
      guint64 size = 0;
      if (!id_reader_next (&position_reader, &end, error))
        return false;
      if (end < start || end > ids->count)
        return fail (error, SEGSTAT_ERROR_MALFORMED, "distinct row %u is outside the values", row);
      if (!id_reader_add_lengths (&id_reader, end - start, lengths, &size, error))
        return false;
      if (size > G_MAXINT32)
        return fail (error, SEGSTAT_ERROR_LIMIT, "the values of one row make 2 GiB or more");
      length_table_set (row_sizes, row, size);
      start = end;
    }
  if (id_reader.remaining > 0)
    return fail (error, SEGSTAT_ERROR_MALFORMED, "some of its values belong to no row");
  return true;
}

/* In this layout, each row is the id of a distinct row (FixedBitMVEntryDictForwardIndexWriter). */
static bool
measure_entry_dictionary (guint64 rows, const ByteRange *index, const guint8 *header,
                          LengthTable *lengths, guint64 *out_size, GError **error)
{
  guint version = load_be32 (header + 4) >> 16;
  if (version != 1)
    return fail (error, SEGSTAT_ERROR_UNSUPPORTED, "entry dictionary version %u is unknown",
                 version);

  guint64 distinct_rows = load_be32 (header + 8);
  guint32 values = load_be32 (header + 12);
  guint64 positions_start = load_be32 (header + 16);
  guint64 values_start = load_be32 (header + 20);
  if (distinct_rows > rows)
    return fail (error, SEGSTAT_ERROR_MALFORMED, "it has more distinct rows than rows");

  PackedIds row_ids, positions, value_ids;
  g_auto (LengthTable) row_sizes = { 0 };
  return packed_ids_init (&row_ids, index, ENTRY_DICTIONARY_HEADER_SIZE, positions_start, rows,
                          header[7], error)
         && packed_ids_init (&positions, index, positions_start, values_start, distinct_rows + 1,
                             g_bit_storage (values), error)
         && packed_ids_init (&value_ids, index, values_start, index->length, values, header[6],
                             error)
         && measure_distinct_rows (&positions, &value_ids, lengths, &row_sizes, error)
         && packed_ids_sum_lengths (&row_ids, &row_sizes, out_size, error);
}

static bool
measure_multi_value (const ValueLayout *layout, const ByteRange *index, LengthTable *lengths,
                     guint64 *out_size, GError **error)
{
  guint8 header[ENTRY_DICTIONARY_HEADER_SIZE];
  if (!range_read_head (index, header, sizeof header, error))
    return false;
  if (load_be32 (header) == ENTRY_DICTIONARY_MAGIC)
    return measure_entry_dictionary (layout->rows, index, header, lengths, out_size, error);

  PackedIds ids, row_starts;
  return packed_ids_init_multi_value (&ids, &row_starts, index, layout->rows, layout->entries,
                                      layout->bits_per_id, error)
         && packed_ids_sum_lengths (&ids, lengths, out_size, error);
}

bool
encoded_index_measure (const ValueLayout *layout, const ByteRange *index, LengthTable *lengths,
                       guint64 *out_size, GError **error)
{
  if (!layout->single_value)
    return measure_multi_value (layout, index, lengths, out_size, error);
  if (layout->sorted)
    return measure_sorted (layout->rows, index, lengths, out_size, error);

  PackedIds ids;
  return packed_ids_init (&ids, index, 0, index->length, layout->rows, layout->bits_per_id, error)
         && packed_ids_sum_lengths (&ids, lengths, out_size, error);
}

gint64
forward_index_ids_length (const ValueLayout *layout)
{
  if (layout->single_value && layout->sorted)
    return layout->cardinality != UNKNOWN ? layout->cardinality * 8 : UNKNOWN;
  gint64 count = layout->single_value ? layout->rows : layout->entries;
  if (layout->bits_per_id == UNKNOWN || layout->rows <= 0 || count < layout->rows)
    return UNKNOWN;
  gint64 length = divide_up (count * layout->bits_per_id, 8);
  if (!layout->single_value)
    length += packed_ids_chunk_table_length (layout->rows, count) + divide_up (count, 8);
  return length;
}

bool
forward_index_holds_ids (const ValueLayout *layout, gint64 length, const ByteRange *index)
{
  guint8 magic[4];
  return length == forward_index_ids_length (layout)
         || (index != NULL && range_read_head (index, magic, sizeof magic, NULL)
             && load_be32 (magic) == ENTRY_DICTIONARY_MAGIC);
}
