/* The files at and under one path on disk, as `du` would find them. A file tree is also the
 * SegmentFiles of a segment directory. One thread at a time may use it. */
#pragma once

#include "link-guard.h"
#include "segment/files.h"
#include "server-dirs-private.h"
#include "uncached-file.h"

#include <sys/stat.h>

/* The fingerprint changes when the file changes, or when another file takes its name. */
guint64 file_fingerprint (const struct stat *status);

/* Whether any further change will get a later ctime than @changed_ns, which was read after
 * @since_ns. File times are coarse, so a second change soon after the first may get the same. */
bool fingerprint_is_reliable (gint64 changed_ns, gint64 since_ns);

/* What is expected at the path. A symbolic link is followed only if its target is of that kind. */
typedef enum
{
  WALK_ANYTHING,
  WALK_SEGMENT,
  WALK_FILE,
} WalkKind;

typedef struct
{
  SegmentFiles files;
  char *path;
  int fd; /* open if it is a directory */
  dev_t device;
  ino_t inode;
  guint64 id;        /* differs for each new directory, even if the inode is used again */
  bool is_link;      /* the path itself is a symbolic link that was not followed */
  int link_error;    /* why the target of that link, or of one inside, cannot be reached; or 0 */
  bool has_unlisted; /* some entries count only in the totals */
  User user;         /* see guarded_open() */

  /* The caller may set these, to limit the rate at which index data is read. */
  BeforeReadFunc before_read;
  gpointer before_read_data;

  /* Reading its files sets these. */
  bool changed;        /* a file is no longer as the walk found it */
  int transient_error; /* see errno_is_transient() */

  GArray *entries;
  GStringChunk *names;
} FileTree;

/* Returns NULL if nothing is at @path. If @excluding is not NULL, the walk leaves out the
 * directories that it excludes. */
FileTree *file_tree_walk (const char *path, WalkKind kind, ServerDirs *excluding);
void file_tree_free (FileTree *tree);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (FileTree, file_tree_free)
