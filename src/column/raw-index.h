/* Reads the header and the chunk table of a raw forward index, in formats 1 to 6. */
#pragma once

#include "chunk.h"
#include "cursor.h"

typedef enum
{
  RAW_FIXED_WIDTH,   /* FixedByteChunkForwardIndexWriter: every format */
  RAW_ROWS_BY_COUNT, /* VarByteChunkForwardIndexWriter: formats 1 to 3 */
  RAW_ROWS_BY_SIZE,  /* VarByteChunkForwardIndexWriterV4: formats 4 to 6 */
} RawKind;

/* A RawIndex needs no cleanup. It must not be copied. */
typedef struct
{
  ByteRange bytes;
  RawKind kind;
  guint32 version;
  Codec codec;
  guint32 rows;
  guint32 chunks;
  guint32 rows_per_chunk; /* not for RAW_ROWS_BY_SIZE */
  /* the width or the longest row; for RAW_ROWS_BY_SIZE, the size of a full chunk */
  guint32 row_size;
  guint table_entry_size;
  guint64 data_start;

  guint32 chunks_read;
  Cursor table;
} RawIndex;

/* Reads the header. @width is the size of a value in a single-value column of fixed width, and
 * otherwise 0. @rows may be UNKNOWN if the caller will read no chunk. */
bool raw_index_open (RawIndex *index, const ByteRange *bytes, guint width, gint64 rows,
                     GError **error);

/* Fails after the last chunk. Each chunk has at least one row, and each row is in a chunk. */
bool raw_index_next_chunk (RawIndex *index, Chunk *out_chunk, GError **error);

/* Computes the total size of the serialized rows of a variable-width or multi-value index. */
bool raw_index_measure (const ByteRange *bytes, guint32 rows, guint64 *out_size, GError **error);
