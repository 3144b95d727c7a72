/* What one look at one copy of a segment shows, before any memory is brought to it. */
#pragma once

#include "format/metadata.h"

typedef struct
{
  const Metadata *metadata; /* ordered, with the local sizes */
  const char *path;         /* of the segment directory */
  const char *gap;          /* the first proof that the copy is partial, or NULL */
  const char *mark;         /* a sign of work in progress, or NULL */
  bool has_stub;            /* an entry or a file of size 0 stands for an index that is elsewhere */
  bool map_agrees;   /* index_map and columns.psf both exist, and the entries cover the file */
  bool map_is_fresh; /* index_map has no original column's forward index */
  gint64 uncovered;  /* bytes of columns.psf that belong to no local entry */
} Observation;

static inline bool
index_has_entry (const IndexFields *index)
{
  return index->seen & (SEEN_OFFSET | SEEN_SIZE);
}
