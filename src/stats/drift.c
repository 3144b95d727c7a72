#include "drift.h"

/* Without a limit, a table whose segments all differ would hide every other problem. */
#define MAX_DRIFTS_PER_TIER 100

typedef struct
{
  const char *table;
  const char *tier;
  GPtrArray *problems;
  guint found;
} Drifts;

static void
add_problem (GPtrArray *problems, Problem fields, char *detail)
{
  fields.size = UNKNOWN;
  fields.detail = detail;
  g_ptr_array_add (problems, problem_new (&fields));
  g_free (detail);
}

static void
add_drift (Drifts *drifts, char *detail)
{
  add_problem (drifts->problems, (Problem){ .kind = PROBLEM_DRIFT, .table = drifts->table },
               detail);
}

static void
find_index_drift (Drifts *drifts, const TierTotals *tier)
{
  for (guint i = 0; i < tier->indexes->len; i++)
    {
      const IndexTotal *total = &g_array_index (tier->indexes, IndexTotal, i);
      if (total->segments == 0 || total->id == ID_NULLVALUE_VECTOR
          || total->segments + total->sorted_segments >= tier->counts.segments_with_rows)
        continue;
      if (drifts->found++ < MAX_DRIFTS_PER_TIER)
        add_drift (drifts, g_strdup_printf (
                               "%s%s%s is in %d of %" G_GINT64_FORMAT " segments on tier %s",
                               total->id, total->column != NULL ? " of " : "", total->column ?: "",
                               total->segments, tier->counts.segments_with_rows, drifts->tier));
    }
}

static char *
describe_codecs (const char *column, const gint64 segments[N_CODECS], const char *tier)
{
  GString *detail = g_string_new (NULL);
  g_string_printf (detail, "%s has several codecs on tier %s", column, tier);
  const char *separator = ":";
  for (Codec codec = CODEC_UNKNOWN + 1; codec < N_CODECS; codec++)
    if (segments[codec] > 0)
      {
        g_string_append_printf (detail, "%s %s in %" G_GINT64_FORMAT, separator, codec_name (codec),
                                segments[codec]);
        separator = ",";
      }
  return g_string_free (detail, false);
}

static void
find_codec_drift (Drifts *drifts, const TierTotals *tier)
{
  const ColumnTotal *totals = (ColumnTotal *)tier->columns->data;
  for (guint i = 0; i < tier->columns->len;)
    {
      const char *column = totals[i].column;
      gint64 segments[N_CODECS] = { 0 };
      guint codecs = 0;
      for (; i < tier->columns->len && totals[i].column == column; i++)
        {
          codecs += totals[i].codec != CODEC_UNKNOWN && segments[totals[i].codec] == 0;
          segments[totals[i].codec] += totals[i].segments;
        }
      if (codecs > 1 && drifts->found++ < MAX_DRIFTS_PER_TIER)
        add_drift (drifts, describe_codecs (column, segments, drifts->tier));
    }
}

void
drift_find (const char *table, const TierTotals *tier, GPtrArray *problems)
{
  Drifts drifts = { table, tier->tier, problems, 0 };
  find_index_drift (&drifts, tier);
  find_codec_drift (&drifts, tier);
  if (drifts.found > MAX_DRIFTS_PER_TIER)
    add_drift (&drifts, g_strdup_printf ("%u more indexes and codecs are in only some segments on "
                                         "tier %s; see indexes.tsv",
                                         drifts.found - MAX_DRIFTS_PER_TIER, tier->tier));
}

/* The first difference between two replicas, or NULL. */
static char *
describe_difference (const SegmentStats *a, const SegmentStats *b)
{
  for (IndexPair pair = { 0 }; segment_stats_next_pair (a, b, &pair);)
    if (pair.a == NULL || pair.b == NULL)
      return g_strdup_printf ("%s%s%s is on %s but not on %s", pair.either->id,
                              pair.either->column != NULL ? " of " : "", pair.either->column ?: "",
                              (pair.a != NULL ? a : b)->info.server,
                              (pair.a != NULL ? b : a)->info.server);

  for (guint i = 0; i < a->columns->len; i++)
    {
      const ColumnStats *x = segment_stats_column (a, i),
                        *y = segment_stats_find_column (b, x->name);
      if (y != NULL && x->shown.codec != y->shown.codec && x->shown.codec != CODEC_UNKNOWN
          && y->shown.codec != CODEC_UNKNOWN)
        return g_strdup_printf ("%s is %s on %s but %s on %s", x->name, codec_name (x->shown.codec),
                                a->info.server, codec_name (y->shown.codec), b->info.server);
    }
  return NULL;
}

/* A replica without index stats may have indexes that it does not list. */
static bool
comparable (const Segment *a, const Segment *b)
{
  return a->info.tier == b->info.tier && a->info.has_index_stats && b->info.has_index_stats;
}

void
replica_mismatch_find (const Replicas *replicas, SegmentStats *a, SegmentStats *b,
                       GPtrArray *problems)
{
  for (guint i = 1; i < replicas->n; i++)
    {
      const Segment *replica = replicas->all[i];
      guint first = 0;
      while (first < i && !comparable (replicas->all[first], replica))
        first++;
      if (first == i || replicas->all[first]->digest == replica->digest)
        continue;

      segment_unpack (replicas->all[first], a);
      segment_unpack (replica, b);
      char *difference = describe_difference (a, b);
      if (difference != NULL)
        {
          add_problem (problems,
                       (Problem){ .kind = PROBLEM_REPLICA_MISMATCH,
                                  .table = replica->info.table,
                                  .segment = replica->info.name },
                       difference);
          return;
        }
    }
}
