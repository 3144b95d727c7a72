#include "segment/refresh.h"

/* One index, as the look and the memory have it. */
typedef struct
{
  const char *id;
  const ColumnMetadata *column; /* NULL if the metadata does not mention it */
  const IndexFields *fields;
  const IndexStats *known;   /* or NULL */
  const IndexStats *removed; /* or NULL */
} Evidence;

typedef struct
{
  const Observation *look;
  const SegmentStats *memory;
  bool partial;
  bool has_forward_key;
  bool found_fragment;
  bool dropped_on_trust;
} Rule;

static const IndexFields NOTHING_FOUND = {
  .key = UNKNOWN, .offset = UNKNOWN, .entry_size = UNKNOWN, .local_size = UNKNOWN
};

static bool
is_ruled_out (const Rule *rule, const Evidence *index)
{
  const Metadata *metadata = rule->look->metadata;
  if (index->column == metadata->whole)
    return (index->id == ID_STAR_TREE && metadata->segment.star_trees <= 0)
           || (index->id == ID_TEXT_INDEX && !metadata->segment.multi_column_text);
  if (index->column == NULL || !index->column->fields.described)
    return true;

  /* Some old segments have columns that no list names. Only one that left the lists is gone. */
  if (!index->column->fields.listed && rule->memory != NULL)
    {
      const ColumnStats *before = segment_stats_find_column (rule->memory, index->column->text);
      if (before != NULL && before->listed)
        return true;
    }
  return index->id == ID_DICTIONARY && !index->column->fields.has_dictionary;
}

/* A key states the size unless the index was removed, or measured otherwise, since the key last
 * changed. */
static bool
apply_key (const Evidence *index, IndexStats *result)
{
  gint64 key = index->fields->key;
  if (key == UNKNOWN || (index->removed != NULL && index->removed->key == key))
    return false;
  const IndexStats *known = index->known;
  bool outdated = known != NULL && known->key == key && known->size != key;
  result->size = outdated ? known->size : key;
  result->provenance = outdated ? PROVENANCE_REMEMBERED : PROVENANCE_RECORDED;
  return result->size != UNKNOWN;
}

static bool
apply_memory (const Evidence *index, IndexStats *result)
{
  if (index->known == NULL)
    return false;
  result->size = index->known->size;
  result->provenance = PROVENANCE_REMEMBERED;
  return true;
}

/* An index of several files can be evicted file by file. Its files never change once built, so one
 * that shrank with none of them new has lost some. */
static bool
is_fragment (const Evidence *index, IndexStats *result)
{
  const IndexFields *fields = index->fields;
  bool not_rebuilt =
      fields->built_at != 0 && index->known != NULL && fields->built_at <= index->known->built_at;
  bool incomplete = fields->fragment && (index->known == NULL || !index->known->unfamiliar);
  return (incomplete || (not_rebuilt && index->known->size > fields->local_size))
         && (apply_key (index, result) || apply_memory (index, result))
         && result->size > fields->local_size;
}

static bool
is_shown_removed (const Rule *rule, const Evidence *index)
{
  const IndexStats *known = index->known;
  if (known == NULL || index_has_entry (index->fields) || index->fields->required)
    return false;
  bool key_was_cleared = known->key != UNKNOWN && !(index->fields->seen & SEEN_KEY);
  /* Only a reload compacts. A fresh map proves its entries, and nothing about the rest. */
  bool left_the_map =
      known->packed && rule->look->map_agrees && (!rule->look->map_is_fresh || known->in_fresh_map);
  return (key_was_cleared && rule->has_forward_key) || left_the_map;
}

/* The rule's table, row by row. FALSE if the index is removed. */
static bool
decide (Rule *rule, const Evidence *index, IndexStats *result)
{
  const IndexFields *fields = index->fields;
  if (fields->local_size != UNKNOWN)
    {
      if (G_UNLIKELY (fields->file != NULL && is_fragment (index, result)))
        return rule->found_fragment = true;
      result->size = fields->local_size;
      result->provenance = PROVENANCE_MEASURED;
      result->built_at = fields->built_at;
      result->unfamiliar = fields->fragment && fields->built_at != 0;
      return true;
    }
  if (is_ruled_out (rule, index))
    return false;
  if (fields->entry_size > 0)
    {
      result->size = fields->entry_size;
      result->provenance = PROVENANCE_RECORDED;
      return true;
    }
  if (is_shown_removed (rule, index))
    return false;
  if (apply_key (index, result) || (rule->partial && apply_memory (index, result)))
    return true;
  if (fields->required || index_has_entry (fields))
    return true;
  rule->dropped_on_trust |= index->known != NULL;
  return false;
}

static void
refresh_index (Rule *rule, const char *column, const Evidence *index, SegmentStats *stats, guint *n)
{
  const IndexFields *fields = index->fields;
  IndexStats *result = segment_stats_index (stats, *n);
  *result = (IndexStats){
    .column = column,
    .id = index->id,
    .size = UNKNOWN,
    .packed = index_has_entry (fields)
              || (fields->file == NULL && index->known != NULL && index->known->packed),
    .in_fresh_map = index_has_entry (fields) && rule->look->map_is_fresh,
    .unfamiliar = index->known != NULL && index->known->unfamiliar,
    .key = fields->key,
    .built_at = index->known != NULL ? index->known->built_at : 0,
  };

  if (!decide (rule, index, result))
    {
      if (fields->key != UNKNOWN)
        {
          IndexStats removed = {
            .column = column, .id = index->id, .size = UNKNOWN, .key = fields->key
          };
          g_array_append_val (stats->removed, removed);
        }
      return;
    }

  if (result->size == UNKNOWN)
    result->provenance = PROVENANCE_UNKNOWN;
  else if (result->provenance != PROVENANCE_MEASURED)
    result->remote_size = result->size - size_or_zero (fields->local_size);
  (*n)++;
}

/* The element of the ordered @list for an index, or NULL. *@next only moves forward. */
static const IndexStats *
take_match (const GArray *list, guint *next, const char *column, const char *id)
{
  for (; list != NULL && *next < list->len; (*next)++)
    {
      const IndexStats *candidate = &g_array_index (list, IndexStats, *next);
      int order = index_order (candidate->column, candidate->id, column, id);
      if (order >= 0)
        return order == 0 ? candidate : NULL;
    }
  return NULL;
}

static void
refresh_indexes (Rule *rule, SegmentStats *stats)
{
  const Metadata *metadata = rule->look->metadata;
  const GArray *known = rule->memory != NULL ? rule->memory->indexes : NULL;
  const GArray *removed = rule->memory != NULL ? rule->memory->removed : NULL;
  guint n_found = metadata->segment.rows > 0 ? metadata->indexes->len : 0;
  guint n_known = metadata->segment.rows > 0 && known != NULL ? known->len : 0;

  guint n = 0, next_removed = 0;
  g_array_set_size (stats->indexes, n_found + n_known);
  g_array_set_size (stats->removed, 0);
  for (guint i = 0, j = 0; i != n_found || j != n_known;)
    {
      const IndexMetadata *found = i != n_found ? metadata->indexes->pdata[i] : NULL;
      const IndexStats *old = j != n_known ? &g_array_index (known, IndexStats, j) : NULL;
      int order = i == n_found ? 1
                  : j == n_known
                      ? -1
                      : index_order (found->column->name, found->id, old->column, old->id);
      const char *column;
      Evidence index;
      if (order <= 0)
        {
          column = found->column->name;
          index =
              (Evidence){ found->id, found->column, &found->fields, order == 0 ? old : NULL, NULL };
          i++;
        }
      else
        {
          column = old->column;
          index = (Evidence){ old->id,
                              column != NULL ? metadata_find_column (metadata, column)
                                             : metadata->whole,
                              &NOTHING_FOUND, old, NULL };
        }
      j += index.known != NULL;
      index.removed = take_match (removed, &next_removed, column, index.id);
      refresh_index (rule, column, &index, stats, &n);
    }
  g_array_set_size (stats->indexes, n);
}

/* Bytes of columns.psf that no entry covers are the absent packed indexes', and are not remote. */
static void
subtract_uncovered (const Observation *look, SegmentStats *stats)
{
  gint64 left = look->uncovered;
  for (guint i = 0; i < stats->indexes->len && left > 0; i++)
    {
      IndexStats *index = segment_stats_index (stats, i);
      bool may_be_beside =
          index->column == NULL || index->id == ID_TEXT_INDEX || index->id == ID_VECTOR_INDEX;
      gint64 here = index->packed || !may_be_beside ? MIN (left, index->remote_size) : 0;
      index->remote_size -= here;
      left -= here;
    }
}

/* What the metadata alone says of the values of a column whose forward index is @forward. */
static void
state_values (const ColumnFields *fields, const IndexStats *forward, ColumnStats *column)
{
  bool encoded = fields->layout.dictionary_encoded;
  gint64 key = encoded ? fields->dictionary_value_key : fields->raw_value_key;
  /* Releases before 1.6 rewrite a stamped index and leave its keys behind. */
  bool stale = forward->key != UNKNOWN && forward->size != UNKNOWN
               && ABS (forward->key - forward->size) != 0
               && ABS (forward->key - forward->size) != PACKED_MARKER_SIZE;

  column->key_codec = encoded ? CODEC_DICT_ENCODED : stale ? CODEC_UNKNOWN : fields->key_codec;
  column->known = (Values){ key, PROVENANCE_RECORDED, column->key_codec };
  if (key == UNKNOWN || stale)
    {
      column->known.size = value_size_from_metadata (&fields->layout);
      if (column->known.size > SIZE_LIMIT)
        column->known.size = UNKNOWN;
      column->known.provenance =
          column->known.size != UNKNOWN ? PROVENANCE_MEASURED : PROVENANCE_UNKNOWN;
    }
}

/* A forward index may be disabled, and no key says so. But a ratio that leaves out a column whose
 * index was only evicted would be wrong. */
static bool
seems_to_have_lost_forward_index (const Rule *rule, const ColumnMetadata *column,
                                  const SegmentStats *stats)
{
  const ColumnFields *fields = &column->fields;
  guint next = 0;
  if (!fields->listed || fields->complex || fields->layout.rows == 0 || rule->has_forward_key
      || take_match (stats->removed, &next, column->name, ID_FORWARD_INDEX) != NULL
      || (rule->look->map_agrees && !rule->look->map_is_fresh))
    return false;
  if (fields->raw_value_key != UNKNOWN || fields->dictionary_value_key != UNKNOWN)
    return true;
  const ColumnStats *before =
      rule->memory != NULL ? segment_stats_find_column (rule->memory, column->name) : NULL;
  return rule->partial && (before == NULL || before->forward_index_lost);
}

static void
refresh_columns (const Rule *rule, SegmentStats *stats)
{
  const Metadata *metadata = rule->look->metadata;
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
        .dictionary_encoded = fields->layout.dictionary_encoded,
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

static void
report (const Rule *rule, SegmentStats *stats)
{
  const IndexStats *unknown = NULL, *absent = NULL;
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
      remote += index->remote_size;
      forward_known |= index->id == ID_FORWARD_INDEX && index->size != UNKNOWN;
    }

  const char *path = rule->look->path;
  if (rule->partial)
    segment_stats_add_problem (stats, PROBLEM_PARTIAL_COPY, path,
                               unknown == NULL && forward_known ? sum_to_size (remote) : UNKNOWN,
                               "%s",
                               rule->look->gap
                                   ?: rule->found_fragment ? "an index lacks some of its files"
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

bool
refresh_stats (const Observation *look, const SegmentStats *memory, SegmentStats *stats)
{
  Rule rule = { look, memory, .partial = look->gap != NULL || look->has_stub };
  for (guint i = 0; i < look->metadata->indexes->len && !rule.has_forward_key; i++)
    {
      const IndexMetadata *index = look->metadata->indexes->pdata[i];
      rule.has_forward_key = index->fields.key != UNKNOWN && index->id == ID_FORWARD_INDEX;
    }

  refresh_indexes (&rule, stats);
  if (rule.found_fragment && !rule.partial)
    {
      rule.partial = true;
      rule.dropped_on_trust = false;
      refresh_indexes (&rule, stats);
    }
  subtract_uncovered (look, stats);
  refresh_columns (&rule, stats);
  report (&rule, stats);
  stats->info.partial = rule.partial;

  if (memory != NULL)
    {
      if (stats->info.crc == UNKNOWN)
        {
          stats->info.crc = memory->info.crc;
          stats->info.created_ms = memory->info.created_ms;
        }
      segment_stats_derive (stats);
      refresh_adopt_values (stats, memory);
    }
  return rule.dropped_on_trust;
}
