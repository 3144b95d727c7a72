/* A reader for the syntax of metadata.properties, index_map and star_tree_index_map. This is the
 * syntax of Apache commons-configuration with legacy comma lists, not that of java.util.Properties.
 *
 * The files of a server repeat the same keys in the same order. So each key is decoded and
 * classified only once, and remembers which key followed it. Only one thread at a time may use a
 * key table. */
#pragma once

#include <glib.h>
#include <stdbool.h>

#define PROPERTIES_MAX_KEYS 1000000

typedef struct PropertyKey PropertyKey;

struct PropertyKey
{
  PropertyKey *successor;
  gpointer target; /* the classifier sets this and the next */
  guint32 field;   /* 0 if the key is to be skipped */
  guint32 length;
  char text[]; /* the key as it is in the file, followed by " =" */
};

/* Sets the field and the target of a key that is seen for the first time. @name is the key in
 * UTF-8. It contains no NUL, and the classifier may overwrite it. */
typedef void (*KeyClassifier) (PropertyKey *key, char *name, gpointer user_data);

/* The keys of one kind of file. */
typedef struct KeyTable KeyTable;

KeyTable *key_table_new (KeyClassifier classify, gpointer user_data);
void key_table_free (KeyTable *key_table);

guint key_table_count_keys (const KeyTable *key_table);

typedef struct
{
  const PropertyKey *key;
  const char *line;  /* the start of the line, which ends at the reader's position */
  const char *value; /* still escaped; valid until the next property is read */
  gsize length;
  /* the value points into the text, and is printable ASCII with no backslash or comma */
  bool plain;
} Property;

typedef struct
{
  KeyTable *key_table;
  const char *start;
  const char *at;
  const char *end;
  PropertyKey *last;
  GError *error; /* why reading stopped early; the caller must free it */
} PropertyReader;

/* @text must be followed by PROPERTIES_PADDING NUL bytes. */
PropertyReader properties_open (KeyTable *key_table, const char *text, gsize length);

/* Reads the next property without predicting its key. Returns false at the end or on an error. */
bool properties_read_line (PropertyReader *reader, Property *out);

/* Returns the first byte at or after @at that is a backslash, a comma, or not printable ASCII. */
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

/* Reads the next property whose key has a field. Returns false at the end or on an error. */
static inline bool
properties_next (PropertyReader *reader, Property *out)
{
  for (;;)
    {
      /* A line that has only the predicted key and a plain value needs no decoding. */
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

/* Calls @func for each element of the value's list. An element is UTF-8 and ends with a NUL, but it
 * may also contain NULs. */
void property_foreach_element (const Property *property, ElementFunc func, gpointer user_data);

/* Decodes the first element of the value into @scratch, and returns it. */
const char *property_decode_first (const Property *property, GString *scratch, gsize *out_length);

/* Like property_decode_first(), but it does not copy a plain value. The result may not end with a
 * NUL. */
static inline const char *
property_text (const Property *property, GString *scratch, gsize *out_length)
{
  if (G_UNLIKELY (!property->plain))
    return property_decode_first (property, scratch, out_length);
  *out_length = property->length;
  return property->value;
}

bool property_decode_number (const Property *property, gint64 *out_number);

/* Returns false if the value is not a decimal number that fits in 64 bits. */
static inline bool
property_number (const Property *property, gint64 *out_number)
{
  const guint64 ones = G_MAXUINT64 / 255;
  if (G_UNLIKELY (!property->plain || property->length > 2 * sizeof (guint64)))
    return property_decode_number (property, out_number);

  /* This converts up to eight digits at once in a 64-bit word. The last step has the last eight
   * digits, and the step before it has the others. */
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

/* Returns false if the value is not one of the words that Pinot accepts as true or false. */
static inline bool
property_boolean (const Property *property, bool *out_value)
{
  *out_value = property->length == 4;
  return (*out_value ? memcmp (property->value, "true", 4) == 0
                     : property->length == 5 && memcmp (property->value, "false", 5) == 0)
         || property_decode_boolean (property, out_value);
}

/* Stops the reader with the error "line N: @cause". @cause must not quote a value, because values
 * are customer data. */
void properties_fail (PropertyReader *reader, const char *line, const char *cause);

/* Appends @name as Pinot would write it in a key. */
void properties_append_key (GString *out, const char *name);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (KeyTable, key_table_free)
