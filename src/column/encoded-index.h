/* Forward indexes that hold dictionary ids (ForwardIndexReaderFactory). */
#pragma once

#include "column/value-size.h"
#include "length-table.h"

/* Computes the total length of all values. @layout must have its number of rows, and for a
 * multi-value column also its number of entries. */
bool encoded_index_measure (const ValueLayout *layout, const ByteRange *index, LengthTable *lengths,
                            guint64 *out_size, GError **error);
