/* The syntax of metadata.properties, index_map and star_tree_index_map: Apache
 * commons-configuration's, with legacy comma lists. It is not java.util.Properties.
 *
 * A server's files repeat the same keys in the same order, so each key is decoded and classified
 * once, and remembers the key that came after it. One thread at a time may use a key table. */
#pragma once

#include <glib.h>
#include <stdbool.h>

#define PROPERTIES_MAX_KEYS 1000000

typedef struct PropertyKey PropertyKey;

struct PropertyKey
{
  PropertyKey *successor;
  gpointer target; /* this and the next are the classifier's */
  guint32 field;   /* 0 for a key to pass over */
  guint32 length;
  char text[]; /* as the file spells it, then " =" */
};

/* Sets the field and target of a key seen for the first time. @name is its UTF-8 text, which holds
 * no NUL and which the classifier may overwrite. */
typedef void (*KeyClassifier) (PropertyKey *key, char *name, gpointer user_data);

/* The keys of one kind of file. */
typedef struct KeyTable KeyTable;

KeyTable *key_table_new (KeyClassifier classify, gpointer user_data);
void key_table_free (KeyTable *key_table);

guint key_table_count_keys (const KeyTable *key_table);

typedef struct
{
  const PropertyKey *key;
  const char *line;  /* where it starts in the text; it ends at the reader's position */
  const char *value; /* still escaped; valid until the next property is read */
  gsize length;
  bool plain; /* the value is printable ASCII with no backslash or comma, and lies in the text */
} Property;

typedef struct
{
  KeyTable *key_table;
  const char *start;
  const char *at;
  const char *end;
  PropertyKey *last;
  GError *error; /* why reading stopped early; the caller takes it */
} PropertyReader;

PropertyReader properties_open (KeyTable *key_table, const char *text, gsize length);

/* Reads any one property. false at the end, or with the reader's error set. */
bool properties_read_line (PropertyReader *reader, Property *out);

/* The first byte at or after @at that is not printable ASCII, or is a backslash or a comma. */
static inline const char *
properties_skip_plain (const char *at)
{
  const guint64 ones = G_MAXUINT64 / 255;
  for (;; at += sizeof (guint64))
    {
      guint64 word;
      memcpy (&word, at, sizeof word);
      word = GUINT64_FROM_LE (word);
      guint64 stops =
          word | (word - ones * ' ') | ((word ^ ones * '\\') - ones) | ((word ^ ones * ',') - ones);
      if ((stops &= ones * 0x80) != 0)
        return at + __builtin_ctzll (stops) / 8;
    }
}

/* The next property whose key has a field. false at the end, or with the reader's error set. */
static inline bool
properties_next (PropertyReader *reader, Property *out)
{
  for (;;)
    {
      /* A line that is just the expected key and a plain value needs no decoding. */
      PropertyKey *key = reader->last->successor;
      const char *line = reader->at;
      if (G_LIKELY (key->length <= (gsize)(reader->end - line)
                    && memcmp (line, key->text, key->length) == 0))
        {
          const char *value = line + key->length + 1;
          const char *end = properties_skip_plain (value);
          if (G_LIKELY (*end == '\n' && value[-1] == ' ' && value[0] != ' ' && end[-1] != ' '))
            {
              reader->at = end + 1;
              reader->last = key;
              if (key->field == 0)
                continue;
              *out = (Property){ key, line, value, end - value, true };
              return true;
            }
        }

      if (!properties_read_line (reader, out))
        return false;
      if (out->key->field != 0)
        return true;
    }
}

typedef void (*ElementFunc) (const char *element, gsize length, gpointer user_data);

/* Calls @func with each element of the value's list, as terminated UTF-8 that may hold NULs. */
void property_foreach_element (const Property *property, ElementFunc func, gpointer user_data);

/* The value as a scalar: its first element, which may be in @scratch and is not terminated. */
const char *property_decode_first (const Property *property, GString *scratch, gsize *out_length);

static inline const char *
property_text (const Property *property, GString *scratch, gsize *out_length)
{
  if (G_UNLIKELY (!property->plain))
    return property_decode_first (property, scratch, out_length);
  *out_length = property->length;
  return property->value;
}

bool property_decode_number (const Property *property, gint64 *out_number);

/* false if the value is not a decimal number that 64 bits hold. */
static inline bool
property_number (const Property *property, gint64 *out_number)
{
  const guint64 ones = G_MAXUINT64 / 255;
  if (G_UNLIKELY (!property->plain || property->length > 2 * sizeof (guint64)))
    return property_decode_number (property, out_number);

  /* Eight digits at a time, in one word: first those that are left over, then the last eight. */
  guint64 number = 0, invalid = 0;
  const char *at = property->value, *end = at + property->length;
  for (gsize count = (property->length - 1) % 8 + 1; at < end; at += count, count = 8)
    {
      guint64 digits;
      memcpy (&digits, at, sizeof digits);
      digits = (GUINT64_FROM_LE (digits) ^ ones * '0') << (8 - count) * 8;
      invalid |= (digits | (digits + ones * 6)) & ones * 0xf0;
      digits = (digits * (10 << 8 | 1)) >> 8 & 0x00ff00ff00ff00ff;
      digits = (digits * (100 << 16 | 1)) >> 16 & 0x0000ffff0000ffff;
      number = number * 100000000 + ((digits * ((guint64)10000 << 32 | 1)) >> 32);
    }
  *out_number = number;
  return invalid == 0 || property_decode_number (property, out_number);
}

bool property_decode_boolean (const Property *property, bool *out_value);

/* false if the value is none of the words that Pinot takes for true or false. */
static inline bool
property_boolean (const Property *property, bool *out_value)
{
  *out_value = property->length == 4;
  return (*out_value ? memcmp (property->value, "true", 4) == 0
                     : property->length == 5 && memcmp (property->value, "false", 5) == 0)
         || property_decode_boolean (property, out_value);
}

/* Stops the reader with "line N: @cause". Values are customer data: @cause must quote none. */
void properties_fail (PropertyReader *reader, const char *line, const char *cause);

/* Appends @name as Pinot would write it in a key. */
void properties_append_key (GString *out, const char *name);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (KeyTable, key_table_free)
