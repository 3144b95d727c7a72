/* Macros that compile a hot loop a second time, for instructions that only some x86-64 CPUs
 * have. */
#pragma once

#define ALWAYS_INLINE static inline __attribute__ ((always_inline))

#ifdef __x86_64__
#define HAS_BEXTR __builtin_cpu_supports ("bmi")
#define HAS_AVX2 __builtin_cpu_supports ("avx2")
#define FOR_AVX2 __attribute__ ((target ("avx2")))
#else
#define HAS_BEXTR 0
#define HAS_AVX2 0
#define FOR_AVX2
#endif
