/* A segment's lists of columns and indexes. Most segments of a table have the same, so equal shapes
 * are one object. Immutable and reference-counted; any thread may use it. */
#pragma once

#include "base/shared.h"
#include "model/segment-stats.h"

typedef struct
{
  const char *name;
  const char *data_type;
  bool listed;
  bool multi_value;
  bool dictionary_encoded;
} ShapeColumn;

typedef struct
{
  const char *column;
  const char *id;
} ShapeIndex;

typedef struct
{
  Shared shared;
  guint n_columns;
  guint n_indexes;
  guint n_removed;
  ShapeColumn *columns;
  ShapeIndex *indexes; /* then the removed ones */
} Shape;

extern const SharedType SHAPE_TYPE;

/* Returns: (transfer full) */
Shape *shape_of (const SegmentStats *stats);

/* Returns: (transfer full) (nullable): the shape whose Shared.bytes these are. */
Shape *shape_from_bytes (const guint8 *bytes, gsize length);

void shape_unref (Shape *shape);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (Shape, shape_unref)
