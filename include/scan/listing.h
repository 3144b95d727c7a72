/* Lists the names in a root or in a table directory. */
#pragma once

#include "scan/server-dirs.h"
#include "scan/watcher.h"

#include <sys/stat.h>

/* In the listing of a root, a table directory has this value instead of a Suffix. */
#define LISTED_TABLE N_SUFFIXES

/* The error for a directory that is a symbolic link whose target does not exist. */
#define LISTING_DANGLING ENOLINK

typedef struct
{
  int error; /* an errno value, or 0 */
  struct stat status;
  guint64 fingerprint; /* 0 if it cannot be relied on */
  gint64 taken_ns;     /* the wall clock time when the listing began */

  /* Each entry is one byte that holds a Suffix, followed by a name. The entries are sorted by name,
   * and some may appear twice. The array is NULL after an error, and if the fingerprint equals the
   * known one. */
  GPtrArray *entries;
  GStringChunk *names;
} Listing;

/* Lists a table directory, or a root if @table is NULL. If @watcher is not NULL, the directory is
 * watched before it is listed, so that no change is missed. */
void listing_take (Listing *listing, ServerDirs *dirs, const char *root, const char *table,
                   guint64 known_fingerprint, Watcher *watcher);
void listing_clear (Listing *listing);
