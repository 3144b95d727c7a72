/* A table's sums, by tier. Unless a field says otherwise, a segment name counts once. */
#pragma once

#include "model/segment-stats.h"

/* One index of one column. */
typedef struct
{
  const char *column; /* NULL for a star-tree or a multi-column text index */
  const char *id;
  gint32 segments;
  gint32 unknown_segments; /* if all of them, the size is unknown */
  gint32 sorted_segments;  /* those that need no inverted index, as the column is sorted */
  gint32
      packed_replicas; /* over all replicas: those where it is in index_map, for a listed column */
  Sum size;
  Sum remote_size;
  Sum packed_size; /* over those replicas: Pinot's columnIndexSizeMap before it is averaged */
} IndexTotal;

/* The sums over the segments in which a column has a forward index, and the same data type and
 * codec. Segments where it is not usable have a total of their own, whose sizes are 0 and mean
 * "unknown". */
typedef struct
{
  const char *column;
  const char *data_type;
  guint8 codec; /* a Codec */
  bool usable;
  gint32 segments;
  gint32 segments_at_max;
  gint32 max_cardinality; /* of the dictionary or as stated; -1 if no segment states one */
  Sum rows;
  Sum raw_size;
  Sum on_disk_size;
} ColumnTotal;

/* The terms of Pinot's column maps, over all replicas that list the column. */
typedef struct
{
  const char *column;
  gint32 replicas;
  gint32 multi_value_replicas;
  gint64 length;
  gint64 cardinality;
  gint64 max_values;
} PinotColumnTotal;

typedef struct
{
  gint64 segments;
  gint64 segments_with_rows; /* and with index stats: those that can show drift */
  gint64 segments_with_size; /* if none of several, the size is unknown */
  gint64 segments_with_index_stats;
  gint64 segments_with_compression;
  gint64 replicas;
  Sum rows;
  Sum size; /* disk and remote */
  Sum remote_size;
  Sum index_size;
  Sum raw_size; /* this and the next: of the segments with compression */
  Sum on_disk_size;
  Sum replicas_size; /* disk and remote, of each replica on this tier */
} Counts;

void counts_add (Counts *sum, const Counts *term);

/* Counts.size, or UNKNOWN if there are segments and none has a size. */
gint64 counts_size (const Counts *counts);

/* `segments` may be 0 in an IndexTotal or in a tier's counts. Such totals come from sorted columns,
 * and from replicas that are not the largest of their segment. */
typedef struct
{
  const char *tier;
  Counts counts;
  GArray *indexes;       /* of IndexTotal, in index_order() */
  GArray *index_types;   /* of IndexTotal, by id: the same summed over the columns */
  GArray *columns;       /* of ColumnTotal, by column, data type, codec and usability */
  GArray *pinot_columns; /* of PinotColumnTotal, by column */
} TierTotals;

/* IndexTotal.size, or UNKNOWN if no segment's is known. */
gint64 index_total_size (const IndexTotal *total);

/* The sum of @n tiers, of one table or of several, with a NULL tier. */
TierTotals *tier_totals_sum (TierTotals *const *tiers, guint n);

/* Replaces *@sum by its sum with @term. Both are arrays like TierTotals.index_types. */
void index_types_add (GArray **sum, GArray *term);

TierTotals *tier_totals_new (const char *tier);

/* Puts the arrays of @totals in order, and fills its empty index_types. */
void tier_totals_complete (TierTotals *totals);

/* Adds @term to @sum, or subtracts it if @sign is -1. @sum gets new arrays, so the old ones may
 * be shared. */
void tier_totals_add (TierTotals *sum, const TierTotals *term, int sign);

/* Whether every max_cardinality is still known. It is lost when the segments that had it are
 * subtracted. */
bool tier_totals_have_maxima (const TierTotals *totals);

/* Shares the arrays. */
TierTotals *tier_totals_copy (const TierTotals *totals);
void tier_totals_free (TierTotals *totals);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (TierTotals, tier_totals_free)
