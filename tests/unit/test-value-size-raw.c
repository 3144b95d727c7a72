/* Sizes and codecs of raw columns. */
#include "memory-source.h"
#include "value-checks.h"

static const Codec reported_codecs[] = {
  CODEC_PASS_THROUGH, CODEC_SNAPPY, CODEC_ZSTANDARD, CODEC_LZ4, CODEC_LZ4, CODEC_GZIP,
};

/* These have 78 bytes in total. With chunks of 32 bytes, the row of 24 bytes just fits, and the
 * rows of 25 and 26 bytes are huge. */
static const char *const words[] = {
  "",
  "one",
  "twenty-four characters..",
  "twenty-five characters...",
  "",
  "ababababababababababababab",
  NULL,
};

static GByteArray *
build_raw (guint32 version, CodecId codec, const GPtrArray *rows, guint32 chunk_size)
{
  return version <= 3 ? build_raw_by_count (version, codec, rows, chunk_size / 8, 0)
                      : build_raw_by_size (version, codec, rows, chunk_size);
}

static void
test_every_format_and_codec (void)
{
  g_autoptr (GPtrArray) rows = rows_new (words);
  ValueLayout layout = raw_layout (STORED_STRING, rows->len);
  for (guint32 version = 2; version <= 6; version++)
    for (CodecId codec = ID_PASS_THROUGH; codec <= ID_GZIP; codec++)
      {
        g_autoptr (GByteArray) index = build_raw (version, codec, rows, 32);
        assert_value_size (&layout, index, NULL, 78);
        g_assert_cmpint (codec_of_bytes (&layout, index), ==, reported_codecs[codec]);
        assert_survives_damage (&layout, index, NULL, 300,
                                codec != ID_PASS_THROUGH && codec != ID_LZ4);
      }
}

/* Format 4 means one layout for single numbers, and another for everything else. */
static void
test_type_picks_the_header (void)
{
  g_autoptr (GPtrArray) numbers = rows_new ((const char *[]){ "1234", "5678", NULL });
  g_autoptr (GByteArray) fixed = build_raw_by_count (4, ID_ZSTANDARD, numbers, 1024, 4);
  ValueLayout layout = raw_layout (STORED_FIXED_4, 2);
  g_assert_cmpint (codec_of_bytes (&layout, fixed), ==, CODEC_ZSTANDARD);
  layout.type = STORED_FIXED_8;
  g_assert_cmpint (codec_of_bytes (&layout, fixed), ==, CODEC_UNKNOWN);

  g_autoptr (GPtrArray) uuids = rows_new ((const char *[]){ "0123456789abcdef", NULL });
  g_autoptr (GByteArray) variable = build_raw_by_size (4, ID_SNAPPY, uuids, 1024);
  layout = raw_layout (STORED_UUID, 1);
  g_assert_cmpint (codec_of_bytes (&layout, variable), ==, CODEC_SNAPPY);
  assert_value_size (&layout, variable, NULL, 16);

  layout.type = STORED_MAP;
  assert_value_size (&layout, variable, NULL, 16);
  layout.type = STORED_UNKNOWN;
  g_assert_cmpint (codec_of_bytes (&layout, variable), ==, CODEC_UNKNOWN);
}

/* The metadata of a segment that was committed from a stream wrongly says that each row of a raw
 * column has one value. */
static void
test_multi_value_ignores_entries (void)
{
  g_autoptr (GPtrArray) rows = rows_new ((const char *[]){ "111122223333", "4444", NULL });
  g_autoptr (GByteArray) index = build_raw_by_size (5, ID_LZ4_LENGTH_PREFIXED, rows, 1024);
  ValueLayout layout = raw_layout (STORED_FIXED_4, 2);
  layout.single_value = false;
  assert_value_size (&layout, index, NULL, 16);
}

static void
test_unknown_format_or_codec (void)
{
  g_autoptr (GPtrArray) rows = rows_new (words);
  ValueLayout layout = raw_layout (STORED_STRING, rows->len);
  static const gsize last_bytes[] = { 3, 11 }; /* of the version, and of the codec */
  for (gsize i = 0; i < G_N_ELEMENTS (last_bytes); i++)
    {
      g_autoptr (GByteArray) index = build_raw_by_size (6, ID_SNAPPY, rows, 32);
      index->data[last_bytes[i]] = 7 + i;
      assert_refused (&layout, index, NULL, SEGSTAT_ERROR_UNSUPPORTED);
      g_assert_cmpint (codec_of_bytes (&layout, index), ==, CODEC_UNKNOWN);
    }
}

static void
test_rows_must_match_metadata (void)
{
  g_autoptr (GPtrArray) rows = rows_new (words);
  for (guint32 version = 2; version <= 6; version++)
    for (int difference = -1; difference <= 1; difference += 2)
      {
        g_autoptr (GByteArray) index = build_raw (version, ID_PASS_THROUGH, rows, 1024);
        ValueLayout layout = raw_layout (STORED_STRING, (gint64)rows->len + difference);
        assert_refused (&layout, index, NULL, SEGSTAT_ERROR_MALFORMED);
      }
}

static void
test_cut_before_the_last_row_is_found (void)
{
  g_autoptr (GPtrArray) rows = rows_new (words);
  ValueLayout layout = raw_layout (STORED_STRING, rows->len);
  for (guint32 version = 2; version <= 6; version++)
    {
      g_autoptr (GByteArray) index = build_raw (version, ID_PASS_THROUGH, rows, 1024);
      index->len -= 27;
      assert_refused (&layout, index, NULL, SEGSTAT_ERROR_MALFORMED);
    }
}

/* The block has literals and matches of many lengths, and is many times larger than the read
 * buffer. */
static void
test_long_lz4_blocks (void)
{
  for (guint32 longest = 4; longest <= 1 << 18; longest *= 16)
    {
      g_autoptr (GRand) random = g_rand_new_with_seed (longest);
      g_autoptr (GPtrArray) rows = rows_new (NULL);
      GByteArray *row = rows_add (rows);
      while (row->len < 1 << 20)
        {
          for (int i = g_rand_int_range (random, 0, longest); i >= 0; i--)
            append_be32 (row, g_rand_int (random));
          for (int i = g_rand_int_range (random, 0, longest); i >= 0; i--)
            append_be32 (row, 0);
        }
      g_autoptr (GByteArray) index = build_raw_by_count (3, ID_LZ4, rows, 1, 0);
      ValueLayout layout = raw_layout (STORED_BYTES, 1);
      assert_value_size (&layout, index, NULL, row->len);
    }
}

static void
test_lz4_match_before_the_block (void)
{
  g_autoptr (GPtrArray) rows =
      rows_new ((const char *[]){ "aaaaaaaaaaaaaaaaaaaaaaaaaaaaaa", NULL });
  g_autoptr (GByteArray) index = build_raw_by_count (2, ID_LZ4, rows, 1, 0);
  guint8 *distance = index->data + 33 + (index->data[32] >> 4);
  ValueLayout layout = raw_layout (STORED_STRING, 1);
  g_assert_cmpuint (*distance, ==, 1);
  *distance = 6;
  assert_refused (&layout, index, NULL, SEGSTAT_ERROR_MALFORMED);
  *distance = 0;
  assert_refused (&layout, index, NULL, SEGSTAT_ERROR_MALFORMED);
}

/* The chunk table is larger than the read buffer. */
static void
test_stated_sizes_skip_the_chunks (void)
{
  const guint32 count = 9000;
  g_autoptr (GRand) random = g_rand_new_with_seed (1);
  g_autoptr (GPtrArray) rows = rows_new (NULL);
  for (guint32 i = 0; i < count; i++)
    for (GByteArray *row = rows_add (rows); row->len < 100;)
      append_be32 (row, g_rand_int (random));

  static const CodecId codecs[] = { ID_PASS_THROUGH, ID_SNAPPY, ID_LZ4_LENGTH_PREFIXED };
  for (gsize i = 0; i < G_N_ELEMENTS (codecs); i++)
    {
      g_autoptr (GByteArray) index = build_raw_by_size (4, codecs[i], rows, 128);
      MemorySource memory;
      ByteRange range = memory_source_init (&memory, index->data, index->len);
      ValueLayout layout = raw_layout (STORED_BYTES, count);
      gint64 size;
      g_assert_true (value_size_measure (&layout, &range, NULL, &size, NULL));
      g_assert_cmpint (size, ==, 100 * count);
      g_assert_cmpuint (memory.bytes_read, <=, 100 + (8 + 18) * count);
    }
}

static bool
read_cancelled (G_GNUC_UNUSED ByteSource *source, G_GNUC_UNUSED guint64 offset,
                G_GNUC_UNUSED void *buffer, G_GNUC_UNUSED gsize length, GError **error)
{
  return fail (error, SEGSTAT_ERROR_CANCELLED, "stopping");
}

static void
test_source_error_is_passed_on (void)
{
  ByteSource source = { .read = read_cancelled };
  ValueLayout layout = raw_layout (STORED_STRING, 1);
  g_autoptr (GError) error = NULL;
  gint64 size;
  value_size_measure (&layout, &(ByteRange){ &source, 0, 100 }, NULL, &size, &error);
  g_assert_error (error, SEGSTAT_ERROR, SEGSTAT_ERROR_CANCELLED);
  g_assert_cmpstr (error->message, ==, "forward index: stopping");
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  g_test_add_func ("/value-size/raw/every-format-and-codec", test_every_format_and_codec);
  g_test_add_func ("/value-size/raw/type-picks-the-header", test_type_picks_the_header);
  g_test_add_func ("/value-size/raw/multi-value-ignores-entries", test_multi_value_ignores_entries);
  g_test_add_func ("/value-size/raw/unknown-format-or-codec", test_unknown_format_or_codec);
  g_test_add_func ("/value-size/raw/rows-must-match-metadata", test_rows_must_match_metadata);
  g_test_add_func ("/value-size/raw/cut-before-the-last-row-is-found",
                   test_cut_before_the_last_row_is_found);
  g_test_add_func ("/value-size/raw/long-lz4-blocks", test_long_lz4_blocks);
  g_test_add_func ("/value-size/raw/lz4-match-before-the-block", test_lz4_match_before_the_block);
  g_test_add_func ("/value-size/raw/stated-sizes-skip-the-chunks",
                   test_stated_sizes_skip_the_chunks);
  g_test_add_func ("/value-size/raw/source-error-is-passed-on", test_source_error_is_passed_on);
  return g_test_run ();
}
