#include "render.h"

#define FILE_RATIOS (FILE_VALUE_SIZES | FILE_COMPRESSION)

const TreeFile tree_files[] = {
  { LEVEL_TOP, FILE_CONSTANT, "README", render_readme, "this page" },
  { LEVEL_TOP, 0, SUMMARY_FILE_NAME, render_summary, "bytes by table, by tier and by index type" },
  { LEVEL_TOP, FILE_USAGE, "diskUsage.json", render_disk_usage,
    "every byte on disk, by what it is for" },
  { LEVEL_TOP, FILE_VALUE_SIZES, "problems.json", render_problems,
    "damage, partial copies, leftovers and drift" },
  { LEVEL_TOP, FILE_CHANGES, "changes.jsonl", render_changes,
    "the latest changes, with the bytes gained or freed" },
  { LEVEL_TOP, FILE_VALUE_SIZES, "metrics.prom", render_metrics, "gauges for Prometheus" },
  { LEVEL_TOP, FILE_VALUE_SIZES, "report.html", render_report, "the same story in charts" },
  { LEVEL_TOP, FILE_STATUS, "status.json", render_status_json, "the daemon's health and backlog" },
  { LEVEL_TOP, FILE_STATUS, "status.prom", render_status_metrics, "its heartbeat, for Prometheus" },

  { LEVEL_TABLE, 0, "indexSizeBreakdown.json", render_index_size_breakdown, "bytes by index type" },
  { LEVEL_TABLE, 0, "storageBreakdown.json", render_storage_breakdown, "bytes by tier" },
  { LEVEL_TABLE, 0, "columnIndexSizes.json", render_column_index_sizes,
    "bytes by column and index type" },
  { LEVEL_TABLE, FILE_RATIOS, "compressionStats.json", render_compression_stats,
    "the table's compression ratio" },
  { LEVEL_TABLE, FILE_RATIOS, "columnCompressionStats.json", render_column_compression_stats,
    "each column's codec and ratio" },
  { LEVEL_TABLE, FILE_VALUE_SIZES, "size.json", render_pinot_size,
    "as Pinot's controller answers /tables/T/size" },
  { LEVEL_TABLE, FILE_VALUE_SIZES, "metadata.json", render_pinot_metadata,
    "as it answers /tables/T/metadata?columns=*" },
  { LEVEL_TABLE, 0, "indexes.tsv", render_indexes_tsv, "a row for each tier, column and index" },
  { LEVEL_TABLE, FILE_RATIOS, "columns.tsv", render_columns_tsv,
    "a row for each tier, column and codec" },
  { LEVEL_TABLE, FILE_VALUE_SIZES, "segments.tsv", render_segments_tsv, "a row for each segment" },

  { LEVEL_SEGMENT, FILE_VALUE_SIZES, "stats.json", render_segment_stats,
    "all that is known of the segment" },
  { LEVEL_SEGMENT, 0, "indexSizeBreakdown.json", render_segment_index_size_breakdown,
    "bytes by index type" },
  { 0 },
};

const TreeFile *
tree_file_find (Level level, const char *name)
{
  for (const TreeFile *file = tree_files; file->name != NULL; file++)
    if (file->level == level && strcmp (file->name, name) == 0)
      return file;
  return NULL;
}

const TreeFile *
tree_file_at (char *const *path)
{
  guint depth = g_strv_length ((char **)path);
  if (depth == 1 || depth == 2)
    return tree_file_find (depth == 1 ? LEVEL_TOP : LEVEL_TABLE, path[depth - 1]);
  if (depth == 4 && g_str_equal (path[1], SEGMENTS_DIRECTORY))
    return tree_file_find (LEVEL_SEGMENT, path[3]);
  return NULL;
}

static void
describe_level (GString *out, Level level, const char *directory)
{
  g_string_append_printf (out, "\n%s\n", directory);
  for (const TreeFile *file = tree_files; file->name != NULL; file++)
    if (file->level == level)
      g_string_append_printf (out, "  %-27s %s\n", file->name, file->description);
}

void
render_readme (GString *out, G_GNUC_UNUSED const Subject *subject)
{
  g_string_append (out, "Where an Apache Pinot server's disk goes, as segstat reads it.\n"
                        "`man 5 segstat` explains every field.\n");
  describe_level (out, LEVEL_TOP, "./");
  describe_level (out, LEVEL_TABLE, "TABLE_OFFLINE/ and TABLE_REALTIME/");
  describe_level (out, LEVEL_SEGMENT, "TABLE_TYPE/segments/SEGMENT/");
  g_string_append (
      out, "\n"
           "Sizes are in bytes, and cover only the servers that a file names. An unknown\n"
           "value is null, or \\N in TSV. A mount also has TABLE/, which adds the offline and\n"
           "realtime tables, although ls does not list it.\n"
           "diskUsage.json needs a data directory, changes.jsonl needs a ledger, and the\n"
           "status files need a daemon. compression=off leaves out the compression files.\n");
}
