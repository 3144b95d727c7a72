/* The part of Metadata that only the parsers use, including what they cache between segments. */
#pragma once

#include "format/metadata.h"
#include "properties.h"

#define METADATA_MAX_COLUMNS 100000
#define METADATA_MAX_IDS_PER_COLUMN 64

typedef enum
{
  KEYS_METADATA,
  KEYS_INDEX_MAP,
  KEYS_STAR_TREE_MAP,
  N_KEY_TABLES
} KeyTableKind;

#define N_COLUMN_LISTS 5

/* A column list of the previous segment. If the next has the same text, it is not parsed again. */
typedef struct
{
  GString *text;
  GPtrArray *columns;
} ColumnList;

typedef struct MetadataCache
{
  bool over_limit;    /* a column or an index was refused because of a limit */
  bool has_many_ids;  /* some column has more than MAX_CACHED_IDS index ids */
  guint most_columns; /* of any one segment since the cache was cleared */
  GHashTable *by_name;
  GPtrArray *last_order; /* the previous segment's columns, sorted by name */
  KeyTable *key_tables[N_KEY_TABLES];
  ColumnList lists[N_COLUMN_LISTS];
  GString *scratch;
  ColumnFields blank_column; /* copying this is faster than GCC's code for a constant */
} MetadataCache;

/* Finds or creates a column. Past the limit, it returns Metadata.whole, and the file is refused. */
ColumnMetadata *metadata_ensure_column (Metadata *metadata, const char *name);

PropertyReader metadata_open (Metadata *metadata, KeyTableKind kind, KeyClassifier classify,
                              const char *text, gsize length);

/* Finishes reading a file. Fails if the reader stopped with an error, or a limit was exceeded. */
bool metadata_close (Metadata *metadata, PropertyReader *reader, GError **error);

/* Records in Metadata.damage that @property is not a valid size, and returns UNKNOWN. */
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

/* Adds the column to the current segment, unless it is there already. */
static inline ColumnFields *
metadata_mention_column (Metadata *metadata, ColumnMetadata *column)
{
  if (G_UNLIKELY (column->generation != metadata->generation))
    metadata_start_column (metadata, column);
  return &column->fields;
}
