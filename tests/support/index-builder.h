/* Writes Pinot's index formats, for tests and benchmarks. The caller owns every result. */
#pragma once

#include "column/value-size.h"

/* The ids of Pinot's ChunkCompressionType. */
typedef enum
{
  ID_PASS_THROUGH,
  ID_SNAPPY,
  ID_ZSTANDARD,
  ID_LZ4,
  ID_LZ4_LENGTH_PREFIXED,
  ID_GZIP,
} CodecId;

/* Returns the layout of an unsorted single-value raw column. Its other numbers are UNKNOWN. */
ValueLayout raw_layout (StoredType type, gint64 rows);

/* Returns the layout of an unsorted single-value STRING column with a dictionary. */
ValueLayout encoded_layout (gint64 rows, gint64 cardinality, gint64 bits, gint64 longest);

/* Appends each argument after the first as a big-endian 32-bit number. */
#define append_be32(bytes, ...)                                                                    \
  append_be32_array (bytes, (const guint32[]){ __VA_ARGS__ },                                      \
                     G_N_ELEMENTS (((const guint32[]){ __VA_ARGS__ })))

void append_be32_array (GByteArray *bytes, const guint32 *values, gsize count);
void append_le32 (GByteArray *bytes, guint32 value);
void append_be64 (GByteArray *bytes, guint64 value);
void append_packed (GByteArray *bytes, const guint32 *ids, gsize count, guint bits);

/* Builds the header and the offsets of a variable-length dictionary, without its values. */
GByteArray *build_dictionary_offsets (const guint32 *lengths, gsize count);
GByteArray *build_dictionary (const char *const *values);

/* Builds a multi-value index of at most 2048 ids. @row_starts is 1 for the first id of each row. */
GByteArray *build_multi_value (const guint32 *ids, const guint32 *row_starts, gsize count,
                               guint bits);

/* Returns an array with a GByteArray for each of @strings, which may be NULL. */
GPtrArray *rows_new (const char *const *strings);
GByteArray *rows_add (GPtrArray *rows);

/* Builds format 2 or 3. If @width is not 0, it builds the fixed-width layout of any format. */
GByteArray *build_raw_by_count (guint32 version, CodecId codec, const GPtrArray *rows,
                                guint32 rows_per_chunk, guint32 width);

/* Builds format 4, 5 or 6. */
GByteArray *build_raw_by_size (guint32 version, CodecId codec, const GPtrArray *rows,
                               guint32 chunk_size);
