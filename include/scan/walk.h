/* The files under the parts of one name, as `du` would find them. One Walk serves one thread for
 * name after name. */
#pragma once

#include "format/file-names.h"
#include "model/usage.h"
#include "scan/server-dirs.h"

#include <sys/types.h>

/* Deeper directories are not entered. */
#define WALK_MAX_DEPTH 64

/* Deep enough for SEGMENT/v3/INDEX/FILE. Deeper or further entries count only in the totals. */
#define WALK_LISTED_DEPTH 3
#define WALK_MAX_LISTED 500000

typedef struct
{
  guint32 path; /* in Walk.text: below its top, which is "" */
  guint32 name;
  guint32 end; /* the position after its descendants */
  guint8 depth;
  bool directory;
  bool regular;
  bool followed; /* it is a symbolic link, and this describes what that points to */
  int error;     /* the errno value of its first failure or a descendant's */
  guint64 stamp;
  FileRole role;             /* by its name, at the depths where Pinot keeps a segment's files */
  const IndexFileKind *kind; /* for ROLE_INDEX */

  /* Of itself and its descendants. */
  Usage usage;
  gint64 changed_ns;  /* the newest ctime */
  gint64 modified_ns; /* the newest mtime of a regular file, or G_MININT64 if it has none */
  gint64 directory_modified_ns; /* the same of directories */
} Entry;

typedef struct
{
  guint place;
  Part part;
  guint32 entry;
  int fd; /* open if it is a directory */
  dev_t device;
  ino_t inode;
  int same_as; /* an earlier top that this is by another path, or -1; it then has no descendants */
  Usage buckets[N_BUCKETS];
} Top;

typedef struct
{
  Top tops[MAX_PLACES * N_PARTS];
  guint n_tops;
  Entry *entries;
  guint n_entries;
  guint capacity;
  GString *text;
  GString *path;
  bool unlisted; /* some entries count only in totals */
  void (*pulse) (void);
} Walk;

/* @pulse is called as the work goes on. */
Walk *walk_new (void (*pulse) (void));
void walk_free (Walk *walk);

/* Forgets the last name, and closes its directories. */
void walk_reset (Walk *walk);

/* Walks one part. NULL if it does not exist. Symbolic links are followed only where they stand for
 * a segment or one of its files. */
Top *walk_add (Walk *walk, ServerDirs *dirs, const Places *places, guint place, const char *table,
               const char *name, Part part);

static inline const Entry *
walk_top_entry (const Walk *walk, const Top *top)
{
  return &walk->entries[top->entry];
}

static inline const char *
walk_name (const Walk *walk, const Entry *entry)
{
  return walk->text->str + entry->name;
}

static inline const char *
walk_path (const Walk *walk, const Entry *entry)
{
  return walk->text->str + entry->path;
}

#define WALK_FOREACH_CHILD(child, walk, parent)                                                    \
  for (const Entry *(child) = (parent) + 1; (child) < (walk)->entries + (parent)->end;             \
       (child) = (walk)->entries + (child)->end)

/* NULL if there is none. */
const Entry *walk_find_child (const Walk *walk, const Entry *parent, const char *name);

/* Whether @top holds metadata where a segment does. */
bool walk_is_segment (const Walk *walk, const Top *top);

/* Counts the files of @entry, which is @top or under it, in @bucket. */
static inline void
walk_charge (Top *top, const Entry *entry, Bucket bucket)
{
  usage_add (&top->buckets[bucket], &entry->usage);
}

/* Whether a failure says only that there is no such directory. */
bool errno_is_absence (int error);

/* Whether a failure is the process's and will pass, rather than the disk's. */
bool errno_is_transient (int error);

/* What Entry.error means, in words. */
const char *walk_describe_error (int error);
