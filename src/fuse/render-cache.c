#include "render-cache.h"

#include <malloc.h>

#define LIFETIME (5 * G_TIME_SPAN_SECOND)

/* Unread files and half-read files have separate budgets. Otherwise `ls -lR` could push out a large
 * file that is being read, which would then be rendered again for each request. */
typedef enum
{
  UNREAD,
  HALF_READ,
  N_STAGES,
} Stage;

static const gsize budgets[N_STAGES] = { [UNREAD] = 2 << 20, [HALF_READ] = 256 << 20 };

typedef struct
{
  GList link;
  Stage stage;
  TreeNode *file;
  GBytes *bytes;
  gsize served;
  gint64 expires_at;
} Rendered;

struct RenderCache
{
  GMutex lock; /* guards what follows */
  GHashTable *by_file;
  GQueue queues[N_STAGES]; /* oldest first */
  gsize sizes[N_STAGES];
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
  g_queue_unlink (&cache->queues[rendered->stage], &rendered->link);
  cache->sizes[rendered->stage] -= g_bytes_get_size (rendered->bytes);
  return rendered;
}

/* The newest file is kept even if it is larger than the budget. */
static void
put (RenderCache *cache, Rendered *rendered)
{
  Stage stage = rendered->stage = rendered->served > 0 ? HALF_READ : UNREAD;
  GQueue *queue = &cache->queues[stage];
  cache->sizes[stage] += g_bytes_get_size (rendered->bytes);
  while (cache->sizes[stage] > budgets[stage] && queue->head != NULL)
    rendered_free (take (cache, queue->head->data));

  rendered->expires_at = g_get_monotonic_time () + LIFETIME;
  g_queue_push_tail_link (queue, &rendered->link);
  g_hash_table_insert (cache->by_file, rendered->file, rendered);
}

/* Takes @file out of its queue, or renders it with the lock released. */
static Rendered *
take_or_render (RenderCache *cache, TreeNode *file)
{
  Rendered *rendered = g_hash_table_lookup (cache->by_file, file);
  if (rendered != NULL)
    return take (cache, rendered);

  g_mutex_unlock (&cache->lock);
  GBytes *bytes = tree_node_render (file);
  g_mutex_lock (&cache->lock);

  Rendered *other = g_hash_table_lookup (cache->by_file, file);
  if (other != NULL)
    {
      g_bytes_unref (bytes);
      return take (cache, other);
    }
  rendered = g_new (Rendered, 1);
  *rendered = (Rendered){ .link.data = rendered, .file = tree_node_ref (file), .bytes = bytes };
  return rendered;
}

static void
drop_expired (RenderCache *cache, gint64 now)
{
  for (Stage stage = 0; stage < N_STAGES; stage++)
    for (Rendered *oldest;
         (oldest = g_queue_peek_head (&cache->queues[stage])) != NULL && oldest->expires_at <= now;)
      rendered_free (take (cache, oldest));
}

RenderCache *
render_cache_new (void)
{
  /* Otherwise glibc raises these to the largest block that was freed, and keeps such blocks. */
  mallopt (M_MMAP_THRESHOLD, 2 << 20);
  mallopt (M_TRIM_THRESHOLD, 2 << 20);

  RenderCache *cache = g_new0 (RenderCache, 1);
  cache->by_file = g_hash_table_new (NULL, NULL);
  return cache;
}

void
render_cache_free (RenderCache *cache)
{
  drop_expired (cache, G_MAXINT64);
  g_hash_table_unref (cache->by_file);
  g_free (cache);
}

void
render_cache_expire (RenderCache *cache)
{
  g_mutex_lock (&cache->lock);
  drop_expired (cache, g_get_monotonic_time ());
  g_mutex_unlock (&cache->lock);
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

  /* Once the kernel has read everything, its page cache answers. */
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
  if (rendered != NULL && rendered->stage == UNREAD)
    {
      bytes = g_bytes_ref (rendered->bytes);
      rendered_free (take (cache, rendered));
    }
  g_mutex_unlock (&cache->lock);
  return bytes;
}
