/* Pinot changes a segment in many steps. Settling decides what a scan may publish, and how long the
 * files must have been still before that is believed. */
#pragma once

#include "scan/name-scan.h"

/* What was on disk at the last scan, and since when by the steady clock. */
typedef struct
{
  guint64 digest;
  gint64 since_ns;
} QuietPeriod;

/* Updates @period, and returns how long the scanned files have been still. */
gint64 settle_measure_quiet (QuietPeriod *period, const NameScan *scan);

typedef struct
{
  Segment *segment; /* owned; NULL if there is no segment */
  bool kept;        /* it is the remembered one, because the copy cannot be trusted now */
  gint64 quiet_ns;  /* how long the files must be still before a daemon believes it */
  bool is_whole;    /* a copy that never comes to rest may be believed all the same */
  bool being_saved; /* Pinot seems to be in the middle of writing the metadata */
} Settled;

/* @memory is the last record with the CRC that the scan found, or NULL. */
Settled settle (NameScan *scan, Segment *memory, gint64 quiet_ns, InspectPlan plan);
