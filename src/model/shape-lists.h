/* The elements of a shape's lists. All their strings are interned. */
#pragma once

#include "model/segment-stats.h"
#include "model/shape.h"

typedef struct ShapeColumn
{
  const char *name;
  const char *data_type;
  bool listed;
  bool multi_value;
  bool dictionary_encoded;
} ShapeColumn;

typedef struct ShapeIndex
{
  const char *column;
  const char *id;
} ShapeIndex;

/* Returns: (transfer full) */
Shape *shape_of (const SegmentStats *stats);
