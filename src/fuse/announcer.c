/* The kernel answers ENOENT to a notification about something that it has not cached. Either it
 * has just dropped the node, and its FORGET is on the way; or our answer to a lookup has yet to
 * reach the caller, who will then cache the old version after all. So a notification is repeated
 * until it lands or the node is forgotten: for a moment, and after that with each edition. */
#include "announcer.h"

#include <errno.h>

#define FIRST_PAUSE (G_TIME_SPAN_MILLISECOND / 10)
#define LAST_PAUSE (50 * G_TIME_SPAN_MILLISECOND)
#define RENDER_PATIENCE (G_TIME_SPAN_SECOND / 2)

struct Announcer
{
  struct fuse_session *session;
  NodeTable *nodes;
  GArray *overdue; /* of Stale */
  gint64 render_deadline;
};

Announcer *
announcer_new (struct fuse_session *session, NodeTable *nodes)
{
  Announcer *announcer = g_new (Announcer, 1);
  *announcer = (Announcer){ session, nodes, g_array_new (FALSE, FALSE, sizeof (Stale)), 0 };
  return announcer;
}

static int
notify (struct fuse_session *session, const Stale *stale)
{
  if (stale->name == NULL)
    return fuse_lowlevel_notify_inval_inode (session, stale->id, 0, 0);
  return fuse_lowlevel_notify_inval_entry (session, stale->parent, stale->name,
                                           strlen (stale->name));
}

/* The kernel would wait for such a lookup too, but would hold up the directory's other lookups
 * meanwhile, and not even SIGKILL would end the wait. */
static void
wait_for_renders (const Announcer *announcer, const Stale *stale)
{
  while (node_table_is_rendering_beside (announcer->nodes, stale)
         && g_get_monotonic_time () < announcer->render_deadline)
    g_usleep (FIRST_PAUSE);
}

/* Leaves in @all those that must be tried again. */
static void
notify_once (Announcer *announcer, GArray *all)
{
  guint kept = 0;
  for (guint i = 0; i < all->len; i++)
    {
      const Stale *stale = &g_array_index (all, Stale, i);
      wait_for_renders (announcer, stale);
      if (!node_table_is_forgotten (announcer->nodes, stale)
          && notify (announcer->session, stale) == -ENOENT)
        g_array_index (all, Stale, kept++) = *stale;
      else
        node_table_release (announcer->nodes, stale);
    }
  g_array_set_size (all, kept);
}

/* Empties @all. */
static void
notify_patiently (Announcer *announcer, GArray *all)
{
  notify_once (announcer, all);
  for (gulong pause = FIRST_PAUSE; all->len > 0 && pause <= LAST_PAUSE; pause *= 2)
    {
      g_usleep (pause);
      notify_once (announcer, all);
    }
  g_array_append_vals (announcer->overdue, all->data, all->len);
  g_array_set_size (all, 0);
}

void
announcer_publish (Announcer *announcer, Edition *edition)
{
  g_autoptr (GArray) stale = g_array_new (FALSE, FALSE, sizeof (Stale));
  announcer->render_deadline = g_get_monotonic_time () + RENDER_PATIENCE;
  notify_once (announcer, announcer->overdue);
  node_table_publish (announcer->nodes, edition, stale);
  notify_patiently (announcer, stale);
  node_table_publish_status (announcer->nodes, stale);
  notify_patiently (announcer, stale);
}

void
announcer_free (Announcer *announcer)
{
  for (guint i = 0; i < announcer->overdue->len; i++)
    node_table_release (announcer->nodes, &g_array_index (announcer->overdue, Stale, i));
  g_array_unref (announcer->overdue);
  g_free (announcer);
}
