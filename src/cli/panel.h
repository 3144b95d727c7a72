/* One chart as lines of a terminal: a title, then a name, a figure, a bar and a note on each. */
#pragma once

#include "line-writer.h"
#include "tree/chart.h"

typedef struct
{
  const Chart *chart;
  guint n_shown;
  int width;

  /* The cells that each part of a line has. */
  int name_width;
  int within_width;
  int figure_width;
  int bar_width;
  int note_width;
  int lead_width; /* of the stats that start the notes, which line up on the right */
} Panel;

/* Divides @width cells among the parts of @chart's first @n_shown bars. */
Panel panel_new (const Chart *chart, guint n_shown, int width);

/* Writes line @number at the position of @writer. Line 0 is the title. A line may be empty. */
void panel_write_line (const Panel *panel, guint number, LineWriter *writer);
