#include "index-builder.h"

#include "base/size.h"

#include <lz4.h>
#include <snappy-c.h>
#include <zlib.h>
#include <zstd.h>

ValueLayout
raw_layout (StoredType type, gint64 rows)
{
  return (ValueLayout){
    .rows = rows,
    .entries = rows,
    .cardinality = UNKNOWN,
    .bits_per_id = UNKNOWN,
    .longest = UNKNOWN,
    .shortest = UNKNOWN,
    .type = type,
    .single_value = true,
  };
}

ValueLayout
encoded_layout (gint64 rows, gint64 cardinality, gint64 bits, gint64 longest)
{
  ValueLayout layout = raw_layout (STORED_STRING, rows);
  layout.dictionary_encoded = true;
  layout.cardinality = cardinality;
  layout.bits_per_id = bits;
  layout.longest = longest;
  return layout;
}

void
append_be32_array (GByteArray *bytes, const guint32 *values, gsize count)
{
  for (gsize i = 0; i < count; i++)
    g_byte_array_append (bytes, (const guint8 *)&(guint32){ GUINT32_TO_BE (values[i]) }, 4);
}

void
append_le32 (GByteArray *bytes, guint32 value)
{
  append_be32 (bytes, GUINT32_SWAP_LE_BE (value));
}

void
append_be64 (GByteArray *bytes, guint64 value)
{
  append_be32 (bytes, value >> 32, value);
}

void
append_packed (GByteArray *bytes, const guint32 *ids, gsize count, guint bits)
{
  gsize position = bytes->len;
  g_byte_array_set_size (bytes, position + (count * bits + 7) / 8);

  guint64 pending = 0;
  guint pending_bits = 0;
  for (gsize i = 0; i < count; i++)
    {
      pending = pending << bits | ids[i];
      for (pending_bits += bits; pending_bits >= 8; pending_bits -= 8)
        bytes->data[position++] = pending >> (pending_bits - 8);
    }
  if (pending_bits > 0)
    bytes->data[position] = pending << (8 - pending_bits);
}

static void
append_compressed (GByteArray *bytes, CodecId codec, const GByteArray *plain, bool little_endian)
{
  const char *input = (const char *)plain->data;
  size_t size = snappy_max_compressed_length (plain->len) + ZSTD_compressBound (0);
  g_autofree char *output = g_malloc (size);
  switch (codec)
    {
    case ID_PASS_THROUGH:
      g_byte_array_append (bytes, plain->data, plain->len);
      return;
    case ID_SNAPPY:
      snappy_compress (input, plain->len, output, &size);
      break;
    case ID_ZSTANDARD:
      size = ZSTD_compress (output, size, input, plain->len, 3);
      break;
    case ID_LZ4:
    case ID_LZ4_LENGTH_PREFIXED:
      size = LZ4_compress_default (input, output, plain->len, size);
      break;
    case ID_GZIP:
      compress ((Bytef *)output, &size, plain->data, plain->len);
      break;
    }

  if (codec == ID_LZ4_LENGTH_PREFIXED)
    append_le32 (bytes, plain->len);
  g_byte_array_append (bytes, (const guint8 *)output, size);
  if (codec == ID_GZIP)
    append_be32 (bytes, little_endian ? GUINT32_SWAP_LE_BE (plain->len) : plain->len);
}

GByteArray *
build_dictionary_offsets (const guint32 *lengths, gsize count)
{
  GByteArray *bytes = g_byte_array_append (g_byte_array_new (), (const guint8 *)".vl;", 4);
  append_be32 (bytes, 1, count, 16);

  guint32 offset = 16 + 4 * (count + 1);
  for (gsize i = 0; i < count; i++)
    {
      append_be32 (bytes, offset);
      offset += lengths[i];
    }
  append_be32 (bytes, offset);
  return bytes;
}

GByteArray *
build_dictionary (const char *const *values)
{
  gsize count = g_strv_length ((char **)values);
  g_autofree guint32 *lengths = g_new0 (guint32, count + 1);
  for (gsize i = 0; i < count; i++)
    lengths[i] = strlen (values[i]);

  GByteArray *bytes = build_dictionary_offsets (lengths, count);
  for (gsize i = 0; i < count; i++)
    g_byte_array_append (bytes, (const guint8 *)values[i], lengths[i]);
  return bytes;
}

GByteArray *
build_multi_value (const guint32 *ids, const guint32 *row_starts, gsize count, guint bits)
{
  GByteArray *bytes = g_byte_array_new ();
  append_be32 (bytes, 0);
  append_packed (bytes, row_starts, count, 1);
  append_packed (bytes, ids, count, bits);
  return bytes;
}

GPtrArray *
rows_new (const char *const *strings)
{
  GPtrArray *rows = g_ptr_array_new_with_free_func ((GDestroyNotify)g_byte_array_unref);
  for (; strings != NULL && *strings != NULL; strings++)
    g_byte_array_append (rows_add (rows), (const guint8 *)*strings, strlen (*strings));
  return rows;
}

GByteArray *
rows_add (GPtrArray *rows)
{
  GByteArray *row = g_byte_array_sized_new (1);
  g_ptr_array_add (rows, row);
  return row;
}

static guint32
row_length (const GPtrArray *rows, guint row)
{
  return ((const GByteArray *)rows->pdata[row])->len;
}

static void
append_rows (GByteArray *bytes, const GPtrArray *rows, guint first, guint end)
{
  for (guint row = first; row < end; row++)
    g_byte_array_append (bytes, ((const GByteArray *)rows->pdata[row])->data,
                         row_length (rows, row));
}

GByteArray *
build_raw_by_count (guint32 version, CodecId codec, const GPtrArray *rows, guint32 rows_per_chunk,
                    guint32 width)
{
  guint32 chunks = (rows->len + rows_per_chunk - 1) / rows_per_chunk;
  guint32 longest = 0;
  for (guint row = 0; row < rows->len; row++)
    longest = MAX (longest, row_length (rows, row));

  GByteArray *bytes = g_byte_array_new ();
  append_be32 (bytes, version, chunks, rows_per_chunk, longest, rows->len, codec, 28);

  guint32 data_start = bytes->len + chunks * (version == 2 ? 4 : 8);
  g_autoptr (GByteArray) data = g_byte_array_new ();
  for (guint first = 0; first < rows->len; first += rows_per_chunk)
    {
      if (version > 2)
        append_be32 (bytes, 0);
      append_be32 (bytes, data_start + data->len);

      guint end = MIN (first + rows_per_chunk, rows->len);
      g_autoptr (GByteArray) plain = g_byte_array_new ();
      guint32 offset = 4 * rows_per_chunk;
      for (guint row = first; width == 0 && row < first + rows_per_chunk; row++)
        {
          append_be32 (plain, row < end ? offset : 0);
          offset += row < end ? row_length (rows, row) : 0;
        }
      append_rows (plain, rows, first, end);
      append_compressed (data, codec, plain, false);
    }
  return g_byte_array_append (bytes, data->data, data->len);
}

static void
append_row_table (GByteArray *plain, const GPtrArray *rows, guint first, guint end, bool sizes)
{
  guint32 offset = 4 + 4 * (end - first);
  append_le32 (plain, end - first);
  for (guint row = first; row < end; row++)
    {
      append_le32 (plain, sizes ? row_length (rows, row) : offset);
      offset += row_length (rows, row);
    }
}

GByteArray *
build_raw_by_size (guint32 version, CodecId codec, const GPtrArray *rows, guint32 chunk_size)
{
  g_autoptr (GByteArray) table = g_byte_array_new ();
  g_autoptr (GByteArray) data = g_byte_array_new ();
  for (guint first = 0, end; first < rows->len; first = end)
    {
      guint32 size = 4;
      for (end = first; end < rows->len && size + 4 + row_length (rows, end) <= chunk_size; end++)
        size += 4 + row_length (rows, end);

      bool huge = end == first;
      append_le32 (table, first | (guint32)huge << 31);
      append_le32 (table, data->len);

      g_autoptr (GByteArray) plain = g_byte_array_new ();
      if (huge)
        end++;
      else
        append_row_table (plain, rows, first, end, version == 6 && codec != ID_PASS_THROUGH);
      append_rows (plain, rows, first, end);
      append_compressed (data, codec, plain, true);
    }

  GByteArray *bytes = g_byte_array_new ();
  append_be32 (bytes, version, chunk_size, codec, 16 + table->len);
  g_byte_array_append (bytes, table->data, table->len);
  return g_byte_array_append (bytes, data->data, data->len);
}
