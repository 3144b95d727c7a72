/* Synthetic dictionary-encoded columns, whose index data agrees with their metadata. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* The properties of a column that are the same in every segment of a table. */
typedef struct
{
  char name[48];
  const char *data_type;
  guint width; /* of a value; 0 for strings */
  guint max_cardinality;
  bool multi_value;
  bool inverted;
} ColumnSpec;

/* The data of a column in one segment. The caller owns the buffers. */
typedef struct
{
  GString *dictionary;
  GString *forward_index;
  const char *forward_suffix; /* in the V1 layout */
} ColumnBytes;

/* Returns: (transfer full): @count ColumnSpec in order of name. */
GArray *synthetic_schema_new (guint count);

/* Generates random values for the column, fills @bytes, and appends its keys to @metadata. */
void synthetic_column_generate (const ColumnSpec *spec, guint rows, GRand *random,
                                ColumnBytes *bytes, GString *metadata);

/* Appends the low @width bytes of @value, most significant first. */
void append_big_endian (GString *out, guint64 value, guint width);
