/* Raw inotify: GFileMonitor would hide an overflow of the queue. Any thread may add watches, which
 * touches the disk; one thread reads the events. */
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef struct Watcher Watcher;

/* What a directory is watched for. The first two strings are interned. */
typedef struct
{
  const char *root;  /* NULL for a directory in or under a name */
  const char *table; /* NULL for a root, and for what is under a root's other entries */
  const char *name;  /* NULL for a root or a place */
} Watched;

/* @entry is the name in the directory, or NULL if the event is about the directory itself. A NULL
 * @watched says that events were lost. @mask has inotify's flags. */
typedef void (*WatchFunc) (const Watched *watched, const char *entry, guint32 mask,
                           gpointer user_data);

/* Roots and places are always watched; of the directories under names, the latest @budget. It
 * works, and watches nothing, if the kernel refuses. */
Watcher *watcher_new (guint budget);
void watcher_free (Watcher *watcher);

/* To poll; may be -1. */
int watcher_fd (const Watcher *watcher);
guint watcher_budget (const Watcher *watcher);

/* true if @path was not watched before and now is. */
bool watcher_add (Watcher *watcher, const char *path, const Watched *watched);

/* Handles some of the waiting events, without blocking. true if there may be many more. */
bool watcher_read (Watcher *watcher, WatchFunc func, gpointer user_data);

void watcher_count (Watcher *watcher, gint64 *out_watches, gint64 *out_failures);
