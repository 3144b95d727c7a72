#include "render-cache.h"

#include <malloc.h>

#define LIFETIME (5 * G_TIME_SPAN_SECOND)

/* Files that were only measured and files that are half read have separate budgets, so that an
 * `ls -lR` cannot make the reader of a large file render it again for each request. */
typedef enum
{
  UNREAD,
  HALF_READ,
  N_SHELVES,
} CacheShelf;

static const gsize budgets[N_SHELVES] = { [UNREAD] = 2 << 20, [HALF_READ] = 256 << 20 };

typedef struct
{
  GList link;
  CacheShelf shelf;
  TreeNode *file;
  GBytes *bytes;
  gsize served;
  gint64 expires_at;
} Rendered;

struct RenderCache
{
  GThread *sweeper;
  GMutex lock; /* guards what follows */
  GCond wake;
  bool stopping;
  bool sweeper_idle;
  GHashTable *by_file;
  GQueue shelves[N_SHELVES]; /* oldest first */
  gsize sizes[N_SHELVES];
};

static void
rendered_free (Rendered *rendered)
{
  tree_node_unref (rendered->file);
  g_bytes_unref (rendered->bytes);
  g_free (rendered);
}

static Rendered *
take (RenderCache *cache, Rendered *rendered)
{
  g_hash_table_remove (cache->by_file, rendered->file);
  g_queue_unlink (&cache->shelves[rendered->shelf], &rendered->link);
  cache->sizes[rendered->shelf] -= g_bytes_get_size (rendered->bytes);
  return rendered;
}

/* The newest file stays whatever its size. */
static void
put (RenderCache *cache, Rendered *rendered)
{
  CacheShelf shelf = rendered->shelf = rendered->served > 0 ? HALF_READ : UNREAD;
  GQueue *queue = &cache->shelves[shelf];
  cache->sizes[shelf] += g_bytes_get_size (rendered->bytes);
  while (cache->sizes[shelf] > budgets[shelf] && queue->head != NULL)
    rendered_free (take (cache, queue->head->data));

  rendered->expires_at = g_get_monotonic_time () + LIFETIME;
  g_queue_push_tail_link (queue, &rendered->link);
  g_hash_table_insert (cache->by_file, rendered->file, rendered);
  if (cache->sweeper_idle)
    g_cond_signal (&cache->wake);
  cache->sweeper_idle = false;
}

/* Takes @file off its shelf, or renders it with the lock released. */
static Rendered *
take_or_render (RenderCache *cache, TreeNode *file)
{
  Rendered *rendered = g_hash_table_lookup (cache->by_file, file);
  if (rendered != NULL)
    return take (cache, rendered);

  g_mutex_unlock (&cache->lock);
  GBytes *bytes = tree_node_render (file);
  g_mutex_lock (&cache->lock);

  Rendered *rival = g_hash_table_lookup (cache->by_file, file);
  if (rival != NULL)
    {
      g_bytes_unref (bytes);
      return take (cache, rival);
    }
  rendered = g_new (Rendered, 1);
  *rendered = (Rendered){ .link.data = rendered, .file = tree_node_ref (file), .bytes = bytes };
  return rendered;
}

static void
drop_expired (RenderCache *cache, gint64 now)
{
  for (CacheShelf shelf = 0; shelf < N_SHELVES; shelf++)
    for (Rendered *oldest; (oldest = g_queue_peek_head (&cache->shelves[shelf])) != NULL
                           && oldest->expires_at <= now;)
      rendered_free (take (cache, oldest));
}

static gpointer
sweep (gpointer data)
{
  RenderCache *cache = data;
  g_mutex_lock (&cache->lock);
  while (!cache->stopping)
    {
      cache->sweeper_idle = g_hash_table_size (cache->by_file) == 0;
      if (cache->sweeper_idle)
        g_cond_wait (&cache->wake, &cache->lock);
      else
        g_cond_wait_until (&cache->wake, &cache->lock, g_get_monotonic_time () + LIFETIME / 4);
      drop_expired (cache, g_get_monotonic_time ());
    }
  g_mutex_unlock (&cache->lock);
  return NULL;
}

RenderCache *
render_cache_new (void)
{
  /* Left alone, glibc raises this to the largest block ever freed, and then keeps such blocks. */
  mallopt (M_MMAP_THRESHOLD, 2 << 20);
  mallopt (M_TRIM_THRESHOLD, 2 << 20);

  RenderCache *cache = g_new0 (RenderCache, 1);
  g_mutex_init (&cache->lock);
  g_cond_init (&cache->wake);
  cache->by_file = g_hash_table_new (NULL, NULL);
  cache->sweeper = g_thread_new ("render-cache", sweep, cache);
  return cache;
}

void
render_cache_free (RenderCache *cache)
{
  g_mutex_lock (&cache->lock);
  cache->stopping = true;
  g_cond_signal (&cache->wake);
  g_mutex_unlock (&cache->lock);
  g_thread_join (cache->sweeper);

  drop_expired (cache, G_MAXINT64);
  g_hash_table_unref (cache->by_file);
  g_cond_clear (&cache->wake);
  g_mutex_clear (&cache->lock);
  g_free (cache);
}

gsize
render_cache_measure (RenderCache *cache, TreeNode *file)
{
  g_mutex_lock (&cache->lock);
  Rendered *rendered = take_or_render (cache, file);
  gsize length = g_bytes_get_size (rendered->bytes);
  put (cache, rendered);
  g_mutex_unlock (&cache->lock);
  return length;
}

GBytes *
render_cache_read (RenderCache *cache, TreeNode *file, gsize offset, gsize size)
{
  g_mutex_lock (&cache->lock);
  Rendered *rendered = take_or_render (cache, file);
  gsize length = g_bytes_get_size (rendered->bytes);
  offset = MIN (offset, length);
  size = MIN (size, length - offset);
  GBytes *part = g_bytes_new_from_bytes (rendered->bytes, offset, size);

  /* The page cache answers from here on. */
  rendered->served += size;
  if (rendered->served >= length)
    rendered_free (rendered);
  else
    put (cache, rendered);
  g_mutex_unlock (&cache->lock);
  return part;
}

GBytes *
render_cache_take (RenderCache *cache, TreeNode *file)
{
  GBytes *bytes = NULL;
  g_mutex_lock (&cache->lock);
  Rendered *rendered = g_hash_table_lookup (cache->by_file, file);
  if (rendered != NULL && rendered->shelf == UNREAD)
    {
      bytes = g_bytes_ref (rendered->bytes);
      rendered_free (take (cache, rendered));
    }
  g_mutex_unlock (&cache->lock);
  return bytes;
}
