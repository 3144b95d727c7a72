#include "codec-totals.h"

static void
add_total (CodecTotal *sum, const ColumnTotal *term)
{
  sum->segments += term->segments;
  sum->raw_size += term->raw_size;
  sum->on_disk_size += term->on_disk_size;
}

static CodecTotal *
find_or_add_codec (CodecTotals *column, Codec codec)
{
  for (guint i = 0; i < column->n_codecs; i++)
    if (column->codecs[i].codec == codec)
      return &column->codecs[i];
  column->codecs[column->n_codecs] = (CodecTotal){ .codec = codec };
  return &column->codecs[column->n_codecs++];
}

static int
compare_codecs (const void *a, const void *b)
{
  Codec left = ((const CodecTotal *)a)->codec;
  Codec right = ((const CodecTotal *)b)->codec;
  if (left == CODEC_DICT_ENCODED || right == CODEC_DICT_ENCODED)
    return (right == CODEC_DICT_ENCODED) - (left == CODEC_DICT_ENCODED);
  if (left == CODEC_UNKNOWN || right == CODEC_UNKNOWN)
    return (left == CODEC_UNKNOWN) - (right == CODEC_UNKNOWN);
  return strcmp (codec_name (left), codec_name (right));
}

bool
codec_totals_next (const TierTotals *totals, CodecTotals *column)
{
  column->all = (CodecTotal){ 0 };
  column->n_codecs = 0;
  while (column->n_codecs == 0 && group_by_column (totals->columns, &column->columns))
    for (guint i = column->columns.start; i < column->columns.end; i++)
      {
        const ColumnTotal *total = &g_array_index (totals->columns, ColumnTotal, i);
        if (!total->usable || total->segments == 0)
          continue;
        column->name = total->column;
        add_total (&column->all, total);
        add_total (find_or_add_codec (column, total->codec), total);
      }
  if (column->n_codecs == 0)
    return false;

  qsort (column->codecs, column->n_codecs, sizeof (CodecTotal), compare_codecs);
  group_seek_column (totals->indexes, column->name, &column->indexes);
  return true;
}
