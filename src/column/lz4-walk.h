/* A bare LZ4 block does not store its plain size, and liblz4 finds it only by decompressing into a
 * buffer that holds it all. Adding up the lengths of the block's sequences needs no such buffer. */
#pragma once

#include "format/byte-source.h"

bool lz4_walk (const ByteRange *block, guint64 *out_plain_size, GError **error);
