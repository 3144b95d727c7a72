/* One server's directories, and the entries that a segment's name can have in them. */
#pragma once

#include "base/intern.h"

#include <stdbool.h>

/* A root is the data directory or a tier's directory, named by its interned path. A table has one
 * table directory in each root that it uses. The first is always in the data directory. */
#define MAX_TABLE_DIRS 16

typedef struct
{
  guint n;
  const char *roots[MAX_TABLE_DIRS];
} TableDirs;

/* Returns the position of @root, or -1 if it is not there. */
int table_dirs_find (const TableDirs *table_dirs, const char *root);

/* Returns the position of @root, which is added if it is new; or -1 if there is no room. */
int table_dirs_add (TableDirs *table_dirs, const char *root);

#define DANGLING_TABLE_DETAIL                                                                      \
  "the table's directory is a link to something that is missing: mount its disk"

/* The kinds of entry that one name can have in a table directory. The ledger stores these
 * numbers. */
typedef enum
{
  SUFFIX_NONE,      /* NAME */
  SUFFIX_BACKUP,    /* NAME.segment.bak */
  SUFFIX_DISCARDED, /* NAME.segment.tmp */
  SUFFIX_TIER,      /* NAME.tier */
  N_SUFFIXES
} Suffix;

/* A set of entries has one bit for each suffix in each table directory. */
typedef guint64 EntrySet;

static inline EntrySet
entry_bit (guint dir, Suffix suffix)
{
  return (EntrySet)1 << (dir * N_SUFFIXES + suffix);
}

static inline EntrySet
entries_in_dir (guint dir)
{
  return (entry_bit (0, N_SUFFIXES) - 1) << dir * N_SUFFIXES;
}

/* Returns the suffix of an entry of a table directory, and the length of the name before it. */
Suffix suffix_of_entry (const char *entry, bool is_directory, gsize *out_name_length);

/* Whether @name, in a root, is one that segstat itself uses. */
bool name_is_ours (const char *name);

/* Turns a path as Pinot sees it into the path under which we see the same file. */
typedef struct PathMap PathMap;

/* Parses FROM=TO. A relative TO starts at the working directory. */
PathMap *path_map_parse (const char *text, GError **error);
void path_map_free (PathMap *map);

/* Any thread may use it. */
typedef struct
{
  const char *data_dir; /* interned, as are the next two */
  const char *server;
  const char *default_tier;
  GPtrArray *path_maps;
  guint64 paths_digest; /* changes with the data directory's path and with the path maps */
} ServerDirs;

ServerDirs *server_dirs_new (const char *data_dir, const char *server, const char *default_tier,
                             GPtrArray *path_maps);
void server_dirs_free (ServerDirs *dirs);

/* Returns the root for a tier's directory, given the path that Pinot uses for it. */
const char *server_dirs_root (const ServerDirs *dirs, const char *pinot_path);

/* Leaves a directory out of all walks, because it is segstat's own, or is a root that is counted
 * separately. The second function first resolves the links in the parents of @path. */
void server_dirs_exclude (ServerDirs *dirs, const char *path);
void server_dirs_exclude_resolved (ServerDirs *dirs, const char *path);

/* Is called before a root is accessed. Returns false to forbid that, because its disk hangs. */
typedef bool (*EnterRootFunc) (const char *root, gpointer user_data);

/* Where to search for the entries of one name. */
typedef struct
{
  ServerDirs *dirs;
  const char *table; /* NULL for an entry of a root, which is never a segment */
  const char *name;
  TableDirs table_dirs;
  EntrySet entries; /* as last seen */
  EnterRootFunc may_enter;
  gpointer user_data;
} NameLocation;

G_DEFINE_AUTOPTR_CLEANUP_FUNC (ServerDirs, server_dirs_free)
