#include "scan/settle.h"

#include "base/clock.h"
#include "base/digest.h"

/* Pinot's own steps follow each other within milliseconds. */
#define QUIET_WHOLE_NS (100 * MILLISECOND_NS)
#define QUIET_GONE_NS (200 * MILLISECOND_NS)
#define QUIET_PARTIAL_NS (500 * MILLISECOND_NS)
#define QUIET_UNREADABLE_NS (1000 * MILLISECOND_NS)
#define QUIET_DROPPED_NS (1500 * MILLISECOND_NS)

/* A crash can leave a mark of work in progress. After this time, such a mark is ignored if the copy
 * is whole. Otherwise the segment's stats would never change again. */
#define QUIET_MARKED_NS (600 * SECOND_NS)

gint64
settle_measure_quiet (QuietPeriod *period, const NameScan *scan)
{
  gint64 now_ns = clock_steady_ns ();
  guint64 digest =
      digest_numbers (scan->entries, scan->stat_cache != NULL ? scan->stat_cache->fingerprint : 0);
  if (digest != period->digest)
    *period = (QuietPeriod){ digest, now_ns };
  /* The ctimes of a copy may show that it was already unchanged before we first saw it. */
  gint64 quiet_ns = now_ns - period->since_ns;
  return scan->found == FOUND_COPY ? MAX (quiet_ns, scan->started_ns - MAX (scan->changed_ns, 0))
                                   : quiet_ns;
}

static Settled
hold (const NameScan *scan, const Segment *memory)
{
  g_autoptr (SegmentStats) stats = refresh_hold (&scan->info, scan->problems, memory);
  return (Settled){ segment_new (stats), .quiet_ns = QUIET_UNREADABLE_NS };
}

static Settled
settle_copy (NameScan *scan, Segment *memory, gint64 quiet_ns, InspectPlan plan)
{
  const Observation *observation = scan->observation;
  bool readable = observation->metadata != NULL, whole = observation->gap == NULL;
  bool being_saved =
      readable && !observation->metadata->segment.ends_in_newline && quiet_ns < QUIET_UNREADABLE_NS;
  bool mark_is_old = whole && scan->problems->len == 0 && quiet_ns >= QUIET_MARKED_NS;
  bool unsettled = readable && (being_saved || (scan->unsettled && !mark_is_old));
  gint64 *expires_ns = &scan->stat_cache->expires_ns;
  if (being_saved)
    *expires_ns = 0;
  else if (unsettled && whole)
    *expires_ns =
        MIN (*expires_ns, scan->started_ns + QUIET_MARKED_NS - MIN (quiet_ns, QUIET_MARKED_NS));

  if (unsettled && memory != NULL && !memory->info.provisional)
    {
      Settled result = scan->problems->len > 0 ? hold (scan, memory)
                                               : (Settled){ .segment = segment_ref (memory) };
      result.kept = true;
      result.being_saved = being_saved;
      return result;
    }

  g_autoptr (SegmentStats) stats = name_scan_refresh (scan, memory, plan);
  if (!readable)
    return (Settled){ segment_new (stats), .quiet_ns = QUIET_UNREADABLE_NS };
  stats->info.provisional = unsettled;
  Settled result = { segment_new (stats), .quiet_ns = scan->from_backup ? 0 : QUIET_WHOLE_NS };
  /* An index has just gone, which may be the start of an eviction. Wait to see if more files go. */
  if (memory != NULL && stats->info.history.lost_ns > memory->info.history.lost_ns)
    result.quiet_ns = QUIET_DROPPED_NS;
  else if (stats->info.partial && !unsettled)
    result.quiet_ns = QUIET_PARTIAL_NS;
  else
    result.is_whole = true;
  return result;
}

Settled
settle (NameScan *scan, Segment *memory, gint64 quiet_ns, InspectPlan plan)
{
  if (scan->found == FOUND_COPY)
    return settle_copy (scan, memory, quiet_ns, plan);
  return scan->found == FOUND_NO_COPY ? hold (scan, memory)
                                      : (Settled){ .quiet_ns = QUIET_GONE_NS };
}
