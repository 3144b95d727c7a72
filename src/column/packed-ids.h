/* Ids of 1 to 31 bits, stored without gaps and with the highest bit first (PinotDataBitSet). */
#pragma once

#include "cursor.h"
#include "length-table.h"

#define PACKED_MAX_BITS 31

typedef struct
{
  ByteRange bytes;
  guint64 count;
  guint bits;
} PackedIds;

/* Finds @count ids of @bits bits each. Fails unless they exactly fill the bytes of @index from
 * @start to @end. */
bool packed_ids_init (PackedIds *ids, const ByteRange *index, guint64 start, guint64 end,
                      guint64 count, gint64 bits, GError **error);

/* Finds the ids of a multi-value index (FixedBitMVForwardIndexWriter), and the bitmap that has a 1
 * for the first id of each row. */
bool packed_ids_init_multi_value (PackedIds *ids, PackedIds *row_starts, const ByteRange *index,
                                  guint64 rows, guint64 count, gint64 bits, GError **error);

/* Computes the sum of the lengths of @ids. It may call length_table_pad() on @table. */
bool packed_ids_sum_lengths (const PackedIds *ids, LengthTable *table, guint64 *out_sum,
                             GError **error);

/* Reads one id at a time. It needs no cleanup, and must not be copied. */
typedef struct
{
  guint64 remaining;
  guint bits;
  guint used_bits; /* of the cursor's next byte */
  Cursor cursor;
} IdReader;

void id_reader_init (IdReader *reader, const PackedIds *ids);
bool id_reader_next (IdReader *reader, guint32 *out_id, GError **error);

/* Adds the lengths of the next @count ids to *@sum. */
bool id_reader_add_lengths (IdReader *reader, guint64 count, const LengthTable *table, guint64 *sum,
                            GError **error);

/* Sets @error for an id that is not in a dictionary of @count entries, and returns false. */
bool fail_unknown_id (GError **error, guint32 count);

/* Returns the length of the chunk table at the start of a multi-value index with @count ids. @rows
 * must be between 1 and @count. */
guint64 packed_ids_chunk_table_length (guint64 rows, guint64 count);
