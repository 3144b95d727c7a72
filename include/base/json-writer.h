/* Appends JSON to a GString. The result is valid UTF-8 with every control character escaped, so it
 * is safe to show on a terminal. Each top-level value ends with a newline, and another may follow.
 *
 * Every @key is the program's own text, and is not escaped. It is NULL at the top, in an array, and
 * after json_put_key(). */
#pragma once

#include "base/text.h"

typedef enum
{
  JSON_INDENTED, /* for people */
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

/* A "row" is an object or array that stays on one line with all that is in it. */
void json_open_object (JsonWriter *json, const char *key);
void json_open_row (JsonWriter *json, const char *key);
void json_close_object (JsonWriter *json);
void json_open_array (JsonWriter *json, const char *key);
void json_open_row_array (JsonWriter *json, const char *key);
void json_close_array (JsonWriter *json);

/* The next value's key, for a name from disk. */
void json_put_key (JsonWriter *json, const char *name);

/* Any bytes, repaired by text_repair(). NULL is null. */
void json_put_string (JsonWriter *json, const char *key, const char *value);

void json_put_null (JsonWriter *json, const char *key);
void json_put_bool (JsonWriter *json, const char *key, bool value);
void json_put_integer (JsonWriter *json, const char *key, gint64 value);

/* A size, a count or a sum of them: null if UNKNOWN, or too large for 64 bits. */
void json_put_size (JsonWriter *json, const char *key, Sum size);

/* With two decimals; null unless ratio_is_known(). */
void json_put_ratio (JsonWriter *json, const char *key, Sum dividend, Sum divisor);

/* Null unless finite. */
void json_put_double (JsonWriter *json, const char *key, double value);
