#include "base/json-writer.h"

#include <math.h>

static bool
is_on_one_line (const JsonWriter *json)
{
  return json->style == JSON_LINES || json->row_depth != 0;
}

static void
new_line (JsonWriter *json)
{
  gsize indent = 2 * (gsize)json->depth;
  char *line = text_extend (json->out, 1 + indent);
  *line = '\n';
  memset (line + 1, ' ', indent);
}

/* Appends the comma after an item, or the colon after a key. */
static inline void
punctuate (JsonWriter *json, char mark)
{
  if (json->style == JSON_LINES)
    g_string_append_c (json->out, mark);
  else
    text_append (json->out, (char[]){ mark, ' ' }, 2);
}

static inline void
append_quoted (GString *out, const char *plain, gsize length)
{
  char *quoted = text_extend (out, length + 2);
  quoted[0] = quoted[length + 1] = '"';
  memcpy (quoted + 1, plain, length);
}

static void
begin_value (JsonWriter *json, const char *key)
{
  if (json->has_key || json->depth == 0)
    json->has_key = false;
  else if (!is_on_one_line (json))
    {
      if (!json->empty)
        g_string_append_c (json->out, ',');
      new_line (json);
    }
  else if (!json->empty)
    punctuate (json, ',');
  json->empty = false;

  if (key == NULL)
    return;
  append_quoted (json->out, key, strlen (key));
  punctuate (json, ':');
}

static void
open_container (JsonWriter *json, const char *key, char bracket, bool is_row)
{
  begin_value (json, key);
  g_string_append_c (json->out, bracket);
  json->depth++;
  json->empty = true;
  if (is_row && json->row_depth == 0)
    json->row_depth = json->depth;
}

static void
close_container (JsonWriter *json, char bracket)
{
  json->depth--;
  if (!json->empty && !is_on_one_line (json))
    new_line (json);
  g_string_append_c (json->out, bracket);
  json->empty = false;
  if (json->depth < json->row_depth)
    json->row_depth = 0;
  if (json->depth == 0)
    g_string_append_c (json->out, '\n');
}

void
json_open_object (JsonWriter *json, const char *key)
{
  open_container (json, key, '{', false);
}

void
json_open_row (JsonWriter *json, const char *key)
{
  open_container (json, key, '{', true);
}

void
json_close_object (JsonWriter *json)
{
  close_container (json, '}');
}

void
json_open_array (JsonWriter *json, const char *key)
{
  open_container (json, key, '[', false);
}

void
json_open_row_array (JsonWriter *json, const char *key)
{
  open_container (json, key, '[', true);
}

void
json_close_array (JsonWriter *json)
{
  close_container (json, ']');
}

static void
append_escaped (GString *out, const char *name)
{
  g_autofree char *text = text_repair (name);
  for (const char *p = text; *p != '\0'; p = g_utf8_next_char (p))
    {
      gunichar character = g_utf8_get_char (p);
      if (character == '"' || character == '\\')
        text_append (out, (char[]){ '\\', *p }, 2);
      else if (character == '\n')
        g_string_append (out, "\\n");
      else if (character == '\t')
        g_string_append (out, "\\t");
      else if (g_unichar_iscntrl (character))
        g_string_append_printf (out, "\\u%04x", character);
      else
        text_append (out, p, g_utf8_next_char (p) - p);
    }
}

void
json_put_string (JsonWriter *json, const char *key, const char *value)
{
  if (value == NULL)
    {
      json_put_null (json, key);
      return;
    }
  begin_value (json, key);
  gsize plain = text_plain_length (value);
  append_quoted (json->out, value, plain);
  if (value[plain] == '\0')
    return;
  append_escaped (g_string_truncate (json->out, json->out->len - 1), value + plain);
  g_string_append_c (json->out, '"');
}

void
json_put_key (JsonWriter *json, const char *name)
{
  json_put_string (json, NULL, name);
  punctuate (json, ':');
  json->has_key = true;
}

void
json_put_null (JsonWriter *json, const char *key)
{
  begin_value (json, key);
  text_append (json->out, "null", 4);
}

void
json_put_bool (JsonWriter *json, const char *key, bool value)
{
  begin_value (json, key);
  text_append (json->out, value ? "true" : "false", value ? 4 : 5);
}

void
json_put_integer (JsonWriter *json, const char *key, gint64 value)
{
  begin_value (json, key);
  text_append_integer (json->out, value);
}

void
json_put_size (JsonWriter *json, const char *key, Sum size)
{
  if (sum_to_size (size) == UNKNOWN)
    json_put_null (json, key);
  else
    json_put_integer (json, key, (gint64)size);
}

void
json_put_ratio (JsonWriter *json, const char *key, Sum dividend, Sum divisor)
{
  begin_value (json, key);
  if (ratio_is_known (dividend, divisor))
    text_append_ratio (json->out, dividend, divisor);
  else
    g_string_append (json->out, "null");
}

/* Uses the fewest digits that parse back to the same value, in any locale. */
static void
append_double (GString *out, double value)
{
  if (ABS (value) < 1e15 && value == (double)(gint64)value)
    {
      text_append_integer (out, (gint64)value);
      text_append (out, ".0", 2);
      return;
    }

  static const char *const formats[] = { "%.15g", "%.16g", "%.17g" };
  char buffer[G_ASCII_DTOSTR_BUF_SIZE];
  for (guint i = 0; i < G_N_ELEMENTS (formats); i++)
    if (g_ascii_strtod (g_ascii_formatd (buffer, sizeof buffer, formats[i], value), NULL) == value)
      break;
  g_string_append (out, buffer);
}

void
json_put_double (JsonWriter *json, const char *key, double value)
{
  begin_value (json, key);
  if (isfinite (value))
    append_double (json->out, value);
  else
    g_string_append (json->out, "null");
}
