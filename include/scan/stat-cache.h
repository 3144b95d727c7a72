/* What one name takes up on disk, and how to tell by stat alone that none of it has changed.
 * Immutable and reference-counted; any thread may use it. */
#pragma once

#include "base/shared.h"
#include "model/problem.h"
#include "model/usage.h"
#include "scan/server-dirs.h"

/* The paths of a name's files, which are the same for most segments. The ledger stores them. */
typedef Shared PathList;

/* Returns: (transfer full) (nullable): the layout whose Shared.bytes these are. */
PathList *path_list_from_bytes (const guint8 *bytes, gsize length);

typedef struct
{
  const char *mount_point; /* interned */
  Bucket bucket;
  guint64 apparent; /* above G_MAXINT64 if too large to tell, as is the next */
  guint64 allocated;
} BucketUsage;

#define STAT_CACHE_MAX_USAGES (MAX_TABLE_DIRS * N_SUFFIXES * N_BUCKETS)

typedef struct
{
  gatomicrefcount references;
  guint n_usages;
  PathList *path_list;
  guint64 fingerprint; /* of all its files */
  gint64 expires_ns; /* when a scan would give another result though nothing changed; usually NEVER,
                        and 0 if the fingerprint cannot be relied on */
  GPtrArray *problems; /* those that are no segment's own; NULL if there are none */
  BucketUsage usages[];
} StatCache;

/* The caller fills in the rest. */
StatCache *stat_cache_new (PathList *path_list, const BucketUsage *usages, guint n_usages);

/* @stat_cache may be NULL. */
StatCache *stat_cache_ref (StatCache *stat_cache);
void stat_cache_unref (StatCache *stat_cache);

/* Whether two stat caches, either of which may be NULL, show the same in the tree. */
bool stat_caches_show_the_same (const StatCache *a, const StatCache *b);

/* Whether the name has exactly the entries in @location, and a scan would find them as they were.
 */
bool stat_cache_is_valid (const StatCache *stat_cache, const NameLocation *location);

/* Returns: (transfer full): the paths of at most @limit directories, in or under the entries that
 * have no suffix. */
GPtrArray *stat_cache_list_directories (const StatCache *stat_cache, const char *table,
                                        const char *name, guint limit);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (StatCache, stat_cache_unref)
