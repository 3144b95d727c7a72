/* Reading one copy of a segment. */
#pragma once

#include "scan/scanner.h"
#include "scan/uncached-file.h"

/* Reads the walked directory @top into the scanner's observation, info and problems, and charges
 * its files. FALSE if it cannot be read as a segment; the problems then say why. */
bool copy_read (Scanner *scanner, Top *top);

/* For copy_read(): works out which entries of index_map are local, and tries every proof that the
 * copy is partial. @star_tree_size is what the star-tree map says, or UNKNOWN. */
void copy_check (Scanner *scanner, bool map_was_read, gint64 star_tree_size);

/* Reads the index data of the copy last read: checks its markers and headers, and fills in the
 * value sizes that Scanner.stats lacks. With @only_missing, it reads no more than those need.
 * FALSE if
 * @gate or a change cut that short. */
bool copy_inspect (Scanner *scanner, bool only_missing, ReadGate gate, gpointer user_data);
