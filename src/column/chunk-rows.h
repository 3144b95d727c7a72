/* The rows of a raw forward index in order, with one chunk decompressed at a time. */
#pragma once

#include "raw-index.h"

/* Must not be copied. */
typedef struct
{
  GBytes *plain;
  Chunk chunk;
  guint32 row;    /* within the chunk */
  gsize position; /* of that row */
  RawIndex index;
} ChunkRows;

/* As raw_index_open(), but only for the kinds that CLP uses. The caller sets @reader's plain to
 * NULL beforehand, and clears it afterwards. */
bool chunk_rows_open (ChunkRows *reader, const ByteRange *bytes, guint width, guint32 rows,
                      GError **error);
void chunk_rows_clear (ChunkRows *reader);

/* The next row, valid until the next call; or NULL. */
const guint8 *chunk_rows_next (ChunkRows *reader, gsize *out_length, GError **error);
