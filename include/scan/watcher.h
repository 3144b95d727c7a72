/* Uses inotify directly, because GFileMonitor would hide an overflow of the event queue. Any thread
 * may add watches, which accesses the disk. One thread reads the events. */
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef struct Watcher Watcher;

/* Says which directory a watch is on. The first two strings are interned. */
typedef struct
{
  const char *root;  /* NULL for a directory that belongs to a name in a table */
  const char *table; /* NULL for a root, and for what is under a root's other entries */
  const char *name;  /* NULL for a root or a table directory */
} Watched;

/* @entry is the name in the directory, or NULL if the event is about the directory itself. A NULL
 * @watched says that events were lost. @mask has inotify's flags. */
typedef void (*WatchFunc) (const Watched *watched, const char *entry, guint32 mask,
                           gpointer user_data);

/* Roots and table directories are always watched. Of the directories that belong to names, only the
 * latest @budget are. If the kernel refuses inotify, the watcher watches nothing. */
Watcher *watcher_new (guint budget);
void watcher_free (Watcher *watcher);

/* Returns the descriptor to poll, which may be -1. */
int watcher_fd (const Watcher *watcher);
guint watcher_budget (const Watcher *watcher);

/* Returns true if this call added a new watch. */
bool watcher_add (Watcher *watcher, const char *path, const Watched *watched);

/* Handles some of the waiting events, without blocking. Returns true if many more may wait. */
bool watcher_read (Watcher *watcher, WatchFunc func, gpointer user_data);

void watcher_count (Watcher *watcher, gint64 *out_watches, gint64 *out_failures);
