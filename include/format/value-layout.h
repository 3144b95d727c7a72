/* How a column stores its values, according to metadata.properties. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* Pinot's data types (FieldSpec.DataType), grouped by how their values are stored. */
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

/* Returns 4 or 8, or 0 for a type that uses the variable-width layouts. */
static inline int
stored_type_width (StoredType type)
{
  return type == STORED_FIXED_4 ? 4 : type == STORED_FIXED_8 ? 8 : 0;
}

/* Each number is UNKNOWN or between 0 and G_MAXINT32. Nothing else about it has been checked. */
typedef struct
{
  gint64 rows;    /* segment.total.docs */
  gint64 entries; /* totalNumberOfEntries */
  gint64 cardinality;
  gint64 bits_per_id;
  gint64 longest;  /* lengthOfLongestElement, or lengthOfEachEntry if that is absent */
  gint64 shortest; /* lengthOfShortestElement */
  StoredType type;
  bool single_value;
  bool sorted;
  bool dictionary_encoded;
  bool percent_padding; /* strings of a fixed-width dictionary are padded with '%', not NUL */
} ValueLayout;
