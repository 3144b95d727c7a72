/* Reads the lengths of a dictionary's entries (SegmentDictionaryCreator). */
#pragma once

#include "column/value-size.h"
#include "length-table.h"

/* The column must have a variable-width type. If all entries have the same length, @table may get
 * only one entry. The caller must clear @table, even on failure. */
bool dictionary_read_lengths (const ValueLayout *layout, const ByteRange *dictionary,
                              LengthTable *table, GError **error);

/* Fails unless the dictionary has the variable-length layout. *@out_values is the range of all its
 * values, which have no gaps. The caller must clear @table, even on failure. */
bool dictionary_read_variable_length (const ByteRange *dictionary, LengthTable *table,
                                      ByteRange *out_values, GError **error);
