/* What a file in a segment directory is, by its name (V1Constants, the IndexType classes). */
#pragma once

#include <glib.h>
#include <stdbool.h>

#define V3_DIRECTORY "v3"
#define CREATION_FILE "creation.meta"
#define PACKED_FILE "columns.psf"
#define STAR_TREE_FILE "star_tree_index"

/* The multi-column text index is named like that of a column. */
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
  ROLE_SCRATCH, /* left only by work in progress, or a crash in it */
  ROLE_OTHER,
} FileRole;

/* A kind of file that holds one index of one column. */
typedef struct
{
  const char *suffix;
  guint8 suffix_length;
  const char *id;
  bool directory;
  bool beside;  /* V3 keeps it as a file of its own too */
  bool mapping; /* it holds no index data, only the row ids of a text or vector index */
  bool raw;     /* a forward index without a dictionary */
  guint8 rank;  /* of several for one index, Pinot reads the highest */
} IndexFileKind;

/* *@out_kind is set for ROLE_INDEX and ROLE_ROW_ID_MAPPING. The name without its suffix is then the
 * column's. */
FileRole file_role (const char *name, const IndexFileKind **out_kind);

/* Whether it is a forward index or a dictionary of V1 or V2. */
bool file_kind_holds_values (const IndexFileKind *kind);

/* Whether V3 keeps every index with this id in columns.psf. That is false for an unknown id. */
bool index_is_always_packed (const char *id);

/* Whether Lucene could open a directory with these files. */
bool lucene_files_are_complete (const char *const *names, guint n);
