/* Bounds-checked reading of a ByteRange: at a position, or in order through a fixed buffer. Asking
 * for bytes beyond the range fails with SEGSTAT_ERROR_MALFORMED. */
#pragma once

#include "format/byte-source.h"

#include <endian.h>

#define CURSOR_CAPACITY 65536

/* This many bytes after the buffered ones may be loaded, though they mean nothing. */
#define CURSOR_SLACK 8

/* Holds no resources, and must not be copied. */
typedef struct
{
  ByteRange unread;
  const guint8 *next; /* the caller may advance it as far as end */
  const guint8 *end;
  guint8 buffer[CURSOR_CAPACITY + CURSOR_SLACK];
} Cursor;

bool range_slice (const ByteRange *range, guint64 position, guint64 length, ByteRange *out_slice,
                  GError **error);
bool range_read (const ByteRange *range, guint64 position, void *buffer, gsize length,
                 GError **error);

/* Reads the first @size bytes, or the whole of a shorter range followed by zeros. */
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

/* Buffers at least @length bytes, which is at most CURSOR_CAPACITY. */
static inline bool
cursor_need (Cursor *cursor, gsize length, GError **error)
{
  return G_LIKELY (cursor_buffered (cursor) >= length) || cursor_refill (cursor, length, error);
}

/* The next @length bytes, valid until the next call; or NULL. */
static inline const guint8 *
cursor_take (Cursor *cursor, gsize length, GError **error)
{
  if (!cursor_need (cursor, length, error))
    return NULL;
  cursor->next += length;
  return cursor->next - length;
}

/* Not GUINT32_FROM_BE(): its inline assembly keeps loops from using vectors. */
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
