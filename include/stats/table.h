/* A table's segments and their sums. Immutable and reference-counted; any thread may use it. */
#pragma once

#include "model/segment.h"
#include "stats/totals.h"

typedef struct
{
  const char *name; /* typed, and interned */
  gint64 mtime;     /* of its files, in seconds */
  guint64 digest;   /* differs whenever any segment's does */

  GPtrArray *segments; /* every replica, by name and then server */
  GPtrArray *tiers;    /* of TierTotals, by name */
  Counts counts;       /* over all tiers */

  /* Of the segments with compression stats that were created within a day of the newest. */
  Sum recent_raw_size;
  Sum recent_on_disk_size;

  GPtrArray *problems; /* its segments', and drift and mismatched replicas; worst first */
  guint problem_counts[N_PROBLEM_KINDS];
} Table;

/* A table of @segments, which may be from several servers and in any order, no two with the same
 * name and server. */
Table *table_new (const char *name, const GPtrArray *segments);
Table *table_ref (Table *table);
void table_unref (Table *table);

/* The replicas of one segment name. It borrows from a table. */
typedef struct
{
  Segment *const *all; /* by server */
  guint n;
  Segment *largest;     /* gives size, tier and indexes */
  Segment *compression; /* gives the compression stats: the largest that has them all, or else
                           @largest */
} Replicas;

/* for (guint next = 0; table_next_replicas (table, &next, &replicas);) visits each name. */
bool table_next_replicas (const Table *table, guint *next, Replicas *out_replicas);
bool table_find_replicas (const Table *table, const char *segment_name, Replicas *out_replicas);

/* Collects changes to one server's table, and makes its next version. The sums are updated by
 * difference. One thread at a time may use a draft. */
typedef struct TableDraft TableDraft;

/* @base is NULL for a new table. */
TableDraft *table_draft_new (const char *name, Table *base);
void table_draft_free (TableDraft *draft);

/* @before is the segment of that name as the draft has it. Either may be NULL. */
void table_draft_replace (TableDraft *draft, Segment *before, Segment *after);

/* Frees @draft. The caller may set the result's mtime before sharing it. */
Table *table_draft_finish (TableDraft *draft);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (Table, table_unref)
