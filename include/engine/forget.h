/* The daemon's half of forget_index(). */
#pragma once

#include "engine/tracker.h"

/* Once a second: works on the oldest request. @progress is the caller's, zero at first. */
void forget_serve (Tracker *tracker, guint *progress);
