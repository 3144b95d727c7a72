/* Sizes and codecs of CLP columns. */
#include "value-checks.h"

#define MAX_VARIABLES 4
#define N_PARTS 5

/* In a template, \021 is an integer, \022 a dictionary variable and \023 a fraction. */
static const char *const templates[] = {
  "no variables, C:\\dir",    "\022 took \023 ms",
  "\021 \021 \021 \022\022",  "\023",
  "Failed to encode message", NULL,
};
static const char *const variables[] = { "null", "node-1", "a1", NULL };

typedef struct
{
  const char *text;
  guint32 template;
  guint32 n_ids, ids[MAX_VARIABLES];
  guint32 n_numbers;
  guint64 numbers[MAX_VARIABLES];
} Message;

/* A fraction has a sign, 54 bits of digits, the number of digits minus one, and the number of
 * decimals minus one. */
#define FRACTION(negative, digits, n_digits, n_decimals)                                           \
  ((guint64)(negative) << 63 | (guint64)(digits) << 8 | ((n_digits)-1) << 4 | ((n_decimals)-1))

static const Message messages[] = {
  { "no variables, C:\\dir", 0, 0, { 0 }, 0, { 0 } },
  { "node-1 took 57.02 ms", 1, 1, { 1 }, 1, { FRACTION (0, 5702, 4, 2) } },
  { "0 -9223372036854775808 10 a1node-1", 2, 2, { 2, 1 }, 3, { 0, G_MININT64, 10 } },
  { "-0.5", 3, 0, { 0 }, 1, { FRACTION (1, 5, 2, 1) } },
  { "-1 9223372036854775807 9 a1a1", 2, 2, { 2, 2 }, 3, { -1, G_MAXINT64, 9 } },
  { "Failed to encode message", 4, 0, { 0 }, 0, { 0 } },
};

/* The number of messages without the last one, which is the failure text. */
#define N_GOOD (G_N_ELEMENTS (messages) - 1)

static gint64
total_length (gsize count)
{
  gint64 total = 0;
  for (gsize i = 0; i < count; i++)
    total += strlen (messages[i].text);
  return total;
}

/* Builds a CLP index from its parts, and frees them. */
static GByteArray *
join (guint32 version, const guint32 *fields, gsize n_fields, GByteArray **parts, gsize n_parts)
{
  const guint8 magic[] = { 'C', 'L', 'P', '.', 'v', '0' + version };
  GByteArray *index = g_byte_array_append (g_byte_array_new (), magic, sizeof magic);
  append_be32 (index, version);
  append_be32_array (index, fields, n_fields);
  for (gsize i = 0; i < n_parts; i++)
    append_be32 (index, parts[i]->len);
  for (gsize i = 0; i < n_parts; i++)
    {
      g_byte_array_append (index, parts[i]->data, parts[i]->len);
      g_byte_array_unref (parts[i]);
    }
  return index;
}

static GByteArray *
build_v1 (const Message *list, gsize count)
{
  guint32 template_ids[G_N_ELEMENTS (messages)];
  guint32 ids[G_N_ELEMENTS (messages) * MAX_VARIABLES], row_starts[G_N_ELEMENTS (ids)];
  guint32 n_ids = 0;
  g_autoptr (GPtrArray) numbers = rows_new (NULL);
  for (gsize i = 0; i < count; i++)
    {
      template_ids[i] = list[i].template;
      for (guint32 j = 0; j < MAX (list[i].n_ids, 1); j++, n_ids++)
        {
          ids[n_ids] = list[i].ids[j];
          row_starts[n_ids] = j == 0;
        }
      GByteArray *row = rows_add (numbers);
      append_be32 (row, MAX (list[i].n_numbers, 1));
      for (guint32 j = 0; j < MAX (list[i].n_numbers, 1); j++)
        append_be64 (row, list[i].numbers[j]);
    }

  GByteArray *parts[] = {
    build_dictionary (templates),
    build_dictionary (variables),
    g_byte_array_new (),
    build_multi_value (ids, row_starts, n_ids, 2),
    build_raw_by_size (4, ID_LZ4_LENGTH_PREFIXED, numbers, 64),
  };
  append_packed (parts[2], template_ids, count, 3);
  return join (1, (const guint32[]){ n_ids, 24, 6 }, 3, parts, N_PARTS);
}

/* The chunks are small, so there are several, and some rows need a huge chunk of their own. */
static GByteArray *
build_v2 (const Message *list, gsize count, guint32 raw_version, CodecId codec)
{
  g_autoptr (GPtrArray) template_ids = rows_new (NULL);
  g_autoptr (GPtrArray) ids = rows_new (NULL);
  g_autoptr (GPtrArray) numbers = rows_new (NULL);
  for (gsize i = 0; i < count; i++)
    {
      append_be32 (rows_add (template_ids), list[i].template);
      append_be32_array (rows_add (ids), list[i].ids, list[i].n_ids);
      GByteArray *row = rows_add (numbers);
      for (guint32 j = 0; j < list[i].n_numbers; j++)
        append_be64 (row, list[i].numbers[j]);
    }

  GByteArray *parts[] = {
    build_dictionary (templates),
    build_dictionary (variables),
    build_raw_by_count (raw_version, codec, template_ids, 2, 4),
    build_raw_by_size (raw_version, codec, ids, 24),
    build_raw_by_size (raw_version, codec, numbers, 24),
  };
  return join (2, (const guint32[]){ 1, 5, 3 }, 3, parts, N_PARTS);
}

static void
test_v1 (void)
{
  /* v1 refuses a message that it cannot encode, so the failure text is an ordinary message. */
  g_autoptr (GByteArray) index = build_v1 (messages, N_GOOD + 1);
  ValueLayout layout = raw_layout (STORED_STRING, N_GOOD + 1);
  assert_value_size (&layout, index, NULL, total_length (N_GOOD + 1));
  g_assert_cmpint (codec_of_bytes (&layout, index), ==, CODEC_PASS_THROUGH);
  assert_survives_damage (&layout, index, NULL, 3000, true);

  layout.rows--;
  assert_refused (&layout, index, NULL, SEGSTAT_ERROR_MALFORMED);
}

static void
test_v2_encoded (void)
{
  ValueLayout layout = raw_layout (STORED_STRING, N_GOOD);
  for (guint32 version = 5; version <= 6; version++)
    for (CodecId codec = ID_PASS_THROUGH; codec <= ID_GZIP; codec++)
      {
        g_autoptr (GByteArray) index = build_v2 (messages, N_GOOD, version, codec);
        assert_value_size (&layout, index, NULL, total_length (N_GOOD));
        assert_survives_damage (&layout, index, NULL, 500, true);
      }

  g_autoptr (GByteArray) index = build_v2 (messages, N_GOOD, 5, ID_ZSTANDARD);
  g_assert_cmpint (codec_of_bytes (&layout, index), ==, CODEC_ZSTANDARD);
}

static void
test_v2_plain (void)
{
  g_autoptr (GPtrArray) rows = rows_new ((const char *[]){ "one message", "and another", NULL });
  GByteArray *part = build_raw_by_size (5, ID_LZ4_LENGTH_PREFIXED, rows, 1 << 20);
  g_autoptr (GByteArray) index = join (2, (const guint32[]){ 0 }, 1, &part, 1);
  ValueLayout layout = raw_layout (STORED_STRING, 2);
  assert_value_size (&layout, index, NULL, 22);
  g_assert_cmpint (codec_of_bytes (&layout, index), ==, CODEC_LZ4);
  assert_survives_damage (&layout, index, NULL, 500, true);

  index->data[5] = '3';
  assert_refused (&layout, index, NULL, SEGSTAT_ERROR_UNSUPPORTED);
}

static void
test_v2_lost_message_has_no_size (void)
{
  g_autoptr (GByteArray) index = build_v2 (messages, N_GOOD + 1, 5, ID_ZSTANDARD);
  ValueLayout layout = raw_layout (STORED_STRING, N_GOOD + 1);
  assert_refused (&layout, index, NULL, SEGSTAT_ERROR_UNSUPPORTED);
  g_assert_cmpint (codec_of_bytes (&layout, index), ==, CODEC_ZSTANDARD);
}

static void
test_variables_must_fit_the_template (void)
{
  static const Message wrong[] = {
    { "unknown template", 5, 0, { 0 }, 0, { 0 } }, { "unknown variable", 1, 1, { 3 }, 1, { 0 } },
    { "too few ids", 2, 1, { 1 }, 3, { 0 } },      { "too many ids", 1, 2, { 1 }, 1, { 0 } },
    { "too few numbers", 2, 2, { 1 }, 2, { 0 } },  { "too many numbers", 3, 0, { 0 }, 2, { 0 } },
  };
  ValueLayout layout = raw_layout (STORED_STRING, 2);
  for (gsize i = 0; i < G_N_ELEMENTS (wrong); i++)
    {
      const Message list[] = { wrong[i], messages[0] };
      g_autoptr (GByteArray) v1 = build_v1 (list, 2);
      g_autoptr (GByteArray) v2 = build_v2 (list, 2, 5, ID_SNAPPY);
      assert_refused (&layout, v1, NULL, SEGSTAT_ERROR_MALFORMED);
      assert_refused (&layout, v2, NULL, SEGSTAT_ERROR_MALFORMED);
    }
}

static void
test_chunk_too_large_to_decompress (void)
{
  /* The last chunk is the one huge row of three numbers, and ends with its plain size. */
  g_autoptr (GByteArray) index = build_v2 (&messages[2], 1, 5, ID_GZIP);
  index->len -= 4;
  append_le32 (index, (64 << 20) + 1);
  ValueLayout layout = raw_layout (STORED_STRING, 1);
  assert_refused (&layout, index, NULL, SEGSTAT_ERROR_LIMIT);
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  g_test_add_func ("/value-size/clp/v1", test_v1);
  g_test_add_func ("/value-size/clp/v2-encoded", test_v2_encoded);
  g_test_add_func ("/value-size/clp/v2-plain", test_v2_plain);
  g_test_add_func ("/value-size/clp/v2-lost-message-has-no-size", test_v2_lost_message_has_no_size);
  g_test_add_func ("/value-size/clp/variables-must-fit-the-template",
                   test_variables_must_fit_the_template);
  g_test_add_func ("/value-size/clp/chunk-too-large-to-decompress",
                   test_chunk_too_large_to_decompress);
  return g_test_run ();
}
