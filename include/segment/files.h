/* The files of one segment, wherever they are stored. This is all that the segment layer knows of
 * storage. A directory on disk implements it in scan/walk.h. */
#pragma once

#include "format/byte-source.h"
#include "format/file-names.h"
#include "model/usage.h"

/* Entries are listed down to SEGMENT/v3/INDEX/FILE. Deeper ones count only in the totals. */
#define FILES_LISTED_DEPTH 3
#define FILES_MAX_LISTED 500000

/* Deeper directories are not entered, and give FILE_ERROR_TOO_DEEP, which is no errno value. */
#define FILES_MAX_DEPTH 64
#define FILE_ERROR_TOO_DEEP (-1)

#define NO_TIME G_MININT64

/* A file or a directory. In an array of entries, a directory is followed by its descendants. */
typedef struct FileEntry
{
  const char *path; /* below the top entry, whose path is "" */
  const char *name;
  guint32 span; /* the number of entries that it and its descendants take */
  guint8 depth;
  bool directory;
  bool regular;
  bool followed;             /* it is a symbolic link, and this entry describes the link's target */
  int error;                 /* the errno value of its first failure, or of a descendant's */
  guint64 fingerprint;       /* changes when the file does */
  FileRole role;             /* by its name, at the depths where Pinot keeps a segment's files */
  const IndexFileKind *kind; /* for ROLE_INDEX and ROLE_ROW_ID_MAPPING */

  /* These cover the entry and its descendants. Each time is the newest, or NO_TIME. */
  Usage usage;
  gint64 changed_ns;            /* ctime */
  gint64 modified_ns;           /* mtime of regular files */
  gint64 directory_modified_ns; /* mtime of directories */
} FileEntry;

#define FOREACH_CHILD(child, parent)                                                               \
  for (const FileEntry *(child) = (parent) + 1; (child) < (parent) + (parent)->span;               \
       (child) += (child)->span)

typedef struct SegmentFiles SegmentFiles;

struct SegmentFiles
{
  const FileEntry *top; /* the segment's directory, followed by all that is in it */
  const char *path;     /* of that directory, for messages */

  /* Reads a small regular file into @buffer, which has room for one byte more than its size.
   * Returns the length, or -1. */
  gssize (*read) (SegmentFiles *files, const FileEntry *file, char *buffer, GError **error);

  /* Opens a regular file that holds index data. */
  ByteSource *(*open) (SegmentFiles *files, const FileEntry *file, GError **error);

  /* Whether what was read from @file can be trusted, because it is still as it was listed. */
  bool (*is_unchanged) (SegmentFiles *files, const FileEntry *file);
};

/* These help an implementation to build its entries. The first returns one that is still empty. */
FileEntry file_entry_at_depth (guint depth);
void file_entry_fail (FileEntry *entry, int error);
void file_entry_add_child (FileEntry *parent, const FileEntry *child);

/* Returns NULL if there is no such child. */
const FileEntry *file_find_child (const FileEntry *parent, const char *name);

/* Whether @top has a metadata file where a segment has it. */
bool file_is_segment (const FileEntry *top);

/* The newest mtime of anything in @entry. */
static inline gint64
file_touched_ns (const FileEntry *entry)
{
  return MAX (entry->modified_ns, entry->directory_modified_ns);
}

/* What FileEntry.error means, in words. */
const char *file_describe_error (int error);

/* Returns: (transfer full): the whole path of @entry, for a message. */
char *files_path (const SegmentFiles *files, const FileEntry *entry);

/* Replaces @text by the file, padded as properties.h asks. The error is a SEGSTAT_ERROR if the
 * entry is not a regular file or is too large. */
bool files_read_text (SegmentFiles *files, const FileEntry *file, gsize max_bytes, GString *text,
                      GError **error);
