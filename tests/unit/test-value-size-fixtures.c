/* Measures indexes that Pinot wrote, and compares the results with the sizes that Pinot reported.
 * These fixtures are not part of the project. */
#include "value-checks.h"

#define DAMAGE_ROUNDS 24

static char *scratch; /* NULL without the fixtures */

static void
run (const char *const *argv)
{
  g_autoptr (GError) error = NULL;
  int status;
  g_spawn_sync (scratch, (char **)argv, NULL, G_SPAWN_SEARCH_PATH, NULL, NULL, NULL, NULL, &status,
                &error);
  g_assert_no_error (error);
  g_assert_cmpint (status, ==, 0);
}

static void
unpack (const char *archive)
{
  run ((const char *[]){ "tar", "-xf", archive, NULL });
}

static void
unpack_fixtures (void)
{
  g_autofree char *beside = g_test_build_filename (G_TEST_DIST, "..", "..", "shared", NULL);
  g_autofree char *shared = g_canonicalize_filename (g_getenv ("SEGSTAT_SHARED") ?: beside, NULL);
  g_autofree char *indexes = g_strconcat (shared, "/pinot/fixtures/value-indexes.tar.xz", NULL);
  g_autofree char *upstream = g_strconcat (shared, "/pinot/fixtures/upstream.tar.xz", NULL);
  if (!g_file_test (indexes, G_FILE_TEST_EXISTS))
    return;

  scratch = g_dir_make_tmp ("segstat-values-XXXXXX", NULL);
  g_assert_nonnull (scratch);
  unpack (indexes);
  unpack (upstream);
}

static bool
skip_without_fixtures (void)
{
  if (scratch == NULL)
    g_test_skip ("Pinot's fixtures are neither in $SEGSTAT_SHARED nor in ../shared");
  return scratch == NULL;
}

static GByteArray *
load (const char *prefix, const char *name)
{
  g_autofree char *path = g_strconcat (scratch, "/", prefix, name, NULL);
  g_autoptr (GError) error = NULL;
  char *contents = NULL;
  gsize length = 0;
  g_file_get_contents (path, &contents, &length, &error);
  g_assert_no_error (error);
  return g_byte_array_new_take ((guint8 *)contents, length);
}

/* Returns each row after the heading as a GStrv. */
static GPtrArray *
load_table (const char *name)
{
  g_autoptr (GByteArray) text = load ("value-indexes/", name);
  g_auto (GStrv) lines = g_strsplit (g_strchomp ((char *)text->data), "\n", -1);
  GPtrArray *rows = g_ptr_array_new_with_free_func ((GDestroyNotify)g_strfreev);
  for (char **line = lines + 1; *line != NULL; line++)
    g_ptr_array_add (rows, g_strsplit (*line, "\t", -1));
  return rows;
}

static gint64
number (const char *text)
{
  return g_ascii_strtoll (text, NULL, 10);
}

static ValueLayout
layout_of_kind (const char *kind, gint64 rows)
{
  static const struct
  {
    const char *name;
    StoredType type;
  } kinds[] = {
    { "fix4", STORED_FIXED_4 },    { "fix8", STORED_FIXED_8 },  { "str", STORED_STRING },
    { "dec", STORED_BIG_DECIMAL }, { "mvint", STORED_FIXED_4 }, { "mvlong", STORED_FIXED_8 },
    { "mvstr", STORED_STRING },
  };
  ValueLayout layout = raw_layout (STORED_UNKNOWN, rows);
  layout.single_value = !g_str_has_prefix (kind, "mv");
  for (gsize i = 0; i < G_N_ELEMENTS (kinds); i++)
    if (g_str_equal (kind, kinds[i].name))
      layout.type = kinds[i].type;
  return layout;
}

static void
test_raw_indexes (void)
{
  if (skip_without_fixtures ())
    return;
  g_autoptr (GPtrArray) table = load_table ("raw.tsv");
  g_assert_cmpuint (table->len, ==, 690);

  for (guint i = 0; i < table->len; i++)
    {
      char **fields = table->pdata[i];
      g_auto (GStrv) name = g_strsplit (fields[0], "-", -1); /* KIND-VERSION-CODEC-ROWS */
      const char *codec = g_str_has_prefix (name[2], "LZ4") ? "LZ4" : name[2];
      ValueLayout layout = layout_of_kind (name[0], number (fields[2]));
      g_autoptr (GByteArray) index = load ("value-indexes/", fields[0]);

      assert_value_size (&layout, index, NULL, number (fields[1]));
      g_assert_cmpstr (codec_name (codec_of_bytes (&layout, index)), ==, codec);

      /* These two codecs do not record where the last row ends. */
      bool detects_truncation =
          !g_str_equal (name[2], "PASS_THROUGH") && !g_str_equal (name[2], "LZ4");
      assert_survives_damage (&layout, index, NULL, DAMAGE_ROUNDS, detects_truncation);
    }
}

static void
test_dictionary_sets (void)
{
  if (skip_without_fixtures ())
    return;
  g_autoptr (GPtrArray) table = load_table ("dictionary.tsv");
  g_assert_cmpuint (table->len, ==, 15);

  static const char *const prefixes[] = { "value-indexes/sv-", "value-indexes/mv-",
                                          "value-indexes/ed-" };
  for (guint i = 0; i < table->len; i++)
    for (gsize form = 0; form < G_N_ELEMENTS (prefixes); form++)
      {
        char **fields = table->pdata[i];
        g_autoptr (GByteArray) dictionary = load ("value-indexes/d-", fields[0]);
        g_autoptr (GByteArray) index = load (prefixes[form], fields[0]);
        ValueLayout layout =
            encoded_layout (number (fields[2]), number (fields[0]), number (fields[1]), UNKNOWN);
        layout.single_value = form == 0;
        layout.entries = number (fields[layout.single_value ? 2 : 3]);

        assert_value_size (&layout, index, dictionary,
                           number (fields[layout.single_value ? 4 : 5]));
        assert_survives_damage (&layout, index, dictionary, 10 * DAMAGE_ROUNDS, true);
      }
}

static void
test_old_raw_indexes (void)
{
  static const struct
  {
    const char *path;
    StoredType type;
    Codec codec;
    gint64 rows, size;
  } files[] = {
    { "upstream/fixedByteSVRDoubles.v1", STORED_FIXED_8, CODEC_SNAPPY, 10009, 80072 },
    { "upstream/fixedByteCompressed.v2", STORED_FIXED_8, CODEC_SNAPPY, 2000, 16000 },
    { "upstream/fixedByteRaw.v2", STORED_FIXED_8, CODEC_PASS_THROUGH, 2000, 16000 },
    { "upstream/varByteStrings.v1", STORED_STRING, CODEC_SNAPPY, 5003, 23764 },
    { "upstream/varByteStringsCompressed.v2", STORED_STRING, CODEC_SNAPPY, 1000, 7250 },
    { "upstream/varByteStringsRaw.v2", STORED_STRING, CODEC_PASS_THROUGH, 1000, 7250 },
    { "legacyRawInverted_OFFLINE_0/category.sv.raw.fwd", STORED_STRING, CODEC_LZ4, 600, 2900 },
  };
  if (skip_without_fixtures ())
    return;
  unpack ("upstream/legacyRawInverted_OFFLINE_0.tar.gz");

  for (gsize i = 0; i < G_N_ELEMENTS (files); i++)
    {
      ValueLayout layout = raw_layout (files[i].type, files[i].rows);
      g_autoptr (GByteArray) index = load ("", files[i].path);
      assert_value_size (&layout, index, NULL, files[i].size);
      g_assert_cmpint (codec_of_bytes (&layout, index), ==, files[i].codec);
      assert_survives_damage (&layout, index, NULL, DAMAGE_ROUNDS,
                              files[i].codec != CODEC_PASS_THROUGH);
    }
}

static void
test_old_padding (void)
{
  static const char *const segments[] = { "paddingNull", "paddingPercent", "paddingOld" };
  if (skip_without_fixtures ())
    return;

  for (gsize i = 0; i < G_N_ELEMENTS (segments); i++)
    {
      g_autofree char *archive = g_strdup_printf ("upstream/%s.tar.gz", segments[i]);
      unpack (archive);
      g_autoptr (GByteArray) dictionary = load (segments[i], "/name.dict");
      g_autoptr (GByteArray) index = load (segments[i], "/name.sv.unsorted.fwd");
      ValueLayout layout = encoded_layout (5, 2, 1, 9);
      layout.percent_padding = i > 0;
      assert_value_size (&layout, index, dictionary, 37);
    }
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  g_test_add_func ("/value-size/fixtures/raw-indexes", test_raw_indexes);
  g_test_add_func ("/value-size/fixtures/dictionary-sets", test_dictionary_sets);
  g_test_add_func ("/value-size/fixtures/old-raw-indexes", test_old_raw_indexes);
  g_test_add_func ("/value-size/fixtures/old-padding", test_old_padding);

  unpack_fixtures ();
  int status = g_test_run ();
  if (scratch != NULL)
    run ((const char *[]){ "rm", "-rf", scratch, NULL });
  g_free (scratch);
  return status;
}
