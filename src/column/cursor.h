/* Reads a ByteRange, either at a position or sequentially through a fixed buffer. A read outside
 * the range fails with SEGSTAT_ERROR_MALFORMED. */
#pragma once

#include "format/byte-source.h"

#include <endian.h>

#define CURSOR_CAPACITY 65536

/* It is safe to load this many bytes after the buffered data. Their values are undefined. */
#define CURSOR_SLACK 8

/* A cursor needs no cleanup. It must not be copied. */
typedef struct
{
  ByteRange unread;
  const guint8 *next; /* the caller may advance it up to @end */
  const guint8 *end;
  guint8 buffer[CURSOR_CAPACITY + CURSOR_SLACK];
} Cursor;

bool range_slice (const ByteRange *range, guint64 position, guint64 length, ByteRange *out_slice,
                  GError **error);
bool range_read (const ByteRange *range, guint64 position, void *buffer, gsize length,
                 GError **error);

/* Reads the first @size bytes. If the range is shorter, the rest of @buffer is set to zero. */
bool range_read_head (const ByteRange *range, void *buffer, gsize size, GError **error);

void cursor_init (Cursor *cursor, const ByteRange *range);
bool cursor_init_slice (Cursor *cursor, const ByteRange *range, guint64 position, guint64 length,
                        GError **error);
bool cursor_refill (Cursor *cursor, gsize length, GError **error);
bool cursor_skip (Cursor *cursor, guint64 length, GError **error);

static inline gsize
cursor_buffered (const Cursor *cursor)
{
  return cursor->end - cursor->next;
}

static inline guint64
cursor_remaining (const Cursor *cursor)
{
  return cursor_buffered (cursor) + cursor->unread.length;
}

/* Ensures that at least @length bytes are buffered. @length must not exceed CURSOR_CAPACITY. */
static inline bool
cursor_need (Cursor *cursor, gsize length, GError **error)
{
  return G_LIKELY (cursor_buffered (cursor) >= length) || cursor_refill (cursor, length, error);
}

/* Returns the next @length bytes, which are valid until the next call. Returns NULL on failure. */
static inline const guint8 *
cursor_take (Cursor *cursor, gsize length, GError **error)
{
  if (!cursor_need (cursor, length, error))
    return NULL;
  cursor->next += length;
  return cursor->next - length;
}

/* This avoids GUINT32_FROM_BE(), because its inline assembly prevents vectorization of loops. */
static inline guint32
load_be32 (const guint8 *bytes)
{
  guint32 value;
  memcpy (&value, bytes, sizeof value);
  return be32toh (value);
}

static inline guint32
load_le32 (const guint8 *bytes)
{
  return GUINT32_SWAP_LE_BE (load_be32 (bytes));
}

static inline guint64
load_be64 (const guint8 *bytes)
{
  guint64 value;
  memcpy (&value, bytes, sizeof value);
  return be64toh (value);
}

static inline guint64
divide_up (guint64 dividend, guint64 divisor)
{
  return (dividend + divisor - 1) / divisor;
}
