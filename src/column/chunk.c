#include "chunk.h"

#include "base/error.h"
#include "cursor.h"
#include "lz4-walk.h"

#define ZLIB_CONST
#include <lz4.h>
#include <snappy-c.h>
#include <zlib.h>
#include <zstd.h>

/* This is the size of Zstandard's longest frame header. Snappy's length field is shorter. */
#define FRAME_HEADER_SIZE 18

/* The size of the length field before an LZ4_LENGTH_PREFIXED block, and after a GZIP stream. */
#define SIZE_FIELD 4

static bool
fail_damaged (const Chunk *chunk, GError **error)
{
  fail (error, SEGSTAT_ERROR_MALFORMED, "a %s chunk is damaged", codec_name (chunk->codec));
  return false;
}

static bool
read_integer (const Chunk *chunk, guint64 position, bool little_endian, guint64 *out_value,
              GError **error)
{
  guint8 bytes[4];
  if (!range_read (&chunk->stored, position, bytes, sizeof bytes, error))
    return false;
  *out_value = little_endian ? load_le32 (bytes) : load_be32 (bytes);
  return true;
}

static bool
read_frame_size (const Chunk *chunk, guint64 *out_size, GError **error)
{
  char header[FRAME_HEADER_SIZE];
  gsize length = MIN (sizeof header, chunk->stored.length);
  if (!range_read (&chunk->stored, 0, header, length, error))
    return false;

  if (chunk->codec == CODEC_SNAPPY)
    {
      size_t size;
      if (snappy_uncompressed_length (header, length, &size) != SNAPPY_OK)
        return fail_damaged (chunk, error);
      *out_size = size;
      return true;
    }

  *out_size = ZSTD_getFrameContentSize (header, length);
  if (*out_size == ZSTD_CONTENTSIZE_UNKNOWN)
    return fail (error, SEGSTAT_ERROR_UNSUPPORTED, "a ZSTANDARD chunk does not state its size");
  return *out_size != ZSTD_CONTENTSIZE_ERROR || fail_damaged (chunk, error);
}

static bool
read_unchecked_size (const Chunk *chunk, guint64 *out_size, GError **error)
{
  switch (chunk->codec)
    {
    case CODEC_PASS_THROUGH:
      *out_size = chunk->stored.length;
      return true;
    case CODEC_SNAPPY:
    case CODEC_ZSTANDARD:
      return read_frame_size (chunk, out_size, error);
    case CODEC_LZ4:
      return lz4_walk (&chunk->stored, out_size, error);
    case CODEC_LZ4_LENGTH_PREFIXED:
      return read_integer (chunk, 0, true, out_size, error);
    case CODEC_GZIP:
      return read_integer (chunk, chunk->stored.length - SIZE_FIELD, chunk->little_endian, out_size,
                           error);
    default:
      return fail (error, SEGSTAT_ERROR_UNSUPPORTED, "%s is known only for single numbers",
                   codec_name (chunk->codec));
    }
}

bool
chunk_read_plain_size (const Chunk *chunk, guint64 *out_size, GError **error)
{
  guint64 size = 0;
  if (!read_unchecked_size (chunk, &size, error))
    return false;
  *out_size = size;

  /* Snappy has the largest worst case of all the codecs, so its bound is valid for each. */
  if (size < chunk->min_plain_size || size > chunk->max_plain_size
      || chunk->stored.length > snappy_max_compressed_length (size))
    return fail (error, SEGSTAT_ERROR_MALFORMED,
                 "a chunk of %u rows in %" G_GUINT64_FORMAT
                 " bytes cannot have a plain size of %" G_GUINT64_FORMAT,
                 chunk->rows, chunk->stored.length, size);
  return true;
}

/* The last row ends where the chunk ends. So the only possible check is that the row starts inside
 * the chunk or at its end. */
static bool
check_last_offset (const Chunk *chunk, GError **error)
{
  bool counted = chunk->little_endian;
  guint64 count = chunk->rows;
  guint64 offset;
  if ((counted && !read_integer (chunk, 0, true, &count, error))
      || !read_integer (chunk, 4 * (guint64)(counted + chunk->rows - 1), chunk->little_endian,
                        &offset, error))
    return false;
  return (count == chunk->rows && offset >= chunk->overhead && offset <= chunk->stored.length)
         || fail_damaged (chunk, error);
}

/* If the chunk is truncated, other bytes are read as its size field. Only decompressing the stream
 * can detect that. */
static bool
check_zlib_stream (const Chunk *chunk, guint64 plain_size, GError **error)
{
  __attribute__ ((cleanup (inflateEnd))) z_stream stream = { 0 };
  Cursor cursor;
  if (!cursor_init_slice (&cursor, &chunk->stored, 0, chunk->stored.length - SIZE_FIELD, error))
    return false;

  int status = inflateInit (&stream);
  while (status == Z_OK && stream.total_out <= plain_size)
    {
      guint8 discarded[16384];
      if (!cursor_need (&cursor, 1, error))
        return false;
      stream.next_in = cursor.next;
      stream.avail_in = cursor_buffered (&cursor);
      stream.next_out = discarded;
      stream.avail_out = sizeof discarded;
      status = inflate (&stream, Z_NO_FLUSH);
      cursor.next = stream.next_in;
    }
  return (status == Z_STREAM_END && stream.total_out == plain_size) || fail_damaged (chunk, error);
}

bool
chunk_check_end (const Chunk *chunk, guint64 plain_size, GError **error)
{
  if (chunk->codec == CODEC_GZIP)
    return check_zlib_stream (chunk, plain_size, error);
  if (chunk->codec == CODEC_PASS_THROUGH && !chunk->huge)
    return check_last_offset (chunk, error);
  return true;
}

/* Returns whether @stored decompressed to exactly @size bytes. */
static bool
decompress (Codec codec, const char *stored, gsize length, char *plain, gsize size)
{
  size_t snappy_size = size;
  uLongf zlib_size = size;
  switch (codec)
    {
    case CODEC_SNAPPY:
      return snappy_uncompress (stored, length, plain, &snappy_size) == SNAPPY_OK
             && snappy_size == size;
    case CODEC_ZSTANDARD:
      return ZSTD_decompress (plain, size, stored, length) == size;
    case CODEC_LZ4:
      return LZ4_decompress_safe (stored, plain, length, size) == (int)size;
    case CODEC_LZ4_LENGTH_PREFIXED:
      return LZ4_decompress_safe (stored + SIZE_FIELD, plain, length - SIZE_FIELD, size)
             == (int)size;
    case CODEC_GZIP:
      return uncompress ((Bytef *)plain, &zlib_size, (const Bytef *)stored, length - SIZE_FIELD)
                 == Z_OK
             && zlib_size == size;
    default:
      g_assert_not_reached ();
    }
}

GBytes *
chunk_decompress (const Chunk *chunk, GError **error)
{
  guint64 size;
  if (!chunk_read_plain_size (chunk, &size, error))
    return NULL;
  if (size > CHUNK_DECOMPRESS_MAX_BYTES)
    {
      fail (error, SEGSTAT_ERROR_LIMIT, "a chunk decompresses to more than %d MiB",
            CHUNK_DECOMPRESS_MAX_BYTES >> 20);
      return NULL;
    }

  /* The buffers have one extra byte, because g_malloc(0) returns NULL. */
  g_autofree char *stored = g_malloc (chunk->stored.length + 1);
  if (!range_read (&chunk->stored, 0, stored, chunk->stored.length, error))
    return NULL;
  if (chunk->codec == CODEC_PASS_THROUGH)
    return g_bytes_new_take (g_steal_pointer (&stored), size);

  g_autofree char *plain = g_malloc (size + 1);
  if (!decompress (chunk->codec, stored, chunk->stored.length, plain, size))
    {
      fail_damaged (chunk, error);
      return NULL;
    }
  return g_bytes_new_take (g_steal_pointer (&plain), size);
}
