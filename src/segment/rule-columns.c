/* The refresh rule for each column: its encoding, and what the metadata says of its values. */
#include "column/value-size.h"
#include "rule.h"

/* What the metadata alone says of the values of a column whose forward index is @forward. */
static void
state_values (const ColumnFields *fields, const IndexStats *forward, ColumnStats *column)
{
  ValueLayout layout = fields->layout;
  bool encoded = layout.dictionary_encoded = column->dictionary_encoded;
  gint64 key = encoded ? fields->dictionary_value_key : fields->raw_value_key;
  /* Releases before 1.6 rewrite a stamped index and leave its keys behind. */
  bool stale = forward->key != UNKNOWN && forward->size != UNKNOWN
               && ABS (forward->key - forward->size) != 0
               && ABS (forward->key - forward->size) != PACKED_MARKER_SIZE;

  column->key_codec = encoded ? CODEC_DICT_ENCODED : stale ? CODEC_UNKNOWN : fields->key_codec;
  column->known = (Values){ key, PROVENANCE_RECORDED, column->key_codec };
  if (key == UNKNOWN || stale)
    {
      column->known.size = value_size_from_metadata (&layout);
      column->known.provenance =
          column->known.size != UNKNOWN ? PROVENANCE_MEASURED : PROVENANCE_UNKNOWN;
    }
}

/* A forward index may be disabled, and no key says so. But if it was only evicted, a ratio that
 * leaves its column out would be wrong. */
static bool
seems_to_have_lost_forward_index (const Rule *rule, const ColumnMetadata *column,
                                  const SegmentStats *stats)
{
  const ColumnFields *fields = &column->fields;
  if (!fields->listed || fields->complex || fields->layout.rows == 0 || rule->has_forward_key
      || index_list_find (stats->removed, column->name, ID_FORWARD_INDEX) != NULL
      || (rule->observation->map_agrees && !rule->observation->map_is_fresh))
    return false;
  if (fields->raw_value_key != UNKNOWN || fields->dictionary_value_key != UNKNOWN)
    return true;
  const ColumnStats *before =
      rule->memory != NULL ? segment_stats_find_column (rule->memory, column->name) : NULL;
  return rule_is_partial (rule) && (before == NULL || before->forward_index_lost);
}

/* A doubt about the encoding remains only if the forward index is not here. Its size then tells. */
static bool
holds_ids (const Rule *rule, const ColumnMetadata *column, const IndexStats *forward)
{
  const ValueLayout *layout = &column->fields.layout;
  if (G_LIKELY (!column->fields.encoding_in_doubt) || forward == NULL)
    return layout->dictionary_encoded;
  const ColumnStats *before =
      rule->memory != NULL ? segment_stats_find_column (rule->memory, column->text) : NULL;
  if (before != NULL && before->on_disk_size != UNKNOWN)
    return before->dictionary_encoded;
  gint64 marker = rule->observation->info.version == 3 ? PACKED_MARKER_SIZE : 0;
  return forward->size > marker && forward_index_holds_ids (layout, forward->size - marker, NULL);
}

void
rule_decide_columns (const Rule *rule, SegmentStats *stats)
{
  const Metadata *metadata = rule->observation->metadata;
  guint n = 0, position = 0, next_listed = 0;
  g_array_set_size (stats->columns, metadata->columns->len
                                        + (rule->memory != NULL ? rule->memory->columns->len : 0));
  for (;;)
    {
      /* Each listed column, and each other one that has an index. */
      while (next_listed < metadata->columns->len
             && !((ColumnMetadata *)metadata->columns->pdata[next_listed])->fields.listed)
        next_listed++;
      const ColumnMetadata *column =
          next_listed < metadata->columns->len ? metadata->columns->pdata[next_listed] : NULL;
      const char *name =
          position < stats->indexes->len ? segment_stats_index (stats, position)->column : NULL;
      if (name != NULL
          && (column == NULL || (name != column->name && strcmp (name, column->name) < 0)))
        column = metadata_find_column (metadata, name);
      else if (column != NULL)
        name = ((ColumnMetadata *)metadata->columns->pdata[next_listed++])->name;
      else
        break;

      const IndexStats *forward = NULL;
      for (;
           position < stats->indexes->len && segment_stats_index (stats, position)->column == name;
           position++)
        if (segment_stats_index (stats, position)->id == ID_FORWARD_INDEX)
          forward = segment_stats_index (stats, position);

      const ColumnFields *fields = &column->fields;
      ColumnStats *result = segment_stats_column (stats, n++);
      *result = (ColumnStats){
        .name = name,
        .data_type = fields->described ? column->data_type : NULL,
        .listed = fields->listed,
        .multi_value = !fields->layout.single_value,
        .dictionary_encoded = holds_ids (rule, column, forward),
        .sorted = fields->layout.sorted,
        .forward_index_lost =
            forward == NULL && seems_to_have_lost_forward_index (rule, column, stats),
        .cardinality = fields->stated_cardinality,
        .length = fields->pinot_length,
        .max_values = fields->layout.single_value ? 0 : fields->max_values,
        .known = { .size = UNKNOWN },
      };
      if (forward != NULL && fields->listed)
        state_values (fields, forward, result);
    }
  g_array_set_size (stats->columns, n);
}
