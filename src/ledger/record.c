#include "record.h"

#include "base/digest.h"
#include "base/varint.h"

#define CHECKSUM_SIZE sizeof (guint64)

enum
{
  PARTIAL = 1,
  PROVISIONAL = 2,
  INSPECTED = 4,
  HAS_INDEX_STATS = 8,
  HAS_HISTORY = 16, /* this and the next are new in format 2 */
  HAS_ZEROED_ENTRIES = 32,
};

static void
append_signed (GString *out, gint64 number)
{
  varint_append (out, varint_fold (number));
}

static gint64
take_signed (VarintCursor *cursor)
{
  return varint_unfold (cursor_number (cursor));
}

static gint64
take_size (VarintCursor *cursor)
{
  gint64 size = take_signed (cursor);
  cursor->failed |= size < UNKNOWN;
  return size;
}

static void
encode_history (GString *out, const CopyHistory *history)
{
  varint_append_string (out, history->mount_point);
  const guint64 numbers[] = { history->directory_id, history->downloaded_ns,
                              history->modified_ns,  history->tier_written_ns,
                              history->lost_ns,      history->metadata_size,
                              history->last_key,     history->tier_write_seen,
                              history->had_creation };
  for (gsize i = 0; i < G_N_ELEMENTS (numbers); i++)
    varint_append (out, numbers[i]);
}

static void
decode_history (VarintCursor *cursor, CopyHistory *history)
{
  history->mount_point = intern (cursor_string (cursor));
  history->directory_id = cursor_number (cursor);
  gint64 *times[] = { &history->downloaded_ns, &history->modified_ns, &history->tier_written_ns,
                      &history->lost_ns };
  for (gsize i = 0; i < G_N_ELEMENTS (times); i++)
    *times[i] = cursor_number_below (cursor, G_MAXINT64);
  history->metadata_size = cursor_number (cursor);
  history->last_key = cursor_number (cursor);
  history->tier_write_seen = cursor_number (cursor);
  history->had_creation = cursor_number (cursor);
}

static void
encode_info (GString *out, const SegmentInfo *info)
{
  varint_append (out, info->partial * PARTIAL | info->provisional * PROVISIONAL
                          | info->inspected * INSPECTED | info->has_index_stats * HAS_INDEX_STATS
                          | HAS_HISTORY | info->has_zeroed_entries * HAS_ZEROED_ENTRIES);
  varint_append (out, info->version);
  varint_append (out, info->mode);
  varint_append (out, info->data_fingerprint);
  /* The default tier's name is not stored, because it is an option that may change. */
  varint_append_string (out, info->tier_root);
  varint_append_string (out, info->tier_root != NULL ? info->tier : NULL);

  const gint64 numbers[] = { info->created_ms,  info->start_ms,    info->end_ms,
                             info->crc,         info->rows,        info->disk_size,
                             info->index_size,  info->remote_size, info->raw_size,
                             info->on_disk_size };
  for (gsize i = 0; i < G_N_ELEMENTS (numbers); i++)
    append_signed (out, numbers[i]);
  encode_history (out, &info->history);
}

static void
decode_info (VarintCursor *cursor, const RecordContext *context, SegmentInfo *info)
{
  guint64 flags = cursor_number (cursor);
  *info = (SegmentInfo){ .server = context->dirs->server,
                         .table = context->table,
                         .name = context->name,
                         .partial = flags & PARTIAL,
                         .provisional = flags & PROVISIONAL,
                         .inspected = flags & INSPECTED,
                         .has_zeroed_entries = flags & HAS_ZEROED_ENTRIES,
                         .has_index_stats = flags & HAS_INDEX_STATS };
  info->version = cursor_number_below (cursor, 4);
  info->mode = cursor_number_below (cursor, COMPRESSION_OFF + 1);
  info->data_fingerprint = cursor_number (cursor);
  info->tier_root = intern (cursor_string (cursor));
  const char *tier = cursor_string (cursor);
  cursor->failed |= (tier == NULL) != (info->tier_root == NULL);
  info->tier = intern (tier) ?: context->dirs->default_tier;

  gint64 *times[] = { &info->created_ms, &info->start_ms, &info->end_ms };
  gint64 *sizes[] = { &info->crc,         &info->rows,     &info->disk_size,   &info->index_size,
                      &info->remote_size, &info->raw_size, &info->on_disk_size };
  for (gsize i = 0; i < G_N_ELEMENTS (times); i++)
    *times[i] = take_signed (cursor);
  for (gsize i = 0; i < G_N_ELEMENTS (sizes); i++)
    *sizes[i] = take_size (cursor);
  if (flags & HAS_HISTORY)
    decode_history (cursor, &info->history);
}

static void
encode_problems (GString *out, const GPtrArray *problems)
{
  varint_append (out, problems != NULL ? problems->len : 0);
  for (guint i = 0; problems != NULL && i < problems->len; i++)
    {
      const Problem *problem = problems->pdata[i];
      varint_append (out, problem->kind);
      varint_append (out, problem->cause);
      varint_append_string (out, problem->path);
      append_signed (out, problem->size);
      varint_append_string (out, problem->detail);
    }
}

static GPtrArray *
decode_problems (VarintCursor *cursor, const SegmentInfo *info)
{
  guint n = cursor_count (cursor);
  GPtrArray *problems = n > 0 ? g_ptr_array_new_full (1, (GDestroyNotify)problem_unref) : NULL;
  for (guint i = 0; i < n && !cursor->failed; i++)
    {
      Problem problem = { .server = info->server, .table = info->table, .segment = info->name };
      problem.kind = cursor_number_below (cursor, N_PROBLEM_KINDS);
      problem.cause = cursor_number_below (cursor, N_PROBLEM_CAUSES);
      problem.path = cursor_string (cursor);
      problem.size = take_size (cursor);
      problem.detail = cursor_required_string (cursor);
      g_ptr_array_add (problems, problem_new (&problem));
    }
  return problems;
}

static void
encode_stat_cache (GString *out, const StatCache *stat_cache)
{
  varint_append (out, stat_cache->fingerprint);
  varint_append (out, stat_cache->n_usages);
  for (guint i = 0; i < stat_cache->n_usages; i++)
    {
      const BucketUsage *usage = &stat_cache->usages[i];
      bool as_before = i > 0 && usage->mount_point == usage[-1].mount_point;
      varint_append_string (out, as_before ? NULL : usage->mount_point);
      varint_append (out, usage->bucket);
      varint_append (out, usage->apparent);
      varint_append (out, usage->allocated);
    }
}

static StatCache *
decode_stat_cache (VarintCursor *cursor, PathList *path_list)
{
  BucketUsage usages[STAT_CACHE_MAX_USAGES];
  guint64 fingerprint = cursor_number (cursor);
  guint n = cursor_number_below (cursor, STAT_CACHE_MAX_USAGES + 1);
  const char *mount_point = NULL;
  for (guint i = 0; i < n; i++)
    {
      mount_point = intern (cursor_string (cursor)) ?: mount_point;
      cursor->failed |= mount_point == NULL;
      usages[i].mount_point = mount_point;
      usages[i].bucket = cursor_number_below (cursor, N_BUCKETS);
      usages[i].apparent = cursor_number (cursor);
      usages[i].allocated = cursor_number (cursor);
    }
  if (cursor->failed)
    return NULL;
  StatCache *stat_cache = stat_cache_new (path_list, usages, n);
  stat_cache->fingerprint = fingerprint;
  return stat_cache;
}

static guint64
checksum (const guint8 *record, gsize length)
{
  return GUINT64_TO_LE (digest_bytes (0, record + CHECKSUM_SIZE, length - CHECKSUM_SIZE));
}

void
record_encode (GString *out, const Segment *segment, const StatCache *stat_cache)
{
  g_string_set_size (out, CHECKSUM_SIZE);
  encode_info (out, &segment->info);
  append_signed (out, segment->mtime);
  varint_append (out, segment->packed_length);
  g_string_append_len (out, (const char *)segment->packed, segment->packed_length);
  encode_problems (out, segment->problems);
  if (stat_cache != NULL)
    encode_stat_cache (out, stat_cache);

  guint64 sum = checksum ((guint8 *)out->str, out->len);
  memcpy (out->str, &sum, sizeof sum);
}

bool
record_is_intact (const guint8 *bytes, gsize length)
{
  if (length < CHECKSUM_SIZE)
    return false;
  guint64 sum = checksum (bytes, length);
  return memcmp (bytes, &sum, sizeof sum) == 0;
}

/* The sums in a segment's info depend on the compression mode, which may have changed. */
static Segment *
in_mode (Segment *stored, CompressionMode mode)
{
  if (stored->info.mode == mode)
    return segment_ref (stored);
  g_autoptr (SegmentStats) stats = segment_to_stats (stored);
  stats->info.mode = mode;
  return segment_new (stats);
}

Segment *
record_decode (const guint8 *bytes, gsize length, const RecordContext *context,
               StatCache **out_stat_cache)
{
  *out_stat_cache = NULL;
  if (length < CHECKSUM_SIZE)
    return NULL;

  VarintCursor cursor = { bytes + CHECKSUM_SIZE, bytes + length, false };
  SegmentInfo info;
  decode_info (&cursor, context, &info);
  gint64 mtime = take_size (&cursor);
  gsize packed_length = cursor_count (&cursor);
  const guint8 *packed = cursor.at;
  if (packed_length > (gsize)(cursor.end - packed))
    return NULL;
  cursor.at += packed_length;

  g_autoptr (Segment) stored = segment_restore (&info, context->shape, packed, packed_length,
                                                decode_problems (&cursor, &info));
  /* A record in format 1 has no history. Its stat cache is left out, so that a scan adds one. */
  if (context->path_list != NULL && !cursor.failed && info.history.directory_id != 0)
    *out_stat_cache = decode_stat_cache (&cursor, context->path_list);
  if (cursor.failed)
    return NULL;

  Segment *segment = in_mode (stored, context->mode);
  segment->mtime = mtime;
  return segment;
}
