/* One look at everything that goes by one name in a table: which copy is the segment, on which
 * tier, whether Pinot is at work on it, and what the rest is. */
#pragma once

#include "scan/scanner.h"
#include "scan/stat-cache.h"

typedef struct
{
  const char *table; /* NULL for an entry of a root, which is never a segment */
  const char *name;
  Places places;
  Presence presence;       /* as last seen */
  gint64 listed_ns;        /* since when that is known to be all; 0 to look for every part */
  const SegmentInfo *last; /* the segment's last stats, or NULL */
  RootGate gate;
  gpointer user_data;
} Target;

typedef enum
{
  SIGHT_NO_SEGMENT,
  SIGHT_COPY,    /* the scanner has its observation */
  SIGHT_HIDDEN,  /* there is a segment, but no copy that can be read */
  SIGHT_BLOCKED, /* the gate closed a root that it needs; nothing else is valid */
} Sight;

/* The rest is in the scanner, whose places may have gained the one that a .tier file names. */
typedef struct
{
  Sight sight;
  Presence presence;
  StatCache *stat_cache; /* owned; NULL if nothing goes by the name */
  const char *tier_root; /* as spelled by a .tier file, if that directory is in use */
  bool from_backup;
  bool unsettled;    /* Pinot is at work on it, or crashed in that */
  bool astray;       /* the scanner's problems include one with the .tier file */
  gint64 changed_ns; /* the newest ctime of the copy and the .tier file, or G_MININT64 */
} Sighting;

void sighting_take (Scanner *scanner, const Target *target, Sighting *out);

/* Whether @name is one that Pinot uses in a table directory for something other than a segment. */
bool name_is_work_area (const char *name);

/* For sighting_take(): charges a top that is no copy of a segment. */
void work_area_charge (Scanner *scanner, Top *top);
