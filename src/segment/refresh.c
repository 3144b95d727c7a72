#include "rule.h"

static void
report_gaps (const Rule *rule, SegmentStats *stats)
{
  const IndexStats *unknown = NULL, *absent = NULL, *evicted = NULL;
  guint n_unknown = 0, n_absent = 0;
  Sum remote = 0;
  bool forward_known = stats->info.rows == 0;
  for (guint i = stats->indexes->len; i-- > 0;)
    {
      const IndexStats *index = segment_stats_index (stats, i);
      if (index->size == UNKNOWN)
        unknown = index, n_unknown++;
      else if (index->provenance != PROVENANCE_MEASURED)
        absent = index, n_absent++;
      if (index->absence == ABSENCE_EVICTED || index->absence == ABSENCE_LOAD_BEGUN)
        evicted = index;
      remote += index->remote_size;
      forward_known |= index->id == ID_FORWARD_INDEX && index->size != UNKNOWN;
    }

  const char *path = rule->observation->files->path;
  gint64 size = unknown == NULL && forward_known ? sum_to_size (remote) : UNKNOWN;
  if (evicted != NULL && observation_looks_whole (rule->observation))
    segment_stats_add_problem (stats, PROBLEM_PARTIAL_COPY, path, size, "%s of %s was evicted",
                               evicted->id, evicted->column ?: "the segment");
  else if (rule_is_partial (rule))
    segment_stats_add_problem (stats, PROBLEM_PARTIAL_COPY, path, size, "%s",
                               rule->observation->gap
                                   ?: rule->has_fragment ? "only a part of an index is here"
                                                         : "index_map has entries of size 0");
  else if (absent != NULL)
    segment_stats_add_problem (
        stats, PROBLEM_UNCONFIRMED, path, sum_to_size (remote),
        "indexes with a key but no bytes: %u, such as %s of %s; if they were "
        "dropped, run segstat forget",
        n_absent, absent->id, absent->column ?: "the segment");
  if (unknown != NULL)
    segment_stats_add_problem (stats, PROBLEM_UNKNOWN_SIZE, path, UNKNOWN,
                               "indexes of unknown size: %u, such as %s of %s", n_unknown,
                               unknown->id, unknown->column ?: "the segment");
  else if (!forward_known)
    segment_stats_add_problem (stats, PROBLEM_UNKNOWN_SIZE, path, UNKNOWN,
                               "no forward index is known");
}

/* A file that is too short is no damage while bytes are coming back to a partial copy. */
static void
take_problems (const Rule *rule, SegmentStats *stats)
{
  const GPtrArray *problems = rule->observation->problems;
  bool is_refilling = rule->memory != NULL && rule->memory->info.partial && !rule->events.reloaded
                      && !problem_array_has_cause (rule->memory->problems, CAUSE_SHORT_FILE);
  for (guint i = 0; i < problems->len; i++)
    if (!is_refilling || ((Problem *)problems->pdata[i])->cause != CAUSE_SHORT_FILE)
      g_ptr_array_add (stats->problems, problem_ref (problems->pdata[i]));
}

static bool
has_forward_key (const Metadata *metadata)
{
  for (guint i = 0; i < metadata->indexes->len; i++)
    {
      const IndexMetadata *index = metadata->indexes->pdata[i];
      if (index->fields.key != UNKNOWN && index->id == ID_FORWARD_INDEX)
        return true;
    }
  return false;
}

SegmentStats *
refresh_stats (const Observation *observation, const LoadSigns *signs, const Segment *memory)
{
  /* A record that was taken while Pinot worked on the copy says nothing about its indexes. */
  bool trusted = memory != NULL && !memory->info.provisional;
  if (trusted && refresh_metadata_is_cut (observation, signs, &memory->info))
    return segment_to_stats (memory);
  if (observation->metadata == NULL)
    return refresh_hold (&observation->info, observation->problems, memory);

  g_autoptr (SegmentStats) last = memory != NULL ? segment_to_stats (memory) : NULL;
  Rule rule = { observation, trusted ? last : NULL,
                events_find (observation, signs, trusted ? &last->info : NULL),
                .looks_whole = observation_looks_whole (observation),
                .has_forward_key = has_forward_key (observation->metadata) };
  SegmentStats *stats = segment_stats_new ();
  stats->info = observation->info;
  take_problems (&rule, stats);
  rule_decide_indexes (&rule, stats);
  rule_decide_columns (&rule, stats);
  report_gaps (&rule, stats);
  stats->info.partial = rule_is_partial (&rule);
  stats->info.history = rule.events.now;

  if (trusted && stats->info.crc == UNKNOWN)
    {
      stats->info.crc = last->info.crc;
      stats->info.created_ms = last->info.created_ms;
    }
  if (trusted || (last != NULL && last->info.data_fingerprint == stats->info.data_fingerprint))
    {
      segment_stats_derive (stats);
      refresh_adopt_values (stats, last);
    }
  return stats;
}
