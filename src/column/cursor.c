#include "cursor.h"

#include "base/error.h"

static bool
fail_cut_short (GError **error)
{
  fail (error, SEGSTAT_ERROR_MALFORMED, "its contents run past its end");
  return false;
}

bool
range_slice (const ByteRange *range, guint64 position, guint64 length, ByteRange *out_slice,
             GError **error)
{
  if (position > range->length || length > range->length - position)
    return fail_cut_short (error);
  *out_slice = (ByteRange){ range->source, range->offset + position, length };
  return true;
}

bool
range_read (const ByteRange *range, guint64 position, void *buffer, gsize length, GError **error)
{
  ByteRange slice;
  return range_slice (range, position, length, &slice, error)
         && (length == 0 || slice.source->read (slice.source, slice.offset, buffer, length, error));
}

bool
range_read_head (const ByteRange *range, void *buffer, gsize size, GError **error)
{
  memset (buffer, 0, size);
  return range_read (range, 0, buffer, MIN (size, range->length), error);
}

void
cursor_init (Cursor *cursor, const ByteRange *range)
{
  cursor->unread = *range;
  cursor->next = cursor->end = cursor->buffer;
}

bool
cursor_init_slice (Cursor *cursor, const ByteRange *range, guint64 position, guint64 length,
                   GError **error)
{
  cursor->next = cursor->end = cursor->buffer;
  return range_slice (range, position, length, &cursor->unread, error);
}

static void
skip_unread (Cursor *cursor, guint64 length)
{
  cursor->unread.offset += length;
  cursor->unread.length -= length;
}

bool
cursor_refill (Cursor *cursor, gsize length, GError **error)
{
  g_assert (length <= CURSOR_CAPACITY);
  if (length > cursor_remaining (cursor))
    return fail_cut_short (error);

  gsize kept = cursor_buffered (cursor);
  gsize added = MIN (CURSOR_CAPACITY - kept, cursor->unread.length);
  cursor->next = memmove (cursor->buffer, cursor->next, kept);
  cursor->end = cursor->buffer + kept;
  if (!range_read (&cursor->unread, 0, cursor->buffer + kept, added, error))
    return false;
  cursor->end += added;
  skip_unread (cursor, added);
  return true;
}

bool
cursor_skip (Cursor *cursor, guint64 length, GError **error)
{
  if (length > cursor_remaining (cursor))
    return fail_cut_short (error);
  gsize buffered = MIN (length, cursor_buffered (cursor));
  cursor->next += buffered;
  skip_unread (cursor, length - buffered);
  return true;
}
