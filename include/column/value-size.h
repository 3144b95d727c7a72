/* Pinot's "uncompressed value size" of a column, worked out exactly or not at all. Any thread may
 * call these. */
#pragma once

#include "format/byte-source.h"
#include "format/codec.h"
#include "format/value-layout.h"

/* Whether a forward index of @length bytes holds dictionary ids. One layout has no fixed length,
 * and is recognized by its first bytes if @index is not NULL. */
bool forward_index_holds_ids (const ValueLayout *layout, gint64 length, const ByteRange *index);

/* The length of a forward index of dictionary ids, where the metadata gives it; else UNKNOWN. */
gint64 forward_index_ids_length (const ValueLayout *layout);

/* The value size where the metadata alone gives it, else UNKNOWN. */
gint64 value_size_from_metadata (const ValueLayout *layout);

/* The value size by the cheapest exact method. @dictionary is NULL if there is none to read. Fails
 * with SEGSTAT_ERROR_MALFORMED for damage, UNSUPPORTED or LIMIT where no exact answer can be had,
 * and otherwise with the source's own error. */
bool value_size_measure (const ValueLayout *layout, const ByteRange *forward,
                         const ByteRange *dictionary, gint64 *out_size, GError **error);

/* The codec that Pinot would record for a raw forward index, from its header. Fails as above. */
bool raw_index_read_codec (const ValueLayout *layout, const ByteRange *forward, Codec *out_codec,
                           GError **error);
