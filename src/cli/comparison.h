/* What differs between two snapshots. Segments are matched by table and name, and the largest
 * replica counts, so the servers' names and number do not matter. A comparison borrows from both
 * snapshots. */
#pragma once

#include "stats/snapshot.h"

enum
{
  OLD,
  NEW,
  N_SIDES
};

/* One figure on both sides, summed over segments. What is absent counts as 0. */
typedef struct
{
  const char *name;   /* a table, a tier, an index's id or a segment */
  const char *column; /* an index's, or NULL */
  bool present[N_SIDES];
  bool unknown[N_SIDES]; /* in at least one segment */
  Sum size[N_SIDES];     /* over the segments where it is known */
  Sum known_delta;       /* over the segments where it is known on both sides */
  bool differs;

  /* Only for a segment. */
  const char *tier[N_SIDES]; /* NULL where it is not there */
  bool replaced;             /* it has another CRC */
} Delta;

/* UNKNOWN if any segment's part of it is. */
gint64 delta_size (const Delta *delta, guint side);

/* NOT_STATED if either size is unknown. */
gint64 delta_amount (const Delta *delta);

/* "added", "removed", "grew", "shrank", or "changed" if neither can be said. */
const char *delta_verb (const Delta *delta);

/* The arrays are of Delta. They hold only what differs, the largest change first. */
typedef struct
{
  Delta total;
  GPtrArray *tiers;
  GPtrArray *indexes;
  GPtrArray *segments;
} TableComparison;

typedef struct
{
  const Snapshot *snapshots[N_SIDES];
  Delta total;
  GPtrArray *tiers;  /* over all tables */
  GPtrArray *tables; /* of TableComparison */
} Comparison;

Comparison *comparison_new (const Snapshot *older, const Snapshot *newer);
void comparison_free (Comparison *comparison);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (Comparison, comparison_free)
