/* A ranked list of bars that keeps only its first few, and the text that describes them. */
#pragma once

#include "base/size.h"

#include <stdbool.h>

#define CHART_MAX_BARS 24

/* Bars are divided by tier or by index type. The largest of those get one shade each, in the order
 * of their own chart. All the rest share the last shade. */
#define N_SHADES 8

/* In the order of display: first where the bytes are, then what they are. */
typedef enum
{
  CHART_TABLES,
  CHART_TIERS,
  CHART_SEGMENTS,
  CHART_BUCKETS,
  CHART_FILESYSTEMS,
  CHART_CODECS,
  CHART_INDEX_TYPES,
  CHART_COLUMNS,
  CHART_INDEXES,
  CHART_RATIOS,
  N_CHARTS
} ChartId;

typedef struct
{
  const char *name;   /* any bytes, as is the next; borrowed from the snapshot */
  const char *within; /* such as a column's table; or NULL */
  gint64 size;        /* or UNKNOWN */
  bool at_least;      /* some of its sizes are unknown */
  gint64 shades[N_SHADES];

  /* For its note. Zero or NULL where they do not apply. */
  gint64 segments;
  gint64 remote_size;
  const char *codec;
  Sum raw_size;
  Sum on_disk_size;
  gint64 ratio_segments; /* those of @segments that the two sizes cover */
} Bar;

typedef struct
{
  ChartId id;
  const char *title;
  const char *caption;
  ChartId legend; /* the chart whose bars name the shades; N_CHARTS if its bars are not divided */
  Bar bars[CHART_MAX_BARS];
  guint n_bars; /* 0 if the chart does not apply */
  guint64 n_ranked;
  guint64 n_incomplete; /* ranked bars whose size is unknown, or only a lower bound */
  Sum total;            /* of all that were ranked */
} Chart;

void chart_init (Chart *chart, ChartId id);

/* Ranks a copy of @bar: largest first, but lowest ratio first in CHART_RATIOS. Of two equal bars,
 * the earlier stays ahead. */
void chart_offer (Chart *chart, const Bar *bar);

/* The shade of the bar called @name, an interned string, in a legend. */
guint chart_shade_of (const Chart *legend, const char *name);

/* From 0 to 1, relative to the longest of the first @n_shown bars. */
double chart_bar_length (const Chart *chart, const Bar *bar, guint n_shown);

/* These return new strings, with no name from disk in them. */

/* Such as "1.2 GiB", "≥ 1.2 GiB" or "unknown". */
char *describe_size (Sum size, bool at_least);

/* Such as "3.20×" or "unknown". */
char *describe_ratio (Sum raw_size, Sum on_disk_size);

/* Such as "1 table" or "2,000 tables". @noun may be NULL. */
char *describe_count (gint64 count, const char *noun);

/* The size, or in CHART_RATIOS the ratio, which has a "~" if it leaves segments out. */
char *chart_describe_figure (const Chart *chart, const Bar *bar);

/* The further metadata about @bar, most important first. The text may be empty. */
char *chart_describe_note (const Chart *chart, const Bar *bar);

/* Returns: (nullable): what is left after the first @n_shown, such as "12 more, 3.4 GiB". */
char *chart_describe_rest (const Chart *chart, guint n_shown);
