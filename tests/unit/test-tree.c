#include "tree/tree.h"

#define EPOCH 1000

/* Returns a segment with one raw column, a forward index of @size bytes, and 100 other bytes. */
static Segment *
make_segment (const char *server, const char *table, const char *name, gint64 size, gint64 mtime)
{
  g_autoptr (SegmentStats) stats = segment_stats_new ();
  stats->info.server = intern (server);
  stats->info.table = intern (table);
  stats->info.tier = intern ("default");
  stats->info.name = name;
  stats->info.rows = 10;
  stats->info.disk_size = size == UNKNOWN ? UNKNOWN : size + 100;

  ColumnStats column = { .name = intern ("c"),
                         .listed = true,
                         .known = { 5000, PROVENANCE_MEASURED, CODEC_LZ4 } };
  g_array_append_val (stats->columns, column);
  IndexStats index = INDEX_STATS_INIT;
  index.column = column.name;
  index.id = ID_FORWARD_INDEX;
  index.size = size;
  g_array_append_val (stats->indexes, index);

  Segment *segment = segment_new (stats);
  segment->mtime = mtime;
  return segment;
}

/* Takes ownership of @segments, which end with NULL. A table gets the mtime of its newest
 * segment. */
static Snapshot *
make_snapshot (Segment **segments)
{
  Snapshot *snapshot = snapshot_new (COMPRESSION_FULL);
  snapshot->epoch = snapshot->mtime = EPOCH;
  g_ptr_array_add (snapshot->servers, (gpointer)intern ("a"));
  while (*segments != NULL)
    {
      const char *name = (*segments)->info.table;
      g_autoptr (GPtrArray) members =
          g_ptr_array_new_with_free_func ((GDestroyNotify)segment_unref);
      gint64 mtime = 0;
      for (; *segments != NULL && (*segments)->info.table == name; segments++)
        {
          g_ptr_array_add (members, *segments);
          mtime = MAX (mtime, (*segments)->mtime);
        }
      Table *table = table_new (name, members);
      table->mtime = mtime;
      snapshot->mtime = MAX (snapshot->mtime, mtime);
      g_ptr_array_add (snapshot->tables, table);
    }
  snapshot_sort (snapshot);
  return snapshot;
}

static TreeNode *
root_of (Snapshot *snapshot, const Status *status)
{
  g_autoptr (Generation) generation = generation_new (snapshot, snapshot, snapshot, status);
  return tree_root (generation);
}

static TreeNode *
make_root (Segment **segments)
{
  g_autoptr (Snapshot) snapshot = make_snapshot (segments);
  return root_of (snapshot, NULL);
}

static TreeNode *
find (TreeNode *root, const char *path)
{
  g_auto (GStrv) names = g_strsplit (path, "/", -1);
  TreeNode *node = tree_node_ref (root);
  for (char **name = names; *name != NULL && node != NULL; name++)
    {
      g_autoptr (TreeNode) parent = node;
      node = tree_child (parent, *name);
    }
  return node;
}

static char *
text_of (const TreeNode *file)
{
  g_autoptr (GBytes) bytes = tree_node_render (file);
  return g_strndup (g_bytes_get_data (bytes, NULL), g_bytes_get_size (bytes));
}

static void
assert_contains (TreeNode *root, const char *path, const char *expected)
{
  g_autoptr (TreeNode) file = find (root, path);
  g_autofree char *text = text_of (file);
  if (strstr (text, expected) == NULL)
    g_test_fail_printf ("%s lacks %s:\n%s", path, expected, text);
}

static guint64
version_at (TreeNode *root, const char *path)
{
  g_autoptr (TreeNode) node = find (root, path);
  return tree_node_version (node);
}

static gint64
mtime_at (TreeNode *root, const char *path)
{
  g_autoptr (TreeNode) node = find (root, path);
  return tree_node_mtime (node);
}

static void
append_name (const char *name, bool is_directory, gpointer names)
{
  g_string_append_printf (names, is_directory ? "%s/ " : "%s ", name);
}

static char *
list (TreeNode *root, const char *path)
{
  g_autoptr (TreeNode) directory = find (root, path);
  GString *names = g_string_new (NULL);
  tree_list (directory, append_name, names);
  return g_string_free (names, false);
}

static TreeNode *
make_sample (gint64 size, gint64 mtime)
{
  return make_root ((Segment *[]){ make_segment ("a", "t_OFFLINE", "s0", size, mtime),
                                   make_segment ("a", "t_OFFLINE", "s1", 20, 1),
                                   make_segment ("a", "t_REALTIME", "r0", 30, 1500),
                                   make_segment ("a", "t_REALTIME", "s1", 40, 1), NULL });
}

static void
test_versions (void)
{
  g_autoptr (TreeNode) before = make_sample (10, 2000);
  g_autoptr (TreeNode) after = make_sample (11, 2001);
  static const char *const changed[] = { "",
                                         "summary.json",
                                         "t",
                                         "t/size.json",
                                         "t_OFFLINE",
                                         "t_OFFLINE/size.json",
                                         "t_OFFLINE/segments",
                                         "t_OFFLINE/segments/s0",
                                         "t_OFFLINE/segments/s0/stats.json" };
  static const char *const same[] = { "README",
                                      "t_REALTIME",
                                      "t_REALTIME/size.json",
                                      "t_REALTIME/segments",
                                      "t_OFFLINE/segments/s1",
                                      "t_OFFLINE/segments/s1/stats.json" };
  for (guint i = 0; i < G_N_ELEMENTS (changed); i++)
    g_assert_cmpuint (version_at (before, changed[i]), !=, version_at (after, changed[i]));
  for (guint i = 0; i < G_N_ELEMENTS (same); i++)
    g_assert_cmpuint (version_at (before, same[i]), ==, version_at (after, same[i]));
}

static void
test_mtimes (void)
{
  g_autoptr (TreeNode) root = make_sample (10, 2000);
  g_assert_cmpint (mtime_at (root, "summary.json"), ==, 2000);
  g_assert_cmpint (mtime_at (root, "t/size.json"), ==, 2000);
  g_assert_cmpint (mtime_at (root, "t_REALTIME/size.json"), ==, 1500);
  g_assert_cmpint (mtime_at (root, "t/segments/s0/stats.json"), ==, 2000);
  static const char *const at_epoch[] = {
    "", "README", "t", "t/segments", "t/segments/s0", "t/segments/s1/stats.json"
  };
  for (guint i = 0; i < G_N_ELEMENTS (at_epoch); i++)
    g_assert_cmpint (mtime_at (root, at_epoch[i]), ==, EPOCH);
}

static void
test_raw_name (void)
{
  g_autoptr (TreeNode) root = make_sample (10, 1);
  g_autofree char *top = list (root, "");
  g_assert_true (g_str_has_suffix (top, " t_OFFLINE/ t_REALTIME/ "));
  g_assert_null (strstr (top, " t/"));
  g_autofree char *segments = list (root, "t/segments");
  g_assert_cmpstr (segments, ==, "s0/ s1/ r0/ ");
  assert_contains (root, "t/segments/s1/stats.json", "t_OFFLINE");
  assert_contains (root, "t/columnIndexSizes.json", "\"c\": {\"forward_index\": 100}");
}

static void
test_missing (void)
{
  g_autoptr (TreeNode) root = make_sample (10, 1);
  static const char *const paths[] = { "u",
                                       "u_OFFLINE",
                                       "size.json",
                                       "t/summary.json",
                                       "t/segments/size.json",
                                       "t/segments/s0/size.json",
                                       "README/README",
                                       "diskUsage.json",
                                       "changes.jsonl",
                                       "status.json" };
  for (guint i = 0; i < G_N_ELEMENTS (paths); i++)
    g_assert_null (find (root, paths[i]));
}

static void
test_file_references (void)
{
  Segment *other = make_segment ("a", "t_OFFLINE", "s1", 20, 1);
  Segment *elsewhere = make_segment ("a", "u_OFFLINE", "s2", 20, 1);
  TreeNode *root = make_root ((Segment *[]){ make_segment ("a", "t_OFFLINE", "s0", 10, 1),
                                             segment_ref (other), segment_ref (elsewhere), NULL });
  TreeNode *table_file = find (root, "t/segments.tsv");
  g_autoptr (TreeNode) segment_file = find (root, "t/segments/s0/stats.json");
  g_autofree char *before = text_of (segment_file);

  tree_node_unref (root);
  g_assert_true (g_atomic_ref_count_compare (&elsewhere->references, 1));
  g_autofree char *rows = text_of (table_file);
  g_assert_nonnull (strstr (rows, "\ts1\t"));

  tree_node_unref (table_file);
  g_assert_true (g_atomic_ref_count_compare (&other->references, 1));
  g_autofree char *after = text_of (segment_file);
  g_assert_cmpstr (after, ==, before);
  segment_unref (other);
  segment_unref (elsewhere);
}

static void
test_snapshot_per_level (void)
{
  g_autoptr (Snapshot) old = make_snapshot ((Segment *[]){ NULL });
  g_autoptr (Snapshot) new =
      make_snapshot ((Segment *[]){ make_segment ("a", "t_OFFLINE", "s0", 10, 1), NULL });
  g_autoptr (Generation) generation = generation_new (old, new, old, NULL);
  g_autoptr (TreeNode) root = tree_root (generation);
  assert_contains (root, "summary.json", "\"tables\": []");
  assert_contains (root, "t_OFFLINE/segments.tsv", "\ts0\t");
  g_autofree char *segments = list (root, "t_OFFLINE/segments");
  g_assert_cmpstr (segments, ==, "");
}

static void
test_unknown_sizes (void)
{
  g_autoptr (TreeNode) root =
      make_root ((Segment *[]){ make_segment ("a", "t_OFFLINE", "s0", UNKNOWN, 1),
                                make_segment ("a", "u_OFFLINE", "s0", UNKNOWN, 1),
                                make_segment ("b", "u_OFFLINE", "s0", 10, 1), NULL });
  assert_contains (root, "t/indexSizeBreakdown.json",
                   "\"forward_index\": {\"sizePerReplicaInBytes\": null}");
  assert_contains (root, "t/indexSizeBreakdown.json", "\"nonIndexSizePerReplicaInBytes\": null");
  assert_contains (root, "t/storageBreakdown.json", "\"allReplicasSizeInBytes\": null");
  assert_contains (root, "t/compressionStats.json", "\"rawIngestSizePerReplicaInBytes\": null");
  assert_contains (root, "t/compressionStats.json", "\"compressionRatio\": null");
  assert_contains (root, "t/indexes.tsv", "\tc\tforward_index\t1\t\\N\t\\N\t1\n");
  assert_contains (root, "t/metadata.json", "\"diskSizeInBytes\": -1");
  assert_contains (root, "t/size.json", "\n  \"reportedSizeInBytes\": -1");
  assert_contains (root, "t/size.json", "\"missingSegments\": 1");
  assert_contains (root, "u/size.json",
                   "{\"reportedSizeInBytes\": 110, \"estimatedSizeInBytes\": 220, "
                   "\"maxReportedSizePerReplicaInBytes\": 110, \"serverInfo\": "
                   "{\"a\": {\"segmentName\": \"s0\", \"diskSizeInBytes\": -1}, ");
}

static void
test_changes_and_status (void)
{
  g_autoptr (Snapshot) snapshot = make_snapshot ((Segment *[]){ NULL });
  snapshot->changes = g_ptr_array_new_with_free_func ((GDestroyNotify)change_unref);
  g_autoptr (Segment) before = make_segment ("a", "t_OFFLINE", "s0", 30, 1);
  g_autoptr (Segment) after = make_segment ("a", "t_OFFLINE", "s0", 10, 1);
  g_autoptr (Segment) lost = make_segment ("a", "t_OFFLINE", "s0", UNKNOWN, 1);
  changes_between (before, after, 5, snapshot->changes);
  changes_between (lost, NULL, 6, snapshot->changes);
  g_autoptr (TreeNode) root = root_of (
      snapshot,
      &(Status){ .mtime = 3000, .pending_segments = 7, .ledger_state = LEDGER_NOT_WRITING });

  assert_contains (root, "changes.jsonl",
                   "{\"timeMillis\":5,\"kind\":\"indexResized\",\"tableName\":\"t_OFFLINE\","
                   "\"segmentName\":\"s0\",\"tier\":\"default\",\"column\":\"c\","
                   "\"index\":\"forward_index\",\"oldSizeInBytes\":30,\"newSizeInBytes\":10,"
                   "\"deltaInBytes\":-20}\n");
  assert_contains (root, "changes.jsonl", "\"newSizeInBytes\":0,\"deltaInBytes\":null}\n");
  assert_contains (root, "status.json", "\"pendingSegments\": 7,");
  assert_contains (root, "status.json", "\"state\": \"notWriting\"");
  g_assert_cmpint (mtime_at (root, "status.json"), ==, 3000);
}

static void
test_needs (void)
{
  Query query;
  g_assert_true (tree_path_needs ((char *[]){ "t", "indexSizeBreakdown.json", NULL }, &query));
  g_assert_cmpstr (query.table, ==, "t");
  g_assert_true (query.segment == NULL && !query.value_sizes && !query.changes);

  g_assert_true (tree_path_needs ((char *[]){ "t", "segments", "s", "stats.json", NULL }, &query));
  g_assert_cmpstr (query.segment, ==, "s");
  g_assert_true (query.value_sizes);

  g_assert_true (tree_path_needs ((char *[]){ "changes.jsonl", NULL }, &query));
  g_assert_true (query.table == NULL && query.changes);

  g_assert_false (tree_path_needs ((char *[]){ NULL }, &query));
  g_assert_false (tree_path_needs ((char *[]){ "t", "segments", NULL }, &query));
  g_assert_false (tree_path_needs ((char *[]){ "t", "x", "s", "stats.json", NULL }, &query));
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  g_test_add_func ("/tree/versions-change-only-above-a-change", test_versions);
  g_test_add_func ("/tree/mtime-is-that-of-the-data-but-never-before-the-epoch", test_mtimes);
  g_test_add_func ("/tree/raw-name-joins-the-halves-and-is-not-listed", test_raw_name);
  g_test_add_func ("/tree/files-exist-only-where-they-belong", test_missing);
  g_test_add_func ("/tree/file-references-only-the-data-that-it-shows", test_file_references);
  g_test_add_func ("/tree/each-level-shows-its-own-snapshot", test_snapshot_per_level);
  g_test_add_func ("/tree/unknown-size-is-null-or-pinots-sentinel", test_unknown_sizes);
  g_test_add_func ("/tree/changes-and-status", test_changes_and_status);
  g_test_add_func ("/tree/path-needs-only-what-its-file-shows", test_needs);
  return g_test_run ();
}
