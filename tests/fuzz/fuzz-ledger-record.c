/* An input is a compression mode in one byte, followed by a shape, a layout and a record. The shape
 * and the layout each start with their length as a varint. The record's checksum is not checked, so
 * that damaged records reach the decoder. */
#include "../../src/ledger/record.h"
#include "base/varint.h"
#include "fuzz.h"
#include "tree-checks.h"

#define TABLE "t_OFFLINE"

static const guint8 *
take_bytes (VarintCursor *cursor, gsize *out_length)
{
  *out_length = cursor_count (cursor);
  *out_length = MIN (*out_length, (gsize)(cursor->end - cursor->at));
  cursor->at += *out_length;
  return cursor->at - *out_length;
}

static void
check_totals_and_tree (Segment *segment)
{
  TableDraft *draft = table_draft_new (TABLE, NULL);
  table_draft_replace (draft, NULL, segment);
  Table *table = table_draft_finish (draft);

  draft = table_draft_new (TABLE, table);
  table_draft_replace (draft, segment, NULL);
  g_autoptr (Table) emptied = table_draft_finish (draft);
  g_assert_cmpuint (emptied->tiers->len, ==, 0);

  g_autoptr (Snapshot) snapshot = snapshot_new (segment->info.mode);
  g_ptr_array_add (snapshot->servers, (gpointer)segment->info.server);
  g_ptr_array_add (snapshot->tables, table);
  check_whole_tree (snapshot);
}

static void
check_round_trip (const Segment *segment, const StatCache *stat_cache, const RecordContext *context)
{
  g_autoptr (GString) record = g_string_new (NULL);
  record_encode (record, segment, stat_cache);
  g_assert_true (record_is_intact ((guint8 *)record->str, record->len));

  g_autoptr (StatCache) same_stat_cache = NULL;
  g_autoptr (Segment) same =
      record_decode ((guint8 *)record->str, record->len, context, &same_stat_cache);
  g_assert_nonnull (same);
  g_assert_cmpuint (same->digest, ==, segment->digest);
  g_assert_true (stat_caches_show_the_same (same_stat_cache, stat_cache));
}

static void
check_paths (const StatCache *stat_cache)
{
  g_autoptr (GPtrArray) paths = stat_cache_list_directories (stat_cache, TABLE, "s", G_MAXUINT);
  for (guint i = 0; i < paths->len; i++)
    g_assert_true (g_path_is_absolute (paths->pdata[i]));
}

int
LLVMFuzzerTestOneInput (const uint8_t *data, size_t size)
{
  VarintCursor cursor = { data, data + size, false };
  g_autoptr (GPtrArray) no_maps = g_ptr_array_new ();
  g_autoptr (ServerDirs) dirs = server_dirs_new ("/data", "server", "default", no_maps);
  RecordContext context = { .dirs = dirs, .table = intern (TABLE), .name = "s" };
  context.mode = cursor_number_below (&cursor, COMPRESSION_OFF + 1);

  gsize length;
  const guint8 *bytes = take_bytes (&cursor, &length);
  g_autoptr (Shape) shape = context.shape = shape_from_bytes (bytes, length);
  if (shape == NULL)
    return 0;
  bytes = take_bytes (&cursor, &length);
  context.path_list = path_list_from_bytes (bytes, length);

  g_autoptr (StatCache) stat_cache = NULL;
  g_autoptr (Segment) segment =
      record_decode (cursor.at, cursor.end - cursor.at, &context, &stat_cache);
  if (stat_cache != NULL)
    check_paths (stat_cache);
  if (segment != NULL)
    {
      context.shape = segment->shape;
      check_round_trip (segment, stat_cache, &context);
      check_totals_and_tree (segment);
    }
  g_clear_pointer (&context.path_list, shared_unref);
  return 0;
}
