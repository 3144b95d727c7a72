/* Forward indexes that hold dictionary ids (ForwardIndexReaderFactory). */
#pragma once

#include "column/value-size.h"
#include "length-table.h"

/* The sum of the lengths of all values. @layout knows its rows and, if multi-value, its entries. */
bool encoded_index_measure (const ValueLayout *layout, const ByteRange *index, LengthTable *lengths,
                            guint64 *out_size, GError **error);
