/* What the parts of the refresh rule share. */
#pragma once

#include "segment/refresh.h"

/* What happened to a copy since it was last read. */
typedef struct
{
  const Observation *observation;
  const LoadSigns *signs;
  CopyHistory before;
  CopyHistory now;
  gint64 lost_ns;       /* the best guess at when an absent index went */
  gint64 reload_end_ns; /* a reload changes no file of the copy after this time */
  bool new_directory;
  bool downloaded;
  bool tier_rewritten;
  bool reloaded; /* Pinot made the directory anew */
  bool loaded;   /* Pinot may have rewritten its files, in a reload or in place */
} CopyEvents;

/* @last is NULL if the segment was never read. */
CopyEvents events_find (const Observation *observation, const LoadSigns *signs,
                        const SegmentInfo *last);

/* Decides why an index is absent from a copy that otherwise looks whole. @was is the last such
 * decision. @has_remains says that files stayed which Pinot would have removed with it. */
Absence events_judge_absence (const CopyEvents *events, Absence was, bool has_remains,
                              bool was_seen);

/* Whether an index that was removed for now may still turn out to be evicted. */
bool events_allow_return (const CopyEvents *events);

typedef struct
{
  const Observation *observation;
  const SegmentStats *memory; /* or NULL */
  CopyEvents events;
  bool looks_whole; /* nothing that every copy must have is missing */
  bool has_forward_key;

  /* What the indexes turned out to show. Either makes the copy partial. */
  bool has_fragment;
  bool has_evicted;
} Rule;

static inline bool
rule_is_partial (const Rule *rule)
{
  return !rule->looks_whole || rule->has_fragment || rule->has_evicted;
}

/* Fills the stats' lists of indexes and of removed indexes. */
void rule_decide_indexes (Rule *rule, SegmentStats *stats);

/* Fills the stats' columns, once the indexes are decided. */
void rule_decide_columns (const Rule *rule, SegmentStats *stats);

/* The element of the ordered @list for an index, or NULL. */
const IndexStats *index_list_find (const GArray *list, const char *column, const char *id);

/* The entry of SegmentStats.removed for an index that is gone for good. */
static inline IndexStats
index_as_removed (const IndexStats *index)
{
  return (IndexStats){ .column = index->column,
                       .id = index->id,
                       .size = UNKNOWN,
                       .absence = ABSENCE_REMOVED,
                       .key = index->key };
}
