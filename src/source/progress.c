#include "source/progress.h"

#include "base/error.h"

#include <stdatomic.h>
#include <stdio.h>
#include <unistd.h>

#define FIRST_DRAW_AFTER (G_USEC_PER_SEC / 2)
#define REDRAW_AFTER (G_USEC_PER_SEC / 10)
#define BAR "########################"
#define BAR_WIDTH ((int)sizeof BAR - 1)
#define ERASE_REST_OF_LINE "\033[K"

static void
draw (Progress *progress)
{
  /* A job in the background would draw over whatever the user is doing. */
  if (tcgetpgrp (STDERR_FILENO) != getpgrp () || g_strcmp0 (g_getenv ("TERM"), "dumb") == 0)
    return;

  progress->drawn = true;
  gint64 done = progress->done, total = progress->total;
  if (total == 0 || progress->total_unknown)
    fprintf (stderr, "\r%s: %" G_GINT64_FORMAT ERASE_REST_OF_LINE, progress->label, done);
  else
    fprintf (stderr, "\r%s [%-*.*s] %" G_GINT64_FORMAT "/%" G_GINT64_FORMAT ERASE_REST_OF_LINE,
             progress->label, BAR_WIDTH, (int)(MIN (done, total) * BAR_WIDTH / total), BAR, done,
             total);
}

Progress
progress_begin (const char *label)
{
  return (Progress){ .label = label, .next_draw = g_get_monotonic_time () + FIRST_DRAW_AFTER };
}

bool
progress_add (Progress *progress, gint64 done, gint64 total, GError **error)
{
  progress->done += done;
  progress->total += total;
  gint64 now = g_get_monotonic_time (), due = progress->next_draw;
  if (progress->label != NULL && now >= due
      && atomic_compare_exchange_strong (&progress->next_draw, &due, now + REDRAW_AFTER))
    draw (progress);
  return !progress->cancelled || fail (error, SEGSTAT_ERROR_CANCELLED, "cancelled");
}

void
progress_end (Progress *progress)
{
  if (progress->drawn)
    fputs ("\r" ERASE_REST_OF_LINE, stderr);
}
