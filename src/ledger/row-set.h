/* The ledger's segments in memory: one row for each table, name and CRC, and the rules by which a
 * row may be replaced. One thread at a time may use them. */
#pragma once

#include "ledger/ledger.h"

/* How long a segment that is gone is remembered. */
#define GONE_KEPT_SECONDS (7 * 24 * 3600)

typedef struct RowSet RowSet;

typedef struct Row
{
  Segment *segment;
  StatCache *stat_cache; /* or NULL */
  gint64 version;        /* grows with each change; usually the time in microseconds */
  guint32 gone_at;       /* in seconds; 0 if the segment is not gone */

  /* Only row-set.c uses the rest. */
  bool is_unseen;       /* the scan that makes the next put may not have seen this row */
  gint64 first_version; /* the one that it was read or added with */
  struct Row *next;     /* another CRC under the same name */
} Row;

RowSet *row_set_new (void);
void row_set_free (RowSet *rows);

/* Returns: (transfer none): every Row, in the order in which they were added. */
const GPtrArray *row_set_list (const RowSet *rows);

/* The highest version of any row. */
gint64 row_set_version (const RowSet *rows);

/* @table is interned. NULL if there is no such row. */
const Row *row_set_find (const RowSet *rows, const char *table, const char *name, gint64 crc);

/* Sets a row to what a file holds. */
void row_set_restore (RowSet *rows, const Row *stored);

/* These work like the functions with the same names in ledger.h. */
void row_set_load_segments (RowSet *rows, const Query *query, LedgerFunc func, gpointer user_data);
Segment *row_set_recall (RowSet *rows, const char *table, const char *name, gint64 crc);
const Row *row_set_put (RowSet *rows, Segment *segment, StatCache *stat_cache, bool is_gone);
GPtrArray *row_set_list_merged (RowSet *rows);

/* Fills in what only @theirs knows. It is an earlier row from another ledger, or from a copy of
 * this one if @same_origin is set. A segment that has no row here is added as gone. */
void row_set_merge (RowSet *rows, const Row *theirs, bool same_origin);

/* Drops the rows that have been gone for too long, and returns whether it dropped any. */
bool row_set_expire (RowSet *rows);

/* Drops the references that @row holds. */
void row_clear (Row *row);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (RowSet, row_set_free)
