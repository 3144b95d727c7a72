/* A stat cache holds the disk usage of one name, and lets stat() calls alone show that its files
 * have not changed. It is immutable and reference-counted, and any thread may use it. */
#pragma once

#include "base/shared.h"
#include "model/problem.h"
#include "model/usage.h"
#include "scan/server-dirs.h"

/* A path list holds the paths of a name's files. Most segments share one. The ledger stores it. */
typedef Shared PathList;

/* Returns: (transfer full) (nullable): the path list whose Shared.bytes are @bytes. */
PathList *path_list_from_bytes (const guint8 *bytes, gsize length);

typedef struct
{
  const char *mount_point; /* interned */
  Bucket bucket;
  guint64 apparent; /* this and the next are above G_MAXINT64 if they are too large */
  guint64 allocated;
} BucketUsage;

#define STAT_CACHE_MAX_USAGES (MAX_TABLE_DIRS * N_SUFFIXES * N_BUCKETS)

typedef struct
{
  gatomicrefcount references;
  guint n_usages;
  PathList *path_list;
  guint64 fingerprint; /* of all its files */
  /* When a scan would give another result although no file changed. It is usually NEVER, and is 0
   * if the fingerprint is not reliable. */
  gint64 expires_ns;
  GPtrArray *problems; /* those that belong to no segment; NULL if there are none */
  BucketUsage usages[];
} StatCache;

/* The caller fills in the other fields. */
StatCache *stat_cache_new (PathList *path_list, const BucketUsage *usages, guint n_usages);

/* @stat_cache may be NULL. */
StatCache *stat_cache_ref (StatCache *stat_cache);
void stat_cache_unref (StatCache *stat_cache);

/* Whether two stat caches, either of which may be NULL, show the same in the tree. */
bool stat_caches_show_the_same (const StatCache *a, const StatCache *b);

/* Whether the name has exactly the entries in @location, and none of its files has changed. */
bool stat_cache_is_valid (const StatCache *stat_cache, const NameLocation *location);

/* Returns: (transfer full): the paths of at most @limit directories, in or under the entries that
 * have no suffix. */
GPtrArray *stat_cache_list_directories (const StatCache *stat_cache, const char *table,
                                        const char *name, guint limit);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (StatCache, stat_cache_unref)
