/* Byte counts that may be unknown. */
#pragma once

#include <glib.h>

/* Sizes and counts are gint64. This value means that one is not known, and is printed as null. */
#define UNKNOWN ((gint64)-1)

/* No index or segment is larger than 1 PiB. A file that states a larger size is damaged. */
#define SIZE_LIMIT ((gint64)1 << 50)

/* A sum of sizes. It cannot overflow, so subtracting a term always undoes adding it. */
__extension__ typedef __int128 Sum __attribute__ ((aligned (8)));

/* Converts a sum to a size. Returns UNKNOWN if it is negative or does not fit in 64 bits. */
static inline gint64
sum_to_size (Sum sum)
{
  return sum >= 0 && sum <= G_MAXINT64 ? (gint64)sum : UNKNOWN;
}

static inline gint64
size_or_zero (gint64 size)
{
  return MAX (size, 0);
}
