/* Sizes from the metadata alone, and of dictionary-encoded columns. */
#include "memory-source.h"
#include "value-checks.h"

#define BYTES(text)                                                                                \
  g_byte_array_append (g_byte_array_new (), (const guint8 *)(text), sizeof (text) - 1)

static const char *const three_values[] = { "a", "bbb", "ccccccc", NULL };

static GByteArray *
pack (const guint32 *ids, gsize count, guint bits)
{
  GByteArray *index = g_byte_array_new ();
  append_packed (index, ids, count, bits);
  return index;
}

static void
test_fixed_widths_need_only_metadata (void)
{
  static const gint64 widths[] = { [STORED_FIXED_4] = 4, [STORED_FIXED_8] = 8, [STORED_UUID] = 16 };
  for (StoredType type = 0; type < G_N_ELEMENTS (widths); type++)
    {
      if (widths[type] == 0)
        continue;
      ValueLayout layout = raw_layout (type, 10);
      layout.entries = 25;
      g_assert_cmpint (value_size_from_metadata (&layout), ==, 10 * widths[type]);
      layout.single_value = false;
      g_assert_cmpint (value_size_from_metadata (&layout), ==, UNKNOWN);
      layout.dictionary_encoded = true;
      g_assert_cmpint (value_size_from_metadata (&layout), ==, 25 * widths[type]);
      layout.entries = UNKNOWN;
      g_assert_cmpint (value_size_from_metadata (&layout), ==, UNKNOWN);
      layout.rows = 0;
      g_assert_cmpint (value_size_from_metadata (&layout), ==, 0);
    }
}

static void
test_one_length_needs_only_metadata (void)
{
  ValueLayout lone = encoded_layout (10, 1, 1, 7);
  g_assert_cmpint (value_size_from_metadata (&lone), ==, 70);
  lone.percent_padding = true;
  g_assert_cmpint (value_size_from_metadata (&lone), ==, UNKNOWN);

  ValueLayout equal = encoded_layout (10, 5, 3, 7);
  g_assert_cmpint (value_size_from_metadata (&equal), ==, UNKNOWN);
  equal.shortest = 7;
  g_assert_cmpint (value_size_from_metadata (&equal), ==, 70);

  /* A raw column's lengths may not describe what is stored. */
  equal.dictionary_encoded = false;
  g_assert_cmpint (value_size_from_metadata (&equal), ==, UNKNOWN);

  ValueLayout absurd = encoded_layout (G_MAXINT32, 1, 1, G_MAXINT32);
  g_assert_cmpint (value_size_from_metadata (&absurd), ==, UNKNOWN);
}

static void
test_ids_are_high_bit_first (void)
{
  g_autoptr (GByteArray) dictionary =
      build_dictionary ((const char *[]){ "", "1", "22", "4444", "88888888", NULL });
  g_autoptr (GByteArray) index = BYTES ("\x89\x82"); /* 4 2 3 0 1 */
  ValueLayout layout = encoded_layout (5, 5, 3, 8);
  assert_value_size (&layout, index, dictionary, 15);
}

/* @longest decides whether each length takes 1, 2 or 4 bytes in memory. */
static void
check_width (guint bits, guint32 longest, guint32 rows)
{
  guint32 cardinality = bits == 1 ? 2 : MIN ((1u << bits) - 1, 40);
  guint32 lengths[40] = { 0 };
  for (guint32 id = 0; id < cardinality; id++)
    lengths[id] = longest - id % 7;
  g_autoptr (GByteArray) dictionary = build_dictionary_offsets (lengths, cardinality);
  for (guint32 id = 0; id < cardinality; id++)
    g_byte_array_set_size (dictionary, dictionary->len + lengths[id]);

  g_autoptr (GRand) random = g_rand_new_with_seed (bits);
  g_autofree guint32 *ids = g_new (guint32, rows);
  gint64 expected = 0;
  for (guint32 row = 0; row < rows; row++)
    {
      ids[row] = g_rand_int_range (random, 0, cardinality);
      expected += lengths[ids[row]];
    }
  ValueLayout layout = encoded_layout (rows, cardinality, bits, longest);
  g_autoptr (GByteArray) index = pack (ids, rows, bits);
  assert_value_size (&layout, index, dictionary, expected);

  /* This tries two invalid ids: the first one after the dictionary, and one with the highest bit
   * set. Each is tried at every position in a group of ids, and after the last group. */
  for (guint32 row = 0; bits > 1 && rows < 20 && row < rows; row++)
    for (int high = 0; high <= 1; high++)
      {
        guint32 good = ids[row];
        ids[row] = high ? MAX (cardinality, 1u << (bits - 1)) : cardinality;
        g_autoptr (GByteArray) bad = pack (ids, rows, bits);
        assert_refused (&layout, bad, dictionary, SEGSTAT_ERROR_MALFORMED);
        ids[row] = good;
      }
}

static void
test_every_width (void)
{
  static const guint32 longest[] = { 127, 128, 32767, 32768 };
  for (guint bits = 1; bits <= 31; bits++)
    for (gsize i = 0; i < G_N_ELEMENTS (longest); i++)
      {
        check_width (bits, longest[i], 19);
        check_width (bits, longest[i], 600003 / bits);
      }
}

/* The ids use all their bits, and the offsets fill the read buffer many times. */
static void
test_large_dictionary (void)
{
  const guint32 count = (1 << 19) + 5;
  g_autofree guint32 *lengths = g_new (guint32, count);
  g_autofree guint32 *ids = g_new (guint32, count);
  gint64 total = 0;
  for (guint32 id = 0; id < count; id++)
    {
      lengths[id] = id % 5;
      ids[id] = count - 1 - id;
      total += lengths[id];
    }
  g_autoptr (GByteArray) dictionary = build_dictionary_offsets (lengths, count);
  g_byte_array_set_size (dictionary, dictionary->len + total);
  g_autoptr (GByteArray) index = pack (ids, count, 20);
  ValueLayout layout = encoded_layout (count, count, 20, 4);
  assert_value_size (&layout, index, dictionary, total);
}

static void
test_index_must_match_metadata (void)
{
  g_autoptr (GByteArray) dictionary = build_dictionary (three_values);
  g_autoptr (GByteArray) index = pack ((const guint32[]){ 0, 1, 2, 2 }, 4, 2);
  ValueLayout right = encoded_layout (4, 3, 2, 7);
  assert_value_size (&right, index, dictionary, 18);
  assert_refused (&right, index, NULL, SEGSTAT_ERROR_UNSUPPORTED);
  assert_survives_damage (&right, index, dictionary, 500, true);

  const ValueLayout wrong[] = {
    encoded_layout (5, 3, 2, 7), encoded_layout (UNKNOWN, 3, 2, 7), encoded_layout (4, 3, 3, 7),
    encoded_layout (4, 3, 0, 7), encoded_layout (4, 3, UNKNOWN, 7), encoded_layout (4, 3, 2, 6),
  };
  for (gsize i = 0; i < G_N_ELEMENTS (wrong); i++)
    assert_refused (&wrong[i], index, dictionary, SEGSTAT_ERROR_MALFORMED);

  right.type = STORED_UNKNOWN;
  assert_refused (&right, index, dictionary, SEGSTAT_ERROR_UNSUPPORTED);
}

static void
test_padding (void)
{
  g_autoptr (GByteArray) index = pack ((const guint32[]){ 0, 1, 1, 2 }, 4, 2);
  g_autoptr (GByteArray) zeros = BYTES ("\0\0\0\0"
                                        "5%\0\0"
                                        "full");
  g_autoptr (GByteArray) percents = BYTES ("%%%%"
                                           "%5%%"
                                           "full");
  ValueLayout layout = encoded_layout (4, 3, 2, 4);
  assert_value_size (&layout, index, zeros, 8);
  assert_value_size (&layout, index, percents, 16);
  assert_survives_damage (&layout, index, zeros, 200, true);

  layout.percent_padding = true;
  assert_value_size (&layout, index, percents, 8);

  layout.type = STORED_BYTES;
  assert_value_size (&layout, index, zeros, 16);
  layout.cardinality = 4;
  assert_refused (&layout, index, zeros, SEGSTAT_ERROR_MALFORMED);
}

static void
test_very_wide_entries (void)
{
  const guint32 width = 200000, lengths[] = { 3, 65536, 140000, width };
  g_autoptr (GByteArray) index = pack ((const guint32[]){ 0, 1, 2, 3 }, 4, 2);
  ValueLayout layout = encoded_layout (4, 4, 2, width);
  for (int percent = 0; percent <= 1; percent++)
    {
      g_autoptr (GByteArray) dictionary = g_byte_array_set_size (g_byte_array_new (), 4 * width);
      memset (dictionary->data, percent ? '%' : 0, dictionary->len);
      for (gsize id = 0; id < 4; id++)
        memset (dictionary->data + id * width, 'x', lengths[id]);
      layout.percent_padding = percent;
      assert_value_size (&layout, index, dictionary, 405539);
    }
}

static void
test_equal_lengths_skip_the_forward_index (void)
{
  g_autoptr (GByteArray) bytes = build_dictionary ((const char *[]){ "DE", "FR", "US", NULL });
  MemorySource memory;
  ByteRange dictionary = memory_source_init (&memory, bytes->data, bytes->len);
  ByteRange unreadable = { NULL, 0, 250 };
  ValueLayout layout = encoded_layout (1000, 3, 2, 2);
  gint64 size;
  g_assert_true (value_size_measure (&layout, &unreadable, &dictionary, &size, NULL));
  g_assert_cmpint (size, ==, 2000);
}

static void
test_too_many_entries (void)
{
  g_autoptr (GByteArray) head = BYTES (".vl;\0\0\0\1"
                                       "\x10\0\0\1"
                                       "\0\0\0\x10"
                                       "\x40\0\0\x18");
  g_byte_array_set_size (head, 1 << 20);
  MemorySource memory;
  ByteRange dictionary = memory_source_init (&memory, head->data, head->len);
  dictionary.length = G_MAXINT32;

  ValueLayout layout = encoded_layout (G_MAXINT32, 0x10000001, 29, 9);
  g_autoptr (GError) error = NULL;
  gint64 size;
  value_size_measure (&layout, &dictionary, &dictionary, &size, &error);
  g_assert_error (error, SEGSTAT_ERROR, SEGSTAT_ERROR_LIMIT);
}

static void
test_sorted (void)
{
  g_autoptr (GByteArray) dictionary = build_dictionary (three_values);
  g_autoptr (GByteArray) index = g_byte_array_new ();
  append_be32 (index, 0, 3, G_MAXINT32, G_MININT32, 4, 9);

  ValueLayout layout = encoded_layout (10, 3, 2, 7);
  layout.sorted = true;
  assert_value_size (&layout, index, dictionary, 4 + 6 * 7);
  assert_survives_damage (&layout, index, dictionary, 500, true);

  index->data[7] = 2;
  assert_refused (&layout, index, dictionary, SEGSTAT_ERROR_MALFORMED);
}

static void
test_multi_value (void)
{
  g_autoptr (GByteArray) dictionary = build_dictionary (three_values);
  g_autoptr (GByteArray) index = build_multi_value ((const guint32[]){ 0, 1, 2, 2, 0 },
                                                    (const guint32[]){ 1, 0, 0, 1, 0 }, 5, 2);
  ValueLayout layout = encoded_layout (2, 3, 2, 7);
  layout.single_value = false;
  layout.entries = 5;
  assert_value_size (&layout, index, dictionary, 19);
  assert_survives_damage (&layout, index, dictionary, 500, true);

  static const gint64 wrong_entries[] = { UNKNOWN, 0, 1, 4, 9 };
  for (gsize i = 0; i < G_N_ELEMENTS (wrong_entries); i++)
    {
      layout.entries = wrong_entries[i];
      assert_refused (&layout, index, dictionary, SEGSTAT_ERROR_MALFORMED);
    }
}

/* The rows are [0, 1], [2] and [0, 1]. */
static void
test_entry_dictionary (void)
{
  g_autoptr (GByteArray) dictionary = build_dictionary (three_values);
  g_autoptr (GByteArray) index = BYTES ("\xFF\xAB\xCD\xEF\0\1\2\1");
  append_be32 (index, 2, 3, 25, 26);
  append_packed (index, (const guint32[]){ 0, 1, 0 }, 3, 1);
  append_packed (index, (const guint32[]){ 0, 2, 3 }, 3, 2);
  append_packed (index, (const guint32[]){ 0, 1, 2 }, 3, 2);

  ValueLayout layout = encoded_layout (3, 3, 2, 7);
  layout.single_value = false;
  layout.entries = 5;
  assert_value_size (&layout, index, dictionary, 4 + 7 + 4);
  assert_survives_damage (&layout, index, dictionary, 500, true);

  index->data[5] = 2;
  assert_refused (&layout, index, dictionary, SEGSTAT_ERROR_UNSUPPORTED);
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  g_test_add_func ("/value-size/fixed-widths-need-only-metadata",
                   test_fixed_widths_need_only_metadata);
  g_test_add_func ("/value-size/one-length-needs-only-metadata",
                   test_one_length_needs_only_metadata);
  g_test_add_func ("/value-size/ids-are-high-bit-first", test_ids_are_high_bit_first);
  g_test_add_func ("/value-size/every-width", test_every_width);
  g_test_add_func ("/value-size/large-dictionary", test_large_dictionary);
  g_test_add_func ("/value-size/index-must-match-metadata", test_index_must_match_metadata);
  g_test_add_func ("/value-size/padding", test_padding);
  g_test_add_func ("/value-size/very-wide-entries", test_very_wide_entries);
  g_test_add_func ("/value-size/equal-lengths-skip-the-forward-index",
                   test_equal_lengths_skip_the_forward_index);
  g_test_add_func ("/value-size/too-many-entries", test_too_many_entries);
  g_test_add_func ("/value-size/sorted", test_sorted);
  g_test_add_func ("/value-size/multi-value", test_multi_value);
  g_test_add_func ("/value-size/entry-dictionary", test_entry_dictionary);
  return g_test_run ();
}
