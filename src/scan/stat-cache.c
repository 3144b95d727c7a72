/* A layout is a list of items, each a number of flags and a path. A top's path is its root; the
 * others' are below the top before them. While a directory's ctime stands, so does its list of
 * names, which is why checking a stat cache needs no listing. */
#include "scan/stat-cache.h"

#include "base/clock.h"
#include "base/digest.h"
#include "base/fd.h"
#include "base/varint.h"
#include "scan/listing.h"

#include <fcntl.h>
#include <limits.h>

enum
{
  ITEM_PART_MASK = 3,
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
layout_cursor (const PathList *layout)
{
  return (VarintCursor){ layout->bytes, layout->bytes + layout->length, false };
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

static gboolean
check_layout (Shared *layout)
{
  VarintCursor cursor = layout_cursor (layout);
  bool valid = true, first = true;
  for (Item item; take_item (&cursor, &item); first = false)
    valid &= item.flags & ITEM_TOP ? item.path[0] == '/' : !first;
  return valid && !cursor.failed;
}

static void
clear_layout (Shared *layout G_GNUC_UNUSED)
{
}

PathList *
path_list_from_bytes (const guint8 *bytes, gsize length)
{
  static const SharedType type = { sizeof (PathList), check_layout, clear_layout };
  return shared_get (&type, bytes, length);
}

StatCache *
stat_cache_new (PathList *layout, const BucketUsage *usages, guint n_usages)
{
  /* Apart from the heap, where it would pin the gap that its segment leaves when replaced. */
  StatCache *stat_cache = g_slice_alloc (sizeof *stat_cache + n_usages * sizeof *usages);
  *stat_cache =
      (StatCache){ .n_usages = n_usages, .layout = shared_ref (layout), .expires_ns = NEVER };
  g_atomic_ref_count_init (&stat_cache->references);
  memcpy (stat_cache->usages, usages, n_usages * sizeof *usages);
  return stat_cache;
}

StatCache *
stat_cache_ref (StatCache *stat_cache)
{
  g_atomic_ref_count_inc (&stat_cache->references);
  return stat_cache;
}

void
stat_cache_unref (StatCache *stat_cache)
{
  if (!g_atomic_ref_count_dec (&stat_cache->references))
    return;
  shared_unref (stat_cache->layout);
  g_clear_pointer (&stat_cache->problems, g_ptr_array_unref);
  g_slice_free1 (sizeof *stat_cache + stat_cache->n_usages * sizeof *stat_cache->usages,
                 stat_cache);
}

static guint64
saturate (Sum sum)
{
  return MIN (sum, (Sum)G_MAXINT64 + 1);
}

static guint
list_usages (const Walk *walk, ServerDirs *dirs, const Places *places, const char *table,
             const char *name, BucketUsage *usages)
{
  guint n = 0;
  for (const Top *top = walk->tops; top < walk->tops + walk->n_tops; top++)
    {
      const char *mount_point = NULL;
      for (Bucket bucket = 0; bucket < N_BUCKETS; bucket++)
        {
          const Usage *usage = &top->buckets[bucket];
          if (usage->apparent == 0 && usage->allocated == 0)
            continue;
          if (mount_point == NULL)
            mount_point = server_dirs_mount_point (
                dirs, top->device,
                part_path (walk->path, places->roots[top->place], table, name, top->part));
          usages[n++] = (BucketUsage){ mount_point, bucket, saturate (usage->apparent),
                                       saturate (usage->allocated) };
        }
    }
  return n;
}

StatCache *
stat_cache_of_walk (const Walk *walk, ServerDirs *dirs, const Places *places, const char *table,
                    const char *name, gint64 started_ns)
{
  g_autoptr (GString) bytes = g_string_sized_new (walk->text->len + 2 * walk->n_entries + 200);
  guint64 fingerprint = dirs->paths_digest;
  bool reliable = !walk->unlisted;
  for (const Top *top = walk->tops; top < walk->tops + walk->n_tops; top++)
    {
      const Entry *first = walk_top_entry (walk, top);
      reliable &= first->error == 0 && fingerprint_is_reliable (first->changed_ns, started_ns);
      for (const Entry *entry = first; entry < walk->entries + first->end; entry++)
        {
          varint_append (bytes, (entry == first ? ITEM_TOP | top->part : 0)
                                    | entry->directory * ITEM_DIRECTORY
                                    | entry->followed * ITEM_FOLLOWED);
          varint_append_string (bytes, entry == first ? places->roots[top->place]
                                                      : walk_path (walk, entry));
          fingerprint = digest_numbers (fingerprint, entry->stamp);
        }
    }

  BucketUsage usages[STAT_CACHE_MAX_USAGES];
  PathList *layout = path_list_from_bytes ((guint8 *)bytes->str, bytes->len);
  StatCache *stat_cache =
      stat_cache_new (layout, usages, list_usages (walk, dirs, places, table, name, usages));
  shared_unref (layout);
  stat_cache->fingerprint = fingerprint;
  stat_cache->expires_ns = reliable ? NEVER : 0;
  return stat_cache;
}

static guint64
shown_digest (const StatCache *stat_cache)
{
  guint64 digest = 0;
  for (guint i = 0; stat_cache != NULL && i < stat_cache->n_usages; i++)
    {
      const BucketUsage *charge = &stat_cache->usages[i];
      digest += digest_numbers (GPOINTER_TO_SIZE (charge->mount_point), charge->bucket,
                                charge->apparent, charge->allocated);
    }
  for (guint i = 0;
       stat_cache != NULL && stat_cache->problems != NULL && i < stat_cache->problems->len; i++)
    digest += problem_digest (stat_cache->problems->pdata[i]);
  return digest;
}

bool
stat_caches_show_the_same (const StatCache *a, const StatCache *b)
{
  return a == b || shown_digest (a) == shown_digest (b);
}

static int
find_place (const Places *places, const char *root)
{
  for (guint place = 0; place < places->n; place++)
    if (g_str_equal (places->roots[place], root))
      return place;
  return -1;
}

bool
stat_cache_holds (const StatCache *stat_cache, const ServerDirs *dirs, const Places *places,
                  Presence presence, const char *table, const char *name, RootGate gate,
                  gpointer user_data)
{
  if (stat_cache->expires_ns <= clock_file_ns ())
    return false;

  g_autoptr (GString) path = g_string_sized_new (NAME_MAX);
  auto_fd int top_fd = -1;
  guint64 fingerprint = dirs->paths_digest;
  Presence found = 0;
  VarintCursor cursor = layout_cursor (stat_cache->layout);
  for (Item item; take_item (&cursor, &item);)
    {
      struct stat status;
      bool followed = item.flags & ITEM_FOLLOWED;
      if (item.flags & ITEM_TOP)
        {
          int place = find_place (places, item.path);
          if (place < 0 || !gate (places->roots[place], user_data))
            return false;
          found |= presence_bit (place, item.flags & ITEM_PART_MASK);
          fd_clear (&top_fd);
          top_fd = open (part_path (path, item.path, table, name, item.flags & ITEM_PART_MASK),
                         O_PATH | O_CLOEXEC | (followed ? 0 : O_NOFOLLOW));
          if (top_fd < 0 || fstat (top_fd, &status) < 0)
            return false;
        }
      else if (fstatat (top_fd, item.path, &status, followed ? 0 : AT_SYMLINK_NOFOLLOW) < 0)
        return false;
      fingerprint = digest_numbers (fingerprint, file_fingerprint (&status));
    }
  return found == presence && fingerprint == stat_cache->fingerprint;
}

void
stat_cache_foreach_directory (const StatCache *stat_cache, const char *table, const char *name,
                              void (*func) (const char *path, gpointer user_data),
                              gpointer user_data)
{
  g_autoptr (GString) path = g_string_new (NULL);
  gsize top_length = 0;
  bool in_copy = false;
  VarintCursor cursor = layout_cursor (stat_cache->layout);
  for (Item item; take_item (&cursor, &item);)
    {
      if (item.flags & ITEM_TOP)
        {
          in_copy = (item.flags & ITEM_PART_MASK) == PART_COPY;
          top_length = strlen (part_path (path, item.path, table, name, PART_COPY));
        }
      else if (item.flags & ITEM_DIRECTORY)
        g_string_append (g_string_append_c (g_string_truncate (path, top_length), '/'), item.path);
      if (in_copy && item.flags & ITEM_DIRECTORY)
        func (path->str, user_data);
    }
}
