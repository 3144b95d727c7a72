/* One replica of one segment, packed into about a kilobyte. Immutable once shared, and
 * reference-counted; any thread may use it. */
#pragma once

#include "model/segment-stats.h"
#include "model/shape.h"

typedef struct
{
  gatomicrefcount references;
  guint32 packed_length;
  SegmentInfo info;
  GPtrArray *problems; /* NULL if there are none */
  guint64 digest;      /* differs whenever anything that the tree shows of it does */
  gint64 mtime;        /* of its files, in seconds; set by whoever first shares it */
  Shape *shape;
  guint8 packed[]; /* the numbers that go with the shape, then the name */
} Segment;

/* Packs @stats, which must be in order, after deriving what follows from them. */
Segment *segment_new (SegmentStats *stats);

/* For the ledger: a segment from the parts that it stored. Takes over @problems. */
Segment *segment_restore (const SegmentInfo *info, Shape *shape, const guint8 *packed,
                          gsize packed_length, GPtrArray *problems);

/* Returns: (transfer full): a copy that is not shared yet. */
Segment *segment_copy (const Segment *segment);

Segment *segment_ref (Segment *segment);
void segment_unref (Segment *segment);

/* Overwrites @stats, whose name then lives as long as @segment. */
void segment_unpack (const Segment *segment, SegmentStats *stats);

/* Returns: (transfer full): the same, as new stats. */
SegmentStats *segment_to_stats (const Segment *segment);

/* Whether the tree shows the same for both. Either may be NULL, here and in the next. */
bool segments_show_the_same (const Segment *a, const Segment *b);

/* Whether they also agree in what only the refresh rule uses. */
bool segments_hold_the_same (const Segment *a, const Segment *b);

/* By name, then server, for g_ptr_array_sort(). */
int segment_compare_indirect (gconstpointer a, gconstpointer b);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (Segment, segment_unref)
