/* The directory entries that one scan of a name has walked. */
#pragma once

#include "scan/name-scan.h"
#include "walk.h"

/* One entry of a table directory, with all that is under it. */
typedef struct TopEntry
{
  FileTree *tree;
  guint dir;
  Suffix suffix;
  bool is_alias; /* it is an earlier entry, reached by another path */
  Usage buckets[N_BUCKETS];
} TopEntry;

typedef struct
{
  NameScan scan;
  const ScanTarget *target;
  GPtrArray *tops;
  TopEntry *by_suffix[MAX_TABLE_DIRS][N_SUFFIXES]; /* for an alias, this has the original */
  TopEntry *copy;                                  /* the one that was read, or NULL */
  EntrySet blocked;                                /* the directories whose disks do not answer */
  EntrySet needed;                                 /* the directory where Pinot keeps the segment */
  const char *mark;                                /* a sign of work in progress, or NULL */
  GPtrArray *other_problems;                       /* for StatCache.problems */
  bool has_stale_backup;
  bool saw_change;
  gint64 expires_ns; /* when the passing of time alone would change the result */
} NameFiles;

static inline const FileEntry *
top_entry (const TopEntry *top)
{
  return top->tree->files.top;
}

/* Walks those of @wanted that are in the table directory @dir. */
void name_files_walk (NameFiles *files, guint dir, EntrySet wanted);

/* Call this before accessing the table directory @dir. Returns false if its disk hangs. */
bool name_files_enter (NameFiles *files, guint dir);

/* Returns: (transfer full): the path of the table directory @dir. */
char *name_files_table_path (const NameFiles *files, guint dir);

/* Finds the segment's copy, and reads it. Returns false if the name may have more entries than
 * those that were walked. */
bool find_copy (NameFiles *files, SegmentReader *reader, bool walked_all);

/* Counts every byte in a bucket, and finds the problems that belong to no segment. */
void name_usage_count (NameFiles *files);

/* Returns: (transfer full): the stat cache for entries whose bytes have been counted. */
StatCache *stat_cache_of_files (const NameFiles *files);
