/* Limits the bytes of index data that are read each second. Any thread may use it. */
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef struct Throttle Throttle;

/* A @rate of 0 means no limit. */
Throttle *throttle_new (gint64 rate);
void throttle_free (Throttle *throttle);

/* Counts a read, and returns how long to wait before it. If that is longer than @max_wait_ns it
 * counts nothing, and returns -1. */
gint64 throttle_reserve (Throttle *throttle, gsize bytes, gint64 max_wait_ns);

gint64 throttle_count (Throttle *throttle);
