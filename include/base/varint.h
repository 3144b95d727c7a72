/* A compact encoding of numbers and strings, which is the same on every machine. */
#pragma once

#include "base/text.h"

#define VARINT_MAX_LENGTH 10

/* Writes seven bits in each byte, the lowest bits first. Returns the position after the number. */
static inline guint8 *
varint_put (guint8 *out, guint64 value)
{
  for (; value >= 0x80; value >>= 7)
    *out++ = (guint8)value | 0x80;
  *out++ = (guint8)value;
  return out;
}

/* Maps small positive and negative numbers, and also G_MININT64, to small unsigned numbers. */
static inline guint64
varint_fold (gint64 value)
{
  return (((guint64)value << 1) ^ (guint64)(value >> 63)) + 1;
}

static inline gint64
varint_unfold (guint64 folded)
{
  return (gint64)(((folded - 1) >> 1) ^ -((folded - 1) & 1));
}

static inline void
varint_append (GString *out, guint64 value)
{
  guint8 bytes[VARINT_MAX_LENGTH];
  text_append (out, (char *)bytes, varint_put (bytes, value) - bytes);
}

/* @text may be NULL. */
static inline void
varint_append_string (GString *out, const char *text)
{
  g_string_append_c (out, text != NULL);
  if (text != NULL)
    text_append (out, text, strlen (text) + 1);
}

/* A read past the end returns zero and sets @failed, so the caller needs to check only once. */
typedef struct
{
  const guint8 *at;
  const guint8 *end;
  bool failed;
} VarintCursor;

static inline guint64
cursor_number (VarintCursor *cursor)
{
  guint64 value = 0;
  for (guint shift = 0; G_LIKELY (cursor->at < cursor->end && shift < 64); shift += 7)
    {
      guint8 byte = *cursor->at++;
      value |= (guint64)(byte & 0x7f) << shift;
      if (byte < 0x80)
        return value;
    }
  cursor->failed = true;
  return 0;
}

static inline guint64
cursor_number_below (VarintCursor *cursor, guint64 limit)
{
  guint64 value = cursor_number (cursor);
  cursor->failed |= value >= limit;
  return value < limit ? value : 0;
}

/* Reads the number of items that follow. Each needs at least one byte, which limits the number. */
static inline guint
cursor_count (VarintCursor *cursor)
{
  return cursor_number_below (cursor, cursor->end - cursor->at + 1);
}

/* Returns: (nullable): a string that points into the cursor's bytes. */
static inline const char *
cursor_string (VarintCursor *cursor)
{
  if (cursor_number (cursor) == 0)
    return NULL;
  const guint8 *start = cursor->at;
  const guint8 *terminator = memchr (start, 0, cursor->end - start);
  cursor->failed |= terminator == NULL;
  cursor->at = terminator != NULL ? terminator + 1 : cursor->end;
  return terminator != NULL ? (const char *)start : NULL;
}

static inline const char *
cursor_required_string (VarintCursor *cursor)
{
  const char *text = cursor_string (cursor);
  cursor->failed |= text == NULL;
  return text != NULL ? text : "";
}
