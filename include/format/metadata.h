/* What one segment's files state of its columns and indexes.
 *
 * One Metadata serves one thread for segment after segment. Its columns and indexes stay allocated,
 * so that a key of a properties file can point straight at what it sets; those that the present
 * segment has not mentioned are out of date and do not show. */
#pragma once

#include "base/intern.h"
#include "base/size.h"
#include "format/codec.h"
#include "format/value-layout.h"

/* Text to be read must be followed by this many NUL bytes. */
#define PROPERTIES_PADDING 16

/* The bytes before each entry of columns.psf, which count in its size. */
#define PACKED_MARKER "\xde\xad\xbe\xef\xde\xaf\xbe\xad"
#define PACKED_MARKER_SIZE 8

typedef struct ColumnMetadata ColumnMetadata;
typedef struct IndexMetadata IndexMetadata;

typedef struct
{
  gint64 key;        /* its indexSizeInBytes key, or UNKNOWN, as are the next two */
  gint64 offset;     /* in index_map */
  gint64 entry_size; /* in index_map */
  guint8 seen;       /* which of these three were read */

  /* The segment layer fills in the rest from the copy's files. */
  guint8 rank;                  /* of @file, among several files for one index */
  bool fragment;                /* the local bytes look like only a part of the index */
  bool required;                /* the metadata says that it must exist */
  bool has_remains;             /* its mapping file is here, or a link that leads nowhere */
  gint64 local_size;            /* of the bytes that are here, or UNKNOWN */
  gint64 built_at;              /* for a directory, its newest file's mtime in nanoseconds */
  const struct FileEntry *file; /* NULL unless it has a file or directory of its own */
} IndexFields;

struct IndexMetadata
{
  guint generation;
  IndexFields fields;
  ColumnMetadata *column;
  IndexMetadata *next; /* in the column, by id */
  const char *id;      /* interned once the metadata are ordered */
  bool id_interned;
};

typedef struct
{
  guint32 seen; /* which of its keys were read */
  bool listed;
  bool described; /* it has a dataType */
  bool complex;
  bool has_dictionary;
  bool auto_generated;
  bool encoding_stated;
  bool encoding_in_doubt; /* the metadata says "raw", which may be out of date */
  Codec key_codec;
  gint64 stated_cardinality; /* G_MININT64 if absent */
  gint64 max_values;
  gint64 entry_length;     /* lengthOfEachEntry, or UNKNOWN, as are the next three */
  gint64 max_value_length; /* of maxValue, whose text is customer data and is not kept */
  gint64 raw_value_key;
  gint64 dictionary_value_key;
  gint64 pinot_length;
  ValueLayout layout;
  const struct PropertyKey *type_key; /* its dataType key */
} ColumnFields;

struct ColumnMetadata
{
  guint generation;
  ColumnFields fields;
  const char *data_type; /* interned; the latest that any segment stated, as is the next */
  StoredType stored_type;
  IndexMetadata *indexes;
  guint n_ids;
  const char *name; /* interned once the metadata are ordered; NULL for the segment as a whole */
  char text[];      /* the name */
};

typedef struct
{
  guint32 seen;
  guint8 version;
  gint64 rows;
  gint64 start_ms; /* G_MININT64 if absent, as is the next */
  gint64 end_ms;
  gint64 star_trees;
  bool multi_column_text;
  bool stamped; /* its size keys are from `segstat stamp`, so Pinot does not maintain them */
  bool ends_in_newline;
} SegmentFields;

typedef struct
{
  SegmentFields segment;
  ColumnMetadata *whole; /* owns the indexes that belong to no column */
  GPtrArray *columns;    /* of ColumnMetadata: those mentioned; by name once ordered */
  GPtrArray *indexes; /* of IndexMetadata, once ordered: by column and id, those of @whole last */
  GString *damage;    /* the first size that a file states and cannot be; or empty */
  guint generation;
  struct MetadataCache *cache;
} Metadata;

Metadata *metadata_new (void);
void metadata_free (Metadata *metadata);

/* Forgets the last segment. */
void metadata_begin (Metadata *metadata);

/* Orders the columns and indexes, leaving out columns that are in no list and have no index. */
void metadata_order (Metadata *metadata);

/* NULL unless the present segment has mentioned the column. */
ColumnMetadata *metadata_find_column (const Metadata *metadata, const char *name);

/* The lasting place */
IndexMetadata *metadata_ensure_index (Metadata *metadata, ColumnMetadata *column, const char *id);

void metadata_start_index (Metadata *metadata, IndexMetadata *index);

/* Makes an index part of the present segment. */
static inline IndexFields *
metadata_mention_index (Metadata *metadata, IndexMetadata *index)
{
  if (index->generation != metadata->generation)
    metadata_start_index (metadata, index);
  return &index->fields;
}

/* Bits of IndexFields.seen. */
enum
{
  SEEN_KEY = 1,
  SEEN_OFFSET = 2,
  SEEN_SIZE = 4,
};

static inline bool
index_has_entry (const IndexFields *index)
{
  return index->seen & (SEEN_OFFSET | SEEN_SIZE);
}

G_DEFINE_AUTOPTR_CLEANUP_FUNC (Metadata, metadata_free)
