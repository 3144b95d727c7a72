/* Reading one copy of a segment: a function from its files to what they show. An observation uses
 * no memory of earlier readings. The refresh rule adds that. */
#pragma once

#include "format/metadata.h"
#include "model/segment-stats.h"
#include "segment/files.h"

/* The buffers and parser caches that one thread reuses for segment after segment. */
typedef struct SegmentReader SegmentReader;

SegmentReader *segment_reader_new (void);
void segment_reader_free (SegmentReader *reader);

/* A file in the copy that Pinot does not use. */
typedef struct
{
  const FileEntry *entry;
  const char *detail;
} UnusedFile;

typedef struct
{
  SegmentFiles *files;
  const FileEntry *single[N_SINGLE_ROLES]; /* each is NULL if the copy lacks that file */
  const FileEntry *content;                /* the directory whose files Pinot sums */
  const GString *metadata_text;
  Metadata *metadata; /* ordered, with the local sizes; NULL if the copy cannot be read */

  SegmentInfo info;
  GPtrArray *problems;
  Usage usage[N_BUCKETS];
  GArray *unused; /* of UnusedFile; NULL if there are none */

  const char *mark;  /* a sign of work in progress, or NULL */
  char *gap;         /* the first proof that the copy is partial, or NULL */
  bool has_stub;     /* an entry or a file of size 0 stands for an index that is elsewhere */
  bool map_agrees;   /* index_map has every required entry, and they cover columns.psf exactly */
  bool map_is_fresh; /* index_map has no original column's forward index */
  gint64 uncovered;  /* the bytes of columns.psf that belong to no local entry */
} Observation;

/* @identity gives the server, table, name, tier and compression mode. The result borrows from
 * @files, and from @reader until that reads another segment. */
Observation *segment_observe (SegmentReader *reader, SegmentFiles *files,
                              const SegmentInfo *identity);
void observation_free (Observation *observation);

/* Whether nothing in the copy proves that it is partial. */
static inline bool
observation_looks_whole (const Observation *observation)
{
  return observation->gap == NULL && !observation->has_stub;
}

/* Returns: (transfer full): the problem of the segment @info that @file could not be read or
 * parsed. */
Problem *problem_of_file (const SegmentInfo *info, const SegmentFiles *files, const FileEntry *file,
                          const GError *error);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (SegmentReader, segment_reader_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC (Observation, observation_free)
