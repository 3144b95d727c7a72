/* The names in a root or in a place. */
#pragma once

#include "scan/server-dirs.h"

#include <sys/stat.h>

/* Differs once a file or directory has changed, or another has taken its name. */
guint64 file_fingerprint (const struct stat *status);

/* Whether a later change is sure to give a later ctime than @changed_ns, which was seen after
 * @since_ns. */
bool fingerprint_is_reliable (gint64 changed_ns, gint64 since_ns);

/* In PlaceListing.entries of a root, for a table's directory. */
#define LISTED_TABLE N_PARTS

typedef struct
{
  int error; /* an errno value, or 0 */
  struct stat status;
  guint64 stamp;    /* 0 if it cannot be relied on */
  gint64 taken_ns;  /* the wall clock as it began */
  GString *entries; /* each a Part in a byte, then a terminated name; some may be there twice. NULL
                       on an error, and if the stamp is the known one. */
} PlaceListing;

/* Lists a place, or with a NULL @table a root. @pulse is called as the work goes on. */
void listing_take (PlaceListing *listing, const char *root, const char *table, guint64 known_stamp,
                   void (*pulse) (void));
