/* The lengths of a dictionary's entries (SegmentDictionaryCreator). */
#pragma once

#include "column/value-size.h"
#include "length-table.h"

/* For a column of a variable-width type. Where every entry has one length, @table may hold just
 * one. The caller clears @table, on failure too. */
bool dictionary_read_lengths (const ValueLayout *layout, const ByteRange *dictionary,
                              LengthTable *table, GError **error);

/* For a dictionary that must have the variable-length layout. Its values lie back to back in
 * *@out_values. The caller clears @table, on failure too. */
bool dictionary_read_variable_length (const ByteRange *dictionary, LengthTable *table,
                                      ByteRange *out_values, GError **error);
