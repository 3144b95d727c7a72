/* A change is one line of changes.jsonl. It is immutable and reference-counted. */
#pragma once

#include "model/segment.h"

#define CHANGES_KEPT 10000

/* The ledger stores these numbers. */
typedef enum
{
  CHANGE_SEGMENT_ADDED,
  CHANGE_SEGMENT_REMOVED,
  CHANGE_SEGMENT_REPLACED, /* a new CRC under the same name */
  CHANGE_TIER_CHANGED,
  CHANGE_INDEX_ADDED,
  CHANGE_INDEX_REMOVED,
  CHANGE_INDEX_RESIZED,
  CHANGE_BECAME_PARTIAL, /* for this and the next, the sizes are disk sizes */
  CHANGE_BECAME_WHOLE,
  N_CHANGE_KINDS
} ChangeKind;

typedef struct
{
  gint64 time_ms;
  ChangeKind kind;
  const char *table; /* interned, like all the strings except @segment */
  const char *segment;
  const char *tier;     /* after the change */
  const char *old_tier; /* NULL unless the tier changed */
  const char *column;   /* NULL unless it is about a column's index */
  const char *index;    /* NULL unless it is about an index */
  gint64 old_size;      /* 0 if it did not exist, or UNKNOWN */
  gint64 new_size;
} Change;

/* Copies @fields and its segment name. */
Change *change_new (const Change *fields);
Change *change_ref (Change *change);
void change_unref (Change *change);

/* Returns the name that changes.jsonl uses, such as "segmentAdded". */
const char *change_kind_name (ChangeKind kind);

/* Appends the differences between two states of one segment to @changes. Either state may be
 * NULL. */
void changes_between (const Segment *before, const Segment *after, gint64 time_ms,
                      GPtrArray *changes);
