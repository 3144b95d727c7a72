/* What one segment's files state of its columns and indexes.
 *
 * One Metadata serves one thread for segment after segment. Its columns and indexes stay allocated,
 * so that a key of a properties file can point straight at what it sets; those that the present
 * segment has not mentioned are out of date and do not show. */
#pragma once

#include "base/intern.h"
#include "base/size.h"
#include "format/codec.h"
#include "format/properties.h"
#include "format/value-layout.h"

#define METADATA_MAX_COLUMNS 100000
#define METADATA_MAX_IDS_PER_COLUMN 64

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
  const PropertyKey *type_key; /* its dataType key */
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

typedef enum
{
  KEYS_METADATA,
  KEYS_INDEX_MAP,
  KEYS_STAR_TREE_MAP,
  N_KEY_TABLES
} KeyTableKind;

#define N_COLUMN_LISTS 5

/* A column list as last read: its text, and its columns. */
typedef struct
{
  GString *text;
  GPtrArray *columns;
} ColumnList;

typedef struct
{
  SegmentFields segment;
  ColumnMetadata *whole; /* owns the indexes that belong to no column */
  GPtrArray *columns;    /* of ColumnMetadata: those mentioned; by name once ordered */
  GPtrArray *indexes; /* of IndexMetadata, once ordered: by column and id, those of @whole last */
  GString *damage;    /* the first size that a file states and cannot be; or empty */

  /* For the readers. */
  guint generation;
  bool overfull; /* past a limit above */
  bool crowded;  /* with what only odd segments mentioned */
  guint largest_use;
  GHashTable *by_name;
  GPtrArray *last_order;
  KeyTable *key_tables[N_KEY_TABLES];
  ColumnList lists[N_COLUMN_LISTS];
  GString *scratch;
  ColumnFields blank_column; /* copying it is quicker than what GCC makes of a constant */
} Metadata;

Metadata *metadata_new (void);
void metadata_free (Metadata *metadata);

/* Forgets the last segment. */
void metadata_begin (Metadata *metadata);

/* Orders the columns and indexes, leaving out columns that are in no list and have no index. */
void metadata_order (Metadata *metadata);

/* NULL unless the present segment has mentioned the column. */
ColumnMetadata *metadata_find_column (const Metadata *metadata, const char *name);

/* The lasting place of a column or index, made if new. Past a limit they give a spare one, and set
 * @overfull. */
ColumnMetadata *metadata_ensure_column (Metadata *metadata, const char *name);
IndexMetadata *metadata_ensure_index (Metadata *metadata, ColumnMetadata *column, const char *id);

PropertyReader metadata_open (Metadata *metadata, KeyTableKind kind, KeyClassifier classify,
                              const char *text, gsize length);

/* Ends the reading of a file, and passes on why it failed if it did. */
bool metadata_close (Metadata *metadata, PropertyReader *reader, GError **error);

/* A size from a file; UNKNOWN, noted as damage in @file_name, if it cannot be one. */
gint64 metadata_read_bad_size (Metadata *metadata, const char *file_name, const Property *property);

static inline gint64
metadata_read_size (Metadata *metadata, const char *file_name, const Property *property)
{
  gint64 size;
  if (G_LIKELY (property_number (property, &size) && size >= 0 && size <= SIZE_LIMIT))
    return size;
  return metadata_read_bad_size (metadata, file_name, property);
}

void metadata_start_column (Metadata *metadata, ColumnMetadata *column);

/* Makes a column or index part of the present segment. */
static inline ColumnFields *
metadata_mention_column (Metadata *metadata, ColumnMetadata *column)
{
  if (G_UNLIKELY (column->generation != metadata->generation))
    metadata_start_column (metadata, column);
  return &column->fields;
}

static inline IndexFields *
metadata_mention_index (Metadata *metadata, IndexMetadata *index)
{
  if (index->generation != metadata->generation)
    {
      metadata_mention_column (metadata, index->column);
      index->generation = metadata->generation;
      index->fields = (IndexFields){
        .key = UNKNOWN, .offset = UNKNOWN, .entry_size = UNKNOWN, .local_size = UNKNOWN
      };
    }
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
