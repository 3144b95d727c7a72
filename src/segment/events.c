/* Telling a load from an eviction, by the signs that each leaves. */
#include "base/clock.h"
#include "base/digest.h"
#include "format/metadata-file.h"
#include "rule.h"

/* A load that begins this long before an index goes may be the cause. */
#define NEAR_NS (15 * 60 * SECOND_NS)

/* A load on a tier writes the .tier file within this time of its last change to the copy. */
#define LOAD_END_NS (60 * SECOND_NS)

/* An eviction may pause this long between two files. */
#define EVICTION_PAUSE_NS (3600 * SECOND_NS)

/* The line of one size key is shorter than this. */
#define KEY_LINE_BYTES 128

static guint32
digest_key (const char *line)
{
  return digest_bytes (0, line, strcspn (line, " =\r\n")) & (G_MAXUINT32 >> 2);
}

static guint32
digest_last_key (const GString *text)
{
  gsize end = text->len;
  while (end > 0 && g_ascii_isspace (text->str[end - 1]))
    end--;
  const char *line_end = memrchr (text->str, '\n', end);
  return digest_key (line_end != NULL ? line_end + 1 : text->str);
}

static bool
has_key (const GString *text, guint32 key)
{
  for (const char *line = text->str; line != NULL; line = strchr (line, '\n'))
    if (digest_key (line += *line == '\n') == key)
      return true;
  return false;
}

/* A copy keeps an mtime to the millisecond, and some archives keep it only to the second. */
static bool
times_differ (gint64 a, gint64 b)
{
  gint64 grain = a % SECOND_NS == 0 || b % SECOND_NS == 0 ? SECOND_NS : MILLISECOND_NS;
  return a != 0 && b != 0 && a / grain != b / grain;
}

static bool
is_near_before (gint64 time_ns, gint64 later_ns)
{
  return time_ns != 0 && time_ns <= later_ns && later_ns - time_ns <= NEAR_NS;
}

CopyEvents
events_find (const Observation *observation, const LoadSigns *signs, const SegmentInfo *last)
{
  const FileEntry *creation = observation->single[ROLE_CREATION];
  CopyEvents events = { observation, signs, last != NULL ? last->history : (CopyHistory){ 0 },
                        .lost_ns = MAX (observation->content->directory_modified_ns, 0) };
  const CopyHistory *before = &events.before;
  bool has_history = before->directory_id != 0;
  /* A record from release 0.1 has no history. Only a load renews the files of a whole copy. */
  events.new_directory =
      has_history ? before->directory_id != signs->directory_id
                  : last != NULL && !last->partial && observation_looks_whole (observation)
                        && last->data_fingerprint != 0
                        && last->data_fingerprint != observation->info.data_fingerprint;
  events.tier_rewritten = has_history && before->tier_written_ns != signs->tier_written_ns;
  events.now = (CopyHistory){
    .directory_id = signs->directory_id,
    .mount_point = signs->mount_point,
    .downloaded_ns = creation != NULL ? MAX (creation->modified_ns, 0) : before->downloaded_ns,
    .modified_ns = MAX (file_touched_ns (observation->content), 0),
    .tier_written_ns = signs->tier_written_ns,
    .lost_ns = before->lost_ns,
    .metadata_size = observation->metadata_text->len,
    .last_key = digest_last_key (observation->metadata_text),
    /* A write that comes with a new directory ends a load. Any other write may begin one. */
    .tier_write_seen = !events.new_directory && (events.tier_rewritten || before->tier_write_seen),
    .had_creation = creation != NULL,
  };
  events.downloaded = times_differ (before->downloaded_ns, events.now.downloaded_ns);

  /* Pinot moves a download into place whole, so a partial one is not its work. A reload copies
   * creation.meta with its mtime. */
  bool is_copied = creation != NULL ? !events.downloaded : !before->had_creation;
  events.reloaded = events.new_directory && (is_copied || observation_looks_whole (observation));
  events.reload_end_ns = MAX (signs->tier_written_ns, signs->table_modified_ns);
  bool restarted = signs->restarted_ns > before->modified_ns
                   && is_near_before (signs->restarted_ns, events.now.modified_ns);
  events.loaded = events.reloaded || restarted
                  || (events.tier_rewritten && signs->tier_written_ns >= events.now.modified_ns);
  return events;
}

bool
refresh_metadata_is_cut (const Observation *observation, const LoadSigns *signs,
                         const SegmentInfo *last)
{
  const GString *text = observation->metadata_text;
  const Metadata *metadata = observation->metadata;
  if (text == NULL || text->len >= last->history.metadata_size)
    return false;
  CopyEvents events = events_find (observation, signs, last);
  bool is_partial = metadata != NULL && !observation_looks_whole (observation);
  if (!is_partial && (events.reloaded || !last->partial))
    return false;
  if (text->len == 0 || strchr ("\r\n", text->str[text->len - 1]) == NULL)
    return true;
  if (events.reloaded)
    return false;

  /* The file ends at a line end. That may also be Pinot's work: it drops a star-tree's keys from
   * the end, and a release that maintains size keys may clear the last one. */
  bool may_be_edited =
      metadata != NULL
      && (events.loaded
          || (!metadata->segment.stamped && strstr (text->str, KEY_INDEX_SIZE) != NULL
              && last->history.metadata_size - text->len < KEY_LINE_BYTES));
  return !may_be_edited && !has_key (text, last->history.last_key);
}

static bool
load_began_before_loss (const CopyEvents *events)
{
  const LoadSigns *signs = events->signs;
  gint64 lost_ns = events->lost_ns;
  return is_near_before (signs->restarted_ns, lost_ns) || signs->changed_after_tier_event
         || is_near_before (signs->tier_event_ns, lost_ns)
         || (events->tier_rewritten && is_near_before (signs->tier_written_ns, lost_ns))
         || (events->before.tier_write_seen
             && is_near_before (events->before.tier_written_ns, lost_ns));
}

/* When a load that had begun last changed the copy. An upsert table writes its snapshots at any
 * time, so they say nothing about a load. */
static gint64
last_work_ns (const CopyEvents *events)
{
  gint64 work_ns = events->before.lost_ns;
  FOREACH_CHILD (child, events->observation->content)
    if (child->role != ROLE_UPSERT_STATE)
      work_ns = MAX (work_ns, file_touched_ns (child));
  return work_ns;
}

/* A load had begun when the index went. Only the end of that same load makes it a removal. */
static Absence
judge_begun_load (const CopyEvents *events)
{
  const LoadSigns *signs = events->signs;
  if (events->new_directory || signs->is_backup)
    return ABSENCE_EVICTED;
  if (!events->tier_rewritten)
    return ABSENCE_LOAD_BEGUN;
  bool is_same_load = signs->restarted_ns <= events->before.lost_ns
                      && signs->tier_written_ns - last_work_ns (events) <= LOAD_END_NS;
  return is_same_load ? ABSENCE_REMOVED : ABSENCE_EVICTED;
}

Absence
events_judge_absence (const CopyEvents *events, Absence was, bool has_remains, bool was_seen)
{
  const LoadSigns *signs = events->signs;
  bool on_tier = signs->tier_written_ns != 0;
  if (has_remains || (was == ABSENCE_EVICTED && !events->downloaded))
    return ABSENCE_EVICTED;
  if (was == ABSENCE_LOAD_BEGUN && !events->downloaded)
    return judge_begun_load (events);
  if (!was_seen)
    return ABSENCE_REMOVED;

  if (events->new_directory)
    {
      /* If files still went after the reload had ended, an eviction may have followed it. */
      bool went_later =
          was == ABSENCE_NONE && !events->downloaded && events->lost_ns > events->reload_end_ns;
      return went_later ? ABSENCE_REMOVED_FOR_NOW : ABSENCE_REMOVED;
    }
  if (was == ABSENCE_NONE && load_began_before_loss (events))
    return !on_tier || signs->tier_written_ns >= events->lost_ns ? ABSENCE_REMOVED
                                                                 : ABSENCE_LOAD_BEGUN;
  return on_tier ? ABSENCE_EVICTED : ABSENCE_REMOVED_FOR_NOW;
}

bool
events_allow_return (const CopyEvents *events)
{
  return !events->new_directory && !events->tier_rewritten
         && events->signs->restarted_ns <= events->before.lost_ns
         && events->now.modified_ns - events->before.lost_ns <= EVICTION_PAUSE_NS;
}
