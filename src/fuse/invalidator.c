/* The kernel answers ENOENT to a notification about something that it has not cached. Either it
 * has just dropped the node, and its FORGET is on the way; or our answer to a lookup has yet to
 * reach the caller, who will then cache the old version after all. So a notification is repeated
 * until it lands or the node is forgotten: for a moment, and after that with each edition. */
#include "invalidator.h"

#include <errno.h>

#define FIRST_PAUSE (G_TIME_SPAN_MILLISECOND / 10)
#define LAST_PAUSE (50 * G_TIME_SPAN_MILLISECOND)
#define RENDER_TIMEOUT (G_TIME_SPAN_SECOND / 2)

struct Invalidator
{
  struct fuse_session *session;
  NodeTable *nodes;
  GArray *overdue; /* of Invalidation */
  gint64 render_deadline;
};

Invalidator *
invalidator_new (struct fuse_session *session, NodeTable *nodes)
{
  Invalidator *invalidator = g_new (Invalidator, 1);
  *invalidator =
      (Invalidator){ session, nodes, g_array_new (FALSE, FALSE, sizeof (Invalidation)), 0 };
  return invalidator;
}

static int
notify (struct fuse_session *session, const Invalidation *stale)
{
  if (stale->name == NULL)
    return fuse_lowlevel_notify_inval_inode (session, stale->id, 0, 0);
  return fuse_lowlevel_notify_inval_entry (session, stale->parent, stale->name,
                                           strlen (stale->name));
}

/* The kernel would wait for such a lookup too, but would hold up the directory's other lookups
 * meanwhile, and not even SIGKILL would end the wait. */
static void
wait_for_renders (const Invalidator *invalidator, const Invalidation *stale)
{
  while (node_table_is_rendering_beside (invalidator->nodes, stale)
         && g_get_monotonic_time () < invalidator->render_deadline)
    g_usleep (FIRST_PAUSE);
}

/* Leaves in @all those that must be tried again. */
static void
notify_once (Invalidator *invalidator, GArray *all)
{
  guint kept = 0;
  for (guint i = 0; i < all->len; i++)
    {
      const Invalidation *stale = &g_array_index (all, Invalidation, i);
      wait_for_renders (invalidator, stale);
      if (!node_table_is_forgotten (invalidator->nodes, stale)
          && notify (invalidator->session, stale) == -ENOENT)
        g_array_index (all, Invalidation, kept++) = *stale;
      else
        node_table_release (invalidator->nodes, stale);
    }
  g_array_set_size (all, kept);
}

/* Empties @all. */
static void
notify_with_retries (Invalidator *invalidator, GArray *all)
{
  notify_once (invalidator, all);
  for (gulong pause = FIRST_PAUSE; all->len > 0 && pause <= LAST_PAUSE; pause *= 2)
    {
      g_usleep (pause);
      notify_once (invalidator, all);
    }
  g_array_append_vals (invalidator->overdue, all->data, all->len);
  g_array_set_size (all, 0);
}

void
invalidator_publish (Invalidator *invalidator, Edition *edition)
{
  g_autoptr (GArray) stale = g_array_new (FALSE, FALSE, sizeof (Invalidation));
  invalidator->render_deadline = g_get_monotonic_time () + RENDER_TIMEOUT;
  notify_once (invalidator, invalidator->overdue);
  node_table_publish (invalidator->nodes, edition, stale);
  notify_with_retries (invalidator, stale);
  node_table_publish_status (invalidator->nodes, stale);
  notify_with_retries (invalidator, stale);
}

void
invalidator_free (Invalidator *invalidator)
{
  for (guint i = 0; i < invalidator->overdue->len; i++)
    node_table_release (invalidator->nodes, &g_array_index (invalidator->overdue, Invalidation, i));
  g_array_unref (invalidator->overdue);
  g_free (invalidator);
}
