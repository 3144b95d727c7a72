/* A progress bar on standard error, shown on a terminal once the work has taken a while. */
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef struct
{
  const char *label;
  gint64 next_draw; /* on the monotonic clock */
  bool drawn;
} Progress;

Progress progress_begin (const char *label);

/* A ProgressFunc, for a Progress. With a @total of 0 it shows only the count. */
void progress_update (guint64 done, guint64 total, gpointer progress);

/* Wipes the bar. */
void progress_end (Progress *progress);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Progress, progress_end)
