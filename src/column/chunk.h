/* One chunk of a raw forward index, compressed on its own (ChunkCompressorFactory). */
#pragma once

#include "format/byte-source.h"
#include "format/codec.h"

/* The most that is decompressed at once. Pinot aims at 1 MiB. */
#define CHUNK_DECOMPRESS_MAX_BYTES (64 << 20)

typedef struct
{
  ByteRange stored;
  Codec codec;
  bool little_endian; /* the byte order of the writer's buffer, and so of GZIP's size */
  bool huge;          /* one row with no count or offset */
  guint32 rows;
  guint64 overhead; /* plain bytes that belong to no row */
  guint64 min_plain_size;
  guint64 max_plain_size;
} Chunk;

/* Decompresses nothing. The size is within the chunk's bounds. */
bool chunk_read_plain_size (const Chunk *chunk, guint64 *out_size, GError **error);

/* Fails if the chunk is cut short in a way that chunk_read_plain_size() took for a smaller or
 * larger chunk. Only an index's last chunk needs this: the others end where the next starts. */
bool chunk_check_end (const Chunk *chunk, guint64 plain_size, GError **error);

/* Returns: (transfer full): the plain chunk, or NULL. */
GBytes *chunk_decompress (const Chunk *chunk, GError **error);
