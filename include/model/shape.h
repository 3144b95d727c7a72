/* A shape is a segment's lists of columns and indexes. Most segments of a table have the same
 * lists, so they share one object. It is immutable and reference-counted. Any thread may use it. */
#pragma once

#include "base/shared.h"

typedef struct
{
  Shared shared;
  guint n_columns;
  guint n_indexes;
  guint n_removed;
  struct ShapeColumn *columns;
  struct ShapeIndex *indexes;
  struct ShapeIndex *removed;
} Shape;

extern const SharedType SHAPE_TYPE;

/* Returns: (transfer full) (nullable): the shape that @bytes encode, as in Shared.bytes. */
Shape *shape_from_bytes (const guint8 *bytes, gsize length);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (Shape, shared_unref)
