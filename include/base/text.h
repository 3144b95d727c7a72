/* Names from disk are any bytes; these make text of them. Any thread may call them. */
#pragma once

#include "base/size.h"

#include <stdbool.h>

/* Returns: (transfer full): @name as valid UTF-8, which every format then escapes in its own way.
 * A byte that is not UTF-8 becomes the four characters \xNN. So that no two names come out the
 * same, a backslash that would read as the start of such an escape becomes \x5C. */
char *text_repair (const char *name);

/* Undoes text_repair(), in place. */
void text_restore (char *text);

/* By bytes, for g_ptr_array_sort() on an array of strings. */
int text_compare_indirect (gconstpointer a, gconstpointer b);

/* Returns: (transfer full): @name repaired, with the bytes of whatever a terminal would act on or
 * hide, newlines included, as \xNN. */
char *text_for_terminal (const char *name);

/* Appends @name, repaired, as a cell of a TSV file. NULL, for unknown, is \N. */
void text_append_cell (GString *out, const char *name);

/* false unless all of @text is a decimal number that 64 bits hold. */
bool text_to_integer (const char *text, gint64 *out_value);

void text_append_integer (GString *out, gint64 value);

/* Whether there is a ratio of these two, either of which may be UNKNOWN. */
static inline bool
ratio_is_known (Sum dividend, Sum divisor)
{
  return dividend >= 0 && divisor > 0 && dividend <= G_MAXINT64 && divisor <= G_MAXINT64;
}

/* Appends a known ratio with two decimals, rounded half up. */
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

/* g_string_append_len(), which GLib inlines only from 2.76. @bytes must not lie in @out. */
static inline void
text_append (GString *out, const char *bytes, gsize length)
{
  memcpy (text_extend (out, length), bytes, length);
}

/* Moves *@at past a "\uXXXX", or a surrogate pair of them, and returns the code, which may be that
 * of a lone surrogate. -1 if there is no such escape. */
int text_take_unicode_escape (const char **at, const char *end);

/* The length of the run of printable ASCII, other than " and \, that @name starts with. Most names
 * are nothing else, and no format needs to escape them. */
gsize text_plain_length (const char *name);
