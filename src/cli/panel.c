#include "panel.h"

#include "base/text.h"

#define GAP 2
#define SHORTEST_BAR 5
#define SHORT_BAR 12
#define LONGEST_BAR 28

static char *
name_text (const char *name)
{
  return text_for_terminal (name != NULL ? name : "");
}

/* Takes over @text. */
static void
widen (int *width, char *text)
{
  *width = MAX (*width, text_width (text));
  g_free (text);
}

static char *
note_lead (const Chart *chart, const Bar *bar)
{
  char *note = chart_describe_note (chart, bar);
  *(strstr (note, ", ") ?: strchr (note, '\0')) = '\0';
  return note;
}

static int
take (int *room, int wanted)
{
  int taken = CLAMP (*room, 0, wanted);
  *room -= taken;
  return taken;
}

Panel
panel_new (const Chart *chart, guint n_shown, int width)
{
  Panel wish = { .chart = chart, .n_shown = MIN (n_shown, chart->n_bars), .width = width };
  for (guint i = 0; i < wish.n_shown; i++)
    {
      const Bar *bar = &chart->bars[i];
      widen (&wish.name_width, name_text (bar->name));
      widen (&wish.within_width, name_text (bar->within));
      widen (&wish.figure_width, chart_describe_figure (chart, bar));
      g_autofree char *lead = note_lead (chart, bar);
      g_autofree char *note = chart_describe_note (chart, bar);
      wish.lead_width = MAX (wish.lead_width, text_width (lead));
      wish.note_width = MAX (wish.note_width, text_width (note + strlen (lead)));
    }
  wish.note_width += wish.lead_width;

  /* In order of need: figures, names, a bar to compare by, notes, and then a longer bar. */
  Panel panel = wish;
  int room = width - wish.figure_width - 2 - (wish.within_width > 0);
  panel.bar_width = take (&room, MIN (SHORTEST_BAR, width / 7));
  panel.name_width = take (&room, MIN (wish.name_width, MAX (room / 2, room - wish.within_width)));
  panel.within_width = take (&room, wish.within_width);
  panel.name_width += take (&room, wish.name_width - panel.name_width);
  panel.bar_width += take (&room, SHORT_BAR - panel.bar_width);
  panel.note_width = room >= GAP + wish.lead_width ? take (&room, GAP + wish.note_width) : 0;
  panel.bar_width += take (&room, LONGEST_BAR - panel.bar_width);
  return panel;
}

static const char *
bar_style (const Chart *chart)
{
  if (chart->id == CHART_RATIOS)
    return STYLE_YELLOW;
  if (chart->legend == CHART_TIERS)
    return STYLE_BLUE;
  return chart->legend == CHART_INDEX_TYPES ? STYLE_CYAN : STYLE_MAGENTA;
}

static void
write_bar (const Panel *panel, const Bar *bar, Pen *pen)
{
  double length = chart_bar_length (panel->chart, bar, panel->n_shown);
  int halves = MAX ((int)(length * panel->bar_width * 2 + 0.5), length > 0);
  g_autoptr (GString) text = g_string_new (NULL);
  for (int i = 0; i < halves / 2; i++)
    g_string_append (text, "━");
  if (halves % 2 == 1)
    g_string_append (text, "╸");
  pen_write (pen, bar_style (panel->chart), text->str);
}

/* A note that is too long loses whole phrases, so that no figure is cut in two. */
static void
write_note (const Panel *panel, const Bar *bar, Pen *pen)
{
  g_autofree char *note = chart_describe_note (panel->chart, bar);
  g_autofree char *lead = note_lead (panel->chart, bar);
  int indent = panel->lead_width - text_width (lead);
  pen_move_to (pen, pen->column + indent);
  while (*note != '\0' && indent + text_width (note) > panel->note_width - GAP)
    *(g_strrstr (note, ", ") ?: note) = '\0';
  pen_write (pen, STYLE_FAINT, note);
}

static void
write_row (const Panel *panel, const Bar *bar, Pen *pen)
{
  g_autofree char *name = name_text (bar->name);
  g_autofree char *within = name_text (bar->within);
  g_autofree char *figure = chart_describe_figure (panel->chart, bar);

  int column = pen->column;
  pen_write_name (pen, STYLE_PLAIN, name, panel->name_width);
  column += panel->name_width + 1;
  if (panel->within_width > 0)
    {
      pen_move_to (pen, column);
      pen_write_name (pen, STYLE_FAINT, within, panel->within_width);
      column += panel->within_width + 1;
    }

  column += panel->figure_width;
  pen_move_to (pen, column - text_width (figure));
  pen_write (pen, STYLE_PLAIN, figure);
  pen_move_to (pen, column + 1);
  write_bar (panel, bar, pen);
  pen_move_to (pen, column + 1 + panel->bar_width + GAP);
  write_note (panel, bar, pen);
}

static void
write_title (const Panel *panel, Pen *pen)
{
  pen_write (pen, STYLE_BOLD, panel->chart->title);
  g_autofree char *rest = chart_describe_rest (panel->chart, panel->n_shown);
  if (rest == NULL)
    return;

  g_autofree char *text = g_strconcat (" +", rest, NULL);
  if (text_width (text) > pen->limit - pen->column)
    *g_strrstr (text, ", ") = '\0';
  pen_write (pen, STYLE_FAINT, text);
}

void
panel_write_line (const Panel *panel, guint number, Pen *pen)
{
  int limit = pen->limit;
  pen->limit = MIN (limit, pen->column + panel->width);
  if (number == 0)
    write_title (panel, pen);
  else if (number <= panel->n_shown)
    write_row (panel, &panel->chart->bars[number - 1], pen);
  pen->limit = limit;
}
