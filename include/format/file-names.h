/* Recognizes the files of a segment directory by name. Pinot defines the names in V1Constants and
 * in the IndexType classes. */
#pragma once

#include <glib.h>
#include <stdbool.h>

#define V3_DIRECTORY "v3"
#define CREATION_FILE "creation.meta"
#define PACKED_FILE "columns.psf"
#define STAR_TREE_FILE "star_tree_index"

/* The files of the multi-column text index have this in place of a column's name. */
#define MULTI_COLUMN_TEXT_NAME "multi_col_text_idx"

typedef enum
{
  ROLE_METADATA,
  ROLE_CREATION,
  ROLE_INDEX_MAP,
  ROLE_PACKED,
  ROLE_STAR_TREE,
  ROLE_STAR_TREE_MAP,
  N_SINGLE_ROLES, /* a directory has at most one file of each role above */
  ROLE_INDEX = N_SINGLE_ROLES,
  ROLE_ROW_ID_MAPPING,
  ROLE_UPSERT_STATE,
  ROLE_SCRATCH, /* a temporary file of work that is in progress or has crashed */
  ROLE_OTHER,
} FileRole;

/* A kind of file that holds one index of one column. */
typedef struct
{
  const char *suffix;
  guint8 suffix_length;
  const char *id;
  bool directory;
  bool beside;  /* V3 also keeps it as a separate file, beside columns.psf */
  bool mapping; /* it holds no index data, only the row ids of a text or vector index */
  bool raw;     /* a forward index without a dictionary */
  guint8 rank;  /* if one index has several files, Pinot reads the one with the highest rank */
} IndexFileKind;

/* Sets *@out_kind if the role is ROLE_INDEX or ROLE_ROW_ID_MAPPING. In that case, @name without its
 * suffix is the name of the column. */
FileRole file_role (const char *name, const IndexFileKind **out_kind);

/* Whether @kind is a forward index or a dictionary of a V1 or V2 segment. */
bool file_kind_holds_values (const IndexFileKind *kind);

/* Whether V3 keeps every index with this id in columns.psf. That is false for an unknown id. */
bool index_is_always_packed (const char *id);

/* Whether Lucene could open a directory with these files. */
bool lucene_files_are_complete (const char *const *names, guint n);

/* Whether @name, in a Lucene directory, is that of a file which is still being written. */
bool lucene_file_is_temporary (const char *name);
