#include "format/file-names.h"

#include "format/index-map.h"
#include "format/metadata-file.h"

#include <fnmatch.h>

#define KIND(text, ...)                                                                            \
  {                                                                                                \
    .suffix = (text), .suffix_length = sizeof (text) - 1, .id = __VA_ARGS__                        \
  }

static const IndexFileKind kinds[] = {
  KIND (".dict", "dictionary"),
  KIND (".sv.unsorted.fwd", "forward_index"),
  KIND (".sv.sorted.fwd", "forward_index"),
  KIND (".sv.raw.fwd", "forward_index", .raw = true),
  KIND (".mv.fwd", "forward_index"),
  KIND (".mv.raw.fwd", "forward_index", .raw = true),
  KIND (".bitmap.inv", "inverted_index"),
  KIND (".bitmap.range", "range_index"),
  KIND (".bitmap.nullvalue", "nullvalue_vector"),
  KIND (".bloom", "bloom_filter"),
  KIND (".json.idx", "json_index"),
  KIND (".h3.idx", "h3_index"),
  KIND (".native.fst", "fst_index"),
  KIND (".lucene.fst", "fst_index", .rank = 1),
  KIND (".lucene.v9.fst", "fst_index", .rank = 2),
  KIND (".lucene.v99.fst", "fst_index", .rank = 3),
  KIND (".lucene.v912.fst", "fst_index", .rank = 4),
  KIND (".lucene.v912.ifst", "ifst_index"),
  KIND (".nativetext.idx", "text_index", .beside = true),
  KIND (".lucene.index", "text_index", .directory = true, .beside = true, .rank = 1),
  KIND (".lucene.v9.index", "text_index", .directory = true, .beside = true, .rank = 2),
  KIND (".lucene.v99.index", "text_index", .directory = true, .beside = true, .rank = 3),
  KIND (".lucene.v912.index", "text_index", .directory = true, .beside = true, .rank = 4),
  KIND (".text.index", "text_index", .rank = 5),
  KIND (".vector.index", "vector_index", .beside = true),
  KIND (".vector.v99.index", "vector_index", .beside = true, .rank = 1),
  KIND (".vector.v912.index", "vector_index", .beside = true, .rank = 2),
  KIND (".vector.hnsw.index", "vector_index", .directory = true, .beside = true, .rank = 3),
  KIND (".vector.v99.hnsw.index", "vector_index", .directory = true, .beside = true, .rank = 4),
  KIND (".vector.v912.hnsw.index", "vector_index", .directory = true, .beside = true, .rank = 5),
  KIND (".vector.ivfflat.index", "vector_index", .beside = true, .rank = 6),
  KIND (".vector.ivfpq.index", "vector_index", .beside = true, .rank = 7),
  KIND (".vector.hnsw.combined.index", "vector_index", .rank = 8),
  KIND (".vector.ivfflat.combined.index", "vector_index", .rank = 9),
  KIND (".vector.ivfpq.combined.index", "vector_index", .rank = 10),
  KIND (".lucene.mapping", "text_index", .beside = true, .mapping = true),
  KIND (".vector.hnsw.mapping", "vector_index", .beside = true, .mapping = true),
  KIND (".map.idx", "map_index"),
  KIND (".open_struct.idx", "open_struct_index"),
};

static const char *const single_names[N_SINGLE_ROLES] = {
  [ROLE_METADATA] = METADATA_FILE,   [ROLE_CREATION] = CREATION_FILE,
  [ROLE_INDEX_MAP] = INDEX_MAP_FILE, [ROLE_PACKED] = PACKED_FILE,
  [ROLE_STAR_TREE] = STAR_TREE_FILE, [ROLE_STAR_TREE_MAP] = STAR_TREE_MAP_FILE,
};

static const struct
{
  const char *pattern;
  FileRole role;
} patterns[] = {
  { "validdocids.bitmap.snapshot*", ROLE_UPSERT_STATE },
  { "queryabledocids.bitmap.snapshot*", ROLE_UPSERT_STATE },
  { "*.inprogress", ROLE_SCRATCH },
  { "*.v3.tmp*", ROLE_SCRATCH },
  { "*.tmp", ROLE_SCRATCH },
  { "*.buf", ROLE_SCRATCH },
  { "*.extract-tmp", ROLE_SCRATCH },
  { "*.extract-tmp-dir", ROLE_SCRATCH },
  { "star_tree_tmp", ROLE_SCRATCH },
  { "existing_star_tree_tmp", ROLE_SCRATCH },
};

FileRole
file_role (const char *name, const IndexFileKind **out_kind)
{
  for (FileRole role = 0; role < N_SINGLE_ROLES; role++)
    if (name[0] == single_names[role][0] && g_str_equal (name, single_names[role]))
      return role;

  if (g_str_equal (name, V3_DIRECTORY))
    return ROLE_OTHER;

  gsize length = strlen (name);
  for (const IndexFileKind *kind = kinds; kind < kinds + G_N_ELEMENTS (kinds); kind++)
    if (length > kind->suffix_length && name[length - kind->suffix_length] == '.'
        && memcmp (name + length - kind->suffix_length, kind->suffix, kind->suffix_length) == 0)
      {
        *out_kind = kind;
        return kind->mapping ? ROLE_ROW_ID_MAPPING : ROLE_INDEX;
      }

  for (gsize i = 0; i < G_N_ELEMENTS (patterns); i++)
    if (fnmatch (patterns[i].pattern, name, 0) == 0)
      return patterns[i].role;
  return ROLE_OTHER;
}

bool
file_kind_holds_values (const IndexFileKind *kind)
{
  return g_str_equal (kind->id, "forward_index") || g_str_equal (kind->id, "dictionary");
}

bool
index_is_always_packed (const char *id)
{
  bool known = false;
  for (const IndexFileKind *kind = kinds; kind < kinds + G_N_ELEMENTS (kinds); kind++)
    if (g_str_equal (kind->id, id))
      {
        if (kind->beside)
          return false;
        known = true;
      }
  return known;
}

bool
lucene_files_are_complete (const char *const *names, guint n)
{
  /* There must be a commit point. Each Lucene segment must have a .si file, and either a compound
   * pair (.cfs and .cfe) or its own list of fields (.fnm). */
  guint commits = 0, infos = 0, compounds = 0, entry_tables = 0, field_lists = 0;
  for (guint i = 0; i < n; i++)
    {
      commits += g_str_has_prefix (names[i], "segments_");
      infos += g_str_has_suffix (names[i], ".si");
      compounds += g_str_has_suffix (names[i], ".cfs");
      entry_tables += g_str_has_suffix (names[i], ".cfe");
      field_lists += g_str_has_suffix (names[i], ".fnm");
    }
  return commits > 0 && infos > 0 && compounds == entry_tables && infos == compounds + field_lists;
}

bool
lucene_file_is_temporary (const char *name)
{
  /* Downloaders put a dot before the name, or a suffix after it. */
  const char *dot = strchr (name, '.');
  return dot == name || g_str_has_suffix (name, ".tmp")
         || (dot != NULL && g_str_has_prefix (name, "segments_"))
         || (dot != NULL && name[0] == '_' && strchr (dot + 1, '.') != NULL);
}
