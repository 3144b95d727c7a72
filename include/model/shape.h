/* A segment's lists of columns and indexes. Most segments of a table have the same, so equal shapes
 * are one object. Immutable and reference-counted; any thread may use it. */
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

/* Returns: (transfer full) (nullable): the shape whose Shared.bytes these are. */
Shape *shape_from_bytes (const guint8 *bytes, gsize length);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (Shape, shared_unref)
