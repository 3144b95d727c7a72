/* The header and chunk table of a raw forward index, formats 1 to 6. */
#pragma once

#include "chunk.h"
#include "cursor.h"

typedef enum
{
  RAW_FIXED_WIDTH,   /* FixedByteChunkForwardIndexWriter: every format */
  RAW_ROWS_BY_COUNT, /* VarByteChunkForwardIndexWriter: formats 1 to 3 */
  RAW_ROWS_BY_SIZE,  /* VarByteChunkForwardIndexWriterV4: formats 4 to 6 */
} RawKind;

/* Holds no resources, and must not be copied. */
typedef struct
{
  ByteRange bytes;
  RawKind kind;
  guint32 version;
  Codec codec;
  guint32 rows;
  guint32 chunks;
  guint32 rows_per_chunk; /* not for RAW_ROWS_BY_SIZE */
  guint32 row_size;       /* the width or the longest row; for RAW_ROWS_BY_SIZE, a full chunk */
  guint table_entry_size;
  guint64 data_start;

  guint32 chunks_read;
  Cursor table;
} RawIndex;

/* Reads the header. @width is that of single fixed-width values, else 0. @rows may be UNKNOWN if no
 * chunk will be asked for. */
bool raw_index_open (RawIndex *index, const ByteRange *bytes, guint width, gint64 rows,
                     GError **error);

/* Fails after the last chunk. A chunk has at least one row, and together they have all. */
bool raw_index_next_chunk (RawIndex *index, Chunk *out_chunk, GError **error);

/* The sum of the serialized rows of a variable-width or multi-value index. */
bool raw_index_measure (const ByteRange *bytes, guint32 rows, guint64 *out_size, GError **error);
