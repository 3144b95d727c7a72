/* The files of the tree, one row each. Any thread may use these. */
#pragma once

#include "model/table-name.h"
#include "stats/generation.h"

/* Of summary.json and stats.json, which other commands read back. */
#define TREE_FORMAT_VERSION 1

#define SEGMENTS_DIRECTORY "segments"

/* By which a directory is known for a tree. */
#define SUMMARY_FILE_NAME "summary.json"

typedef enum
{
  LEVEL_TOP,
  LEVEL_TABLE,
  LEVEL_SEGMENT,
} Level;

/* What a file is about. Only the fields of its level are set. A render function borrows them. */
typedef struct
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
} Subject;

typedef enum
{
  FILE_VALUE_SIZES = 1 << 0, /* its bytes depend on value sizes */
  FILE_COMPRESSION = 1 << 1, /* absent under compression=off */
  FILE_USAGE = 1 << 2,       /* absent without Snapshot.usage */
  FILE_CHANGES = 1 << 3,     /* absent without Snapshot.changes */
  FILE_STATUS = 1 << 4,      /* absent outside a daemon; dated by Status.mtime */
  FILE_CONSTANT = 1 << 5,    /* about no subject; dated by the epoch */
} FileFlags;

/* Appends the file's bytes to @out. The same subject must always give the same bytes. */
typedef void RenderFunc (GString *out, const Subject *subject);

typedef struct
{
  Level level;
  FileFlags flags;
  const char *name;
  RenderFunc *render;
  const char *description; /* for the README: at most 50 characters */
} TreeFile;

/* In the order of listing. The last row's name is NULL. */
extern const TreeFile tree_files[];

/* NULL if there is none. */
const TreeFile *tree_file_find (Level level, const char *name);

/* The same, by its names below `tables`, which end in NULL. */
const TreeFile *tree_file_at (char *const *path);

RenderFunc render_readme, render_summary, render_disk_usage, render_problems, render_changes,
    render_metrics, render_report, render_status_json, render_status_metrics;

RenderFunc render_index_size_breakdown, render_storage_breakdown, render_column_index_sizes,
    render_compression_stats, render_column_compression_stats, render_pinot_size,
    render_pinot_metadata, render_indexes_tsv, render_columns_tsv, render_segments_tsv;

RenderFunc render_segment_stats, render_segment_index_size_breakdown;
