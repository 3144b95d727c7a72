#include "format/file-names.h"

#define PACKED false
#define BESIDE true

/* These are the suffixes that Pinot declares. A slash marks a directory. */
static const struct
{
  const char *id;
  bool beside;
  const char *suffixes;
} indexes[] = {
  { "dictionary", PACKED, ".dict" },
  { "forward_index", PACKED, ".sv.unsorted.fwd .sv.sorted.fwd .sv.raw.fwd .mv.fwd .mv.raw.fwd" },
  { "inverted_index", PACKED, ".bitmap.inv" },
  { "range_index", PACKED, ".bitmap.range" },
  { "nullvalue_vector", PACKED, ".bitmap.nullvalue" },
  { "bloom_filter", PACKED, ".bloom" },
  { "json_index", PACKED, ".json.idx" },
  { "h3_index", PACKED, ".h3.idx" },
  { "fst_index", PACKED,
    ".lucene.fst .lucene.v9.fst .lucene.v99.fst .lucene.v912.fst .native.fst" },
  { "ifst_index", PACKED, ".lucene.v912.ifst" },
  { "text_index", BESIDE,
    ".lucene.index/ .lucene.v9.index/ .lucene.v99.index/ .lucene.v912.index/ .nativetext.idx" },
  { "text_index", PACKED, ".text.index" },
  { "vector_index", BESIDE,
    ".vector.hnsw.index/ .vector.v99.hnsw.index/ .vector.v912.hnsw.index/ .vector.ivfflat.index "
    ".vector.ivfpq.index .vector.index .vector.v99.index .vector.v912.index" },
  { "vector_index", PACKED,
    ".vector.hnsw.combined.index .vector.ivfflat.combined.index .vector.ivfpq.combined.index" },
  { "map_index", PACKED, ".map.idx" },
  { "open_struct_index", PACKED, ".open_struct.idx" },
};

static const IndexFileKind *
kind_of (const char *column, const char *suffix)
{
  g_autofree char *name = g_strconcat (column, suffix, NULL);
  const IndexFileKind *kind = NULL;
  g_assert_cmpint (file_role (name, &kind), ==, ROLE_INDEX);
  g_assert_cmpstr (name + strlen (name) - kind->suffix_length, ==, suffix);
  return kind;
}

static void
check_suffix (char *suffix, const char *id, bool beside)
{
  static const char *const columns[] = { "c", "a.dict", "x.sv", "a.vector", "a.v3.tmp", "é b" };
  bool directory = g_str_has_suffix (suffix, "/");
  suffix[strlen (suffix) - directory] = '\0';
  for (gsize i = 0; i < G_N_ELEMENTS (columns); i++)
    {
      const IndexFileKind *kind = kind_of (columns[i], suffix);
      g_assert_cmpstr (kind->id, ==, id);
      g_assert_cmpint (kind->directory, ==, directory);
      g_assert_cmpint (kind->beside, ==, beside);
      g_assert_cmpint (kind->raw, ==, strstr (suffix, ".raw.") != NULL);
    }

  const IndexFileKind *kind;
  g_assert_cmpint (file_role (suffix, &kind), ==, ROLE_OTHER);
}

static void
test_suffixes (void)
{
  for (gsize i = 0; i < G_N_ELEMENTS (indexes); i++)
    {
      g_auto (GStrv) suffixes = g_strsplit (indexes[i].suffixes, " ", -1);
      for (char **suffix = suffixes; *suffix != NULL; suffix++)
        check_suffix (*suffix, indexes[i].id, indexes[i].beside);
    }
}

static void
test_the_newest_lucene_wins (void)
{
  static const char *const oldest_first[][5] = {
    { ".lucene.index", ".lucene.v9.index", ".lucene.v99.index", ".lucene.v912.index" },
    { ".lucene.fst", ".lucene.v9.fst", ".lucene.v99.fst", ".lucene.v912.fst" },
    { ".vector.hnsw.index", ".vector.v99.hnsw.index", ".vector.v912.hnsw.index" },
  };
  for (gsize i = 0; i < G_N_ELEMENTS (oldest_first); i++)
    for (const char *const *suffix = oldest_first[i]; suffix[1] != NULL; suffix++)
      g_assert_cmpint (kind_of ("c", suffix[0])->rank, <, kind_of ("c", suffix[1])->rank);
}

static void
test_other_roles (void)
{
  static const char *const names[] = {
    [ROLE_METADATA] = "metadata.properties",
    [ROLE_CREATION] = "creation.meta",
    [ROLE_INDEX_MAP] = "index_map",
    [ROLE_PACKED] = "columns.psf",
    [ROLE_STAR_TREE] = "star_tree_index",
    [ROLE_STAR_TREE_MAP] = "star_tree_index_map",
    [ROLE_INDEX] = "multi_col_text_idx.lucene.v912.index",
    [ROLE_ROW_ID_MAPPING] = "c.lucene.mapping c.vector.hnsw.mapping a.v3.tmp.lucene.mapping",
    [ROLE_UPSERT_STATE] = ("validdocids.bitmap.snapshot queryabledocids.bitmap.snapshot "
                           "validdocids.bitmap.snapshot_tmp"),
    [ROLE_SCRATCH] = ("c.inv.inprogress s.v3.tmp123 columns.psf.tmp c.buf c.extract-tmp "
                      "c.extract-tmp-dir star_tree_tmp existing_star_tree_tmp"),
    [ROLE_OTHER] = ".c.dict.crc star-tree.bin versions.vr v3 c.DICT cdict index_map.bak \xff",
  };
  for (FileRole role = 0; role < G_N_ELEMENTS (names); role++)
    {
      g_auto (GStrv) examples = g_strsplit (names[role], " ", -1);
      const IndexFileKind *kind;
      for (char **name = examples; *name != NULL; name++)
        if (file_role (*name, &kind) != role)
          g_test_fail_printf ("%s has the wrong role", *name);
    }
}

static bool
is_complete (const char *names)
{
  g_auto (GStrv) split = g_strsplit (names, " ", -1);
  return lucene_files_are_complete ((const char **)split, g_strv_length (split));
}

static void
test_lucene_directories (void)
{
  g_assert_true (is_complete ("segments_1 _0.si _0.cfs _0.cfe write.lock"));
  g_assert_true (is_complete ("segments_2 _0.si _0.cfs _0.cfe _1.si _1.fnm _1.fdt"));
  g_assert_false (is_complete (""));
  g_assert_false (is_complete ("_0.si _0.cfs _0.cfe"));
  g_assert_false (is_complete ("segments_1 _0.si _0.cfe"));
  g_assert_false (is_complete ("segments_1 _0.si lucene.properties"));
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  g_test_add_func ("/file-names/suffixes", test_suffixes);
  g_test_add_func ("/file-names/the-newest-lucene-wins", test_the_newest_lucene_wins);
  g_test_add_func ("/file-names/other-roles", test_other_roles);
  g_test_add_func ("/file-names/lucene-directories", test_lucene_directories);
  return g_test_run ();
}
