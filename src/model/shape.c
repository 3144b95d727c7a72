#include "shape-lists.h"

#include "base/digest.h"
#include "base/varint.h"

enum
{
  LISTED = 1,
  MULTI_VALUE = 2,
  DICTIONARY_ENCODED = 4,
};

static ShapeIndex *
decode_indexes (VarintCursor *cursor, guint n)
{
  ShapeIndex *indexes = g_new (ShapeIndex, n);
  for (guint i = 0; i < n; i++)
    {
      indexes[i].column = intern (cursor_string (cursor));
      indexes[i].id = intern (cursor_required_string (cursor));
    }
  return indexes;
}

static bool
decode (Shared *shared)
{
  Shape *shape = (Shape *)shared;
  VarintCursor cursor = { shared->bytes, shared->bytes + shared->length, false };
  shape->n_columns = cursor_count (&cursor);
  shape->n_indexes = cursor_count (&cursor);
  shape->n_removed = cursor_count (&cursor);

  shape->columns = g_new (ShapeColumn, shape->n_columns);
  for (guint i = 0; i < shape->n_columns; i++)
    {
      ShapeColumn *column = &shape->columns[i];
      column->name = intern (cursor_required_string (&cursor));
      column->data_type = intern (cursor_string (&cursor));
      guint64 flags = cursor_number (&cursor);
      column->listed = flags & LISTED;
      column->multi_value = flags & MULTI_VALUE;
      column->dictionary_encoded = flags & DICTIONARY_ENCODED;
    }
  shape->indexes = decode_indexes (&cursor, shape->n_indexes);
  shape->removed = decode_indexes (&cursor, shape->n_removed);
  return !cursor.failed && cursor.at == cursor.end;
}

static void
clear (Shared *shared)
{
  g_free (((Shape *)shared)->columns);
  g_free (((Shape *)shared)->indexes);
  g_free (((Shape *)shared)->removed);
}

const SharedType SHAPE_TYPE = { sizeof (Shape), decode, clear };

Shape *
shape_from_bytes (const guint8 *bytes, gsize length)
{
  return shared_get (&SHAPE_TYPE, bytes, length);
}

static void
encode_indexes (GString *bytes, const GArray *indexes)
{
  for (guint i = 0; i < indexes->len; i++)
    {
      varint_append_string (bytes, g_array_index (indexes, IndexStats, i).column);
      varint_append_string (bytes, g_array_index (indexes, IndexStats, i).id);
    }
}

static Shape *
shape_from_stats (const SegmentStats *stats)
{
  g_autoptr (GString) bytes = g_string_sized_new (64 * stats->indexes->len);
  varint_append (bytes, stats->columns->len);
  varint_append (bytes, stats->indexes->len);
  varint_append (bytes, stats->removed->len);
  for (guint i = 0; i < stats->columns->len; i++)
    {
      const ColumnStats *column = segment_stats_column (stats, i);
      varint_append_string (bytes, column->name);
      varint_append_string (bytes, column->data_type);
      varint_append (bytes, column->listed * LISTED | column->multi_value * MULTI_VALUE
                                | column->dictionary_encoded * DICTIONARY_ENCODED);
    }
  encode_indexes (bytes, stats->indexes);
  encode_indexes (bytes, stats->removed);
  return shape_from_bytes ((guint8 *)bytes->str, bytes->len);
}

static bool
indexes_match (const ShapeIndex *listed, const GArray *indexes)
{
  for (guint i = 0; i < indexes->len; i++)
    {
      const IndexStats *index = &g_array_index (indexes, IndexStats, i);
      if (listed[i].column != index->column || listed[i].id != index->id)
        return false;
    }
  return true;
}

static bool
shape_matches (const Shape *shape, const SegmentStats *stats)
{
  if (shape->n_columns != stats->columns->len || shape->n_indexes != stats->indexes->len
      || shape->n_removed != stats->removed->len)
    return false;
  for (guint i = 0; i < shape->n_columns; i++)
    {
      const ShapeColumn *a = &shape->columns[i];
      const ColumnStats *b = segment_stats_column (stats, i);
      if (a->name != b->name || a->data_type != b->data_type || a->listed != b->listed
          || a->multi_value != b->multi_value || a->dictionary_encoded != b->dictionary_encoded)
        return false;
    }
  return indexes_match (shape->indexes, stats->indexes)
         && indexes_match (shape->removed, stats->removed);
}

/* Each thread caches the shapes that it used recently. The segments of a table have few shapes, and
 * a thread usually reads them one after another. */
#define RECENT_BITS 6

static void
free_recent (Shape **recent)
{
  for (int i = 0; i < 1 << RECENT_BITS; i++)
    g_clear_pointer (&recent[i], shared_unref);
  g_free (recent);
}

static Shape **
find_cache_entry (const SegmentStats *stats)
{
  static GPrivate recent = G_PRIVATE_INIT ((GDestroyNotify)free_recent);
  if (g_private_get (&recent) == NULL)
    g_private_set (&recent, g_new0 (Shape *, 1 << RECENT_BITS));

  guint64 hash = 0;
  for (guint i = 0; i < stats->indexes->len; i++)
    hash = hash * 33 + GPOINTER_TO_SIZE (segment_stats_index (stats, i)->id);
  return (Shape **)g_private_get (&recent) + (digest_numbers (0, hash) >> (64 - RECENT_BITS));
}

Shape *
shape_of (const SegmentStats *stats)
{
  Shape **shape = find_cache_entry (stats);
  if (*shape == NULL || !shape_matches (*shape, stats))
    {
      g_clear_pointer (shape, shared_unref);
      *shape = shape_from_stats (stats);
    }
  return shared_ref (*shape);
}
