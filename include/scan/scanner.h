/* What one thread needs to look at name after name. Each look overwrites the last one's results. */
#pragma once

#include "base/clock.h"
#include "format/file-names.h"
#include "model/segment-stats.h"
#include "scan/observation.h"
#include "scan/walk.h"

/* A metadata.properties of 5,000 columns has about 4 MB. */
#define TEXT_FILE_MAX_BYTES (64 << 20)

#define LEFTOVER_AGE_NS (3600 * SECOND_NS)

typedef struct
{
  ServerDirs *dirs;
  Walk *walk;
  Metadata *metadata;
  GString *text; /* the file last read, padded as properties.h asks */

  /* The name being looked at. */
  const char *table; /* NULL for an entry of a root */
  const char *name;
  Places places;
  gint64 started_ns;

  SegmentStats *stats; /* what a segment's info and problems are, as far as found */
  GPtrArray *problems; /* those that are no segment's own */
  gint64 expires_ns;   /* when age alone would add a problem */
  bool moved;          /* something changed while it was read */
  int transient_error; /* see errno_is_transient() */

  /* The copy that was read. */
  Top *copy;
  const Entry *files[N_SINGLE_ROLES]; /* each NULL if absent */
  Observation observation;
  GString *copy_path;
  GString *reason;    /* holds Observation.gap */
  GPtrArray *entries; /* of IndexMetadata: those of index_map that are local, by offset */
} Scanner;

/* @pulse is called as the work goes on. */
Scanner *scanner_new (ServerDirs *dirs, void (*pulse) (void));
void scanner_free (Scanner *scanner);

void scanner_begin (Scanner *scanner, const char *table, const char *name, const Places *places);

/* Returns: (transfer full): the full path of @entry, which is @top or under it. */
char *scanner_path (const Scanner *scanner, const Top *top, const Entry *entry);

/* Reads the regular file @entry into Scanner.text, without ever blocking on a FIFO or opening a
 * device. Fails with SEGSTAT_ERROR for what is not a file or too large. */
gboolean scanner_read (Scanner *scanner, const Top *top, const Entry *entry, gsize max_bytes,
                       GError **error);

/* Adds the failure to read or parse @entry to the segment's problems. */
void scanner_blame (Scanner *scanner, const Top *top, const Entry *entry, const GError *error);

/* Adds a problem that is no segment's own, once @touched_ns is @age_ns in the past. */
void scanner_report (Scanner *scanner, ProblemKind kind, const Top *top, const Entry *entry,
                     gint64 touched_ns, gint64 age_ns, const char *detail);

/* Charges @entry to the leftovers, and reports it once it is old. */
void scanner_add_leftover (Scanner *scanner, Top *top, const Entry *entry, const char *detail);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (Scanner, scanner_free)
