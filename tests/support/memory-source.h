/* A ByteSource that reads from memory. A read outside that memory is a bug, so it aborts. */
#pragma once

#include "format/byte-source.h"

typedef struct
{
  ByteSource source;
  const guint8 *data;
  gsize length;
  guint64 bytes_read;
} MemorySource;

static inline bool
memory_source_read (ByteSource *source, guint64 offset, void *buffer, gsize length,
                    G_GNUC_UNUSED GError **error)
{
  MemorySource *memory = (MemorySource *)source;
  g_assert_true (offset <= memory->length && length <= memory->length - offset);
  memcpy (buffer, memory->data + offset, length);
  memory->bytes_read += length;
  return true;
}

/* Returns a range that covers all of @data. It does not copy @data. */
static inline ByteRange
memory_source_init (MemorySource *memory, const guint8 *data, gsize length)
{
  *memory = (MemorySource){ { .read = memory_source_read }, data, length, 0 };
  return (ByteRange){ &memory->source, 0, length };
}
