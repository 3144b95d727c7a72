#include "base/error.h"
#include "format/metadata-file.h"
#include "metadata-reading.h"

#define ROWS "segment.total.docs = 10\n"
#define COLUMNS ROWS "segment.dimension.column.names = "
#define COLUMN_A COLUMNS "a\ncolumn.a.dataType = INT\n"

/* All tests share this, just as a scanning thread uses one Metadata for all segments. */
static Metadata *metadata;

static bool
try_read (const char *text, GError **error)
{
  g_autofree char *padded = padded_copy (text, strlen (text));
  metadata_begin (metadata);
  return metadata_file_read (metadata, padded, strlen (text), error);
}

static void
read_valid (const char *text)
{
  g_autoptr (GError) error = NULL;
  try_read (text, &error);
  g_assert_no_error (error);
  metadata_order (metadata);
}

static void
assert_refused (const char *text, SegstatError code, const char *message)
{
  g_autoptr (GError) error = NULL;
  g_assert_false (try_read (text, &error));
  g_assert_error (error, SEGSTAT_ERROR, (int)code);
  g_assert_cmpstr (error->message, ==, message);
}

/* @expected has "column:TYPE" for each column, and then "column/id=size" for each size key. */
static void
assert_contents (const char *text, const char *expected)
{
  read_valid (text);
  g_autoptr (GString) found = g_string_new (NULL);
  for (guint i = 0; i < metadata->columns->len; i++)
    {
      const ColumnMetadata *column = metadata->columns->pdata[i];
      g_string_append_printf (found, "%s:%s ", column->name,
                              column->fields.listed ? column->data_type : "unlisted");
    }
  for (guint i = 0; i < metadata->indexes->len; i++)
    {
      const IndexMetadata *index = metadata->indexes->pdata[i];
      g_string_append_printf (found, "%s/%s=%" G_GINT64_FORMAT " ", index->column->name ?: "",
                              index->id, index->fields.key);
    }
  g_assert_cmpstr (g_strchomp (found->str), ==, expected);
}

static const ColumnFields *
column_a (const char *text)
{
  read_valid (text);
  return &metadata_find_column (metadata, "a")->fields;
}

static void
test_segment_keys (void)
{
  const SegmentFields *segment = &metadata->segment;
  read_valid (ROWS "segment.index.version = v3\nsegment.start.time = 2\nsegment.end.time = 3\n"
                   "segment.time.unit = DAYS\nstartree.v2.count = 2\n"
                   "multicolumntext.columns = a,b\n");
  g_assert_cmpint (segment->rows, ==, 10);
  g_assert_cmpint (segment->version, ==, 3);
  g_assert_cmpint (segment->start_ms, ==, 172800000);
  g_assert_cmpint (segment->end_ms, ==, 259200000);
  g_assert_cmpint (segment->star_trees, ==, 2);
  g_assert_true (segment->multi_column_text && segment->ends_in_newline);

  read_valid ("multicolumntext.columns = \nsegment.start.time = 2\nsegment.total.docs = 0");
  g_assert_cmpint (segment->rows, ==, 0);
  g_assert_cmpint (segment->version, ==, 1);
  g_assert_cmpint (segment->start_ms, ==, G_MININT64);
  g_assert_cmpint (segment->star_trees, ==, 0);
  g_assert_false (segment->multi_column_text || segment->ends_in_newline);

  read_valid (ROWS "segment.time.unit = DAYS\nsegment.start.time = soon\n"
                   "segment.end.time = 9223372036854775807\n");
  g_assert_cmpint (segment->start_ms, ==, G_MININT64);
  g_assert_cmpint (segment->end_ms, ==, G_MININT64);
}

static void
test_columns_are_the_union_of_the_lists (void)
{
  assert_contents (COLUMNS "d, ,$docId,\nsegment.dimension.column.names = e\n"
                           "segment.metric.column.names = m\nsegment.datetime.column.names = t\n"
                           "segment.complex.column.names = c\nsegment.time.column.name = t\n"
                           "column.d.dataType = INT\ncolumn.e.dataType = json\n"
                           "column.m.dataType = LONG\ncolumn.t.dataType = TIMESTAMP\n"
                           "column.c.dataType = FUTURE\n",
                   "c:FUTURE d:INT e:JSON m:LONG t:TIMESTAMP");
  assert_contents (ROWS "segment.metric.column.names = \nsegment.time.column.name = t\n"
                        "column.t.dataType = INT\n",
                   "t:INT");
}

static void
test_dotted_names (void)
{
  assert_contents (COLUMNS "a,a.b,a.dataType\ncolumn.a.dataType = INT\ncolumn.a.b.dataType = LONG\n"
                           "column.a.dataType.dataType = BYTES\n"
                           "column.a.b.indexSizeInBytes.dictionary = 5\n",
                   "a:INT a.b:LONG a.dataType:BYTES a.b/dictionary=5");
  assert_contents (COLUMNS "foo,foo.indexSizeInBytes.bar\ncolumn.foo.dataType = INT\n"
                           "column.foo.indexSizeInBytes.bar.dataType = LONG\n"
                           "column.foo.indexSizeInBytes.bar.totalDocs = 10\n"
                           "column.foo.indexSizeInBytes.bar = 1\n"
                           "column.foo.indexSizeInBytes.bar.indexSizeInBytes.dictionary = 2\n",
                   "foo:INT foo.indexSizeInBytes.bar:LONG foo/bar=1 "
                   "foo.indexSizeInBytes.bar/dictionary=2");
  assert_contents (COLUMNS "a,a.indexSizeInBytes\ncolumn.a.dataType = INT\n"
                           "column.a.indexSizeInBytes.totalDocs = 10\n"
                           "column.a.indexSizeInBytes.cardinality = 10\n"
                           "column.a.indexSizeInBytes.dataType = LONG\n",
                   "a:INT a.indexSizeInBytes:LONG");
  assert_contents (COLUMN_A "column.a.indexSizeInBytes.totalDocs = 10\n", "a:INT a/totalDocs=10");
}

static void
test_odd_names (void)
{
  assert_contents (COLUMNS
                   "$ts$DAY,a b,caf\\u00E9,d\\u00E9j\\u00E0\ncolumn.$ts$DAY.dataType = LONG\n"
                   "column.a\\ b.dataType = INT\ncolumn.caf\xc3\xa9.dataType = INT\n"
                   "column.d\xe9j\xe0.dataType = INT\n",
                   "$ts$DAY:LONG a b:INT café:INT déjà:INT");
}

static void
test_complex_columns (void)
{
  assert_contents (ROWS "segment.complex.column.names = m\ncolumn.m.dataType = MAP\n"
                        "column.m$$key.dataType = STRING\ncolumn.m$$value.dataType = INT\n",
                   "m:MAP");
  assert_contents (COLUMNS "a$k,a$__sparse__\nsegment.complex.column.names = a\n"
                           "column.a.dataType = OPEN_STRUCT\ncolumn.a.columnType = COMPLEX\n"
                           "column.a$k.dataType = INT\ncolumn.a$k.parentColumn = a\n"
                           "column.a$__sparse__.dataType = STRING\n",
                   "a:OPEN_STRUCT a$__sparse__:STRING a$k:INT");
  g_assert_true (metadata_find_column (metadata, "a")->fields.complex);
}

static void
test_column_keys (void)
{
  const ColumnFields *a =
      column_a (COLUMN_A "column.a.cardinality = 7\ncolumn.a.hasDictionary = true\n"
                         "column.a.forwardIndexEncoding = RAW\ncolumn.a.isSingleValues = false\n"
                         "column.a.isSorted = true\ncolumn.a.isAutoGenerated = true\n"
                         "column.a.totalNumberOfEntries = 30\ncolumn.a.bitsPerElement = -1\n"
                         "column.a." KEY_RAW_VALUE_SIZE " = 160\n"
                         "column.a." KEY_RAW_CODEC " = ZSTANDARD\n");
  g_assert_true (a->has_dictionary && a->layout.sorted && a->auto_generated);
  g_assert_false (a->layout.dictionary_encoded || a->layout.single_value);
  g_assert_cmpint (a->layout.cardinality, ==, 7);
  g_assert_cmpint (a->layout.entries, ==, 30);
  g_assert_cmpint (a->layout.bits_per_id, ==, UNKNOWN);
  g_assert_cmpint (a->raw_value_key, ==, 160);
  g_assert_cmpint (a->key_codec, ==, CODEC_ZSTANDARD);

  a = column_a (COLUMN_A);
  g_assert_true (a->has_dictionary && a->layout.dictionary_encoded && a->layout.single_value);
  g_assert_false (a->layout.sorted || a->auto_generated);
  g_assert_cmpint (a->layout.cardinality, ==, UNKNOWN);
  g_assert_cmpint (a->raw_value_key, ==, UNKNOWN);
  g_assert_cmpint (a->key_codec, ==, CODEC_UNKNOWN);

  a = column_a (COLUMN_A "column.a.hasDictionary = false\n");
  g_assert_false (a->layout.dictionary_encoded);
}

static void
test_first_value_wins (void)
{
  assert_contents (COLUMN_A "segment.total.docs = 99\ncolumn.a.dataType = LONG\n"
                            "column.a.indexSizeInBytes.dictionary = 1,2\n"
                            "column.a.indexSizeInBytes.dictionary = 3\n",
                   "a:INT a/dictionary=1");
  g_assert_cmpint (metadata->segment.rows, ==, 10);
}

static void
test_size_keys (void)
{
  assert_contents (COLUMN_A "column.a.indexSizeInBytes.plug_in = 1125899906842624\n"
                            "segment.indexSizeInBytes.star_tree = 4\n"
                            "column.z.indexSizeInBytes.dictionary = 0\n"
                            "custom.indexSizeInBytes.x = 5\n",
                   "a:INT z:unlisted a/plug_in=1125899906842624 z/dictionary=0 /star_tree=4");
  g_assert_cmpstr (metadata->damage->str, ==, "");

  static const char *const impossible[] = { "-1", "1125899906842625", "big", "" };
  for (gsize i = 0; i < G_N_ELEMENTS (impossible); i++)
    {
      g_autofree char *text =
          g_strconcat (COLUMN_A "column.a.indexSizeInBytes.x = ", impossible[i], "\n", NULL);
      assert_contents (text, "a:INT a/x=-1");
      g_assert_cmpstr (
          metadata->damage->str, ==,
          "metadata.properties: column.a.indexSizeInBytes.x is not a size from 0 to 1 PiB");
    }
}

static void
test_refusals (void)
{
  static const char *const cases[][2] = {
    { "", "it is empty" },
    { "segment.name = s\n", "it has no segment.total.docs" },
    { "segment.total.docs = -1\n", "line 1: segment.total.docs has no valid value" },
    { "segment.total.docs = 2147483648\n", "line 1: segment.total.docs has no valid value" },
    { ROWS "segment.index.version = v4\n", "line 2: segment.index.version has no valid value" },
    { COLUMNS "a\n", "column a has no dataType" },
    { COLUMN_A "column.a.isSorted = maybe\n", "line 4: isSorted has no valid value" },
    { COLUMN_A "column.a.minValue = secret\\u12zz\n",
      "line 4: a value has a malformed \\u escape" },
  };
  for (gsize i = 0; i < G_N_ELEMENTS (cases); i++)
    {
      read_valid (COLUMN_A);
      assert_refused (cases[i][0], SEGSTAT_ERROR_MALFORMED, cases[i][1]);
    }
}

static char *
numbered_lines (const char *before, const char *after, guint first, guint n)
{
  GString *text = g_string_new (ROWS);
  for (guint i = first; i < first + n; i++)
    g_string_append_printf (text, "%s%u%s = 1\n", before, i, after);
  return g_string_free (text, false);
}

/* The columns and indexes of an earlier segment do not count towards the next segment's limit. */
static void
check_limit (const char *before, const char *after, guint limit)
{
  g_autofree char *others = numbered_lines (before, after, 2 * limit, limit / 5);
  g_autofree char *at_limit = numbered_lines (before, after, 0, limit);
  g_autofree char *past_limit = numbered_lines (before, after, 0, limit + 1);
  read_valid (others);
  read_valid (at_limit);
  g_assert_cmpuint (metadata->indexes->len, ==, limit);
  assert_refused (past_limit, SEGSTAT_ERROR_LIMIT,
                  "more than 100000 columns, or 64 indexes on one column");
  assert_contents (COLUMN_A, "a:INT");
}

static void
test_limits (void)
{
  check_limit ("column.a.indexSizeInBytes.id", "", METADATA_MAX_IDS_PER_COLUMN);
  check_limit ("column.c", ".indexSizeInBytes.dictionary", METADATA_MAX_COLUMNS);
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  metadata = metadata_new ();
  g_test_add_func ("/metadata/segment-keys", test_segment_keys);
  g_test_add_func ("/metadata/union-of-the-lists", test_columns_are_the_union_of_the_lists);
  g_test_add_func ("/metadata/dotted-names", test_dotted_names);
  g_test_add_func ("/metadata/odd-names", test_odd_names);
  g_test_add_func ("/metadata/complex-columns", test_complex_columns);
  g_test_add_func ("/metadata/column-keys", test_column_keys);
  g_test_add_func ("/metadata/first-value-wins", test_first_value_wins);
  g_test_add_func ("/metadata/size-keys", test_size_keys);
  g_test_add_func ("/metadata/refusals", test_refusals);
  g_test_add_func ("/metadata/limits", test_limits);
  int status = g_test_run ();
  metadata_free (metadata);
  return status;
}
