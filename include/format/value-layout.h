/* How a column stores its values, as far as metadata.properties says. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* A dataType by how its values are stored (FieldSpec.DataType). */
typedef enum
{
  STORED_UNKNOWN, /* a name that this release does not know, or OPEN_STRUCT */
  STORED_FIXED_4, /* INT, FLOAT, BOOLEAN */
  STORED_FIXED_8, /* LONG, DOUBLE, TIMESTAMP */
  STORED_STRING,  /* STRING, JSON */
  STORED_BYTES,
  STORED_BIG_DECIMAL,
  STORED_UUID,
  STORED_MAP,
} StoredType;

/* 4 or 8, or 0 for a type that uses the variable-width layouts. */
static inline int
stored_type_width (StoredType type)
{
  return type == STORED_FIXED_4 ? 4 : type == STORED_FIXED_8 ? 8 : 0;
}

/* What metadata.properties says of a column's values. Each number is UNKNOWN or in 0..G_MAXINT32,
 * and is otherwise not to be trusted. */
typedef struct
{
  gint64 rows;    /* segment.total.docs */
  gint64 entries; /* totalNumberOfEntries */
  gint64 cardinality;
  gint64 bits_per_id;
  gint64 longest;  /* lengthOfLongestElement, else lengthOfEachEntry */
  gint64 shortest; /* lengthOfShortestElement */
  StoredType type;
  bool single_value;
  bool sorted;
  bool dictionary_encoded;
  bool percent_padding; /* strings of a fixed-width dictionary are padded with '%', not NUL */
} ValueLayout;
