/* Formats names and numbers as text. A name from the disk may hold any bytes. Any thread may call
 * these functions. */
#pragma once

#include "base/size.h"

#include <stdbool.h>

/* Returns: (transfer full): @name as valid UTF-8. Each output format then adds its own escapes. A
 * byte that is not UTF-8 becomes the four characters \xNN. A backslash that looks like the start of
 * such an escape becomes \x5C, so that different names always give different results. */
char *text_repair (const char *name);

/* Undoes text_repair(), in place. */
void text_restore (char *text);

/* Compares two strings byte by byte, for g_ptr_array_sort(). */
int text_compare_indirect (gconstpointer a, gconstpointer b);

/* Returns: (transfer full): the result of text_repair(), with each character that is not printable
 * also escaped as \xNN. That includes newlines. */
char *text_for_terminal (const char *name);

/* Appends @name as a cell of a TSV file, after text_repair(). NULL means unknown, and becomes
 * \N. */
void text_append_cell (GString *out, const char *name);

/* Returns false unless all of @text is a decimal number that fits in 64 bits. */
bool text_to_integer (const char *text, gint64 *out_value);

void text_append_integer (GString *out, gint64 value);

/* Whether the ratio can be computed. Either number may be UNKNOWN. */
static inline bool
ratio_is_known (Sum dividend, Sum divisor)
{
  return dividend >= 0 && divisor > 0 && dividend <= G_MAXINT64 && divisor <= G_MAXINT64;
}

/* Appends the ratio with two decimals, rounded half up. ratio_is_known() must be true. */
void text_append_ratio (GString *out, Sum dividend, Sum divisor);

/* Makes @out longer by @length bytes, and returns them for the caller to fill. */
static inline char *
text_extend (GString *out, gsize length)
{
  gsize start = out->len;
  if (G_UNLIKELY (start + length >= out->allocated_len))
    g_string_set_size (out, start + length);
  char *added = out->str + start;
  out->len = start + length;
  added[length] = '\0';
  return added;
}

/* Like g_string_append_len(), which GLib inlines only since version 2.76. @bytes must not point
 * into @out. */
static inline void
text_append (GString *out, const char *bytes, gsize length)
{
  memcpy (text_extend (out, length), bytes, length);
}

/* Moves *@at past a "\uXXXX" escape, or a surrogate pair of them, and returns the code point. That
 * may be an unpaired surrogate. Returns -1 if there is no such escape. */
int text_take_unicode_escape (const char **at, const char *end);

/* Returns how many bytes at the start of @name are printable ASCII other than " and \. No output
 * format needs to escape these, and most names have no other bytes. */
gsize text_plain_length (const char *name);
