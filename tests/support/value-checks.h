/* Assertions about value_size_measure() over indexes in memory. @dictionary may be NULL. */
#pragma once

#include "base/error.h"
#include "base/size.h"
#include "index-builder.h"

/* The size, or UNKNOWN with @error set. */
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

/* CODEC_UNKNOWN if the header is refused. */
Codec codec_of_bytes (const ValueLayout *layout, const GByteArray *forward);

/* Cuts each index short and changes its bytes, @rounds times, from a fixed seed. Each outcome must
 * be a size or an explained refusal. If @detects_truncation, a cut must not give another size. The
 * indexes are left as they were. */
void assert_survives_damage (const ValueLayout *layout, GByteArray *forward, GByteArray *dictionary,
                             int rounds, bool detects_truncation);
