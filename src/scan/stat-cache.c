/* Each item of a path list has flags and a path. For an entry of a table directory, the path is its
 * root. The paths after such an item are relative to that entry. The names in a directory cannot
 * change unless its ctime does, so checking a stat cache needs no listing. */
#include "scan/stat-cache.h"

#include "base/clock.h"
#include "base/digest.h"
#include "base/fd.h"
#include "base/varint.h"
#include "name-files.h"

#include <fcntl.h>

enum
{
  ITEM_SUFFIX_MASK = 3,
  ITEM_TOP = 4,
  ITEM_DIRECTORY = 8,
  ITEM_FOLLOWED = 16,
};

typedef struct
{
  guint flags;
  const char *path;
} Item;

static VarintCursor
path_list_cursor (const PathList *path_list)
{
  return (VarintCursor){ path_list->bytes, path_list->bytes + path_list->length, false };
}

static bool
take_item (VarintCursor *cursor, Item *item)
{
  if (cursor->at == cursor->end)
    return false;
  item->flags = cursor_number (cursor);
  item->path = cursor_required_string (cursor);
  return !cursor->failed;
}

static bool
check_path_list (Shared *path_list)
{
  VarintCursor cursor = path_list_cursor (path_list);
  bool valid = true, first = true;
  for (Item item; take_item (&cursor, &item); first = false)
    valid &= item.flags & ITEM_TOP ? item.path[0] == '/' : !first;
  return valid && !cursor.failed;
}

static void
clear_path_list (Shared *path_list G_GNUC_UNUSED)
{
}

PathList *
path_list_from_bytes (const guint8 *bytes, gsize length)
{
  static const SharedType type = { sizeof (PathList), check_path_list, clear_path_list };
  return shared_get (&type, bytes, length);
}

StatCache *
stat_cache_new (PathList *path_list, const BucketUsage *usages, guint n_usages)
{
  /* With malloc(), this small block would lie between segments, and would keep their memory from
   * being joined and reused after they are freed. */
  StatCache *stat_cache = g_slice_alloc (sizeof *stat_cache + n_usages * sizeof *usages);
  *stat_cache =
      (StatCache){ .n_usages = n_usages, .path_list = shared_ref (path_list), .expires_ns = NEVER };
  g_atomic_ref_count_init (&stat_cache->references);
  memcpy (stat_cache->usages, usages, n_usages * sizeof *usages);
  return stat_cache;
}

StatCache *
stat_cache_ref (StatCache *stat_cache)
{
  if (stat_cache != NULL)
    g_atomic_ref_count_inc (&stat_cache->references);
  return stat_cache;
}

void
stat_cache_unref (StatCache *stat_cache)
{
  if (!g_atomic_ref_count_dec (&stat_cache->references))
    return;
  shared_unref (stat_cache->path_list);
  g_clear_pointer (&stat_cache->problems, g_ptr_array_unref);
  g_slice_free1 (sizeof *stat_cache + stat_cache->n_usages * sizeof *stat_cache->usages,
                 stat_cache);
}

static guint64
saturate (Sum sum)
{
  return MIN (sum, (Sum)G_MAXINT64 + 1);
}

/* Returns the number of usages that it wrote. */
static guint
list_usages (ServerDirs *dirs, const TopEntry *top, BucketUsage *usages)
{
  guint n = 0;
  for (Bucket bucket = 0; bucket < N_BUCKETS; bucket++)
    {
      const Usage *usage = &top->buckets[bucket];
      if (usage->apparent == 0 && usage->allocated == 0)
        continue;
      const char *mount_point =
          n > 0 ? usages[0].mount_point
                : server_dirs_mount_point (dirs, top->tree->device, top->tree->path);
      usages[n++] = (BucketUsage){ mount_point, bucket, saturate (usage->apparent),
                                   saturate (usage->allocated) };
    }
  return n;
}

StatCache *
stat_cache_of_files (const NameFiles *files)
{
  ServerDirs *dirs = files->target->location.dirs;
  g_autoptr (GString) bytes = g_string_sized_new (500);
  guint64 fingerprint = dirs->paths_digest;
  BucketUsage usages[STAT_CACHE_MAX_USAGES];
  guint n_usages = 0;
  bool reliable = true;
  for (guint i = 0; i < files->tops->len; i++)
    {
      const TopEntry *top = files->tops->pdata[i];
      const FileEntry *first = top_entry (top);
      reliable &= !top->tree->has_unlisted && first->error == 0
                  && fingerprint_is_reliable (first->changed_ns, files->scan.started_ns);
      n_usages += list_usages (dirs, top, usages + n_usages);
      for (const FileEntry *entry = first; entry < first + first->span; entry++)
        {
          varint_append (bytes, (entry == first ? ITEM_TOP | top->suffix : 0)
                                    | entry->directory * ITEM_DIRECTORY
                                    | entry->followed * ITEM_FOLLOWED);
          varint_append_string (bytes, entry == first ? files->scan.table_dirs.roots[top->dir]
                                                      : entry->path);
          fingerprint = digest_numbers (fingerprint, entry->fingerprint);
        }
      /* The target of a link may appear with no change to the link. */
      reliable &= top->tree->link_error == 0;
    }

  PathList *paths = path_list_from_bytes ((guint8 *)bytes->str, bytes->len);
  StatCache *stat_cache = stat_cache_new (paths, usages, n_usages);
  shared_unref (paths);
  stat_cache->fingerprint = fingerprint;
  stat_cache->expires_ns = reliable ? NEVER : 0;
  return stat_cache;
}

static guint64
shown_digest (const StatCache *stat_cache)
{
  if (stat_cache == NULL)
    return 0;
  guint64 digest = 0;
  for (guint i = 0; i < stat_cache->n_usages; i++)
    {
      const BucketUsage *usage = &stat_cache->usages[i];
      digest += digest_numbers (GPOINTER_TO_SIZE (usage->mount_point), usage->bucket,
                                usage->apparent, usage->allocated);
    }
  for (guint i = 0; stat_cache->problems != NULL && i < stat_cache->problems->len; i++)
    digest += problem_digest (stat_cache->problems->pdata[i]);
  return digest;
}

bool
stat_caches_show_the_same (const StatCache *a, const StatCache *b)
{
  return a == b || shown_digest (a) == shown_digest (b);
}

bool
stat_cache_is_valid (const StatCache *stat_cache, const NameLocation *location)
{
  if (stat_cache->expires_ns <= clock_file_ns ())
    return false;

  auto_fd int top_fd = -1;
  guint64 fingerprint = location->dirs->paths_digest;
  EntrySet found = 0;
  VarintCursor cursor = path_list_cursor (stat_cache->path_list);
  for (Item item; take_item (&cursor, &item);)
    {
      struct stat status;
      bool followed = item.flags & ITEM_FOLLOWED;
      if (item.flags & ITEM_TOP)
        {
          Suffix suffix = item.flags & ITEM_SUFFIX_MASK;
          int dir = table_dirs_find (&location->table_dirs, item.path);
          if (dir < 0
              || !location->may_enter (location->table_dirs.roots[dir], location->user_data))
            return false;
          found |= entry_bit (dir, suffix);
          g_autofree char *path = entry_path (item.path, location->table, location->name, suffix);
          fd_clear (&top_fd);
          top_fd = open (path, O_PATH | O_CLOEXEC | (followed ? 0 : O_NOFOLLOW));
          if (top_fd < 0 || fstat (top_fd, &status) < 0)
            return false;
        }
      else if (fstatat (top_fd, item.path, &status, followed ? 0 : AT_SYMLINK_NOFOLLOW) < 0)
        return false;
      fingerprint = digest_numbers (fingerprint, file_fingerprint (&status));
    }
  return found == location->entries && fingerprint == stat_cache->fingerprint;
}

GPtrArray *
stat_cache_list_directories (const StatCache *stat_cache, const char *table, const char *name,
                             guint limit)
{
  GPtrArray *paths = g_ptr_array_new_with_free_func (g_free);
  g_autofree char *top = NULL;
  VarintCursor cursor = path_list_cursor (stat_cache->path_list);
  for (Item item; take_item (&cursor, &item);)
    {
      if (item.flags & ITEM_TOP)
        {
          g_free (top);
          top = (item.flags & ITEM_SUFFIX_MASK) == SUFFIX_NONE
                    ? entry_path (item.path, table, name, SUFFIX_NONE)
                    : NULL;
        }
      if (top != NULL && item.flags & ITEM_DIRECTORY && paths->len < limit)
        g_ptr_array_add (paths,
                         g_build_filename (top, item.flags & ITEM_TOP ? NULL : item.path, NULL));
    }
  return paths;
}
