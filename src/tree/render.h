/* The functions that write the bytes of each file in tree_files. */
#pragma once

#include "tree/files.h"

/* What a file is about. Only the fields of its level are set. A render function borrows them. */
struct Subject
{
  CompressionMode mode;

  /* LEVEL_TOP: a FILE_STATUS file has only the status, and the others only the snapshot. */
  Snapshot *snapshot;
  const Status *status;

  /* LEVEL_TABLE */
  const char *table_name;       /* as it was asked for: raw or typed */
  Table *halves[N_TABLE_TYPES]; /* at least one is not NULL */
  GPtrArray *servers;

  /* LEVEL_SEGMENT */
  const Replicas *replicas;
};

RenderFunc render_readme, render_summary, render_disk_usage, render_problems, render_changes,
    render_metrics, render_report, render_status_json, render_status_metrics;

RenderFunc render_index_size_breakdown, render_storage_breakdown, render_column_index_sizes,
    render_compression_stats, render_column_compression_stats, render_pinot_size,
    render_pinot_metadata, render_indexes_tsv, render_columns_tsv, render_segments_tsv;

RenderFunc render_segment_stats, render_segment_index_size_breakdown;
