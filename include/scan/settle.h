/* Pinot changes a segment in many steps. These functions decide what a scan may publish, and how
 * long the files must stay unchanged before a daemon publishes it. */
#pragma once

#include "scan/name-scan.h"

/* A digest of the files at the last scan, and the steady clock's time when it was first seen. */
typedef struct
{
  guint64 digest;
  gint64 since_ns;
} QuietPeriod;

/* Updates @period, and returns how long the scanned files have been unchanged. */
gint64 settle_measure_quiet (QuietPeriod *period, const NameScan *scan);

typedef struct
{
  Segment *segment; /* owned; NULL if there is no segment */
  bool kept;        /* the remembered segment was kept, because the copy cannot be trusted now */
  gint64 quiet_ns;  /* how long the files must be unchanged before a daemon accepts it */
  bool is_whole;    /* the copy is whole, so it may be accepted even if it keeps changing */
  bool being_saved; /* Pinot seems to be in the middle of writing the metadata */
} Settled;

/* @memory is the last record with the CRC that the scan found, or NULL. */
Settled settle (NameScan *scan, Segment *memory, gint64 quiet_ns, InspectPlan plan);
