/* What the parsers of this layer need in order to fill a Metadata, and keep between segments. */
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

/* A column list as last read: its text, and its columns. */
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

/* Finds or creates a column. Past the limit, it returns a placeholder and metadata_close() fails.
 */
ColumnMetadata *metadata_ensure_column (Metadata *metadata, const char *name);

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
