/* The refresh rule for each index: whether it still exists, and what its size is. */
#include "rule.h"

/* One index, as the observation and the memory have it. */
typedef struct
{
  const char *id;
  const char *column_name;
  const ColumnMetadata *column; /* NULL if the metadata does not mention it */
  const IndexFields *found;
  const IndexStats *known;   /* or NULL */
  const IndexStats *removed; /* or NULL */
} Evidence;

static const IndexFields NOTHING_FOUND = {
  .key = UNKNOWN, .offset = UNKNOWN, .entry_size = UNKNOWN, .local_size = UNKNOWN
};

static bool
is_ruled_out (const Rule *rule, const Evidence *index)
{
  const Metadata *metadata = rule->observation->metadata;
  if (index->column == metadata->whole)
    return (index->id == ID_STAR_TREE && metadata->segment.star_trees <= 0)
           || (index->id == ID_TEXT_INDEX && !metadata->segment.multi_column_text);
  if (index->column == NULL || !index->column->fields.described)
    return true;

  /* Some old segments have columns that no list names. Only a column that left the lists is gone.
   */
  if (!index->column->fields.listed && rule->memory != NULL)
    {
      const ColumnStats *before = segment_stats_find_column (rule->memory, index->column->text);
      if (before != NULL && before->listed)
        return true;
    }
  return index->id == ID_DICTIONARY && !index->column->fields.has_dictionary;
}

/* A map whose entries have size 0 covers columns.psf even if it is cut between two of them. */
static bool
may_be_cut_from_map (const Rule *rule, const Evidence *index)
{
  return rule->observation->has_stub && !rule->events.loaded && index->known != NULL
         && index->known->packed && index->found->key == index->known->key;
}

/* Whether the files show that a load dropped the index. */
static bool
is_shown_removed (const Rule *rule, const Evidence *index)
{
  const Observation *observation = rule->observation;
  const IndexStats *known = index->known;
  if (index_has_entry (index->found) || index->found->required
      || (index->id == ID_FORWARD_INDEX && may_be_cut_from_map (rule, index)))
    return false;
  if (known != NULL && known->key != UNKNOWN && !(index->found->seen & SEEN_KEY)
      && rule->has_forward_key)
    return true;

  /* Only a load rewrites the packed files. A fresh map says nothing about older entries. */
  if (!observation->map_agrees || observation->map_is_fresh)
    return observation->map_agrees && known != NULL && known->in_fresh_map;
  return (known != NULL && known->packed) || index_is_always_packed (index->id);
}

/* A key states the size, unless the index was removed or had another size since the key last
 * changed. */
static bool
apply_key (const Evidence *index, IndexStats *result)
{
  gint64 key = index->found->key;
  if (key == UNKNOWN || (index->removed != NULL && index->removed->key == key))
    return false;
  const IndexStats *known = index->known;
  bool outdated = known != NULL && known->key == key && known->size != key;
  result->size = outdated ? known->size : key;
  result->provenance = outdated ? PROVENANCE_REMEMBERED : PROVENANCE_RECORDED;
  return result->size != UNKNOWN;
}

static bool
apply_key_or_memory (const Evidence *index, IndexStats *result)
{
  if (apply_key (index, result))
    return true;
  if (index->known == NULL)
    return false;
  result->size = index->known->size;
  result->provenance = PROVENANCE_REMEMBERED;
  return true;
}

/* Pinot never drops or rewrites these in V1. */
static bool
is_v1_value_index (const Rule *rule, const Evidence *index)
{
  return rule->observation->info.version < 3 && index->column != NULL
         && index->column->fields.listed
         && (index->id == ID_FORWARD_INDEX || index->id == ID_DICTIONARY);
}

/* Whether the index's own file or directory, if it is too short, is only a part of the index. */
static bool
may_be_fragment (const Rule *rule, const Evidence *index)
{
  const IndexFields *found = index->found;
  const IndexStats *known = index->known;
  if (found->fragment && (known == NULL || !known->unfamiliar))
    return true;
  if (known == NULL)
    return !rule->looks_whole;
  if (known->size <= found->local_size)
    return false;

  /* The files of a Lucene index never change. If none is new, some must have gone. */
  if (found->built_at != 0 && found->built_at <= known->built_at)
    return true;
  const CopyEvents *events = &rule->events;
  if (is_v1_value_index (rule, index) && !(events->loaded && index->column->fields.auto_generated)
      && !(events->downloaded && events->reloaded))
    return true;
  bool is_partial = !rule->looks_whole || rule->has_evicted;
  if (events->reloaded)
    return is_partial
           && (known->size - known->remote_size == found->local_size
               || found->file->modified_ns > events->reload_end_ns);
  /* Remote bytes often come back just after a restart, so that load does not explain them. */
  bool was_remote = known->remote_size > 0;
  if (events->loaded)
    return is_partial && was_remote;
  /* Every load on a tier leaves a sign. Elsewhere, a reset may have rebuilt the index unseen. */
  return is_partial || was_remote || (events->now.tier_written_ns != 0 && !events->tier_rewritten);
}

static void
decide_local (Rule *rule, const Evidence *index, IndexStats *result)
{
  const IndexFields *found = index->found;
  if (G_UNLIKELY (found->file != NULL && may_be_fragment (rule, index)))
    {
      /* A directory with no bytes has no size of its own, even if nothing else states one. */
      if ((apply_key_or_memory (index, result) && result->size > found->local_size)
          || (found->local_size == 0 && found->file->directory))
        {
          rule->has_fragment = true;
          return;
        }
    }
  result->size = found->local_size;
  result->provenance = PROVENANCE_MEASURED;
  result->absence = ABSENCE_NONE;
  result->built_at = found->built_at;
  result->unfamiliar = found->fragment && found->built_at != 0;
}

/* Why an index that need not exist has neither bytes nor an entry. */
static Absence
judge_absence (Rule *rule, const Evidence *index)
{
  const IndexStats *known = index->known;
  Absence was = known != NULL ? known->absence : ABSENCE_NONE;
  if (is_v1_value_index (rule, index))
    {
      rule->looks_whole = false;
      return ABSENCE_EVICTED;
    }
  if (!rule->looks_whole)
    return (was == ABSENCE_EVICTED || was == ABSENCE_LOAD_BEGUN) && !rule->events.downloaded
               ? ABSENCE_EVICTED
               : ABSENCE_STUB;

  /* An index that was only ever a key on a whole copy was not seen to go. */
  bool was_seen = known != NULL && was != ABSENCE_REMOVED
                  && (known->provenance == PROVENANCE_MEASURED || rule->memory->info.partial
                      || known->remote_size == 0);
  Absence absence =
      events_judge_absence (&rule->events, was == ABSENCE_REMOVED_FOR_NOW ? ABSENCE_NONE : was,
                            index->found->has_remains, was_seen);
  bool is_in_doubt =
      absence == ABSENCE_REMOVED_FOR_NOW || (absence == ABSENCE_REMOVED && known == NULL);
  if (is_in_doubt && rule_is_partial (rule))
    return rule->has_evicted ? ABSENCE_EVICTED : ABSENCE_NONE;
  return absence;
}

/* The rows of the rule's first table, in order. Returns false if the index does not exist. */
static bool
decide (Rule *rule, const Evidence *index, IndexStats *result)
{
  const IndexFields *found = index->found;
  if (G_LIKELY (found->local_size != UNKNOWN))
    {
      decide_local (rule, index, result);
      return true;
    }

  result->absence = ABSENCE_REMOVED;
  if (is_ruled_out (rule, index))
    return false;
  if (is_shown_removed (rule, index))
    {
      if (may_be_cut_from_map (rule, index))
        {
          result->size = index->known->size;
          result->absence = ABSENCE_REMOVED_FOR_NOW;
        }
      return false;
    }
  if (found->entry_size > 0)
    {
      result->size = found->entry_size;
      result->provenance = PROVENANCE_RECORDED;
    }
  else if (!apply_key_or_memory (index, result) && !found->required && !index_has_entry (found)
           && (!found->has_remains || index->removed != NULL))
    return false;

  result->absence = ABSENCE_STUB;
  if (!found->required && !index_has_entry (found))
    result->absence = judge_absence (rule, index);
  rule->has_evicted |= result->absence == ABSENCE_EVICTED || result->absence == ABSENCE_LOAD_BEGUN;
  if (result->absence < ABSENCE_REMOVED_FOR_NOW)
    return true;

  /* Pinot maintains its own keys, so they are trusted even here. */
  if (rule->observation->metadata->segment.stamped || !apply_key (index, result))
    return false;
  result->absence = ABSENCE_REMOVED;
  return true;
}

/* Notes a removal, so that neither a stale key nor an older record brings the index back. */
static void
add_removed (const Rule *rule, const Evidence *index, IndexStats *result, SegmentStats *stats)
{
  if (index->found->key == UNKNOWN
      && ((index->known == NULL && index->removed == NULL) || is_ruled_out (rule, index)))
    return;
  if (result->absence != ABSENCE_REMOVED_FOR_NOW)
    *result = index_as_removed (result);
  g_array_append_vals (stats->removed, result, 1);
}

/* Writes the index at position @n of the stats. Returns the position for the next one. */
static guint
decide_index (Rule *rule, Evidence *index, SegmentStats *stats, guint n)
{
  const IndexFields *found = index->found;
  if (G_UNLIKELY (index->removed != NULL) && index->removed->absence == ABSENCE_REMOVED_FOR_NOW
      && events_allow_return (&rule->events))
    {
      bool returns = index->removed->packed ? index_has_entry (found) : rule_is_partial (rule);
      if (!returns && found->local_size == UNKNOWN && !is_ruled_out (rule, index))
        {
          g_array_append_vals (stats->removed, index->removed, 1);
          return n;
        }
      index->known = g_steal_pointer (&index->removed);
    }

  const IndexStats *known = index->known;
  IndexStats *result = segment_stats_index (stats, n);
  *result = (IndexStats){
    .column = index->column_name,
    .id = index->id,
    .size = UNKNOWN,
    .packed = index_has_entry (found) || (found->file == NULL && known != NULL && known->packed),
    .absence =
        known != NULL && known->absence < ABSENCE_REMOVED_FOR_NOW ? known->absence : ABSENCE_NONE,
    .in_fresh_map = index_has_entry (found) && rule->observation->map_is_fresh,
    .unfamiliar = known != NULL && known->unfamiliar,
    .key = found->key,
    .built_at = known != NULL ? known->built_at : 0,
  };
  bool exists = decide (rule, index, result);
  if ((result->absence == ABSENCE_REMOVED_FOR_NOW || result->absence == ABSENCE_LOAD_BEGUN)
      && known != NULL && known->absence != result->absence)
    rule->events.now.lost_ns = rule->events.lost_ns;
  /* The write that seems to end a load may begin a reload. A new time makes a daemon wait. */
  if (!exists && known != NULL && known->absence == ABSENCE_LOAD_BEGUN)
    rule->events.now.lost_ns = rule->events.now.tier_written_ns;
  if (!exists)
    {
      add_removed (rule, index, result, stats);
      return n;
    }

  if (result->size == UNKNOWN)
    result->provenance = PROVENANCE_UNKNOWN;
  else if (result->provenance != PROVENANCE_MEASURED)
    result->remote_size = result->size - size_or_zero (found->local_size);
  return n + 1;
}

static const IndexStats *
element_or_null (const GArray *list, guint position)
{
  return list != NULL && position < list->len ? &g_array_index (list, IndexStats, position) : NULL;
}

/* Visits each index that the observation or the memory has. All three lists are in one order. */
static void
decide_all (Rule *rule, SegmentStats *stats)
{
  const Metadata *metadata = rule->observation->metadata;
  const GArray *known = rule->memory != NULL ? rule->memory->indexes : NULL;
  const GArray *removed = rule->memory != NULL ? rule->memory->removed : NULL;
  guint n = 0;
  g_array_set_size (stats->indexes,
                    metadata->indexes->len + (known != NULL ? known->len + removed->len : 0));
  g_array_set_size (stats->removed, 0);
  for (guint i = 0, j = 0, k = 0;;)
    {
      const IndexMetadata *found = i < metadata->indexes->len ? metadata->indexes->pdata[i] : NULL;
      Evidence index = { .known = element_or_null (known, j),
                         .removed = element_or_null (removed, k) };
      if (index.known != NULL && index.removed != NULL)
        *(index_stats_compare (index.known, index.removed) <= 0 ? &index.removed : &index.known) =
            NULL;
      const IndexStats *old = index.known ?: index.removed;
      if (found == NULL && old == NULL)
        break;

      int order = found == NULL ? 1
                  : old == NULL
                      ? -1
                      : index_order (found->column->name, found->id, old->column, old->id);
      if (order < 0)
        index.known = index.removed = NULL;
      index.id = order <= 0 ? found->id : old->id;
      index.column_name = order <= 0 ? found->column->name : old->column;
      index.found = order <= 0 ? &found->fields : &NOTHING_FOUND;
      index.column = order <= 0 ? found->column
                     : index.column_name != NULL
                         ? metadata_find_column (metadata, index.column_name)
                         : metadata->whole;
      i += order <= 0;
      j += index.known != NULL;
      k += index.removed != NULL;
      n = decide_index (rule, &index, stats, n);
    }
  g_array_set_size (stats->indexes, n);
}

/* Bytes of columns.psf that no entry covers are counted in the disk size. They stand for the absent
 * packed indexes, which therefore must not be counted again as remote. */
static void
subtract_uncovered (gint64 uncovered, SegmentStats *stats)
{
  for (guint i = 0; i < stats->indexes->len && uncovered > 0; i++)
    {
      IndexStats *index = segment_stats_index (stats, i);
      bool may_be_beside =
          index->column == NULL || index->id == ID_TEXT_INDEX || index->id == ID_VECTOR_INDEX;
      gint64 here = index->packed || !may_be_beside ? MIN (uncovered, index->remote_size) : 0;
      index->remote_size -= here;
      uncovered -= here;
    }
}

void
rule_decide_indexes (Rule *rule, SegmentStats *stats)
{
  if (rule->observation->info.rows == 0)
    return;
  decide_all (rule, stats);
  /* What one index shows about the copy changes the result for the indexes before it. */
  if (observation_looks_whole (rule->observation) && rule_is_partial (rule))
    decide_all (rule, stats);
  subtract_uncovered (rule->observation->uncovered, stats);
}

const IndexStats *
index_list_find (const GArray *list, const char *column, const char *id)
{
  guint position;
  return g_array_binary_search ((GArray *)list, &(IndexStats){ .column = column, .id = id },
                                index_stats_compare, &position)
             ? &g_array_index (list, IndexStats, position)
             : NULL;
}
