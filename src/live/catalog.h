/* The catalog holds the state of each table and segment, and their totals. It passes every change
 * of a segment to the ledger. Only the tracker's thread uses it. */
#pragma once

#include "context.h"
#include "scan/settle.h"
#include "scheduler.h"
#include "stats/table.h"

typedef struct Catalog Catalog;

typedef enum
{
  LISTING_IDLE,
  LISTING_QUEUED,
  LISTING_RUNNING,
  LISTING_RUNNING_AGAIN, /* another listing must follow the one that runs */
} ListingState;

/* A root or a table directory, as it was last listed. The lister writes it. */
typedef struct
{
  ListingState listing;
  int error;
  guint failures; /* transient ones, which only a command counts */
  guint64 fingerprint;
  gint64 listed_ns;   /* when it was last listed; 0 if its entries are not known */
  struct stat status; /* its mode is 0 if it is not known */
} DirState;

/* The state of one table, or of those entries of one root that are not tables. */
typedef struct
{
  const char *name; /* interned; NULL for a root */
  TableDirs dirs;
  DirState *dir_states;
  bool is_alias; /* it is another path to an earlier root, which counts its entries */
  Table *latest; /* NULL until table_state_rebuild() */
} TableState;

typedef enum
{
  RECORD_NEW,      /* the name was never scanned, so it is not in the totals yet */
  RECORD_CURRENT,  /* the segment was read from the files that its stat cache describes */
  RECORD_KEPT,     /* the copy cannot be trusted now, so the last segment was kept */
  RECORD_OUTDATED, /* the name must be read again, even if its stat cache is valid */
} RecordState;

/* What one scan of a changing name passes on to the next. */
typedef struct
{
  LoadSigns events;
  QuietPeriod quiet;
} ScanNotes;

/* The state of one name in a table or a root. Most names are segments. */
typedef struct
{
  TableState *table;
  Segment *segment; /* or NULL, as are the next two */
  StatCache *stat_cache;
  ScanNotes *notes;
  Task *task;
  EntrySet entries;
  guint8 record; /* a RecordState */
  bool in_backfill;
  char name[];
} SegmentState;

/* Is called whenever a segment is found to lack its value sizes. */
typedef void (*UninspectedFunc) (SegmentState *state, gpointer user_data);

Catalog *catalog_new (const Context *context, Scheduler *scheduler);
void catalog_free (Catalog *catalog);
void catalog_on_uninspected (Catalog *catalog, UninspectedFunc func, gpointer user_data);

/* Sets whether changes go into changes.jsonl. Returns the setting from before. */
bool catalog_log_changes (Catalog *catalog, bool enabled);

/* Returns an array of TableState. The first one is the data directory's. */
const GPtrArray *catalog_tables (const Catalog *catalog);

/* @key is a table's name or a root. Returns NULL if there is none. */
TableState *catalog_find_table (const Catalog *catalog, const char *key);

/* @name is NULL for a root. */
TableState *catalog_add_table (Catalog *catalog, const char *name, const char *root);

/* Removes and frees a table, unless it still has a name or a directory. */
void catalog_drop_if_gone (Catalog *catalog, TableState *table);

/* Returns: (transfer container): the SegmentStates of @table, or of all if it is NULL. */
GPtrArray *catalog_list_segments (const Catalog *catalog, const TableState *table);

/* Both return NULL if there is none. */
SegmentState *table_state_find (const TableState *table, const char *name);
SegmentState *catalog_find_segment (const Catalog *catalog, const SegmentInfo *info);

/* Finds a name. A new name is added, and a scan of it is scheduled. */
SegmentState *catalog_ensure_segment (Catalog *catalog, TableState *table, const char *name);

/* Schedules a scan after @delay_ns, for a name that is known to have changed. */
void catalog_rescan (Catalog *catalog, SegmentState *state, gint64 delay_ns);

/* Schedules a check of a name whose events may have been lost. */
void catalog_check (Catalog *catalog, SegmentState *state);

/* Tells the scheduler that a scan has ended. Frees @state if no file has its name any more. */
void catalog_finish_scan (Catalog *catalog, SegmentState *state, Outcome outcome);

/* Whether a segment may get a new version now. It gets at most one each second. */
bool catalog_may_change (const Catalog *catalog, const SegmentState *state);

/* Gives a name another segment and stat cache, either of which may be NULL. */
void catalog_update (Catalog *catalog, SegmentState *state, Segment *segment, StatCache *stat_cache,
                     RecordState record);

/* Gives a name a segment that did not come from a scan. With @rescan, the name is then scanned
 * again. Returns false, and does nothing, if the name cannot change now. */
bool catalog_replace (Catalog *catalog, SegmentState *state, Segment *segment, bool rescan);

/* Notes that something which the tree shows has changed. */
void catalog_note_change (Catalog *catalog);

typedef struct
{
  guint names;
  guint unscanned_names;
  guint segments;
  guint uninspected_segments;
  guint64 updates;
  guint64 changes;         /* of anything that the tree shows */
  guint64 segment_changes; /* those of them that changed a segment's own files */
} CatalogCounts;

CatalogCounts catalog_counts (const Catalog *catalog);

/* Returns SegmentState.notes, which it makes if there are none. */
ScanNotes *segment_state_notes (SegmentState *state);

bool segment_state_is_uninspected (const Catalog *catalog, const SegmentState *state);

/* Whether the tree has a directory for it. */
bool table_state_is_shown (const TableState *table);

/* Brings TableState.latest up to date. Returns whether it is new, and so still needs its mtime. */
bool table_state_rebuild (TableState *table);

/* Appends the table's disk usage, and its problems that belong to no segment. */
void catalog_describe_table (const Catalog *catalog, const TableState *table, GArray *usage,
                             GPtrArray *problems);
