#include "base/text.h"

#include <errno.h>

gsize
text_plain_length (const char *name)
{
  static const bool plain[256] = { [' ' ... '!'] = true,
                                   ['#' ... '['] = true,
                                   [']' ... '~'] = true };
  gsize length = 0;
  while (plain[(guchar)name[length]])
    length++;
  return length;
}

static void
append_byte_escapes (GString *out, const char *start, const char *end)
{
  for (const char *p = start; p < end; p++)
    g_string_append_printf (out, "\\x%02X", (guchar)*p);
}

/* If @text starts with an escape that text_repair() can write, returns its byte. Otherwise returns
 * 0. */
static int
repaired_byte (const char *text)
{
  if (text[0] != '\\' || text[1] != 'x' || strspn (text + 2, "0123456789ABCDEF") < 2)
    return 0;
  int byte = g_ascii_xdigit_value (text[2]) * 16 + g_ascii_xdigit_value (text[3]);
  return byte >= 0x80 || byte == '\\' ? byte : 0;
}

char *
text_repair (const char *name)
{
  GString *out = g_string_new (NULL);
  for (const char *p = name; *p != '\0';)
    {
      bool keep = g_unichar_validate (g_utf8_get_char_validated (p, -1)) && repaired_byte (p) == 0;
      const char *next = keep ? g_utf8_next_char (p) : p + 1;
      if (keep)
        text_append (out, p, next - p);
      else
        append_byte_escapes (out, p, next);
      p = next;
    }
  return g_string_free (out, false);
}

void
text_restore (char *text)
{
  char *to = text;
  for (const char *from = text; *from != '\0';)
    {
      int byte = repaired_byte (from);
      *to++ = (char)(byte != 0 ? byte : *from);
      from += byte != 0 ? 4 : 1;
    }
  *to = '\0';
}

int
text_compare_indirect (gconstpointer a, gconstpointer b)
{
  return strcmp (*(const char *const *)a, *(const char *const *)b);
}

char *
text_for_terminal (const char *name)
{
  g_autofree char *text = text_repair (name);
  GString *out = g_string_new (NULL);
  for (const char *p = text; *p != '\0'; p = g_utf8_next_char (p))
    if (g_unichar_isprint (g_utf8_get_char (p)))
      text_append (out, p, g_utf8_next_char (p) - p);
    else
      append_byte_escapes (out, p, g_utf8_next_char (p));
  return g_string_free (out, false);
}

/* Whether a spreadsheet would run @name as a formula. Spreadsheets ignore leading spaces and
 * quotes. An @ that is followed by only one word is not a formula. */
static bool
looks_like_formula (const char *name)
{
  const char *start = name;
  while (*start == ' ' || *start == '"')
    start++;
  if (*start != '@')
    return *start == '=' || *start == '+' || *start == '-';
  return start[1 + strspn (start + 1, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_.")] != '\0';
}

void
text_append_cell (GString *out, const char *name)
{
  if (name == NULL)
    {
      text_append (out, "\\N", 2);
      return;
    }
  if (looks_like_formula (name))
    g_string_append_c (out, '\\');

  gsize plain = text_plain_length (name);
  text_append (out, name, plain);
  if (name[plain] == '\0')
    return;

  g_autofree char *text = text_repair (name + plain);
  for (const char *p = text; *p != '\0'; p = g_utf8_next_char (p))
    if (*p == '\t')
      g_string_append (out, "\\t");
    else if (*p == '\n')
      g_string_append (out, "\\n");
    else if (*p == '\r')
      g_string_append (out, "\\r");
    else if (*p == '\\')
      g_string_append (out, "\\\\");
    else if (g_unichar_iscntrl (g_utf8_get_char (p)))
      append_byte_escapes (out, p, g_utf8_next_char (p));
    else
      text_append (out, p, g_utf8_next_char (p) - p);
}

/* This avoids g_ascii_string_to_signed(). If two threads make their first call at the same time,
 * GLib 2.74 mistakes the errno from its own lock for a parse error. */
bool
text_to_integer (const char *text, gint64 *out_value)
{
  char *end;
  errno = 0;
  *out_value = strtoll (text, &end, 10);
  return errno == 0 && end != text && *end == '\0' && !g_ascii_isspace (text[0]);
}

void
text_append_integer (GString *out, gint64 value)
{
  char buffer[20];
  char *end = buffer + sizeof buffer;
  char *start = end;
  guint64 rest = value < 0 ? -(guint64)value : (guint64)value;
  do
    {
      *--start = (char)('0' + rest % 10);
      rest /= 10;
    }
  while (rest != 0);
  if (value < 0)
    *--start = '-';
  text_append (out, start, end - start);
}

void
text_append_ratio (GString *out, Sum dividend, Sum divisor)
{
  Sum hundredths = (dividend * 200 + divisor) / (divisor * 2);
  gint64 whole = (gint64)(hundredths / 100);
  int fraction = (int)(hundredths - (Sum)whole * 100);
  text_append_integer (out, whole);
  text_append (out, (char[]){ '.', (char)('0' + fraction / 10), (char)('0' + fraction % 10) }, 3);
}

/* Returns the UTF-16 code unit of the "\uXXXX" at @at, or -1 if there is none. */
static int
read_code_unit (const char *at, const char *end)
{
  if (end - at < 6 || at[0] != '\\' || at[1] != 'u')
    return -1;
  int unit = 0;
  for (int i = 2; i < 6; i++)
    {
      if (!g_ascii_isxdigit (at[i]))
        return -1;
      unit = unit * 16 + g_ascii_xdigit_value (at[i]);
    }
  return unit;
}

int
text_take_unicode_escape (const char **at, const char *end)
{
  int unit = read_code_unit (*at, end);
  if (unit < 0)
    return -1;
  *at += 6;
  int low = read_code_unit (*at, end);
  if (unit >> 10 != 0xd800 >> 10 || low >> 10 != 0xdc00 >> 10)
    return unit;
  *at += 6;
  return 0x10000 + ((unit & 0x3ff) << 10 | (low & 0x3ff));
}
