#include "chunk-rows.h"

#include "base/error.h"

bool
chunk_rows_open (ChunkRows *reader, const ByteRange *bytes, guint width, guint32 rows,
                 GError **error)
{
  if (!raw_index_open (&reader->index, bytes, width, rows, error))
    return false;
  if (reader->index.kind == RAW_ROWS_BY_COUNT)
    return fail (error, SEGSTAT_ERROR_UNSUPPORTED, "raw format %u is unknown inside CLP",
                 reader->index.version);
  return true;
}

void
chunk_rows_clear (ChunkRows *reader)
{
  g_clear_pointer (&reader->plain, g_bytes_unref);
}

static bool
load_next_chunk (ChunkRows *reader, GError **error)
{
  chunk_rows_clear (reader);
  if (!raw_index_next_chunk (&reader->index, &reader->chunk, error))
    return false;
  reader->plain = chunk_decompress (&reader->chunk, error);
  reader->row = 0;
  reader->position = reader->chunk.overhead;
  return reader->plain != NULL;
}

/* Returns where the current row ends, or G_MAXUINT64 if the chunk's table of rows is wrong. */
static guint64
find_row_end (const ChunkRows *reader, const guint8 *plain, gsize size)
{
  if (reader->index.kind == RAW_FIXED_WIDTH)
    return reader->position + reader->index.row_size;
  if (reader->chunk.huge)
    return size;
  if (load_le32 (plain) != reader->chunk.rows)
    return G_MAXUINT64;

  /* A compressed chunk of format 6 stores the size of each row. All others store offsets. */
  const guint8 *entry = plain + 4 + 4 * (gsize)reader->row;
  if (reader->index.version == 6 && reader->index.codec != CODEC_PASS_THROUGH)
    return reader->position + (guint64)load_le32 (entry);
  if (load_le32 (entry) != reader->position)
    return G_MAXUINT64;
  return reader->row + 1 == reader->chunk.rows ? size : load_le32 (entry + 4);
}

const guint8 *
chunk_rows_next (ChunkRows *reader, gsize *out_length, GError **error)
{
  if (reader->row == reader->chunk.rows && !load_next_chunk (reader, error))
    return NULL;

  gsize size;
  const guint8 *plain = g_bytes_get_data (reader->plain, &size);
  gsize start = reader->position;
  guint64 end = find_row_end (reader, plain, size);
  if (end < start || end > size)
    {
      fail (error, SEGSTAT_ERROR_MALFORMED, "a row is outside its chunk");
      return NULL;
    }
  reader->row++;
  reader->position = end;
  *out_length = end - start;
  return plain + start;
}
