/* The ledger stores the packed numbers, so any change to their encoding needs a new format version.
 *
 * Each column and each index is one row, which starts with its size. The lowest bit of that number
 * says whether flags follow. If none follow, the row has the flags of the previous row. The flags
 * say which other numbers follow. */
#include "model/segment.h"

#include "base/digest.h"
#include "base/varint.h"
#include "shape-lists.h"

enum
{
  PROVENANCE_MASK = 3,

  COLUMN_SORTED = 1 << 2,
  COLUMN_FORWARD_INDEX_LOST = 1 << 3,
  COLUMN_CODEC_SHIFT = 4,
  COLUMN_KEY_CODEC_SHIFT = 8,
  CODEC_MASK = 15,

  INDEX_PACKED = 1 << 2,
  INDEX_ALL_REMOTE = 1 << 3,
  INDEX_KEY_IS_SIZE = 1 << 4,
  INDEX_IN_FRESH_MAP = 1 << 5,
  INDEX_REMOTE_FOLLOWS = 1 << 6,
  INDEX_KEY_FOLLOWS = 1 << 7,
  INDEX_BUILT_AT_FOLLOWS = 1 << 8,
  INDEX_UNFAMILIAR = 1 << 9,
  INDEX_ABSENCE_SHIFT = 10,
};

#define MAX_ROW_LENGTH (5 * VARINT_MAX_LENGTH)

static inline guint8 *
pack_row_start (guint8 *out, gint64 size, guint flags, guint *last_flags)
{
  out = varint_put (out, ((guint64)size + 1) << 1 | (flags != *last_flags));
  if (flags != *last_flags)
    out = varint_put (out, *last_flags = flags);
  return out;
}

static inline gint64
unpack_row_start (VarintCursor *cursor, guint *flags)
{
  guint64 start = cursor_number (cursor);
  if (start & 1)
    *flags = cursor_number (cursor);
  return (gint64)(start >> 1) - 1;
}

static guint8 *
pack_columns (guint8 *out, const SegmentStats *stats)
{
  guint last_flags = 0;
  for (guint i = 0; i < stats->columns->len; i++)
    {
      const ColumnStats *column = segment_stats_column (stats, i);
      guint flags = column->known.provenance | column->sorted * COLUMN_SORTED
                    | column->forward_index_lost * COLUMN_FORWARD_INDEX_LOST
                    | column->known.codec << COLUMN_CODEC_SHIFT
                    | column->key_codec << COLUMN_KEY_CODEC_SHIFT;
      out = pack_row_start (out, column->known.size, flags, &last_flags);
      out = varint_put (out, varint_fold (column->cardinality));
      out = varint_put (out, varint_fold (column->length));
      if (column->multi_value)
        out = varint_put (out, varint_fold (column->max_values));
    }
  return out;
}

static inline Codec
unpack_codec (guint flags, guint shift)
{
  guint codec = flags >> shift & CODEC_MASK;
  return codec < N_CODECS ? codec : CODEC_UNKNOWN;
}

static void
unpack_columns (VarintCursor *cursor, const Shape *shape, SegmentStats *stats)
{
  guint flags = 0;
  g_array_set_size (stats->columns, shape->n_columns);
  for (guint i = 0; i < shape->n_columns; i++)
    {
      const ShapeColumn *listed = &shape->columns[i];
      ColumnStats *column = segment_stats_column (stats, i);
      column->name = listed->name;
      column->data_type = listed->data_type;
      column->listed = listed->listed;
      column->multi_value = listed->multi_value;
      column->dictionary_encoded = listed->dictionary_encoded;
      column->known.size = unpack_row_start (cursor, &flags);
      column->known.provenance = flags & PROVENANCE_MASK;
      column->known.codec = unpack_codec (flags, COLUMN_CODEC_SHIFT);
      column->key_codec = unpack_codec (flags, COLUMN_KEY_CODEC_SHIFT);
      column->sorted = flags & COLUMN_SORTED;
      column->forward_index_lost = flags & COLUMN_FORWARD_INDEX_LOST;
      column->cardinality = varint_unfold (cursor_number (cursor));
      column->length = (gint32)varint_unfold (cursor_number (cursor));
      column->max_values = listed->multi_value ? (gint32)varint_unfold (cursor_number (cursor)) : 0;
    }
}

static guint8 *
pack_indexes (guint8 *out, const GArray *indexes)
{
  guint last_flags = 0;
  for (guint i = 0; i < indexes->len; i++)
    {
      const IndexStats *index = &g_array_index (indexes, IndexStats, i);
      guint flags = index->provenance | index->packed * INDEX_PACKED
                    | index->in_fresh_map * INDEX_IN_FRESH_MAP
                    | index->unfamiliar * INDEX_UNFAMILIAR | index->absence << INDEX_ABSENCE_SHIFT;
      if (index->remote_size != 0)
        flags |= index->remote_size == index->size ? INDEX_ALL_REMOTE : INDEX_REMOTE_FOLLOWS;
      if (index->key != UNKNOWN)
        flags |= index->key == index->size ? INDEX_KEY_IS_SIZE : INDEX_KEY_FOLLOWS;
      if (index->built_at != 0)
        flags |= INDEX_BUILT_AT_FOLLOWS;

      out = pack_row_start (out, index->size, flags, &last_flags);
      if (flags & INDEX_REMOTE_FOLLOWS)
        out = varint_put (out, index->remote_size);
      if (flags & INDEX_KEY_FOLLOWS)
        out = varint_put (out, index->key);
      if (flags & INDEX_BUILT_AT_FOLLOWS)
        out = varint_put (out, index->built_at);
    }
  return out;
}

static void
unpack_indexes (VarintCursor *cursor, const ShapeIndex *listed, guint n, GArray *indexes)
{
  guint flags = 0;
  g_array_set_size (indexes, n);
  for (guint i = 0; i < n; i++)
    {
      IndexStats *index = &g_array_index (indexes, IndexStats, i);
      index->column = listed[i].column;
      index->id = listed[i].id;
      index->size = unpack_row_start (cursor, &flags);
      index->provenance = flags & PROVENANCE_MASK;
      index->packed = flags & INDEX_PACKED;
      index->in_fresh_map = flags & INDEX_IN_FRESH_MAP;
      index->unfamiliar = flags & INDEX_UNFAMILIAR;
      index->absence = MIN (flags >> INDEX_ABSENCE_SHIFT, N_ABSENCES - 1);
      index->remote_size = flags & INDEX_ALL_REMOTE ? size_or_zero (index->size) : 0;
      index->key = flags & INDEX_KEY_IS_SIZE ? index->size : UNKNOWN;
      index->built_at = 0;
      if (flags & INDEX_REMOTE_FOLLOWS)
        index->remote_size = cursor_number (cursor) & G_MAXINT64;
      if (flags & INDEX_KEY_FOLLOWS)
        index->key = cursor_number (cursor) & G_MAXINT64;
      if (flags & INDEX_BUILT_AT_FOLLOWS)
        index->built_at = cursor_number (cursor);
    }
}

static guint64
compute_digest (const Segment *segment)
{
  const SegmentInfo *info = &segment->info;
  guint64 digest = digest_bytes (0, segment->packed, segment->packed_length);
  for (guint i = 0; segment->problems != NULL && i < segment->problems->len; i++)
    digest += problem_digest (segment->problems->pdata[i]);
  digest = digest_string (digest_string (digest, info->name), info->tier);
  return digest_numbers (digest, segment->shape->shared.hash, info->crc, info->rows,
                         info->created_ms, info->start_ms, info->end_ms, info->disk_size,
                         info->version, info->partial);
}

Segment *
segment_restore (const SegmentInfo *info, Shape *shape, const guint8 *packed, gsize packed_length,
                 GPtrArray *problems)
{
  gsize name_size = strlen (info->name) + 1;
  Segment *segment = g_malloc (sizeof *segment + packed_length + name_size);
  *segment = (Segment){
    .packed_length = packed_length, .info = *info, .problems = problems, .shape = shared_ref (shape)
  };
  g_atomic_ref_count_init (&segment->references);
  memcpy (segment->packed, packed, packed_length);
  segment->info.name = memcpy (segment->packed + packed_length, info->name, name_size);
  segment->digest = compute_digest (segment);
  return segment;
}

Segment *
segment_new (SegmentStats *stats)
{
  segment_stats_derive (stats);

  gsize rows = stats->columns->len + stats->indexes->len + stats->removed->len;
  g_autofree guint8 *packed = g_malloc (1 + rows * MAX_ROW_LENGTH);
  guint8 *end = pack_columns (packed, stats);
  end = pack_indexes (end, stats->indexes);
  end = pack_indexes (end, stats->removed);

  GPtrArray *problems = NULL;
  if (stats->problems->len > 0)
    {
      problems = g_ptr_array_new_full (stats->problems->len, (GDestroyNotify)problem_unref);
      problem_array_extend (problems, stats->problems);
      g_ptr_array_sort (problems, problem_compare_indirect);
    }

  g_autoptr (Shape) shape = shape_of (stats);
  return segment_restore (&stats->info, shape, packed, end - packed, problems);
}

Segment *
segment_copy (const Segment *segment)
{
  return segment_restore (&segment->info, segment->shape, segment->packed, segment->packed_length,
                          segment->problems != NULL ? g_ptr_array_ref (segment->problems) : NULL);
}

bool
segments_show_the_same (const Segment *a, const Segment *b)
{
  return a == b || (a != NULL && b != NULL && a->digest == b->digest);
}

bool
segments_hold_the_same (const Segment *a, const Segment *b)
{
  if (a == b || !segments_show_the_same (a, b))
    return a == b;
  const SegmentInfo *x = &a->info, *y = &b->info;
  return x->provisional == y->provisional && x->inspected == y->inspected
         && x->has_zeroed_entries == y->has_zeroed_entries && x->tier_root == y->tier_root
         && x->data_fingerprint == y->data_fingerprint
         && memcmp (&x->history, &y->history, sizeof x->history) == 0;
}

Segment *
segment_ref (Segment *segment)
{
  g_atomic_ref_count_inc (&segment->references);
  return segment;
}

void
segment_unref (Segment *segment)
{
  if (!g_atomic_ref_count_dec (&segment->references))
    return;
  g_clear_pointer (&segment->problems, g_ptr_array_unref);
  shared_unref (segment->shape);
  g_free (segment);
}

void
segment_unpack (const Segment *segment, SegmentStats *stats)
{
  const Shape *shape = segment->shape;
  VarintCursor cursor = { segment->packed, segment->packed + segment->packed_length, false };
  stats->info = segment->info;
  unpack_columns (&cursor, shape, stats);
  unpack_indexes (&cursor, shape->indexes, shape->n_indexes, stats->indexes);
  unpack_indexes (&cursor, shape->removed, shape->n_removed, stats->removed);
  g_ptr_array_set_size (stats->problems, 0);
  problem_array_extend (stats->problems, segment->problems);
  segment_stats_derive (stats);
}

SegmentStats *
segment_to_stats (const Segment *segment)
{
  SegmentStats *stats = segment_stats_new ();
  segment_unpack (segment, stats);
  return stats;
}

int
segment_compare_indirect (gconstpointer a, gconstpointer b)
{
  const SegmentInfo *x = &(*(Segment *const *)a)->info, *y = &(*(Segment *const *)b)->info;
  return strcmp (x->name, y->name) ?: g_strcmp0 (x->server, y->server);
}
