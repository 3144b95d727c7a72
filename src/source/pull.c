#include "pull.h"

#include "base/error.h"
#include "base/text.h"

#include <errno.h>

#define BYTE_ORDER_MARK "\xEF\xBB\xBF"
#define DIGITS_THAT_FIT 18

void
pull_begin (Pull *pull, const char *text, gsize length)
{
  g_free (pull->fault);
  *pull = (Pull){ .at = text,
                  .end = text + length,
                  .key = "",
                  .key_buffer = pull->key_buffer ?: g_string_new (NULL),
                  .string_buffer = pull->string_buffer ?: g_string_new (NULL) };
}

void
pull_clear (Pull *pull)
{
  if (pull->key_buffer == NULL)
    return;
  g_string_free (pull->key_buffer, TRUE);
  g_string_free (pull->string_buffer, TRUE);
  g_free (pull->fault);
  *pull = (Pull){ 0 };
}

void
pull_fail (Pull *pull, const char *format, ...)
{
  if (pull->fault != NULL)
    return;
  va_list arguments;
  va_start (arguments, format);
  pull->fault = g_strdup_vprintf (format, arguments);
  va_end (arguments);
  pull->fault_at = pull->at;
  pull->at = pull->end;
}

bool
pull_check (const Pull *pull, GError **error)
{
  return pull->fault == NULL || fail (error, SEGSTAT_ERROR_MALFORMED, "%s", pull->fault);
}

static void
expected (Pull *pull, const char *what)
{
  if (pull->at == pull->end)
    pull_fail (pull, "the JSON is cut short");
  else if (pull->key_length == 0)
    pull_fail (pull, "expected %s", what);
  else
    pull_fail (pull, "expected %s after \"%.*s\"", what, (int)MIN (pull->key_length, 40),
               pull->key);
}

static inline char
peek (Pull *pull)
{
  const char *p = pull->at;
  while ((guchar)*p <= ' ' && (*p == ' ' || *p == '\n' || *p == '\r' || *p == '\t'))
    p++;
  pull->at = p;
  return *p;
}

static inline bool
accept (Pull *pull, char wanted)
{
  bool found = peek (pull) == wanted;
  pull->at += found;
  return found;
}

static inline bool
accept_word (Pull *pull, const char *word)
{
  bool found = peek (pull) == word[0] && strncmp (pull->at, word, strlen (word)) == 0;
  pull->at += found ? strlen (word) : 0;
  return found;
}

bool
pull_more (Pull *pull)
{
  while (accept_word (pull, BYTE_ORDER_MARK))
    ;
  pull->key_length = 0;
  return pull->at < pull->end;
}

/* Appends the escape at @p to @out. Returns what follows it, or NULL if it is no character. */
static const char *
decode_escape (const char *p, const char *end, GString *out)
{
  static const char letters[] = "\"\\/bfnrt", meanings[] = "\"\\/\b\f\n\r\t";
  const char *letter = p[1] != '\0' ? strchr (letters, p[1]) : NULL;
  if (letter != NULL)
    {
      g_string_append_c (out, meanings[letter - letters]);
      return p + 2;
    }

  int code = text_take_unicode_escape (&p, end);
  if (code <= 0 || !g_unichar_validate (code))
    return NULL;
  g_string_append_unichar (out, code);
  return p;
}

/* Reads on from inside a string to past its closing quote. */
static void
decode_string (Pull *pull, GString *out)
{
  g_string_truncate (out, 0);
  const char *p = pull->at;
  while (p != NULL && *p != '"' && (guchar)*p >= ' ')
    if (*p == '\\')
      p = decode_escape (p, pull->end, out);
    else
      g_string_append_c (out, *p++);

  if (p == pull->end)
    pull_fail (pull, "the JSON is cut short");
  else if (p == NULL || *p != '"')
    pull_fail (pull, "a string has a bad escape or a control character");
  else if (!g_utf8_validate_len (out->str, out->len, NULL))
    pull_fail (pull, "a string is not UTF-8");
  else
    pull->at = p + 1;
}

/* After the opening quote. Returns a plain string where it stands, and others in @buffer. */
static inline const char *
read_string (Pull *pull, GString *buffer, gsize *out_length)
{
  const char *start = pull->at;
  *out_length = text_plain_length (start);
  if (G_LIKELY (start[*out_length] == '"'))
    {
      pull->at += *out_length + 1;
      return start;
    }
  decode_string (pull, buffer);
  *out_length = buffer->len;
  return buffer->str;
}

const char *
pull_string (Pull *pull)
{
  if (!accept (pull, '"'))
    {
      if (!accept_word (pull, "null"))
        expected (pull, "a string");
      return NULL;
    }

  GString *buffer = pull->string_buffer;
  gsize length;
  const char *text = read_string (pull, buffer, &length);
  if (text == buffer->str)
    text_restore (buffer->str);
  else
    {
      buffer->len = 0;
      text_append (buffer, text, length);
    }
  return pull->fault == NULL ? buffer->str : NULL;
}

static inline void
open_container (Pull *pull, char bracket, const char *what)
{
  if (!accept (pull, bracket))
    expected (pull, what);
  else if (++pull->depth > PULL_MAX_DEPTH)
    pull_fail (pull, "the JSON is nested more than %d deep", PULL_MAX_DEPTH);
  pull->first = true;
}

static inline bool
next_in_container (Pull *pull, char closing)
{
  bool first = pull->first;
  pull->first = false;
  if (accept (pull, closing))
    {
      pull->depth--;
      return false;
    }
  if (!first && !accept (pull, ','))
    expected (pull, "a comma or a closing bracket");
  return pull->fault == NULL;
}

void
pull_object (Pull *pull)
{
  open_container (pull, '{', "an object");
}

bool
pull_member (Pull *pull)
{
  if (!next_in_container (pull, '}'))
    return false;
  if (accept (pull, '"'))
    pull->key = read_string (pull, pull->key_buffer, &pull->key_length);
  else
    expected (pull, "a member's name");
  if (!accept (pull, ':'))
    expected (pull, "a colon");
  return pull->fault == NULL;
}

void
pull_array (Pull *pull)
{
  open_container (pull, '[', "an array");
}

bool
pull_element (Pull *pull)
{
  return next_in_container (pull, ']');
}

static inline bool
is_digit (char c)
{
  return c >= '0' && c <= '9';
}

/* Returns what follows one or more digits, or NULL. */
static inline const char *
skip_digits (const char *p)
{
  if (!is_digit (*p))
    return NULL;
  while (is_digit (*p))
    p++;
  return p;
}

/* Moves past a number. Returns whether it is written with digits alone, sign aside. */
static inline bool
skip_number (Pull *pull, const char *what)
{
  const char *p = pull->at + (*pull->at == '-');
  const char *whole_end = p = *p == '0' ? p + 1 : skip_digits (p);
  if (p != NULL && *p == '.')
    p = skip_digits (p + 1);
  if (p != NULL && (*p == 'e' || *p == 'E'))
    p = skip_digits (p + 1 + (p[1] == '+' || p[1] == '-'));
  if (p == NULL)
    expected (pull, what);
  else
    pull->at = p;
  return p != NULL && p == whole_end;
}

/* For long numbers, and those with a fraction or an exponent. jq holds every number as a double, so
 * it rounds the largest 64-bit value up to 2^63. */
static bool
parse_unusual_integer (const char *start, bool digits_only, gint64 *out_value)
{
  errno = 0;
  *out_value = strtoll (start, NULL, 10);
  if (digits_only && errno == 0)
    return true;
  double value = g_ascii_strtod (start, NULL);
  if (value < -0x1p63 || value > 0x1p63)
    return false;
  *out_value = value == 0x1p63 ? G_MAXINT64 : (gint64)value;
  return (double)*out_value == value;
}

gint64
pull_integer (Pull *pull, gint64 min, gint64 max, gint64 if_null)
{
  if (accept_word (pull, "null"))
    return if_null;
  const char *start = pull->at;
  bool digits_only = skip_number (pull, "a number");
  if (pull->fault != NULL)
    return if_null;

  gint64 value = 0;
  bool whole = true;
  if (digits_only && *start != '-' && pull->at - start <= DIGITS_THAT_FIT)
    for (const char *p = start; p < pull->at; p++)
      value = value * 10 + (*p - '0');
  else
    whole = parse_unusual_integer (start, digits_only, &value);
  if (whole && value >= min && value <= max)
    return value;

  pull_fail (pull, "%.*s is not a whole number from %" G_GINT64_FORMAT " to %" G_GINT64_FORMAT,
             (int)MIN (pull->key_length, 40), pull->key, min, max);
  return if_null;
}

bool
pull_bool (Pull *pull)
{
  if (accept_word (pull, "true"))
    return true;
  if (!accept_word (pull, "false"))
    expected (pull, "true or false");
  return false;
}

void
pull_skip (Pull *pull)
{
  switch (peek (pull))
    {
    case '{':
      for (pull_object (pull); pull_member (pull);)
        pull_skip (pull);
      break;
    case '[':
      for (pull_array (pull); pull_element (pull);)
        pull_skip (pull);
      break;
    case '"':
      pull_string (pull);
      break;
    default:
      if (!accept_word (pull, "null") && !accept_word (pull, "true")
          && !accept_word (pull, "false"))
        skip_number (pull, "a value");
    }
}
