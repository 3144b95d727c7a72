/* What is known of each table and segment, with its sums. Every change to a segment passes through
 * here, on its way to the ledger. Only the tracker's thread uses it. */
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
  guint failures; /* transient ones, in a row */
  guint64 fingerprint;
  gint64 listed_ns;   /* 0 unless its last listing showed what it holds */
  struct stat status; /* its mode is 0 if it is not known */
} DirState;

/* One table, or all the other entries of one root. */
typedef struct
{
  const char *name; /* interned; NULL for a root */
  TableDirs dirs;
  DirState *dir_states;
  bool is_alias; /* it is an earlier root under another path, so its entries count there */
  Table *latest; /* NULL until table_state_rebuild() */
} TableState;

typedef enum
{
  RECORD_NEW,     /* the name was never scanned, so it is not in the sums yet */
  RECORD_CURRENT, /* the segment is what its stat cache describes */
  RECORD_KEPT, /* the copy on disk cannot be trusted now, so the segment is the one from before */
  RECORD_OUTDATED, /* the name must be read again, even if its stat cache still holds */
} RecordState;

/* What one scan of a changing name passes on to the next. */
typedef struct
{
  LoadSigns events;
  QuietPeriod quiet;
} ScanNotes;

/* Everything that has one name in a table or a root. Most such names are segments. */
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

/* Called whenever a segment is found to lack its value sizes. */
typedef void (*UninspectedFunc) (SegmentState *state, gpointer user_data);

Catalog *catalog_new (const Context *context, Scheduler *scheduler);
void catalog_free (Catalog *catalog);
void catalog_on_uninspected (Catalog *catalog, UninspectedFunc func, gpointer user_data);

/* Sets whether changes go into changes.jsonl. Returns the setting from before. */
bool catalog_log_changes (Catalog *catalog, bool enabled);

/* Of TableState. The first is the data directory's. */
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

/* Finds a name, or adds it and has it scanned. */
SegmentState *catalog_ensure_segment (Catalog *catalog, TableState *table, const char *name);

/* Has a name that is known to have changed scanned after @delay_ns. */
void catalog_rescan (Catalog *catalog, SegmentState *state, gint64 delay_ns);

/* Has a name checked whose events may have been lost. */
void catalog_check (Catalog *catalog, SegmentState *state);

/* Tells the scheduler that a scan has ended. That frees @state if nothing has its name any more. */
void catalog_finish_scan (Catalog *catalog, SegmentState *state, Outcome outcome);

/* Whether a segment may get a new version now. It gets at most one each second. */
bool catalog_may_change (const Catalog *catalog, const SegmentState *state);

/* Gives a name another segment and stat cache, either of which may be NULL. */
void catalog_update (Catalog *catalog, SegmentState *state, Segment *segment, StatCache *stat_cache,
                     RecordState record);

/* Gives a name a segment that did not come from a scan. With @rescan, it is then checked against
 * the disk. Returns false, and does nothing, if the name cannot change now. */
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

/* Appends its disk usage, and the problems that are no segment's own. */
void catalog_describe_table (const Catalog *catalog, const TableState *table, GArray *usage,
                             GPtrArray *problems);
