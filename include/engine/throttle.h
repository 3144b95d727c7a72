/* A limit on the bytes of index data read each second. Any thread may use it. */
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef struct
{
  gint64 rate; /* 0 for no limit */
  GMutex lock;
  gint64 paid_until_ns;
  gint64 bytes;
} Throttle;

/* Counts a read, and returns how long to wait before it. If that is longer than @patience_ns it
 * counts nothing, and returns -1. */
gint64 throttle_admit (Throttle *throttle, gsize bytes, gint64 patience_ns);

gint64 throttle_count (Throttle *throttle);
