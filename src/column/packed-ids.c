#include "packed-ids.h"

#include "base/error.h"
#include "processor.h"

/* Eight ids fill a whole number of bytes, whatever their width. */
#define GROUP_IDS 8

/* Up to this width, a bounds check for each id would take much of the time. So the table is padded
 * instead, and one check for the filler covers two ids. With wider ids, most of the time is spent
 * waiting for memory. */
#define MAX_PADDED_BITS 18

/* This is FixedBitMVForwardIndexWriter.PREFERRED_NUM_VALUES_PER_CHUNK. */
#define MULTI_VALUE_CHUNK_IDS 2048

bool
fail_unknown_id (GError **error, guint32 count)
{
  return fail (error, SEGSTAT_ERROR_MALFORMED, "an id is beyond the %u entries of its dictionary",
               count);
}

bool
packed_ids_init (PackedIds *ids, const ByteRange *index, guint64 start, guint64 end, guint64 count,
                 gint64 bits, GError **error)
{
  *ids = (PackedIds){ .count = count, .bits = bits };
  if (!range_slice (index, start, end - start, &ids->bytes, error))
    return false;
  if (bits < 1 || bits > PACKED_MAX_BITS)
    return fail (error, SEGSTAT_ERROR_MALFORMED, "the width of its ids is not 1 to %d bits",
                 PACKED_MAX_BITS);
  if (ids->bytes.length != divide_up (count * bits, 8))
    return fail (error, SEGSTAT_ERROR_MALFORMED,
                 "%" G_GUINT64_FORMAT " ids of %u bits do not make %" G_GUINT64_FORMAT " bytes",
                 count, ids->bits, ids->bytes.length);
  return true;
}

guint64
packed_ids_chunk_table_length (guint64 rows, guint64 count)
{
  return 4 * divide_up (rows, divide_up (MULTI_VALUE_CHUNK_IDS, count / rows));
}

bool
packed_ids_init_multi_value (PackedIds *ids, PackedIds *row_starts, const ByteRange *index,
                             guint64 rows, guint64 count, gint64 bits, GError **error)
{
  if (rows == 0 || count < rows)
    return fail (error, SEGSTAT_ERROR_MALFORMED, "it has fewer values than rows");

  guint64 bitmap_start = packed_ids_chunk_table_length (rows, count);
  guint64 ids_start = bitmap_start + divide_up (count, 8);
  return packed_ids_init (row_starts, index, bitmap_start, ids_start, count, 1, error)
         && packed_ids_init (ids, index, ids_start, index->length, count, bits, error);
}

/* Returns the id that starts at bit @position of the 8 bytes at @bytes. The x86 instruction BEXTR
 * does the shift and the mask in one step, but GCC never chooses it. */
ALWAYS_INLINE gsize
unpack (const guint8 *bytes, guint position, guint bits, G_GNUC_UNUSED bool with_bextr)
{
  guint64 word = load_be64 (bytes);
  guint64 shift = 64 - position - bits;
#ifdef __x86_64__
  if (with_bextr && position > 0)
    {
      guint64 id;
      __asm__("bextr %2, %1, %0" : "=r"(id) : "r"(word), "r"(bits << 8 | shift) : "cc");
      return id;
    }
#endif
  return word >> shift & ((G_GUINT64_CONSTANT (1) << bits) - 1);
}

/* When @bits and @entry_size are constants, every shift is a constant too, and adjacent ids share
 * one load. */
ALWAYS_INLINE bool
sum_groups (const guint8 *bytes, gsize groups, guint bits, guint entry_size, bool with_bextr,
            const LengthTable *lengths, guint64 *sum)
{
  const LengthTable table = { lengths->count, entry_size, lengths->lengths };
  const bool padded = bits <= MAX_PADDED_BITS;
  guint64 total = 0;
  for (const guint8 *end = bytes + groups * bits; bytes < end; bytes += bits)
    {
      guint word = 0;
      guint64 pair = 0;
#pragma GCC unroll 8
      for (guint i = 0; i < GROUP_IDS; i++)
        {
          if ((i + 1) * bits > 8 * word + 64)
            word = i * bits / 8;
          gsize id = unpack (bytes + word, i * bits - 8 * word, bits, with_bextr);
          if (G_UNLIKELY (!padded && id >= table.count))
            return false;
          pair += length_table_get (&table, id);
          if (i % 2 == 0)
            continue;
          if (G_UNLIKELY (padded && pair >= length_table_filler (&table)))
            return false;
          total += pair;
          pair = 0;
        }
    }
  *sum += total;
  return true;
}

ALWAYS_INLINE bool
sum_groups_of_any_table (const guint8 *bytes, gsize groups, guint bits, bool with_bextr,
                         const LengthTable *table, guint64 *sum)
{
  return table->entry_size == 1   ? sum_groups (bytes, groups, bits, 1, with_bextr, table, sum)
         : table->entry_size == 2 ? sum_groups (bytes, groups, bits, 2, with_bextr, table, sum)
                                  : sum_groups (bytes, groups, bits, 4, with_bextr, table, sum);
}

/* clang-format off */
#define FOR_EACH_WIDTH(DO)                                                                         \
  DO (1) DO (2) DO (3) DO (4) DO (5) DO (6) DO (7) DO (8) DO (9) DO (10) DO (11) DO (12) DO (13)   \
  DO (14) DO (15) DO (16) DO (17) DO (18) DO (19) DO (20) DO (21) DO (22) DO (23) DO (24) DO (25)  \
  DO (26) DO (27) DO (28) DO (29) DO (30) DO (31)
/* clang-format on */

/* Each width has its own function, because one large switch takes much longer to compile. */
#define DEFINE_SUM(bits)                                                                           \
  static bool sum_groups_##bits (const guint8 *bytes, gsize groups, const LengthTable *table,      \
                                 guint64 *sum)                                                     \
  {                                                                                                \
    return HAS_BEXTR ? sum_groups_of_any_table (bytes, groups, bits, true, table, sum)             \
                     : sum_groups_of_any_table (bytes, groups, bits, false, table, sum);           \
  }
FOR_EACH_WIDTH (DEFINE_SUM)

#define LIST_SUM(bits) [bits] = sum_groups_##bits,
static bool (*const sum_groups_by_width[]) (const guint8 *, gsize, const LengthTable *,
                                            guint64 *) = { FOR_EACH_WIDTH (LIST_SUM) };

bool
packed_ids_sum_lengths (const PackedIds *ids, LengthTable *table, guint64 *out_sum, GError **error)
{
  IdReader reader;
  id_reader_init (&reader, ids);
  Cursor *cursor = &reader.cursor;

  if (ids->bits <= MAX_PADDED_BITS)
    length_table_pad (table, (gsize)1 << ids->bits);

  *out_sum = 0;
  while (reader.remaining >= GROUP_IDS)
    {
      if (!cursor_need (cursor, ids->bits, error))
        return false;
      gsize groups = MIN (cursor_buffered (cursor) / ids->bits, reader.remaining / GROUP_IDS);
      if (!sum_groups_by_width[ids->bits](cursor->next, groups, table, out_sum))
        return fail_unknown_id (error, table->count);
      cursor->next += groups * ids->bits;
      reader.remaining -= groups * GROUP_IDS;
    }
  return id_reader_add_lengths (&reader, reader.remaining, table, out_sum, error);
}

void
id_reader_init (IdReader *reader, const PackedIds *ids)
{
  reader->remaining = ids->count;
  reader->bits = ids->bits;
  reader->used_bits = 0;
  cursor_init (&reader->cursor, &ids->bytes);
}

bool
id_reader_next (IdReader *reader, guint32 *out_id, GError **error)
{
  if (reader->remaining == 0)
    {
      fail (error, SEGSTAT_ERROR_MALFORMED, "it has fewer ids than its rows use");
      return false;
    }

  guint end = reader->used_bits + reader->bits;
  if (!cursor_need (&reader->cursor, divide_up (end, 8), error))
    return false;
  *out_id = unpack (reader->cursor.next, reader->used_bits, reader->bits, false);
  reader->cursor.next += end / 8;
  reader->used_bits = end % 8;
  reader->remaining--;
  return true;
}

bool
id_reader_add_lengths (IdReader *reader, guint64 count, const LengthTable *table, guint64 *sum,
                       GError **error)
{
  for (guint64 i = 0; i < count; i++)
    {
      guint32 id;
      if (!id_reader_next (reader, &id, error))
        return false;
      if (id >= table->count)
        return fail_unknown_id (error, table->count);
      *sum += length_table_get (table, id);
    }
  return true;
}
