/* How a forward index stores its values. */
#pragma once

#include <glib.h>

/* The ledger stores these numbers: only append. */
typedef enum
{
  CODEC_UNKNOWN,
  CODEC_DICT_ENCODED,
  CODEC_PASS_THROUGH,
  CODEC_SNAPPY,
  CODEC_ZSTANDARD,
  CODEC_LZ4,
  CODEC_LZ4_LENGTH_PREFIXED, /* only ever from a key: a header that says so is reported as LZ4 */
  CODEC_GZIP,
  CODEC_DELTA,
  CODEC_DELTADELTA,
  N_CODECS
} Codec;

/* Pinot's name for @codec, or NULL for CODEC_UNKNOWN. */
const char *codec_name (Codec codec);

/* CODEC_UNKNOWN for any name that codec_name() does not give. */
Codec codec_from_name (const char *name, gsize length);
