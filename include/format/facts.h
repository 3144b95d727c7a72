/* What one segment's files state of its columns and indexes.
 *
 * One Facts serves one thread for segment after segment. Its columns and indexes stay allocated, so
 * that a key of a properties file can point straight at what it sets; those that the present
 * segment has not mentioned are out of date and do not show. */
#pragma once

#include "base/intern.h"
#include "base/size.h"
#include "format/properties.h"
#include "format/value-size.h"

#define FACTS_MAX_COLUMNS 100000
#define FACTS_MAX_IDS_PER_COLUMN 64

/* The bytes before each entry of columns.psf, which count in its size. */
#define PACKED_MARKER "\xde\xad\xbe\xef\xde\xaf\xbe\xad"
#define PACKED_MARKER_SIZE 8

typedef struct ColumnFacts ColumnFacts;
typedef struct IndexFacts IndexFacts;

typedef struct
{
  gint64 key;        /* its indexSizeInBytes key, or UNKNOWN, as are the next three */
  gint64 offset;     /* in index_map */
  gint64 entry_size; /* in index_map */
  gint64 local_size; /* of the bytes that are here */
  gint64 built_at;   /* for a directory, its newest file's mtime in nanoseconds */
  const char *file;  /* if it is not packed: its path in the segment directory */
  guint8 rank;       /* of that file, among several for one index */
  guint8 seen;       /* which of its keys were read */
  bool fragment;     /* the local bytes look like only a part of it */
  bool required;     /* the metadata says that it must exist */
} IndexState;

struct IndexFacts
{
  guint generation;
  IndexState now;
  ColumnFacts *column;
  IndexFacts *next; /* in the column, by id */
  const char *id;   /* interned once the facts are ordered */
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
} ColumnState;

struct ColumnFacts
{
  guint generation;
  ColumnState now;
  const char *data_type; /* interned; the latest that any segment stated, as is the next */
  StoredType stored_type;
  IndexFacts *indexes;
  guint n_ids;
  const char *name; /* interned once the facts are ordered; NULL for the segment as a whole */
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
  bool ends_in_newline;
} SegmentState;

typedef enum
{
  DIALECT_METADATA,
  DIALECT_INDEX_MAP,
  DIALECT_STAR_TREE_MAP,
  N_DIALECTS
} DialectKind;

#define N_COLUMN_LISTS 5

/* A column list as last read: its text, and its columns. */
typedef struct
{
  GString *text;
  GPtrArray *columns;
} ColumnList;

typedef struct
{
  SegmentState segment;
  ColumnFacts *whole; /* owns the indexes that belong to no column */
  GPtrArray *columns; /* of ColumnFacts: those mentioned; by name once ordered */
  GPtrArray *indexes; /* of IndexFacts, once ordered: by column and id, those of @whole last */
  GString *damage;    /* the first size that a file states and cannot be; or empty */

  /* For the readers. */
  guint generation;
  bool overfull; /* past a limit above */
  bool crowded;  /* with what only odd segments mentioned */
  guint largest_use;
  GHashTable *by_name;
  GPtrArray *last_order;
  Dialect *dialects[N_DIALECTS];
  ColumnList lists[N_COLUMN_LISTS];
  GString *scratch;
  ColumnState blank_column; /* copying it is quicker than what GCC makes of a constant */
} Facts;

Facts *facts_new (void);
void facts_free (Facts *facts);

/* Forgets the last segment. */
void facts_begin (Facts *facts);

/* Orders the columns and indexes, leaving out columns that are in no list and have no index. */
void facts_order (Facts *facts);

/* NULL unless the present segment has mentioned the column. */
ColumnFacts *facts_find_column (const Facts *facts, const char *name);

/* The lasting place of a column or index, made if new. Past a limit they give a spare one, and set
 * @overfull. */
ColumnFacts *facts_place_column (Facts *facts, const char *name);
IndexFacts *facts_place_index (Facts *facts, ColumnFacts *column, const char *id);

PropertyReader facts_open (Facts *facts, DialectKind kind, KeyClassifier classify, const char *text,
                           gsize length);

/* Ends the reading of a file, and passes on why it failed if it did. */
gboolean facts_close (Facts *facts, PropertyReader *reader, GError **error);

/* A size from a file; UNKNOWN, noted as damage in @file_name, if it cannot be one. */
gint64 facts_read_bad_size (Facts *facts, const char *file_name, const Property *property);

static inline gint64
facts_read_size (Facts *facts, const char *file_name, const Property *property)
{
  gint64 size;
  if (G_LIKELY (property_number (property, &size) && size >= 0 && size <= SIZE_LIMIT))
    return size;
  return facts_read_bad_size (facts, file_name, property);
}

void facts_start_column (Facts *facts, ColumnFacts *column);

/* Makes a column or index part of the present segment. */
static inline ColumnState *
facts_mention_column (Facts *facts, ColumnFacts *column)
{
  if (G_UNLIKELY (column->generation != facts->generation))
    facts_start_column (facts, column);
  return &column->now;
}

static inline IndexState *
facts_mention_index (Facts *facts, IndexFacts *index)
{
  if (index->generation != facts->generation)
    {
      facts_mention_column (facts, index->column);
      index->generation = facts->generation;
      index->now = (IndexState){
        .key = UNKNOWN, .offset = UNKNOWN, .entry_size = UNKNOWN, .local_size = UNKNOWN
      };
    }
  return &index->now;
}

/* Bits of IndexState.seen. */
enum
{
  SEEN_KEY = 1,
  SEEN_OFFSET = 2,
  SEEN_SIZE = 4,
};

G_DEFINE_AUTOPTR_CLEANUP_FUNC (Facts, facts_free)
