/* A lookup renders a file to learn its length. This cache keeps those bytes until the kernel has
 * read them. Any thread may call these. */
#pragma once

#include "tree/tree.h"

typedef struct RenderCache RenderCache;

RenderCache *render_cache_new (void);
void render_cache_free (RenderCache *cache);

/* Drops the bytes that nobody has read for a few seconds. */
void render_cache_expire (RenderCache *cache);

gsize render_cache_measure (RenderCache *cache, TreeNode *file);

/* Returns: (transfer full): up to @size bytes from @offset, and none past the end. */
GBytes *render_cache_read (RenderCache *cache, TreeNode *file, gsize offset, gsize size);

/* Returns: (transfer full) (nullable): all the bytes, if they are here and not being read. */
GBytes *render_cache_take (RenderCache *cache, TreeNode *file);
