#include "segment/stamp.h"

#include "base/error.h"
#include "column/value-size.h"
#include "segment/inspect.h"
#include "segment/refresh.h"

static bool
refuse_unsettled (GError **error, const char *sign)
{
  return fail (error, SEGSTAT_ERROR_FAILED, "it is not settled: %s", sign);
}

/* Sizes from a damaged copy would travel as if they were true. A bad key is simply replaced. */
static bool
check_undamaged (const GPtrArray *problems, GError **error)
{
  for (guint i = 0; i < problems->len; i++)
    {
      const Problem *problem = problems->pdata[i];
      if (problem_kind_severity (problem->kind) == SEVERITY_CRITICAL
          && problem->cause != CAUSE_BAD_KEY)
        return fail (error, SEGSTAT_ERROR_FAILED, "it is %s: %s", problem_kind_name (problem->kind),
                     problem->detail);
    }
  return true;
}

static void
set_size (SizeKeys *keys, const char *column, const char *name, const char *id, gint64 size)
{
  g_autofree char *value = g_strdup_printf ("%" G_GINT64_FORMAT, size);
  size_keys_set (keys, column, name, id, size != UNKNOWN ? value : NULL);
}

static void
set_index_keys (SizeKeys *keys, const SegmentStats *stats, bool reset)
{
  for (guint i = 0; i < stats->indexes->len; i++)
    {
      const IndexStats *index = segment_stats_index (stats, i);
      bool measured = index->provenance == PROVENANCE_MEASURED;
      if (measured || reset)
        set_size (keys, index->column, KEY_INDEX_SIZE, index->id, measured ? index->size : UNKNOWN);
    }
  for (guint i = 0; i < stats->removed->len; i++)
    {
      const IndexStats *index = &g_array_index (stats->removed, IndexStats, i);
      set_size (keys, index->column, KEY_INDEX_SIZE, index->id, UNKNOWN);
    }
}

static bool
has_local_forward_index (const SegmentStats *stats, const ColumnStats *column)
{
  const IndexStats *forward = segment_stats_column_index (stats, column, ID_FORWARD_INDEX);
  return column->listed && forward != NULL && forward->provenance == PROVENANCE_MEASURED;
}

/* @before is what the keys said. */
static void
set_value_keys (SizeKeys *keys, const SegmentStats *stats, const ColumnStats *column, Values before,
                bool reset)
{
  bool local = has_local_forward_index (stats, column);
  bool measured = local && column->known.size != UNKNOWN && column->known.codec != CODEC_UNKNOWN;
  /* Keys that were known to be stale would look true beside the index's new size. */
  bool clear = local ? before.provenance != PROVENANCE_RECORDED : reset;
  bool raw = !column->dictionary_encoded;
  gint64 size = measured ? column->known.size : UNKNOWN;

  if (measured || clear || raw)
    set_size (keys, column->name, KEY_DICTIONARY_VALUE_SIZE, NULL, raw ? UNKNOWN : size);
  if (measured || clear || !raw)
    {
      set_size (keys, column->name, KEY_RAW_VALUE_SIZE, NULL, raw ? size : UNKNOWN);
      size_keys_set (keys, column->name, KEY_RAW_CODEC, NULL,
                     raw && measured ? codec_name (column->known.codec) : NULL);
    }
}

/* Measures every local column again, whatever its keys say, and sets the keys. */
static bool
measure (const Observation *observation, SegmentStats *stats, SizeKeys *keys, bool reset,
         GError **error)
{
  g_autofree Values *before = g_new (Values, stats->columns->len);
  for (guint i = 0; i < stats->columns->len; i++)
    {
      ColumnStats *column = segment_stats_column (stats, i);
      before[i] = column->known;
      column->known.size = value_size_from_metadata (
          &metadata_find_column (observation->metadata, column->name)->fields.layout);
      column->known.codec = column->dictionary_encoded ? CODEC_DICT_ENCODED : CODEC_UNKNOWN;
    }
  if (!inspect_values (observation, stats, false))
    return refuse_unsettled (error, "it changed while it was read");

  /* The mark comes first, so that a file cut among the new keys still has it. */
  size_keys_set (keys, NULL, KEY_STAMPED, NULL, "1");
  set_index_keys (keys, stats, reset);
  for (guint i = 0; i < stats->columns->len; i++)
    set_value_keys (keys, stats, segment_stats_column (stats, i), before[i], reset);
  return check_undamaged (stats->problems, error);
}

/* A line that ends the file in a backslash would swallow the first new key. */
static bool
ends_in_continuation (const GString *text)
{
  gsize length = text->len;
  while (length > 0 && (guint8)text->str[length - 1] <= ' ')
    length--;
  gsize end = length;
  while (length > 0 && text->str[length - 1] == '\\')
    length--;
  return (end - length) % 2 == 1;
}

static bool
check_settled (Observation *observation, GError **error)
{
  if (observation->mark != NULL)
    return refuse_unsettled (error, observation->mark);
  if (!check_undamaged (observation->problems, error))
    return false;
  if (!observation->metadata->segment.ends_in_newline)
    return refuse_unsettled (error, METADATA_FILE " has no final newline");
  if (ends_in_continuation (observation->metadata_text))
    return refuse_unsettled (error, METADATA_FILE " ends in the middle of a line");
  return inspect_markers (observation) || refuse_unsettled (error, "it changed while it was read");
}

GString *
stamp_metadata (Observation *observation, bool reset, KeyCounts *out_counts, GError **error)
{
  if (!check_settled (observation, error))
    return NULL;

  /* A key may be the only record of an evicted index, so only @reset may doubt it. */
  observation->metadata->segment.stamped = false;
  g_autoptr (SegmentStats) stats = refresh_stats (observation, &(LoadSigns){ 0 }, NULL);
  if (reset && stats->info.partial)
    {
      fail (error, SEGSTAT_ERROR_FAILED, "--reset would lose sizes, since the copy is partial: %s",
            observation->gap ?: "some index data is elsewhere");
      return NULL;
    }

  const GString *text = observation->metadata_text;
  g_autoptr (SizeKeys) keys = size_keys_new (observation->metadata);
  return measure (observation, stats, keys, reset, error)
             ? size_keys_apply (keys, text->str, text->len, out_counts)
             : NULL;
}
