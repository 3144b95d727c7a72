/* Finds the plain size of an LZ4 block, which the block does not store. liblz4 can find it only by
 * decompressing the whole block into a buffer. This code adds up the lengths of the block's
 * sequences instead, so it needs no such buffer. */
#pragma once

#include "format/byte-source.h"

bool lz4_walk (const ByteRange *block, guint64 *out_plain_size, GError **error);
