/* How a forward index stores its values. */
#pragma once

#include <glib.h>

/* The ledger stores these numbers, so add new ones only at the end. */
typedef enum
{
  CODEC_UNKNOWN,
  CODEC_DICT_ENCODED,
  CODEC_PASS_THROUGH,
  CODEC_SNAPPY,
  CODEC_ZSTANDARD,
  CODEC_LZ4,
  /* only from a metadata key; in an index header it is reported as LZ4 */
  CODEC_LZ4_LENGTH_PREFIXED,
  CODEC_GZIP,
  CODEC_DELTA,
  CODEC_DELTADELTA,
  N_CODECS
} Codec;

/* Returns Pinot's name for @codec, or NULL for CODEC_UNKNOWN. */
const char *codec_name (Codec codec);

/* The reverse of codec_name(). Returns CODEC_UNKNOWN for any other name. */
Codec codec_from_name (const char *name, gsize length);
