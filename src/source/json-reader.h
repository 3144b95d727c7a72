/* A strict JSON reader that returns one value at a time and builds no tree.
 *
 * A cluster has gigabytes of stats.json objects. json-glib is too slow for them, because it
 * allocates a node for every value, and it has no limit on nesting.
 *
 * The reader keeps its first error. After an error, every loop ends and every value is null, so a
 * caller needs to check only once, at the end. One thread at a time may use a reader. */
#pragma once

#include <glib.h>
#include <stdbool.h>

#define JSON_MAX_DEPTH 64

typedef struct
{
  const char *at;
  const char *end;
  const char *key; /* of the current member; it does not end in NUL */
  gsize key_length;
  guint depth;
  bool first; /* nothing in the innermost object or array has been read yet */
  GString *key_buffer;
  GString *string_buffer;
  char *error;
  const char *error_at;
} JsonReader;

/* Starts reading @text. @json must be zeroed or used before, and text[length] must be NUL. */
void json_reader_begin (JsonReader *json, const char *text, gsize length);
void json_reader_clear (JsonReader *json);

/* Skips white space and byte order marks between top-level values. Returns whether more follows. */
bool json_reader_more (JsonReader *json);

/* Records an error, unless there is one already. */
void json_reader_fail (JsonReader *json, const char *format, ...) G_GNUC_PRINTF (2, 3);
bool json_reader_check (const JsonReader *json, GError **error);

/* The body of each of these loops must read or skip exactly one value:
 *
 *   for (json_enter_object (json); json_next_member (json);)
 *   for (json_enter_array (json); json_next_element (json);)
 */
void json_enter_object (JsonReader *json);
bool json_next_member (JsonReader *json);
void json_enter_array (JsonReader *json);
bool json_next_element (JsonReader *json);

static inline bool
json_key_is (const JsonReader *json, const char *key)
{
  return json->key_length == strlen (key) && memcmp (json->key, key, strlen (key)) == 0;
}

/* Returns: (nullable): a string after text_restore(). It is valid until the next one is read. */
const char *json_read_string (JsonReader *json);

/* Returns: a whole number from @min to @max, in any notation, or @if_null for null. */
gint64 json_read_integer (JsonReader *json, gint64 min, gint64 max, gint64 if_null);

bool json_read_bool (JsonReader *json);
void json_skip (JsonReader *json);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (JsonReader, json_reader_clear)
