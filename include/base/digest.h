/* 64-bit hashes. The same input gives the same hash in every run. */
#pragma once

#include <glib.h>
#include <xxhash.h>

static inline guint64
digest_bytes (guint64 seed, const void *bytes, gsize length)
{
  return XXH3_64bits_withSeed (bytes, length, seed);
}

/* @text may be NULL. */
static inline guint64
digest_string (guint64 seed, const char *text)
{
  return digest_bytes (seed, text, text != NULL ? strlen (text) + 1 : 0);
}

#define digest_numbers(seed, ...)                                                                  \
  digest_bytes ((seed), (const guint64[]){ __VA_ARGS__ }, sizeof ((const guint64[]){ __VA_ARGS__ }))
