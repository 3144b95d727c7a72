/* A strict JSON reader that hands out one value at a time and builds nothing.
 *
 * It exists for stats.json objects, of which a cluster has gigabytes. json-glib allocates a node
 * for every value, and reads them slower than jq does. It also recurses without a limit, so text
 * goes through pull_skip() before json-glib sees it.
 *
 * The first fault sticks: after it every loop ends and every value is null, so a caller checks
 * once, with pull_check(). One thread at a time may use a reader. */
#pragma once

#include <glib.h>
#include <stdbool.h>

#define PULL_MAX_DEPTH 64

typedef struct
{
  const char *at;
  const char *end;
  const char *key; /* of the current member; not terminated */
  gsize key_length;
  guint depth;
  bool first; /* nothing has been read of the innermost container */
  GString *key_buffer;
  GString *string_buffer;
  char *fault;
  const char *fault_at;
} Pull;

/* Points @pull, which is zeroed or was used before, at @text. text[length] must be NUL. */
void pull_begin (Pull *pull, const char *text, gsize length);
void pull_clear (Pull *pull);

/* Between top-level values: skips white space and byte order marks, and says if more follows. */
bool pull_more (Pull *pull);

/* for (pull_object (pull); pull_member (pull);) must read or skip one value each time round. */
void pull_object (Pull *pull);
bool pull_member (Pull *pull);

static inline bool
pull_key_is (const Pull *pull, const char *key)
{
  return pull->key_length == strlen (key) && memcmp (pull->key, key, strlen (key)) == 0;
}

/* for (pull_array (pull); pull_element (pull);) likewise. */
void pull_array (Pull *pull);
bool pull_element (Pull *pull);

/* Returns: (nullable): a string, through text_restore(), which lasts until the next is read. */
const char *pull_string (Pull *pull);

/* A whole number from @min to @max, however it is spelled, or @if_null. */
gint64 pull_integer (Pull *pull, gint64 min, gint64 max, gint64 if_null);

bool pull_bool (Pull *pull);
void pull_skip (Pull *pull);

/* Records a fault, unless there is one. */
void pull_fail (Pull *pull, const char *format, ...) G_GNUC_PRINTF (2, 3);

bool pull_check (const Pull *pull, GError **error);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Pull, pull_clear)
