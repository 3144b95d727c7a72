#include "format/codec.h"

static const char *const names[N_CODECS] = {
  [CODEC_DICT_ENCODED] = "DICT_ENCODED",
  [CODEC_PASS_THROUGH] = "PASS_THROUGH",
  [CODEC_SNAPPY] = "SNAPPY",
  [CODEC_ZSTANDARD] = "ZSTANDARD",
  [CODEC_LZ4] = "LZ4",
  [CODEC_LZ4_LENGTH_PREFIXED] = "LZ4_LENGTH_PREFIXED",
  [CODEC_GZIP] = "GZIP",
  [CODEC_DELTA] = "DELTA",
  [CODEC_DELTADELTA] = "DELTADELTA",
};

const char *
codec_name (Codec codec)
{
  return names[codec];
}

Codec
codec_from_name (const char *name, gsize length)
{
  for (Codec codec = CODEC_UNKNOWN + 1; codec < N_CODECS; codec++)
    if (strlen (names[codec]) == length && memcmp (names[codec], name, length) == 0)
      return codec;
  return CODEC_UNKNOWN;
}
