/* Reads the rows of a raw forward index in order, and decompresses one chunk at a time. */
#pragma once

#include "raw-index.h"

/* This struct must not be copied. */
typedef struct
{
  GBytes *plain;
  Chunk chunk;
  guint32 row;    /* within the chunk */
  gsize position; /* of that row */
  RawIndex index;
} ChunkRows;

/* Like raw_index_open(), but only for the kinds of index that CLP uses. @reader must be zeroed
 * before the call. The caller must clear it later, even on failure. */
bool chunk_rows_open (ChunkRows *reader, const ByteRange *bytes, guint width, guint32 rows,
                      GError **error);
void chunk_rows_clear (ChunkRows *reader);

/* Returns the next row, which is valid until the next call. Returns NULL on failure. */
const guint8 *chunk_rows_next (ChunkRows *reader, gsize *out_length, GError **error);
