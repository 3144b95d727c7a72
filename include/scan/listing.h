/* The names in a root or in a table directory. */
#pragma once

#include "scan/server-dirs.h"
#include "scan/watcher.h"

#include <sys/stat.h>

/* In the entries of a root, this stands in place of the suffix for a table's directory. */
#define LISTED_TABLE N_SUFFIXES

/* The error for a directory that is a symbolic link whose target does not exist. */
#define LISTING_DANGLING ENOLINK

typedef struct
{
  int error; /* an errno value, or 0 */
  struct stat status;
  guint64 fingerprint; /* 0 if it cannot be relied on */
  gint64 taken_ns;     /* the wall clock as the listing began */

  /* Each entry is a Suffix in one byte, followed by a name. They are sorted by name, and some may
   * be there twice. It is NULL on an error, and if the fingerprint is the known one. */
  GPtrArray *entries;
  GStringChunk *names;
} Listing;

/* Lists a table directory, or a root if @table is NULL. If @watcher is not NULL, the directory is
 * watched first, so that no change falls between the two. */
void listing_take (Listing *listing, ServerDirs *dirs, const char *root, const char *table,
                   guint64 known_fingerprint, Watcher *watcher);
void listing_clear (Listing *listing);
