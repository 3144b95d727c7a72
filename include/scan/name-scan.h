/* Scans all entries that have the same name in a table. The scan finds the segment's copy and its
 * tier, whether Pinot is working on it, and what the other files are. */
#pragma once

#include "base/clock.h"
#include "scan/stat-cache.h"
#include "segment/refresh.h"

/* The usual value of NameScan.recheck_ns. */
#define RECHECK_NS (200 * MILLISECOND_NS)

typedef struct
{
  NameLocation location;
  gint64 listed_ns;        /* when its entries were listed; 0 to try every possible entry */
  const SegmentInfo *last; /* the segment's last record, or NULL */
  CompressionMode mode;
  LoadSigns signs; /* only the events that a daemon saw */
} ScanTarget;

typedef enum
{
  FOUND_NO_SEGMENT,
  FOUND_COPY,
  FOUND_NO_COPY, /* there is a segment, but no copy of it to read */
  FOUND_BLOCKED, /* a disk that it needs does not answer; the other fields are not valid */
} Found;

typedef struct
{
  Found found;
  TableDirs table_dirs; /* the target's, and perhaps one more that a .tier file names */
  EntrySet entries;
  StatCache *stat_cache; /* NULL if nothing has the name */
  const char *tier_root; /* as written in the .tier file; NULL if it is not in use */

  Observation *observation; /* only for FOUND_COPY */
  LoadSigns signs;
  SegmentInfo info;    /* the segment's names and tier */
  GPtrArray *problems; /* why its copy cannot be found */

  bool from_backup;
  bool unsettled; /* Pinot is working on it, or crashed while it did */
  gint64 started_ns;
  gint64 changed_ns; /* the newest ctime of the copy and the .tier file, or NO_TIME */
  gint64 recheck_ns; /* if above 0, scan again after this delay, or a change may be missed */
} NameScan;

/* The result borrows from @target, and from @reader until that reads another segment. */
NameScan *name_scan (SegmentReader *reader, const ScanTarget *target);
void name_scan_free (NameScan *scan);

/* Whether a file changed while it was read. The scan must then be repeated. */
bool name_scan_saw_change (const NameScan *scan);

/* Returns the errno value of a transient failure during the scan, or 0. See
 * errno_is_transient(). */
int name_scan_transient_error (const NameScan *scan);

/* How much of a copy's index data to read. */
typedef enum
{
  INSPECT_NOTHING,
  INSPECT_MISSING, /* only what the unknown value sizes and codecs need */
  INSPECT_ALL,
} InspectLevel;

typedef struct
{
  InspectLevel level;
  /* If not NULL, this is called before each read. It may sleep, or return false to cancel. */
  bool (*before_read) (gsize length, gpointer user_data);
  gpointer user_data;
} InspectPlan;

/* Applies the refresh rule to the copy that was found, and reads its index data as planned.
 * Returns: (transfer full) */
SegmentStats *name_scan_refresh (NameScan *scan, const Segment *memory, InspectPlan plan);

/* Whether Pinot uses @name in a table directory for something other than a segment. */
bool name_is_work_area (const char *name);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (NameScan, name_scan_free)
