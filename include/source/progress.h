/* Counts the segments that a piece of work has done, and lets any thread cancel that work. If the
 * work takes a while and standard error is a terminal, a progress bar is shown there. */
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef struct
{
  const char *label;        /* NULL for no bar */
  _Atomic gint64 next_draw; /* on the monotonic clock */
  _Atomic gint64 done;
  _Atomic gint64 total;
  _Atomic bool total_unknown;
  _Atomic bool cancelled;
  _Atomic bool drawn;
} Progress;

Progress progress_begin (const char *label);

/* Adds to the two counts. Fails if the work was cancelled, so long work must call it regularly,
 * even with nothing to add. Any thread may call it. */
bool progress_add (Progress *progress, gint64 done, gint64 total, GError **error);

/* Erases the bar. */
void progress_end (Progress *progress);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Progress, progress_end)
