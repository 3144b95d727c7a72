/* Computes Pinot's "uncompressed value size" of a column. A result is always exact, never an
 * estimate. Any thread may call these functions. */
#pragma once

#include "format/byte-source.h"
#include "format/codec.h"
#include "format/value-layout.h"

/* Whether a forward index of @length bytes holds dictionary ids. One layout has no fixed length,
 * and is recognized by its first bytes if @index is not NULL. */
bool forward_index_holds_ids (const ValueLayout *layout, gint64 length, const ByteRange *index);

/* Returns the length that a forward index of dictionary ids must have, or UNKNOWN if the metadata
 * does not determine it. */
gint64 forward_index_ids_length (const ValueLayout *layout);

/* Returns the value size if the metadata alone determines it, and otherwise UNKNOWN. */
gint64 value_size_from_metadata (const ValueLayout *layout);

/* Computes the value size by the cheapest exact method. @dictionary is NULL if there is none to
 * read. The error is SEGSTAT_ERROR_MALFORMED for damaged data, and SEGSTAT_ERROR_UNSUPPORTED or
 * SEGSTAT_ERROR_LIMIT if no exact answer is possible. Any other error comes from the ByteSource. */
bool value_size_measure (const ValueLayout *layout, const ByteRange *forward,
                         const ByteRange *dictionary, gint64 *out_size, GError **error);

/* Reads the header of a raw forward index, and gives the codec that Pinot would record for it. The
 * errors are those of value_size_measure(). */
bool raw_index_read_codec (const ValueLayout *layout, const ByteRange *forward, Codec *out_codec,
                           GError **error);
