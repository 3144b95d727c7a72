/* The files of the tree, one row each. Any thread may use these. */
#pragma once

#include "model/table-name.h"
#include "stats/generation.h"

/* The version of summary.json and stats.json, which other commands read back. */
#define TREE_FORMAT_VERSION 1

#define SEGMENTS_DIRECTORY "segments"

/* A directory that has this file is taken for a tree. */
#define SUMMARY_FILE_NAME "summary.json"

typedef enum
{
  LEVEL_TOP,
  LEVEL_TABLE,
  LEVEL_SEGMENT,
} Level;

typedef struct Subject Subject;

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
