#include "ledger/refresh.h"

/* One index, as the look and the memory have it. */
typedef struct
{
  const char *id;
  const ColumnFacts *column; /* NULL if the metadata does not mention it */
  const IndexState *now;
  const IndexFigures *known;   /* or NULL */
  const IndexFigures *removed; /* or NULL */
} Evidence;

typedef struct
{
  const Observation *look;
  const Figures *memory;
  bool partial;
  bool has_forward_key;
  bool found_fragment;
  bool dropped_on_trust;
} Rule;

static const IndexState NOTHING_FOUND = {
  .key = UNKNOWN, .offset = UNKNOWN, .entry_size = UNKNOWN, .local_size = UNKNOWN
};

static bool
is_ruled_out (const Rule *rule, const Evidence *index)
{
  const Facts *facts = rule->look->facts;
  if (index->column == facts->whole)
    return (index->id == ID_STAR_TREE && facts->segment.star_trees <= 0)
           || (index->id == ID_TEXT_INDEX && !facts->segment.multi_column_text);
  if (index->column == NULL || !index->column->now.described)
    return true;

  /* Some old segments have columns that no list names. Only one that left the lists is gone. */
  if (!index->column->now.listed && rule->memory != NULL)
    {
      const ColumnFigures *before = figures_find_column (rule->memory, index->column->text);
      if (before != NULL && before->listed)
        return true;
    }
  return index->id == ID_DICTIONARY && !index->column->now.has_dictionary;
}

/* A key states the size unless the index was removed, or measured otherwise, since the key last
 * changed. */
static bool
apply_key (const Evidence *index, IndexFigures *result)
{
  gint64 key = index->now->key;
  if (key == UNKNOWN || (index->removed != NULL && index->removed->key == key))
    return false;
  const IndexFigures *known = index->known;
  bool outdated = known != NULL && known->key == key && known->size != key;
  result->size = outdated ? known->size : key;
  result->provenance = outdated ? PROVENANCE_REMEMBERED : PROVENANCE_RECORDED;
  return result->size != UNKNOWN;
}

static bool
apply_memory (const Evidence *index, IndexFigures *result)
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
is_fragment (const Evidence *index, IndexFigures *result)
{
  const IndexState *now = index->now;
  bool not_rebuilt =
      now->built_at != 0 && index->known != NULL && now->built_at <= index->known->built_at;
  bool incomplete = now->fragment && (index->known == NULL || !index->known->unfamiliar);
  return (incomplete || (not_rebuilt && index->known->size > now->local_size))
         && (apply_key (index, result) || apply_memory (index, result))
         && result->size > now->local_size;
}

static bool
is_shown_removed (const Rule *rule, const Evidence *index)
{
  const IndexFigures *known = index->known;
  if (known == NULL || index_has_entry (index->now) || index->now->required)
    return false;
  bool key_was_cleared = known->key != UNKNOWN && !(index->now->seen & SEEN_KEY);
  /* Only a reload compacts. A fresh map proves its entries, and nothing about the rest. */
  bool left_the_map =
      known->packed && rule->look->map_agrees && (!rule->look->map_is_fresh || known->in_fresh_map);
  return (key_was_cleared && rule->has_forward_key) || left_the_map;
}

/* The rule's table, row by row. FALSE if the index is removed. */
static bool
decide (Rule *rule, const Evidence *index, IndexFigures *result)
{
  const IndexState *now = index->now;
  if (now->local_size != UNKNOWN)
    {
      if (G_UNLIKELY (now->file != NULL && is_fragment (index, result)))
        return rule->found_fragment = true;
      result->size = now->local_size;
      result->provenance = PROVENANCE_MEASURED;
      result->built_at = now->built_at;
      result->unfamiliar = now->fragment && now->built_at != 0;
      return true;
    }
  if (is_ruled_out (rule, index))
    return false;
  if (now->entry_size > 0)
    {
      result->size = now->entry_size;
      result->provenance = PROVENANCE_RECORDED;
      return true;
    }
  if (is_shown_removed (rule, index))
    return false;
  if (apply_key (index, result) || (rule->partial && apply_memory (index, result)))
    return true;
  if (now->required || index_has_entry (now))
    return true;
  rule->dropped_on_trust |= index->known != NULL;
  return false;
}

static void
refresh_index (Rule *rule, const char *column, const Evidence *index, Figures *figures, guint *n)
{
  const IndexState *now = index->now;
  IndexFigures *result = figures_index (figures, *n);
  *result = (IndexFigures){
    .column = column,
    .id = index->id,
    .size = UNKNOWN,
    .packed = index_has_entry (now)
              || (now->file == NULL && index->known != NULL && index->known->packed),
    .in_fresh_map = index_has_entry (now) && rule->look->map_is_fresh,
    .unfamiliar = index->known != NULL && index->known->unfamiliar,
    .key = now->key,
    .built_at = index->known != NULL ? index->known->built_at : 0,
  };

  if (!decide (rule, index, result))
    {
      if (now->key != UNKNOWN)
        {
          IndexFigures removed = {
            .column = column, .id = index->id, .size = UNKNOWN, .key = now->key
          };
          g_array_append_val (figures->removed, removed);
        }
      return;
    }

  if (result->size == UNKNOWN)
    result->provenance = PROVENANCE_UNKNOWN;
  else if (result->provenance != PROVENANCE_MEASURED)
    result->remote_size = result->size - size_or_zero (now->local_size);
  (*n)++;
}

/* The element of the ordered @list for an index, or NULL. *@next only moves forward. */
static const IndexFigures *
take_match (const GArray *list, guint *next, const char *column, const char *id)
{
  for (; list != NULL && *next < list->len; (*next)++)
    {
      const IndexFigures *candidate = &g_array_index (list, IndexFigures, *next);
      int order = index_order (candidate->column, candidate->id, column, id);
      if (order >= 0)
        return order == 0 ? candidate : NULL;
    }
  return NULL;
}

static void
refresh_indexes (Rule *rule, Figures *figures)
{
  const Facts *facts = rule->look->facts;
  const GArray *known = rule->memory != NULL ? rule->memory->indexes : NULL;
  const GArray *removed = rule->memory != NULL ? rule->memory->removed : NULL;
  guint n_found = facts->segment.rows > 0 ? facts->indexes->len : 0;
  guint n_known = facts->segment.rows > 0 && known != NULL ? known->len : 0;

  guint n = 0, next_removed = 0;
  g_array_set_size (figures->indexes, n_found + n_known);
  g_array_set_size (figures->removed, 0);
  for (guint i = 0, j = 0; i != n_found || j != n_known;)
    {
      const IndexFacts *found = i != n_found ? facts->indexes->pdata[i] : NULL;
      const IndexFigures *old = j != n_known ? &g_array_index (known, IndexFigures, j) : NULL;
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
              (Evidence){ found->id, found->column, &found->now, order == 0 ? old : NULL, NULL };
          i++;
        }
      else
        {
          column = old->column;
          index = (Evidence){ old->id,
                              column != NULL ? facts_find_column (facts, column) : facts->whole,
                              &NOTHING_FOUND, old, NULL };
        }
      j += index.known != NULL;
      index.removed = take_match (removed, &next_removed, column, index.id);
      refresh_index (rule, column, &index, figures, &n);
    }
  g_array_set_size (figures->indexes, n);
}

/* Bytes of columns.psf that no entry covers are the absent packed indexes', and are not remote. */
static void
subtract_uncovered (const Observation *look, Figures *figures)
{
  gint64 left = look->uncovered;
  for (guint i = 0; i < figures->indexes->len && left > 0; i++)
    {
      IndexFigures *index = figures_index (figures, i);
      bool may_be_beside =
          index->column == NULL || index->id == ID_TEXT_INDEX || index->id == ID_VECTOR_INDEX;
      gint64 here = index->packed || !may_be_beside ? MIN (left, index->remote_size) : 0;
      index->remote_size -= here;
      left -= here;
    }
}

/* What the metadata alone says of the values of a column whose forward index is @forward. */
static void
state_values (const ColumnState *now, const IndexFigures *forward, ColumnFigures *column)
{
  bool encoded = now->layout.dictionary_encoded;
  gint64 key = encoded ? now->dictionary_value_key : now->raw_value_key;
  /* Releases before 1.6 rewrite a stamped index and leave its keys behind. */
  bool stale = forward->key != UNKNOWN && forward->size != UNKNOWN
               && ABS (forward->key - forward->size) != 0
               && ABS (forward->key - forward->size) != PACKED_MARKER_SIZE;

  column->key_codec = encoded ? CODEC_DICT_ENCODED : stale ? CODEC_UNKNOWN : now->key_codec;
  column->known = (Values){ key, PROVENANCE_RECORDED, column->key_codec };
  if (key == UNKNOWN || stale)
    {
      column->known.size = value_size_from_metadata (&now->layout);
      if (column->known.size > SIZE_LIMIT)
        column->known.size = UNKNOWN;
      column->known.provenance =
          column->known.size != UNKNOWN ? PROVENANCE_MEASURED : PROVENANCE_UNKNOWN;
    }
}

/* A forward index may be disabled, and no key says so. But a ratio that leaves out a column whose
 * index was only evicted would be wrong. */
static bool
seems_to_have_lost_forward_index (const Rule *rule, const ColumnFacts *column,
                                  const Figures *figures)
{
  const ColumnState *now = &column->now;
  guint next = 0;
  if (!now->listed || now->complex || now->layout.rows == 0 || rule->has_forward_key
      || take_match (figures->removed, &next, column->name, ID_FORWARD_INDEX) != NULL
      || (rule->look->map_agrees && !rule->look->map_is_fresh))
    return false;
  if (now->raw_value_key != UNKNOWN || now->dictionary_value_key != UNKNOWN)
    return true;
  const ColumnFigures *before =
      rule->memory != NULL ? figures_find_column (rule->memory, column->name) : NULL;
  return rule->partial && (before == NULL || before->forward_index_lost);
}

static void
refresh_columns (const Rule *rule, Figures *figures)
{
  const Facts *facts = rule->look->facts;
  guint n = 0, position = 0, next_listed = 0;
  g_array_set_size (figures->columns,
                    facts->columns->len + (rule->memory != NULL ? rule->memory->columns->len : 0));
  for (;;)
    {
      /* Each listed column, and each other one that has an index. */
      while (next_listed < facts->columns->len
             && !((ColumnFacts *)facts->columns->pdata[next_listed])->now.listed)
        next_listed++;
      const ColumnFacts *column =
          next_listed < facts->columns->len ? facts->columns->pdata[next_listed] : NULL;
      const char *name =
          position < figures->indexes->len ? figures_index (figures, position)->column : NULL;
      if (name != NULL
          && (column == NULL || (name != column->name && strcmp (name, column->name) < 0)))
        column = facts_find_column (facts, name);
      else if (column != NULL)
        name = ((ColumnFacts *)facts->columns->pdata[next_listed++])->name;
      else
        break;

      const IndexFigures *forward = NULL;
      for (; position < figures->indexes->len && figures_index (figures, position)->column == name;
           position++)
        if (figures_index (figures, position)->id == ID_FORWARD_INDEX)
          forward = figures_index (figures, position);

      const ColumnState *now = &column->now;
      ColumnFigures *result = figures_column (figures, n++);
      *result = (ColumnFigures){
        .name = name,
        .data_type = now->described ? column->data_type : NULL,
        .listed = now->listed,
        .multi_value = !now->layout.single_value,
        .dictionary_encoded = now->layout.dictionary_encoded,
        .sorted = now->layout.sorted,
        .forward_index_lost =
            forward == NULL && seems_to_have_lost_forward_index (rule, column, figures),
        .cardinality = now->stated_cardinality,
        .length = now->pinot_length,
        .max_values = now->layout.single_value ? 0 : now->max_values,
        .known = { .size = UNKNOWN },
      };
      if (forward != NULL && now->listed)
        state_values (now, forward, result);
    }
  g_array_set_size (figures->columns, n);
}

static void
report (const Rule *rule, Figures *figures)
{
  const IndexFigures *unknown = NULL, *absent = NULL;
  guint n_unknown = 0, n_absent = 0;
  Sum remote = 0;
  bool forward_known = figures->info.rows == 0;
  for (guint i = figures->indexes->len; i-- > 0;)
    {
      const IndexFigures *index = figures_index (figures, i);
      if (index->size == UNKNOWN)
        unknown = index, n_unknown++;
      else if (index->provenance != PROVENANCE_MEASURED)
        absent = index, n_absent++;
      remote += index->remote_size;
      forward_known |= index->id == ID_FORWARD_INDEX && index->size != UNKNOWN;
    }

  const char *path = rule->look->path;
  if (rule->partial)
    figures_add_problem (figures, PROBLEM_PARTIAL_COPY, path,
                         unknown == NULL && forward_known ? sum_to_size (remote) : UNKNOWN, "%s",
                         rule->look->gap
                             ?: rule->found_fragment ? "an index lacks some of its files"
                                                     : "index_map has entries of size 0");
  else if (absent != NULL)
    figures_add_problem (figures, PROBLEM_UNCONFIRMED, path, sum_to_size (remote),
                         "indexes with a key but no bytes: %u, such as %s of %s; if they were "
                         "dropped, run segstat forget",
                         n_absent, absent->id, absent->column ?: "the segment");
  if (unknown != NULL)
    figures_add_problem (figures, PROBLEM_UNKNOWN_SIZE, path, UNKNOWN,
                         "indexes of unknown size: %u, such as %s of %s", n_unknown, unknown->id,
                         unknown->column ?: "the segment");
  else if (!forward_known)
    figures_add_problem (figures, PROBLEM_UNKNOWN_SIZE, path, UNKNOWN, "no forward index is known");
}

bool
refresh_figures (const Observation *look, const Figures *memory, Figures *figures)
{
  Rule rule = { look, memory, .partial = look->gap != NULL || look->has_stub };
  for (guint i = 0; i < look->facts->indexes->len && !rule.has_forward_key; i++)
    {
      const IndexFacts *index = look->facts->indexes->pdata[i];
      rule.has_forward_key = index->now.key != UNKNOWN && index->id == ID_FORWARD_INDEX;
    }

  refresh_indexes (&rule, figures);
  if (rule.found_fragment && !rule.partial)
    {
      rule.partial = true;
      rule.dropped_on_trust = false;
      refresh_indexes (&rule, figures);
    }
  subtract_uncovered (look, figures);
  refresh_columns (&rule, figures);
  report (&rule, figures);
  figures->info.partial = rule.partial;

  if (memory != NULL)
    {
      if (figures->info.crc == UNKNOWN)
        {
          figures->info.crc = memory->info.crc;
          figures->info.created_ms = memory->info.created_ms;
        }
      figures_derive (figures);
      refresh_adopt_values (figures, memory);
    }
  return rule.dropped_on_trust;
}
