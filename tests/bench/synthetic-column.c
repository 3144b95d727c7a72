#include "synthetic-column.h"

#include <stdio.h>

#define MAX_CARDINALITY 32
#define LONGEST_STRING 14
#define MAX_VALUES_PER_ROW 3
#define IDS_PER_CHUNK 2048

static const char *const subjects[] = { "Booking", "Driver",  "Dropoff", "Fare",
                                        "Fleet",   "Payment", "Pickup",  "Rider",
                                        "Route",   "Surge",   "Vehicle", "Weather" };
static const char *const traits[] = { "Category",  "CityName", "StatusCode", "Duration",
                                      "AvgRating", "Provider", "ZoneID" };

typedef struct
{
  guint rows;
  guint entries;
  guint cardinality;
  guint bits;
  bool sorted;
  guint shortest;
  guint longest;
  char min[24];
  char max[24];
} ColumnValues;

static int
compare_names (gconstpointer a, gconstpointer b)
{
  return strcmp (((const ColumnSpec *)a)->name, ((const ColumnSpec *)b)->name);
}

GArray *
synthetic_schema_new (guint count)
{
  const guint plain_names = G_N_ELEMENTS (subjects) * G_N_ELEMENTS (traits);
  GArray *schema = g_array_new (false, false, sizeof (ColumnSpec));
  for (guint i = 0; i < count; i++)
    {
      ColumnSpec spec = { .data_type = "INT",
                          .width = 4,
                          .max_cardinality = i % 8 == 7 ? 1 : 4 + i * 11 % (MAX_CARDINALITY - 3),
                          .multi_value = i % 9 == 4,
                          .inverted = i % 42 == 2 };
      if (i % 14 == 0)
        spec.data_type = "LONG", spec.width = 8;
      else if (i % 14 > 10)
        spec.data_type = "STRING", spec.width = 0;

      /* With a precision of 0, the number 0 prints nothing. So the first names have no number. */
      g_snprintf (spec.name, sizeof spec.name, "%s%s%.0u", subjects[i % G_N_ELEMENTS (subjects)],
                  traits[i % plain_names / G_N_ELEMENTS (subjects)], i / plain_names);
      g_array_append_val (schema, spec);
    }
  g_array_sort (schema, compare_names);
  return schema;
}

void
append_big_endian (GString *out, guint64 value, guint width)
{
  while (width-- > 0)
    g_string_append_c (out, (char)(value >> 8 * width));
}

static void
generate_numbers (ColumnValues *column, guint width, GRand *random, GString *out)
{
  gint64 value = g_rand_int_range (random, -500, 200000);
  g_snprintf (column->min, sizeof column->min, "%" G_GINT64_FORMAT, value);
  for (guint id = 0; id < column->cardinality; id++)
    {
      value += id > 0 ? g_rand_int_range (random, 1, 900) : 0;
      append_big_endian (out, value, width);
    }
  g_snprintf (column->max, sizeof column->max, "%" G_GINT64_FORMAT, value);
}

/* The first two letters count upwards, which keeps the dictionary sorted. */
static void
generate_strings (ColumnValues *column, GRand *random, GString *out)
{
  char values[MAX_CARDINALITY][LONGEST_STRING + 1] = { 0 };
  column->shortest = LONGEST_STRING;
  for (guint id = 0; id < column->cardinality; id++)
    {
      guint length = g_rand_int_range (random, 3, LONGEST_STRING + 1);
      values[id][0] = 'A' + id / 26;
      values[id][1] = 'a' + id % 26;
      for (guint i = 2; i < length; i++)
        values[id][i] = g_rand_int_range (random, 'a', 'z' + 1);
      column->shortest = MIN (column->shortest, length);
      column->longest = MAX (column->longest, length);
    }
  for (guint id = 0; id < column->cardinality; id++)
    g_string_append_len (out, values[id], column->longest);
  g_strlcpy (column->min, values[0], sizeof column->min);
  g_strlcpy (column->max, values[column->cardinality - 1], sizeof column->max);
}

/* Appends @count bits of zeros, padded to a byte, and returns where they start. */
static guint8 *
append_bits (GString *out, gsize count)
{
  gsize start = out->len;
  g_string_set_size (out, start + (count + 7) / 8);
  return memset (out->str + start, 0, out->len - start);
}

static void
set_bit (guint8 *bits, gsize position, bool value)
{
  bits[position / 8] |= value << (7 - position % 8);
}

static void
generate_ids (const ColumnValues *column, GRand *random, GString *out)
{
  guint8 *bits = append_bits (out, column->entries * column->bits);
  for (guint i = 0; i < column->entries; i++)
    {
      /* Every dictionary entry is used, and the order is not ascending. */
      guint id = i < column->cardinality ? column->cardinality - 1 - i
                                         : g_rand_int (random) % column->cardinality;
      for (guint bit = 0; bit < column->bits; bit++)
        set_bit (bits, i * column->bits + bit, id >> (column->bits - 1 - bit) & 1);
    }
}

static void
append_runs (const ColumnValues *column, GString *out)
{
  for (guint id = 0; id < column->cardinality; id++)
    {
      append_big_endian (out, id * column->rows / column->cardinality, 4);
      append_big_endian (out, (id + 1) * column->rows / column->cardinality - 1, 4);
    }
}

/* The rows hold 1, 2, 3, 1, 2, 3... values, and fit one chunk. */
static void
append_row_starts (ColumnValues *column, GString *out)
{
  g_assert (column->rows * MAX_VALUES_PER_ROW <= IDS_PER_CHUNK);
  append_big_endian (out, 0, 4);

  column->entries = 0;
  for (guint row = 0; row < column->rows; row++)
    column->entries += 1 + row % MAX_VALUES_PER_ROW;
  guint8 *bits = append_bits (out, column->entries);
  for (guint row = 0, start = 0; row < column->rows; start += 1 + row++ % MAX_VALUES_PER_ROW)
    set_bit (bits, start, true);
}

static void
append_key (GString *out, const ColumnSpec *spec, const char *key, const char *value)
{
  const char *parts[] = { "column.", spec->name, ".", key, " = ", value, "\n" };
  for (gsize i = 0; i < G_N_ELEMENTS (parts); i++)
    g_string_append (out, parts[i]);
}

static void
append_number_key (GString *out, const ColumnSpec *spec, const char *key, guint value)
{
  char text[16];
  snprintf (text, sizeof text, "%u", value);
  append_key (out, spec, key, text);
}

/* Appends the keys that Pinot 1.6 writes. The value sizes of strings are left out, so that segstat
 * must compute them. */
static void
append_keys (GString *out, const ColumnSpec *spec, const ColumnValues *column)
{
  const char *null_number = spec->width == 4 ? "-2147483648" : "-9223372036854775808";
  append_key (out, spec, "columnType", "DIMENSION");
  append_key (out, spec, "dataType", spec->data_type);
  append_key (out, spec, "isSingleValues", spec->multi_value ? "false" : "true");
  append_key (out, spec, "defaultNullValue", spec->width == 0 ? "null" : null_number);
  append_number_key (out, spec, "totalDocs", column->rows);
  append_number_key (out, spec, "cardinality", column->cardinality);
  append_key (out, spec, "hasDictionary", "true");
  append_key (out, spec, "forwardIndexEncoding", "DICTIONARY");
  append_key (out, spec, "isSorted", column->sorted ? "true" : "false");
  if (spec->width == 0)
    {
      append_number_key (out, spec, "lengthOfShortestElement", column->shortest);
      append_number_key (out, spec, "lengthOfLongestElement", column->longest);
      append_key (out, spec, "isAscii", "true");
    }
  append_number_key (out, spec, "lengthOfEachEntry", column->longest);
  append_number_key (out, spec, "bitsPerElement", column->bits);
  append_number_key (out, spec, "maxNumberOfMultiValues",
                     spec->multi_value ? MAX_VALUES_PER_ROW : 0);
  append_number_key (out, spec, "totalNumberOfEntries", column->entries);
  append_key (out, spec, "minValue", column->min);
  append_key (out, spec, "maxValue", column->max);
  if (spec->width > 0)
    append_number_key (out, spec, "forwardIndex.dictionaryEncodedUncompressedValueSizeInBytes",
                       column->entries * spec->width);
}

void
synthetic_column_generate (const ColumnSpec *spec, guint rows, GRand *random, ColumnBytes *bytes,
                           GString *metadata)
{
  ColumnValues column = { .rows = rows, .entries = rows };
  guint most = MIN (rows, spec->max_cardinality);
  column.cardinality = g_rand_int_range (random, MAX (1, most / 4), most + 1);
  column.bits = g_bit_storage (column.cardinality - 1);
  column.sorted = !spec->multi_value && !spec->inverted
                  && (column.cardinality == 1 || g_rand_int_range (random, 0, 50) == 0);

  g_string_truncate (bytes->dictionary, 0);
  if (spec->width == 0)
    generate_strings (&column, random, bytes->dictionary);
  else
    generate_numbers (&column, spec->width, random, bytes->dictionary);

  g_string_truncate (bytes->forward_index, 0);
  bytes->forward_suffix = column.sorted ? ".sv.sorted.fwd" : ".sv.unsorted.fwd";
  if (spec->multi_value)
    {
      bytes->forward_suffix = ".mv.fwd";
      append_row_starts (&column, bytes->forward_index);
    }
  if (column.sorted)
    append_runs (&column, bytes->forward_index);
  else
    generate_ids (&column, random, bytes->forward_index);

  append_keys (metadata, spec, &column);
}
