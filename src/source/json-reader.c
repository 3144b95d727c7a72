#include "json-reader.h"

#include "base/error.h"
#include "base/text.h"

#include <errno.h>

#define BYTE_ORDER_MARK "\xEF\xBB\xBF"
#define DIGITS_THAT_FIT 18

void
json_reader_begin (JsonReader *json, const char *text, gsize length)
{
  g_free (json->error);
  *json = (JsonReader){ .at = text,
                        .end = text + length,
                        .key = "",
                        .key_buffer = json->key_buffer ?: g_string_new (NULL),
                        .string_buffer = json->string_buffer ?: g_string_new (NULL) };
}

void
json_reader_clear (JsonReader *json)
{
  if (json->key_buffer == NULL)
    return;
  g_string_free (json->key_buffer, true);
  g_string_free (json->string_buffer, true);
  g_free (json->error);
  *json = (JsonReader){ 0 };
}

void
json_reader_fail (JsonReader *json, const char *format, ...)
{
  if (json->error != NULL)
    return;
  va_list arguments;
  va_start (arguments, format);
  json->error = g_strdup_vprintf (format, arguments);
  va_end (arguments);
  json->error_at = json->at;
  json->at = json->end;
}

bool
json_reader_check (const JsonReader *json, GError **error)
{
  return json->error == NULL || fail (error, SEGSTAT_ERROR_MALFORMED, "%s", json->error);
}

static void
expected (JsonReader *json, const char *what)
{
  if (json->at == json->end)
    json_reader_fail (json, "the JSON is cut short");
  else if (json->key_length == 0)
    json_reader_fail (json, "expected %s", what);
  else
    json_reader_fail (json, "expected %s after \"%.*s\"", what, (int)MIN (json->key_length, 40),
                      json->key);
}

static inline char
peek (JsonReader *json)
{
  const char *p = json->at;
  while ((guchar)*p <= ' ' && (*p == ' ' || *p == '\n' || *p == '\r' || *p == '\t'))
    p++;
  json->at = p;
  return *p;
}

static inline bool
accept (JsonReader *json, char wanted)
{
  bool found = peek (json) == wanted;
  json->at += found;
  return found;
}

static inline bool
accept_word (JsonReader *json, const char *word)
{
  bool found = peek (json) == word[0] && strncmp (json->at, word, strlen (word)) == 0;
  json->at += found ? strlen (word) : 0;
  return found;
}

bool
json_reader_more (JsonReader *json)
{
  while (accept_word (json, BYTE_ORDER_MARK))
    ;
  json->key_length = 0;
  return json->at < json->end;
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

/* Reads the rest of a string, including its closing quote. */
static void
decode_string (JsonReader *json, GString *out)
{
  g_string_truncate (out, 0);
  const char *p = json->at;
  while (p != NULL && *p != '"' && (guchar)*p >= ' ')
    if (*p == '\\')
      p = decode_escape (p, json->end, out);
    else
      g_string_append_c (out, *p++);

  if (p == json->end)
    json_reader_fail (json, "the JSON is cut short");
  else if (p == NULL || *p != '"')
    json_reader_fail (json, "a string has a bad escape or a control character");
  else if (!g_utf8_validate_len (out->str, out->len, NULL))
    json_reader_fail (json, "a string is not UTF-8");
  else
    json->at = p + 1;
}

/* Call it after the opening quote. A plain string is returned in place, and others in @buffer. */
static inline const char *
read_string (JsonReader *json, GString *buffer, gsize *out_length)
{
  const char *start = json->at;
  *out_length = text_plain_length (start);
  if (G_LIKELY (start[*out_length] == '"'))
    {
      json->at += *out_length + 1;
      return start;
    }
  decode_string (json, buffer);
  *out_length = buffer->len;
  return buffer->str;
}

const char *
json_read_string (JsonReader *json)
{
  if (!accept (json, '"'))
    {
      if (!accept_word (json, "null"))
        expected (json, "a string");
      return NULL;
    }

  GString *buffer = json->string_buffer;
  gsize length;
  const char *text = read_string (json, buffer, &length);
  if (text == buffer->str)
    text_restore (buffer->str);
  else
    {
      buffer->len = 0;
      text_append (buffer, text, length);
    }
  return json->error == NULL ? buffer->str : NULL;
}

static inline void
open_container (JsonReader *json, char bracket, const char *what)
{
  if (!accept (json, bracket))
    expected (json, what);
  else if (++json->depth > JSON_MAX_DEPTH)
    json_reader_fail (json, "the JSON is nested more than %d deep", JSON_MAX_DEPTH);
  json->first = true;
}

static inline bool
next_in_container (JsonReader *json, char closing)
{
  bool first = json->first;
  json->first = false;
  if (accept (json, closing))
    {
      json->depth--;
      return false;
    }
  if (!first && !accept (json, ','))
    expected (json, "a comma or a closing bracket");
  return json->error == NULL;
}

void
json_enter_object (JsonReader *json)
{
  open_container (json, '{', "an object");
}

bool
json_next_member (JsonReader *json)
{
  if (!next_in_container (json, '}'))
    return false;
  if (accept (json, '"'))
    json->key = read_string (json, json->key_buffer, &json->key_length);
  else
    expected (json, "a member's name");
  if (!accept (json, ':'))
    expected (json, "a colon");
  return json->error == NULL;
}

void
json_enter_array (JsonReader *json)
{
  open_container (json, '[', "an array");
}

bool
json_next_element (JsonReader *json)
{
  return next_in_container (json, ']');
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

/* Moves past a number. Returns whether it has neither a fraction nor an exponent. */
static inline bool
skip_number (JsonReader *json, const char *what)
{
  const char *p = json->at + (*json->at == '-');
  const char *whole_end = p = *p == '0' ? p + 1 : skip_digits (p);
  if (p != NULL && *p == '.')
    p = skip_digits (p + 1);
  if (p != NULL && (*p == 'e' || *p == 'E'))
    p = skip_digits (p + 1 + (p[1] == '+' || p[1] == '-'));
  if (p == NULL)
    expected (json, what);
  else
    json->at = p;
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
json_read_integer (JsonReader *json, gint64 min, gint64 max, gint64 if_null)
{
  if (accept_word (json, "null"))
    return if_null;
  const char *start = json->at;
  bool digits_only = skip_number (json, "a number");
  if (json->error != NULL)
    return if_null;

  gint64 value = 0;
  bool whole = true;
  if (digits_only && *start != '-' && json->at - start <= DIGITS_THAT_FIT)
    for (const char *p = start; p < json->at; p++)
      value = value * 10 + (*p - '0');
  else
    whole = parse_unusual_integer (start, digits_only, &value);
  if (whole && value >= min && value <= max)
    return value;

  json_reader_fail (json,
                    "%.*s is not a whole number from %" G_GINT64_FORMAT " to %" G_GINT64_FORMAT,
                    (int)MIN (json->key_length, 40), json->key, min, max);
  return if_null;
}

bool
json_read_bool (JsonReader *json)
{
  if (accept_word (json, "true"))
    return true;
  if (!accept_word (json, "false"))
    expected (json, "true or false");
  return false;
}

void
json_skip (JsonReader *json)
{
  switch (peek (json))
    {
    case '{':
      for (json_enter_object (json); json_next_member (json);)
        json_skip (json);
      break;
    case '[':
      for (json_enter_array (json); json_next_element (json);)
        json_skip (json);
      break;
    case '"':
      json_read_string (json);
      break;
    default:
      if (!accept_word (json, "null") && !accept_word (json, "true")
          && !accept_word (json, "false"))
        skip_number (json, "a value");
    }
}
