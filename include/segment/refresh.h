/* The refresh rule: only a load removes or resizes an index. doc/refresh.md explains it. These
 * functions touch nothing but their arguments. */
#pragma once

#include "model/segment.h"
#include "segment/observation.h"

/* What the directories around a copy show of Pinot's loads. Times are in nanoseconds since 1970,
 * and each field is zero if it does not apply. */
typedef struct
{
  guint64 directory_id;    /* differs for each new directory */
  const char *mount_point; /* interned */
  gint64 tier_written_ns;  /* the mtime of SEGMENT.tier, which only a segment on a tier has */
  gint64 tier_event_ns;    /* when a daemon first saw that file written, since the last scan */
  bool changed_after_tier_event; /* it then saw a change inside the copy */
  gint64 restarted_ns;           /* when TABLE/tmp was made */
  gint64 table_modified_ns;      /* the mtime of the table's directory */
  bool is_backup;                /* the copy is SEGMENT.segment.bak, so a reload is under way */
} LoadSigns;

/* Returns: (transfer full): the stats that follow from @observation and from @memory, which is the
 * last record with the same CRC, or NULL. If the copy cannot be read, they are the remembered ones.
 */
SegmentStats *refresh_stats (const Observation *observation, const LoadSigns *signs,
                             const Segment *memory);

/* Whether metadata.properties is only the first part of the file that @last was read from. */
bool refresh_metadata_is_cut (const Observation *observation, const LoadSigns *signs,
                              const SegmentInfo *last);

/* Returns: (transfer full): the stats of a segment that cannot be read, with @problems as the
 * cause. They are those of @memory, or without one only @info. */
SegmentStats *refresh_hold (const SegmentInfo *info, const GPtrArray *problems,
                            const Segment *memory);

/* Gives @stats the value sizes, codecs and findings of @earlier, which has the same CRC, wherever
 * the index data is still the same. Both must have been derived. */
void refresh_adopt_values (SegmentStats *stats, const SegmentStats *earlier);

/* Drops an index whose bytes are not here, for good. Returns false if there is no such index. */
bool refresh_forget (SegmentStats *stats, const char *column, const char *id);

/* Joins two records of one segment that have the same CRC. @ours is the later one, and @theirs
 * fills only what @ours does not know.
 * Returns: (transfer full): @ours itself if nothing was filled. Any other result has not been
 * checked against the disk, so the segment must be read again. */
Segment *refresh_merge (Segment *ours, const Segment *theirs);
