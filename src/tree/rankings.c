#include "rankings.h"

#include "base/text.h"
#include "breakdown.h"
#include "group-by.h"
#include "model/table-name.h"

/* A segment without index stats may have unknown indexes, so any sum over it is a lower bound. */
static gint64
count_incomplete (const Counts *counts)
{
  return counts->segments - counts->segments_with_index_stats;
}

static Bar
bar_of_counts (const char *name, const Counts *counts)
{
  return (Bar){
    .name = name,
    .size = counts_size (counts),
    .at_least = count_incomplete (counts) > 0,
    .segments = counts->segments,
    .remote_size = sum_to_size (counts->remote_size),
  };
}

static Bar
bar_of_index (const char *name, const char *within, const IndexTotal *total, bool at_least)
{
  return (Bar){
    .name = name,
    .within = within,
    .size = index_total_size (total),
    .at_least = at_least,
    .remote_size = sum_to_size (total->remote_size),
  };
}

static void
shade_bar (Bar *bar, const Chart *legend, const char *name, gint64 size)
{
  gint64 *shade = &bar->shades[chart_shade_of (legend, name)];
  *shade = size_or_zero (sum_to_size ((Sum)*shade + size_or_zero (size)));
}

static void
shade_legend (Chart *legend)
{
  for (guint i = 0; i < legend->n_bars; i++)
    shade_bar (&legend->bars[i], legend, legend->bars[i].name, legend->bars[i].size);
}

static gboolean
offer_tier (gpointer name, gpointer tier, gpointer chart)
{
  Bar bar = bar_of_counts (name, &((const Breakdown *)tier)->counts);
  if (bar.segments > 0)
    chart_offer (chart, &bar);
  return false;
}

/* These come first, since they give the other charts their shades. */
static void
rank_legends (Chart *charts, const GPtrArray *tables)
{
  g_autoptr (Breakdown) breakdown = breakdown_of_tables ((Table **)tables->pdata, tables->len);
  g_tree_foreach (breakdown->tiers, offer_tier, &charts[CHART_TIERS]);
  const GArray *types = breakdown->index_types;
  for (guint i = 0; i < types->len; i++)
    {
      const IndexTotal *type = &g_array_index (types, IndexTotal, i);
      Bar bar = bar_of_index (type->id, NULL, type, charts[CHART_TIERS].n_incomplete > 0);
      if (type->segments > 0)
        chart_offer (&charts[CHART_INDEX_TYPES], &bar);
    }
  shade_legend (&charts[CHART_TIERS]);
  shade_legend (&charts[CHART_INDEX_TYPES]);
}

static void
rank_table (Chart *charts, const Table *table)
{
  Bar bar = bar_of_counts (table->name, &table->counts);
  bar.raw_size = table->counts.raw_size;
  bar.on_disk_size = table->counts.on_disk_size;
  bar.ratio_segments = table->counts.segments_with_compression;
  for (guint i = 0; i < table->tiers->len; i++)
    {
      const TierTotals *tier = table->tiers->pdata[i];
      shade_bar (&bar, &charts[CHART_TIERS], tier->tier, counts_size (&tier->counts));
    }
  chart_offer (&charts[CHART_TABLES], &bar);
}

static void
add_compression (Bar *bar, const ColumnTotal *total)
{
  bar->segments += total->segments;
  if (!total->usable || total->segments == 0)
    return;
  bar->ratio_segments += total->segments;
  bar->raw_size += total->raw_size;
  bar->on_disk_size += total->on_disk_size;
  const char *codec = codec_name (total->codec);
  if (codec != NULL)
    bar->codec = bar->codec == NULL || bar->codec == codec ? codec : "MIXED";
}

/* Only the columns in @largest have their ratios ranked. A tiny column has a poor ratio, but costs
 * nothing. */
static void
rank_columns (Chart *charts, Chart *largest, const TierTotals *totals, const char *table_name)
{
  const IndexTotal *index = (const IndexTotal *)totals->indexes->data;
  gint64 n_incomplete = count_incomplete (&totals->counts);
  for (Group indexes = { 0 }, codecs = { 0 }; group_by_column (totals->indexes, &indexes);)
    {
      Bar bar = { .name = index[indexes.start].column,
                  .within = table_name,
                  .at_least = n_incomplete > 0 };
      Sum size = 0;
      bool present = false;
      for (guint i = indexes.start; i < indexes.end; i++)
        {
          present |= index[i].segments > 0;
          size += index[i].size;
          shade_bar (&bar, &charts[CHART_INDEX_TYPES], index[i].id, index_total_size (&index[i]));
        }
      group_seek_column (totals->columns, bar.name, &codecs);
      for (guint i = codecs.start; i < codecs.end; i++)
        add_compression (&bar, &g_array_index (totals->columns, ColumnTotal, i));
      if (!present)
        continue;

      bar.segments = MIN (bar.segments + n_incomplete, totals->counts.segments);
      bar.size = sum_to_size (size);
      chart_offer (&charts[CHART_COLUMNS], &bar);
      bar.size = sum_to_size (bar.on_disk_size);
      if (ratio_is_known (bar.raw_size, bar.on_disk_size))
        chart_offer (largest, &bar);
    }
}

static void
rank_indexes (Chart *charts, const TierTotals *totals)
{
  bool at_least = count_incomplete (&totals->counts) > 0;
  for (guint i = 0; i < totals->indexes->len; i++)
    {
      const IndexTotal *total = &g_array_index (totals->indexes, IndexTotal, i);
      Bar bar = total->column != NULL ? bar_of_index (total->column, total->id, total, at_least)
                                      : bar_of_index (total->id, NULL, total, at_least);
      bar.segments = total->segments;
      shade_bar (&bar, &charts[CHART_INDEX_TYPES], total->id, bar.size);
      if (total->segments > 0)
        chart_offer (&charts[CHART_INDEXES], &bar);
    }
}

static void
rank_codecs (Chart *chart, const TierTotals *totals)
{
  Bar bars[N_CODECS] = { 0 };
  for (guint i = 0; i < totals->columns->len; i++)
    {
      const ColumnTotal *total = &g_array_index (totals->columns, ColumnTotal, i);
      Bar *bar = &bars[total->codec];
      bar->raw_size += total->raw_size;
      bar->on_disk_size += total->on_disk_size;
    }
  for (Codec codec = CODEC_UNKNOWN + 1; codec < N_CODECS; codec++)
    {
      bars[codec].at_least = totals->counts.segments_with_compression < totals->counts.segments;
      bars[codec].name = codec_name (codec);
      bars[codec].size = sum_to_size (bars[codec].on_disk_size);
      if (bars[codec].size != 0)
        chart_offer (chart, &bars[codec]);
    }
}

static void
rank_segments (Chart *charts, const Table *table)
{
  Replicas replicas;
  for (guint next = 0; table_next_replicas (table, &next, &replicas);)
    {
      const SegmentInfo *info = &replicas.largest->info;
      Bar bar = {
        .name = info->name,
        .size = segment_info_size (info),
        .at_least = !info->has_index_stats,
        .remote_size = info->remote_size,
        .raw_size = replicas.compression->info.raw_size,
        .on_disk_size = replicas.compression->info.on_disk_size,
      };
      shade_bar (&bar, &charts[CHART_TIERS], info->tier, bar.size);
      chart_offer (&charts[CHART_SEGMENTS], &bar);
    }
}

void
rank_tables (Chart charts[N_CHARTS], const GPtrArray *tables, bool deep)
{
  Chart largest;
  chart_init (&largest, CHART_COLUMNS);
  rank_legends (charts, tables);

  Table *const *all = (Table **)tables->pdata;
  for (guint i = 0; i < tables->len; i++)
    {
      if (!deep || tables->len > 1)
        rank_table (charts, all[i]);
      if (deep)
        {
          rank_segments (charts, all[i]);
          continue;
        }
      g_autoptr (TierTotals) totals = totals_of_tables (&all[i], 1);
      rank_columns (charts, &largest, totals, tables->len > 1 ? all[i]->name : NULL);
    }

  if (deep)
    {
      g_autoptr (TierTotals) totals = totals_of_tables (all, tables->len);
      rank_columns (charts, &largest, totals, NULL);
      rank_indexes (charts, totals);
      rank_codecs (&charts[CHART_CODECS], totals);
    }
  for (guint i = 0; i < largest.n_bars; i++)
    chart_offer (&charts[CHART_RATIOS], &largest.bars[i]);
}

void
rank_usage (Chart charts[N_CHARTS], const Snapshot *snapshot, const char *table)
{
  const TableUsage *usage = (const TableUsage *)snapshot->usage->data;
  Sum buckets[N_BUCKETS] = { 0 };
  for (Group group = { 0 }; group_by_filesystem (snapshot->usage, &group);)
    {
      const TableUsage *first = &usage[group.start];
      Sum size = 0;
      for (guint i = group.start; i < group.end; i++)
        if (table_name_covers (table, usage[i].table))
          for (Bucket bucket = 0; bucket < N_BUCKETS; bucket++)
            {
              buckets[bucket] += usage[i].buckets[bucket].allocated;
              size += usage[i].buckets[bucket].allocated;
            }
      if (size > 0)
        chart_offer (&charts[CHART_FILESYSTEMS],
                     &(Bar){ .name = first->mount_point,
                             .within = snapshot->servers->len > 1 ? first->server : NULL,
                             .size = sum_to_size (size) });
    }

  for (Bucket bucket = 0; bucket < N_BUCKETS; bucket++)
    if (buckets[bucket] > 0)
      chart_offer (&charts[CHART_BUCKETS],
                   &(Bar){ .name = bucket_name (bucket), .size = sum_to_size (buckets[bucket]) });

  /* One filesystem would only repeat the total. */
  if (charts[CHART_FILESYSTEMS].n_bars == 1)
    chart_init (&charts[CHART_FILESYSTEMS], CHART_FILESYSTEMS);
}
