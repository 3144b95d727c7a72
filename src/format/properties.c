#include "properties.h"

#include "base/error.h"
#include "base/text.h"

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

struct KeyTable
{
  KeyClassifier classify;
  gpointer user_data;
  GHashTable *keys;   /* by their text */
  PropertyKey *first; /* a placeholder that predicts a file's first key, and matches no line */
  GString *line;
  GString *scratch;
};

typedef struct
{
  const char *start;
  const char *end;
} Span;

KeyTable *
key_table_new (KeyClassifier classify, gpointer user_data)
{
  KeyTable *key_table = g_new (KeyTable, 1);
  *key_table = (KeyTable){ classify,
                           user_data,
                           g_hash_table_new_full (g_str_hash, g_str_equal, NULL, g_free),
                           g_new0 (PropertyKey, 1),
                           g_string_new (NULL),
                           g_string_new (NULL) };
  *key_table->first = (PropertyKey){ .successor = key_table->first, .length = G_MAXUINT32 };
  return key_table;
}

void
key_table_free (KeyTable *key_table)
{
  g_hash_table_unref (key_table->keys);
  g_free (key_table->first);
  g_string_free (key_table->line, true);
  g_string_free (key_table->scratch, true);
  g_free (key_table);
}

guint
key_table_count_keys (const KeyTable *key_table)
{
  return g_hash_table_size (key_table->keys);
}

PropertyReader
properties_open (KeyTable *key_table, const char *text, gsize length)
{
  gsize mark = g_str_has_prefix (text, BYTE_ORDER_MARK) ? strlen (BYTE_ORDER_MARK) : 0;
  return (PropertyReader){ key_table, text, text + mark, text + length, key_table->first, NULL };
}

void
properties_fail (PropertyReader *reader, const char *line, const char *cause)
{
  guint number = 1;
  for (const char *at = reader->start; at < line; at++)
    number += *at == '\n' || (*at == '\r' && at[1] != '\n');
  if (reader->error == NULL)
    fail (&reader->error, SEGSTAT_ERROR_MALFORMED, "line %u: %s", number, cause);
  reader->at = reader->end;
}

static Span
trim (Span span)
{
  while (span.start < span.end && (guint8)span.start[0] <= ' ')
    span.start++;
  while (span.start < span.end && (guint8)span.end[-1] <= ' ')
    span.end--;
  return span;
}

/* Returns the next line that is not empty and not a comment, trimmed. At the end of the text, the
 * result is empty. */
static Span
take_physical_line (PropertyReader *reader, const char **out_start)
{
  while (reader->at < reader->end)
    {
      Span line = { *out_start = reader->at, reader->at };
      while (*(line.end = properties_skip_plain (line.end)) != '\n' && *line.end != '\r'
             && line.end < reader->end)
        line.end++;
      reader->at = MIN (line.end + 1 + (line.end[0] == '\r' && line.end[1] == '\n'), reader->end);
      line = trim (line);
      if (line.start < line.end && *line.start != '#' && *line.start != '!')
        return line;
    }
  return (Span){ reader->end, reader->end };
}

static bool
continues (Span line)
{
  const char *at = line.end;
  while (at > line.start && at[-1] == '\\')
    at--;
  return (line.end - at) % 2 == 1;
}

static bool
take_logical_line (PropertyReader *reader, const char **out_start, Span *out_line)
{
  Span line = take_physical_line (reader, out_start);
  if (!continues (line))
    {
      *out_line = line;
      return line.start < line.end;
    }

  GString *joined = g_string_truncate (reader->key_table->line, 0);
  for (const char *unused; continues (line); line = take_physical_line (reader, &unused))
    g_string_append_len (joined, line.start, line.end - line.start - 1);
  g_string_append_len (joined, line.start, line.end - line.start);
  *out_line = (Span){ joined->str, joined->str + joined->len };
  return line.start < line.end;
}

/* Sets @out to @text without its escapes, in UTF-8. A backslash before an ordinary character is
 * dropped in a key, but kept in a value. */
static bool
unescape (Span text, bool is_key, GString *out)
{
  static const char letters[] = "tnrfb", controls[] = "\t\n\r\f\b";
  bool latin_1 = !g_utf8_validate_len (text.start, text.end - text.start, NULL);

  g_string_truncate (out, 0);
  for (const char *at = text.start; at < text.end;)
    {
      if (at[0] == '\\' && at + 1 < text.end)
        {
          const char *letter = at[1] != '\0' ? strchr (letters, at[1]) : NULL;
          if (at[1] == 'u')
            {
              int code = text_take_unicode_escape (&at, text.end);
              if (code < 0)
                return false;
              g_string_append_unichar (out, g_unichar_validate (code) ? code : 0xfffd);
              continue;
            }
          if (letter != NULL)
            {
              g_string_append_c (out, controls[letter - letters]);
              at += 2;
              continue;
            }
          if (!is_key && (at[1] == '\0' || strchr ("\\:=#!'\"", at[1]) == NULL))
            g_string_append_c (out, '\\');
          at++;
        }
      if (latin_1)
        g_string_append_unichar (out, (guint8)*at++);
      else
        g_string_append_c (out, *at++);
    }
  return true;
}

static bool
is_space (char c)
{
  return g_ascii_isspace (c) || c == '\v';
}

static const char *
skip_spaces (const char *at, const char *end)
{
  while (at < end && is_space (*at))
    at++;
  return at;
}

static void
split_line (Span line, Span *out_key, Span *out_value)
{
  const char *at = line.start;
  while (at < line.end && *at != '=' && *at != ':' && !is_space (*at))
    at += *at == '\\' && at + 1 < line.end ? 2 : 1;
  *out_key = (Span){ line.start, at };

  at = skip_spaces (at, line.end);
  if (at < line.end && (*at == '=' || *at == ':'))
    at++;
  *out_value = trim ((Span){ at, line.end });
}

/* Returns NULL and sets *@out_cause if the key makes the file invalid. */
static PropertyKey *
find_key (KeyTable *key_table, Span spelling, const char **out_cause)
{
  GString *text = g_string_truncate (key_table->scratch, 0);
  g_string_append (g_string_append_len (text, spelling.start, spelling.end - spelling.start), " =");
  *out_cause = "a key holds a NUL byte: this is not text";
  if (strlen (text->str) != text->len)
    return NULL;

  PropertyKey *key = g_hash_table_lookup (key_table->keys, text->str);
  if (key != NULL)
    return key;
  *out_cause = "more than " G_STRINGIFY (PROPERTIES_MAX_KEYS) " keys";
  if (key_table_count_keys (key_table) >= PROPERTIES_MAX_KEYS)
    return NULL;

  key = g_malloc (sizeof *key + text->len + 1);
  *key = (PropertyKey){ .successor = key_table->first, .length = text->len };
  memcpy (key->text, text->str, text->len + 1);
  *out_cause = "a key has a malformed \\u escape";
  if (!unescape (spelling, true, text))
    {
      g_free (key);
      return NULL;
    }
  g_hash_table_insert (key_table->keys, key->text, key);
  if (strlen (text->str) == text->len)
    key_table->classify (key, text->str, key_table->user_data);
  return key;
}

bool
properties_read_line (PropertyReader *reader, Property *out)
{
  const char *start, *cause;
  Span line, spelling, value;
  if (!take_logical_line (reader, &start, &line))
    return false;
  split_line (line, &spelling, &value);

  PropertyKey *key = find_key (reader->key_table, spelling, &cause);
  gsize length = value.end - value.start;
  if (key != NULL && memchr (value.start, '\\', length) != NULL
      && !unescape (value, false, reader->key_table->scratch))
    {
      key = NULL;
      cause = "a value has a malformed \\u escape";
    }
  if (key == NULL)
    {
      properties_fail (reader, start, cause);
      return false;
    }

  reader->last = reader->last->successor = key;
  *out = (Property){ key, start, value.start, length, false };
  return true;
}

/* Copies the element at *@at to @element, and moves *@at past its comma. Returns whether another
 * element follows. */
static bool
take_element (const char **at, const char *end, GString *element)
{
  g_string_truncate (element, 0);
  const char *next = *at;
  for (; next < end && *next != ','; next++)
    {
      next += *next == '\\' && next + 1 < end && (next[1] == ',' || next[1] == '\\');
      g_string_append_c (element, *next);
    }
  Span trimmed = trim ((Span){ element->str, element->str + element->len });
  g_string_truncate (element, trimmed.end - element->str);
  g_string_erase (element, 0, trimmed.start - element->str);
  *at = next + 1;
  return next < end;
}

/* Returns: (transfer full): the unescaped value. The reader has already checked its escapes. */
static GString *
unescape_value (const Property *property, bool *out_is_list)
{
  GString *text = g_string_sized_new (property->length);
  unescape ((Span){ property->value, property->value + property->length }, false, text);
  *out_is_list = memchr (text->str, ',', text->len) != NULL;
  return text;
}

void
property_foreach_element (const Property *property, ElementFunc func, gpointer user_data)
{
  bool more;
  g_autoptr (GString) text = unescape_value (property, &more);
  if (!more)
    func (text->str, text->len, user_data);

  g_autoptr (GString) element = g_string_new (NULL);
  for (const char *at = text->str; more;)
    {
      more = take_element (&at, text->str + text->len, element);
      func (element->str, element->len, user_data);
    }
}

const char *
property_decode_first (const Property *property, GString *scratch, gsize *out_length)
{
  bool is_list;
  g_autoptr (GString) text = unescape_value (property, &is_list);
  const char *at = text->str;
  if (is_list)
    take_element (&at, text->str + text->len, scratch);
  else
    g_string_append_len (g_string_truncate (scratch, 0), text->str, text->len);
  *out_length = scratch->len;
  return scratch->str;
}

bool
property_decode_number (const Property *property, gint64 *out_number)
{
  g_autoptr (GString) text = g_string_new_len (property->value, property->length);
  gsize length = text->len;
  if (!property->plain)
    property_decode_first (property, text, &length);
  return strlen (text->str) == length && text_to_integer (text->str, out_number);
}

bool
property_decode_boolean (const Property *property, bool *out_value)
{
  static const char *const words[] = {
    "true", "false", "yes", "no", "on", "off", "t", "f", "y", "n"
  };
  g_autoptr (GString) text = g_string_new (NULL);
  gsize length;
  property_decode_first (property, text, &length);
  for (gsize i = 0; i < G_N_ELEMENTS (words); i++)
    if (length == strlen (words[i]) && g_ascii_strcasecmp (text->str, words[i]) == 0)
      {
        *out_value = i % 2 == 0;
        return true;
      }
  return false;
}

void
properties_append_key (GString *out, const char *name)
{
  /* Escapes are used because a JVM reads them in the same way in every character set. */
  for (const char *at = name; *at != '\0'; at = g_utf8_next_char (at))
    {
      gunichar c = g_utf8_get_char (at);
      if (c > 0xffff)
        g_string_append_printf (out, "\\u%04X\\u%04X", 0xd7c0 + (c >> 10), 0xdc00 + (c & 0x3ff));
      else if (c < ' ' || c > '~')
        g_string_append_printf (out, "\\u%04X", c);
      else
        g_string_append_c (strchr (" :=\\", c) != NULL ? g_string_append_c (out, '\\') : out, c);
    }
}
