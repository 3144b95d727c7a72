/* Appends JSON to a GString. The result is valid UTF-8 with every control character escaped, so it
 * is safe to show on a terminal. Each top-level object or array ends with a newline, and another
 * may follow it.
 *
 * A @key is not escaped, so it must be the program's own text. Pass NULL as the @key for a
 * top-level value, for an element of an array, and after json_put_key(). */
#pragma once

#include "base/text.h"

typedef enum
{
  JSON_INDENTED, /* for people to read */
  JSON_LINES,    /* each top-level value on one line, with no spaces */
} JsonStyle;

typedef struct
{
  GString *out;
  JsonStyle style;
  guint depth;
  guint row_depth; /* the depth inside the outermost open row, or 0 */
  bool empty;      /* nothing is in the innermost container yet */
  bool has_key;
} JsonWriter;

static inline JsonWriter
json_writer (GString *out, JsonStyle style)
{
  return (JsonWriter){ .out = out, .style = style };
}

/* A "row" is an object or array that is written on one line, with all its contents. */
void json_open_object (JsonWriter *json, const char *key);
void json_open_row (JsonWriter *json, const char *key);
void json_close_object (JsonWriter *json);
void json_open_array (JsonWriter *json, const char *key);
void json_open_row_array (JsonWriter *json, const char *key);
void json_close_array (JsonWriter *json);

/* Writes the key of the next value, and escapes it. Use it for names that come from the disk. */
void json_put_key (JsonWriter *json, const char *name);

/* @value may hold any bytes, which are escaped as in text_repair(). NULL is written as null. */
void json_put_string (JsonWriter *json, const char *key, const char *value);

void json_put_null (JsonWriter *json, const char *key);
void json_put_bool (JsonWriter *json, const char *key, bool value);
void json_put_integer (JsonWriter *json, const char *key, gint64 value);

/* Writes a size, a count or a sum. It writes null if that is UNKNOWN or does not fit in 64 bits. */
void json_put_size (JsonWriter *json, const char *key, Sum size);

/* Writes the ratio with two decimals, or null if ratio_is_known() is false. */
void json_put_ratio (JsonWriter *json, const char *key, Sum dividend, Sum divisor);

/* Writes null if @value is infinite or NaN. */
void json_put_double (JsonWriter *json, const char *key, double value);
