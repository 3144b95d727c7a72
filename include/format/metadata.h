/* What the files of one segment say about its columns and indexes.
 *
 * One thread reuses one Metadata for many segments. Columns and indexes stay allocated between
 * segments, so that each cached key can point directly at the struct that it sets. A column or
 * index belongs to the current segment only if its @generation equals that of the Metadata. */
#pragma once

#include "base/intern.h"
#include "base/size.h"
#include "format/codec.h"
#include "format/value-layout.h"

/* The text that is given to a parser must be followed by this many NUL bytes. */
#define PROPERTIES_PADDING 16

/* Each entry of columns.psf starts with these bytes. They are included in the entry's size. */
#define PACKED_MARKER "\xde\xad\xbe\xef\xde\xaf\xbe\xad"
#define PACKED_MARKER_SIZE 8

typedef struct ColumnMetadata ColumnMetadata;
typedef struct IndexMetadata IndexMetadata;

typedef struct
{
  gint64 key;        /* its indexSizeInBytes key; this and the next two may be UNKNOWN */
  gint64 offset;     /* in index_map */
  gint64 entry_size; /* in index_map */
  guint8 seen;       /* SEEN_ bits that say which of these three were read */

  /* The segment layer fills in the rest from the copy's files. */
  guint8 rank;                  /* of @file, among several files for one index */
  bool fragment;                /* the local bytes seem to be only a part of the index */
  bool required;                /* the metadata says that it must exist */
  bool has_remains;             /* its mapping file or a broken link to it is here */
  gint64 local_size;            /* of the bytes that are here, or UNKNOWN */
  gint64 built_at;              /* for a directory, its newest file's mtime in nanoseconds */
  const struct FileEntry *file; /* NULL unless it has a file or directory of its own */
} IndexFields;

struct IndexMetadata
{
  guint generation;
  IndexFields fields;
  ColumnMetadata *column;
  IndexMetadata *next; /* the column's next index, in order of id */
  const char *id;      /* interned by metadata_order() */
  bool id_interned;
};

typedef struct
{
  guint32 seen;   /* a bit for each of its keys that was read */
  bool listed;    /* it is in one of the segment's column lists */
  bool described; /* it has a dataType */
  bool complex;
  bool has_dictionary;
  bool auto_generated;
  bool encoding_stated;
  bool encoding_in_doubt; /* the metadata says "raw", but that may be out of date */
  Codec key_codec;
  gint64 stated_cardinality; /* G_MININT64 if absent */
  gint64 max_values;
  gint64 entry_length;     /* lengthOfEachEntry; this and the next three may be UNKNOWN */
  gint64 max_value_length; /* the length of maxValue; its text is customer data and is not kept */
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
  const char *data_type; /* interned; this and the next may be from an earlier segment */
  StoredType stored_type;
  IndexMetadata *indexes;
  guint n_ids;
  const char *name; /* interned by metadata_order(); NULL for Metadata.whole */
  char text[];      /* the name, also before it is interned */
};

typedef struct
{
  guint32 seen;
  guint8 version;
  gint64 rows;
  gint64 start_ms; /* this and the next are G_MININT64 if absent */
  gint64 end_ms;
  gint64 star_trees;
  bool multi_column_text;
  bool stamped; /* `segstat stamp` wrote its size keys, so Pinot does not update them */
  bool ends_in_newline;
} SegmentFields;

typedef struct
{
  SegmentFields segment;
  ColumnMetadata *whole; /* owns the indexes that belong to no column */
  GPtrArray *columns;    /* of ColumnMetadata; metadata_order() sorts them by name */
  GPtrArray *indexes;    /* of IndexMetadata; metadata_order() fills it */
  GString *damage;       /* a message about the first invalid size in a file, or empty */
  guint generation;      /* changes for each segment */
  struct MetadataCache *cache;
} Metadata;

Metadata *metadata_new (void);
void metadata_free (Metadata *metadata);

/* Starts a new segment, and forgets the previous one. */
void metadata_begin (Metadata *metadata);

/* Sorts the columns by name, and drops those that are in no column list and have no index. Lists
 * the indexes by column and id, with those of @whole last. */
void metadata_order (Metadata *metadata);

/* Returns NULL unless the files of the current segment mention the column. */
ColumnMetadata *metadata_find_column (const Metadata *metadata, const char *name);

/* Finds or creates an index, but does not add it to the current segment. If the column has too many
 * indexes, it returns one of the others. */
IndexMetadata *metadata_ensure_index (Metadata *metadata, ColumnMetadata *column, const char *id);

void metadata_start_index (Metadata *metadata, IndexMetadata *index);

/* Adds the index to the current segment, unless it is there already. */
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
