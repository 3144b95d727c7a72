/* One chunk of a raw forward index. Each chunk is compressed separately (ChunkCompressorFactory).
 * Its "plain" size is its size before compression. */
#pragma once

#include "format/byte-source.h"
#include "format/codec.h"

/* The largest chunk that segstat decompresses. Pinot tries to make chunks of 1 MiB. */
#define CHUNK_DECOMPRESS_MAX_BYTES (64 << 20)

typedef struct
{
  ByteRange stored;
  Codec codec;
  bool little_endian; /* the writer's byte order, which also applies to the size after GZIP data */
  bool huge;          /* the chunk is one row, with no count or offset before it */
  guint32 rows;
  guint64 overhead; /* plain bytes that belong to no row */
  guint64 min_plain_size;
  guint64 max_plain_size;
} Chunk;

/* Finds the plain size without decompressing. Fails if it is outside the chunk's bounds. */
bool chunk_read_plain_size (const Chunk *chunk, guint64 *out_size, GError **error);

/* Detects a truncated chunk for which chunk_read_plain_size() gave a wrong size. Only the last
 * chunk of an index needs this check, because each other chunk ends where the next one starts. */
bool chunk_check_end (const Chunk *chunk, guint64 plain_size, GError **error);

/* Returns: (transfer full): the decompressed chunk, or NULL on failure. */
GBytes *chunk_decompress (const Chunk *chunk, GError **error);
