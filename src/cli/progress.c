#include "progress.h"

#include <stdio.h>
#include <unistd.h>

#define FIRST_DRAW_AFTER (G_USEC_PER_SEC / 2)
#define REDRAW_AFTER (G_USEC_PER_SEC / 10)
#define BAR "########################"
#define BAR_WIDTH ((int)sizeof BAR - 1)
#define ERASE_REST_OF_LINE "\033[K"

static bool
can_draw (void)
{
  /* A job in the background would draw over whatever the user is doing. */
  return tcgetpgrp (STDERR_FILENO) == getpgrp () && g_strcmp0 (g_getenv ("TERM"), "dumb") != 0;
}

Progress
progress_begin (const char *label)
{
  return (Progress){ .label = label, .next_draw = g_get_monotonic_time () + FIRST_DRAW_AFTER };
}

void
progress_update (guint64 done, guint64 total, gpointer progress)
{
  Progress *bar = progress;
  gint64 now = g_get_monotonic_time ();
  if (now < bar->next_draw)
    return;
  bar->next_draw = now + REDRAW_AFTER;
  if (!can_draw ())
    return;

  bar->drawn = true;
  if (total == 0)
    fprintf (stderr, "\r%s: %" G_GUINT64_FORMAT ERASE_REST_OF_LINE, bar->label, done);
  else
    fprintf (stderr, "\r%s [%-*.*s] %" G_GUINT64_FORMAT "/%" G_GUINT64_FORMAT ERASE_REST_OF_LINE,
             bar->label, BAR_WIDTH, (int)(MIN (done, total) * BAR_WIDTH / total), BAR, done, total);
}

void
progress_end (Progress *progress)
{
  if (progress->drawn)
    fputs ("\r" ERASE_REST_OF_LINE, stderr);
  progress->drawn = false;
}
