/* Assertions about value_size_measure() over indexes in memory. @dictionary may be NULL. */
#pragma once

#include "base/error.h"
#include "base/size.h"
#include "index-builder.h"

/* Returns the size. On failure, returns UNKNOWN and sets @error. */
gint64 measure_bytes (const ValueLayout *layout, const GByteArray *forward,
                      const GByteArray *dictionary, GError **error);

#define assert_value_size(layout, forward, dictionary, expected)                                   \
  G_STMT_START                                                                                     \
  {                                                                                                \
    g_autoptr (GError) error_ = NULL;                                                              \
    gint64 size_ = measure_bytes (layout, forward, dictionary, &error_);                           \
    g_assert_no_error (error_);                                                                    \
    g_assert_cmpint (size_, ==, expected);                                                         \
  }                                                                                                \
  G_STMT_END

#define assert_refused(layout, forward, dictionary, code)                                          \
  G_STMT_START                                                                                     \
  {                                                                                                \
    g_autoptr (GError) error_ = NULL;                                                              \
    measure_bytes (layout, forward, dictionary, &error_);                                          \
    g_assert_error (error_, SEGSTAT_ERROR, code);                                                  \
  }                                                                                                \
  G_STMT_END

/* Returns CODEC_UNKNOWN if the header is refused. */
Codec codec_of_bytes (const ValueLayout *layout, const GByteArray *forward);

/* Truncates the indexes and changes their bytes, @rounds times, with a fixed random seed. Each
 * result must be a size or an error. If @detects_truncation is set, a truncated index must not give
 * a wrong size. The indexes are restored afterwards. */
void assert_survives_damage (const ValueLayout *layout, GByteArray *forward, GByteArray *dictionary,
                             int rounds, bool detects_truncation);
