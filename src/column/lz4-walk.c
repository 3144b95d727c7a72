#include "lz4-walk.h"

#include "base/error.h"
#include "cursor.h"

/* A sequence consists of a token, literal bytes and a match. A match is a distance back into the
 * output, and a length. Each half of the token is a length. If a half is LENGTH_CONTINUES, more
 * bytes follow that add to it. */
#define LENGTH_CONTINUES 15
#define DISTANCE_SIZE 2
#define MIN_MATCH 4

/* The last sequence has only literals. If the block has any match, there are at least this many. */
#define MIN_LAST_LITERALS 5

/* This is a copy of the cursor's position, so that the compiler can keep it in registers. */
typedef struct
{
  Cursor *cursor;
  const guint8 *next;
  const guint8 *end;
} Walk;

/* Skips @skip bytes, and then ensures that at least @length bytes are buffered. */
static inline bool
advance (Walk *walk, guint64 skip, gsize length, GError **error)
{
  if (G_LIKELY (skip + length <= (gsize)(walk->end - walk->next)))
    {
      walk->next += skip;
      return true;
    }
  walk->cursor->next = walk->next;
  if (!cursor_skip (walk->cursor, skip, error) || !cursor_need (walk->cursor, length, error))
    return false;
  walk->next = walk->cursor->next;
  walk->end = walk->cursor->end;
  return true;
}

static inline bool
continue_length (Walk *walk, guint64 *length, GError **error)
{
  guint8 byte;
  do
    {
      if (!advance (walk, 0, 1, error))
        return false;
      byte = *walk->next++;
      *length += byte;
    }
  while (byte == G_MAXUINT8);
  return true;
}

bool
lz4_walk (const ByteRange *block, guint64 *out_plain_size, GError **error)
{
  Cursor cursor;
  cursor_init (&cursor, block);
  Walk walk = { &cursor, cursor.next, cursor.end };
  guint64 plain = 0;

  if (!advance (&walk, 0, 1, error))
    return false;
  for (;;)
    {
      guint token = *walk.next++;
      guint64 literals = token >> 4;
      if (literals == LENGTH_CONTINUES && !continue_length (&walk, &literals, error))
        return false;

      gsize buffered = walk.end - walk.next;
      if (G_UNLIKELY (literals + DISTANCE_SIZE + 1 > buffered)
          && literals == buffered + cursor.unread.length)
        {
          if (plain > 0 && literals < MIN_LAST_LITERALS)
            return fail (error, SEGSTAT_ERROR_MALFORMED, "its LZ4 block is cut short");
          *out_plain_size = plain + literals;
          return true;
        }

      /* The extra byte is the next token, or the next byte of the match's length. */
      if (!advance (&walk, literals, DISTANCE_SIZE + 1, error))
        return false;
      plain += literals;
      guint64 distance = walk.next[0] | walk.next[1] << 8;
      walk.next += DISTANCE_SIZE;
      if (G_UNLIKELY (distance - 1 >= plain))
        return fail (error, SEGSTAT_ERROR_MALFORMED, "an LZ4 match is outside its block");

      guint64 match = token & LENGTH_CONTINUES;
      if (match == LENGTH_CONTINUES
          && !(continue_length (&walk, &match, error) && advance (&walk, 0, 1, error)))
        return false;
      plain += MIN_MATCH + match;
    }
}
