#include "raw-index.h"

#include "base/error.h"
#include "base/size.h"

#define LAST_VERSION 6
#define SHORT_HEADER_SIZE 16 /* format 1, and RAW_ROWS_BY_SIZE */
#define LONG_HEADER_SIZE 28
#define HUGE_CHUNK_FLAG 0x80000000u

typedef struct
{
  guint64 position;
  guint64 row;
  bool huge;
} ChunkStart;

static bool
set_codec (RawIndex *index, guint32 id, GError **error)
{
  /* The ids are those of Pinot's ChunkCompressionType. */
  static const Codec by_id[] = {
    CODEC_PASS_THROUGH,        CODEC_SNAPPY, CODEC_ZSTANDARD, CODEC_LZ4,
    CODEC_LZ4_LENGTH_PREFIXED, CODEC_GZIP,   CODEC_DELTA,     CODEC_DELTADELTA,
  };
  if (id >= G_N_ELEMENTS (by_id))
    return fail (error, SEGSTAT_ERROR_UNSUPPORTED, "codec %u is unknown", id);
  index->codec = by_id[id];
  return true;
}

static bool
open_table (RawIndex *index, guint64 start, GError **error)
{
  guint64 length = (guint64)index->chunks * index->table_entry_size;
  index->data_start = start + length;
  return cursor_init_slice (&index->table, &index->bytes, start, length, error);
}

static bool
open_by_size (RawIndex *index, const guint8 *header, GError **error)
{
  guint32 data_start = load_be32 (header + 12);
  index->row_size = load_be32 (header + 4);
  index->table_entry_size = 8;
  index->chunks = (data_start - SHORT_HEADER_SIZE) / 8;
  if (data_start < SHORT_HEADER_SIZE || data_start % 8 != 0 || index->row_size > G_MAXINT32)
    return fail (error, SEGSTAT_ERROR_MALFORMED, "its header is damaged");
  return set_codec (index, load_be32 (header + 8), error)
         && open_table (index, SHORT_HEADER_SIZE, error);
}

static bool
open_by_count (RawIndex *index, const guint8 *header, guint width, gint64 rows, GError **error)
{
  index->chunks = load_be32 (header + 4);
  index->rows_per_chunk = load_be32 (header + 8);
  index->row_size = load_be32 (header + 12);
  index->table_entry_size = index->version <= 2 ? 4 : 8;
  if (index->rows_per_chunk == 0 || index->rows_per_chunk > G_MAXINT32
      || index->row_size > G_MAXINT32)
    return fail (error, SEGSTAT_ERROR_MALFORMED, "its header is damaged");
  if (width != 0 && index->row_size != width)
    return fail (error, SEGSTAT_ERROR_MALFORMED, "its values have %u bytes, not %u",
                 index->row_size, width);
  if (rows != UNKNOWN
      && (index->chunks != divide_up (rows, index->rows_per_chunk)
          || (index->version > 1 && load_be32 (header + 16) != rows)))
    return fail (error, SEGSTAT_ERROR_MALFORMED, "its header does not describe %u rows",
                 index->rows);

  if (index->version == 1)
    {
      index->codec = CODEC_SNAPPY;
      return open_table (index, SHORT_HEADER_SIZE, error);
    }
  guint32 table_start = load_be32 (header + 24);
  if (table_start < LONG_HEADER_SIZE)
    return fail (error, SEGSTAT_ERROR_MALFORMED, "its chunk table is inside its header");
  return set_codec (index, load_be32 (header + 20), error)
         && open_table (index, table_start, error);
}

bool
raw_index_open (RawIndex *index, const ByteRange *bytes, guint width, gint64 rows, GError **error)
{
  guint8 header[LONG_HEADER_SIZE];
  memset (index, 0, offsetof (RawIndex, table));
  if (bytes->length < SHORT_HEADER_SIZE)
    return fail (error, SEGSTAT_ERROR_MALFORMED, "it is shorter than a header");
  if (!range_read_head (bytes, header, sizeof header, error))
    return false;

  index->bytes = *bytes;
  index->rows = size_or_zero (rows);
  index->version = load_be32 (header);
  if (index->version < 1 || index->version > LAST_VERSION)
    return fail (error, SEGSTAT_ERROR_UNSUPPORTED, "raw format %u is unknown", index->version);

  index->kind = width != 0            ? RAW_FIXED_WIDTH
                : index->version <= 3 ? RAW_ROWS_BY_COUNT
                                      : RAW_ROWS_BY_SIZE;
  return index->kind == RAW_ROWS_BY_SIZE ? open_by_size (index, header, error)
                                         : open_by_count (index, header, width, rows, error);
}

/* Decodes the next entry of the table, and does not advance. After the last entry, it gives the end
 * of the index. */
static bool
peek_chunk_start (RawIndex *index, ChunkStart *out_start, GError **error)
{
  *out_start = (ChunkStart){ index->bytes.length, index->rows, false };
  if (index->chunks_read == index->chunks)
    return true;
  if (!cursor_need (&index->table, index->table_entry_size, error))
    return false;

  const guint8 *entry = index->table.next;
  if (index->kind == RAW_ROWS_BY_SIZE)
    *out_start = (ChunkStart){ index->data_start + load_le32 (entry + 4),
                               load_le32 (entry) & ~HUGE_CHUNK_FLAG,
                               (load_le32 (entry) & HUGE_CHUNK_FLAG) != 0 };
  else
    *out_start = (ChunkStart){ index->table_entry_size == 4 ? load_be32 (entry) : load_be64 (entry),
                               (guint64)index->chunks_read * index->rows_per_chunk, false };
  return true;
}

/* Sets the bounds of the chunk's plain size, which follow from the size of the writer's buffer. */
static void
set_plain_bounds (const RawIndex *index, Chunk *chunk)
{
  guint64 row_size = index->row_size;
  if (index->kind == RAW_FIXED_WIDTH)
    chunk->min_plain_size = chunk->max_plain_size = chunk->rows * row_size;
  else if (index->kind == RAW_ROWS_BY_COUNT)
    {
      /* Even the last chunk, which may have fewer rows, has a full table of offsets. */
      chunk->min_plain_size = chunk->overhead = 4 * (guint64)index->rows_per_chunk;
      chunk->max_plain_size = index->rows_per_chunk * (4 + row_size);
    }
  else if (chunk->huge)
    {
      /* A row is huge if it does not fit in a chunk together with its count and its offset. */
      chunk->min_plain_size = MAX (row_size, 7) - 7;
      chunk->max_plain_size = G_MAXINT32;
    }
  else
    {
      chunk->min_plain_size = chunk->overhead = 4 + 4 * (guint64)chunk->rows;
      chunk->max_plain_size = row_size;
    }
  chunk->max_plain_size = MIN (chunk->max_plain_size, G_MAXINT32);
}

bool
raw_index_next_chunk (RawIndex *index, Chunk *out_chunk, GError **error)
{
  bool first = index->chunks_read == 0;
  ChunkStart start, end;
  *out_chunk = (Chunk){ .codec = index->codec, .little_endian = index->kind == RAW_ROWS_BY_SIZE };
  if (index->chunks_read == index->chunks)
    return fail (error, SEGSTAT_ERROR_MALFORMED, "its chunks have too few rows");
  if (!peek_chunk_start (index, &start, error))
    return false;
  index->table.next += index->table_entry_size;
  index->chunks_read++;
  if (!peek_chunk_start (index, &end, error))
    return false;

  if ((first && (start.position != index->data_start || start.row != 0))
      || end.position < start.position || end.row <= start.row || end.row > index->rows
      || (start.huge && end.row != start.row + 1))
    return fail (error, SEGSTAT_ERROR_MALFORMED, "chunk %u of %u is out of place",
                 index->chunks_read, index->chunks);

  out_chunk->huge = start.huge;
  out_chunk->rows = end.row - start.row;
  set_plain_bounds (index, out_chunk);
  return range_slice (&index->bytes, start.position, end.position - start.position,
                      &out_chunk->stored, error);
}

bool
raw_index_measure (const ByteRange *bytes, guint32 rows, guint64 *out_size, GError **error)
{
  RawIndex index;
  if (!raw_index_open (&index, bytes, 0, rows, error))
    return false;

  Chunk chunk;
  guint64 plain_size;
  *out_size = 0;
  do
    {
      if (!raw_index_next_chunk (&index, &chunk, error)
          || !chunk_read_plain_size (&chunk, &plain_size, error))
        return false;
      *out_size += plain_size - chunk.overhead;
    }
  while (index.chunks_read < index.chunks);
  return chunk_check_end (&chunk, plain_size, error);
}
