/* A column's compression stats by codec, over the segments in which it is usable. */
#pragma once

#include "group-by.h"

typedef struct
{
  Codec codec;
  gint64 segments;
  Sum raw_size;
  Sum on_disk_size;
} CodecTotal;

typedef struct
{
  const char *name;
  CodecTotal all;
  guint n_codecs;              /* at least one */
  CodecTotal codecs[N_CODECS]; /* DICT_ENCODED, the rest by name as in Pinot, and then unknown */
  Group columns;               /* in TierTotals.columns */
  Group indexes;               /* in TierTotals.indexes */
} CodecTotals;

/* for (CodecTotals column = { 0 }; codec_totals_next (totals, &column);) visits, in order, each
 * column that is usable in some segment. */
bool codec_totals_next (const TierTotals *totals, CodecTotals *column);
