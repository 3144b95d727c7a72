/* The stats of one replica of one segment, packed into about a kilobyte. A Segment is
 * reference-counted, and must not change once it is shared. Any thread may use it. */
#pragma once

#include "model/segment-stats.h"
#include "model/shape.h"

typedef struct
{
  gatomicrefcount references;
  guint32 packed_length;
  SegmentInfo info;
  GPtrArray *problems; /* NULL if there are none */
  guint64 digest;      /* changes whenever anything that the tree shows about it changes */
  gint64 mtime;        /* of its files in the tree, in seconds; set before it is first shared */
  Shape *shape;
  guint8 packed[]; /* the numbers for each column and index of the shape, then the name */
} Segment;

/* Calls segment_stats_derive() and packs the result. @stats must be sorted. */
Segment *segment_new (SegmentStats *stats);

/* Builds a segment from the parts that the ledger stored. It takes ownership of @problems. */
Segment *segment_restore (const SegmentInfo *info, Shape *shape, const guint8 *packed,
                          gsize packed_length, GPtrArray *problems);

/* Returns: (transfer full): a copy that is not shared yet. */
Segment *segment_copy (const Segment *segment);

Segment *segment_ref (Segment *segment);
void segment_unref (Segment *segment);

/* Unpacks @segment into @stats. The name in @stats is valid for as long as @segment exists. */
void segment_unpack (const Segment *segment, SegmentStats *stats);

/* Returns: (transfer full): new stats, filled by segment_unpack(). */
SegmentStats *segment_to_stats (const Segment *segment);

/* Whether the tree shows the same data for both segments. Either may be NULL. */
bool segments_show_the_same (const Segment *a, const Segment *b);

/* Like segments_show_the_same(), but also compares the fields that only the refresh rule uses. */
bool segments_hold_the_same (const Segment *a, const Segment *b);

/* Compares by name and then by server, for g_ptr_array_sort(). */
int segment_compare_indirect (gconstpointer a, gconstpointer b);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (Segment, segment_unref)
