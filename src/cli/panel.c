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
  Panel wanted = { .chart = chart, .n_shown = MIN (n_shown, chart->n_bars), .width = width };
  for (guint i = 0; i < wanted.n_shown; i++)
    {
      const Bar *bar = &chart->bars[i];
      widen (&wanted.name_width, name_text (bar->name));
      widen (&wanted.within_width, name_text (bar->within));
      widen (&wanted.figure_width, chart_describe_figure (chart, bar));
      g_autofree char *lead = note_lead (chart, bar);
      g_autofree char *note = chart_describe_note (chart, bar);
      wanted.lead_width = MAX (wanted.lead_width, text_width (lead));
      wanted.note_width = MAX (wanted.note_width, text_width (note + strlen (lead)));
    }
  wanted.note_width += wanted.lead_width;

  /* Room goes first to stats, then to names, a short bar, notes, and last to a longer bar. */
  Panel panel = wanted;
  int room = width - wanted.figure_width - 2 - (wanted.within_width > 0);
  panel.bar_width = take (&room, MIN (SHORTEST_BAR, width / 7));
  panel.name_width =
      take (&room, MIN (wanted.name_width, MAX (room / 2, room - wanted.within_width)));
  panel.within_width = take (&room, wanted.within_width);
  panel.name_width += take (&room, wanted.name_width - panel.name_width);
  panel.bar_width += take (&room, SHORT_BAR - panel.bar_width);
  panel.note_width = room >= GAP + wanted.lead_width ? take (&room, GAP + wanted.note_width) : 0;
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
write_bar (const Panel *panel, const Bar *bar, LineWriter *writer)
{
  double length = chart_bar_length (panel->chart, bar, panel->n_shown);
  int halves = MAX ((int)(length * panel->bar_width * 2 + 0.5), length > 0);
  g_autoptr (GString) text = g_string_new (NULL);
  for (int i = 0; i < halves / 2; i++)
    g_string_append (text, "━");
  if (halves % 2 == 1)
    g_string_append (text, "╸");
  line_write (writer, bar_style (panel->chart), text->str);
}

/* A note that is too long loses whole phrases, so that no figure is cut in two. */
static void
write_note (const Panel *panel, const Bar *bar, LineWriter *writer)
{
  g_autofree char *note = chart_describe_note (panel->chart, bar);
  g_autofree char *lead = note_lead (panel->chart, bar);
  int indent = panel->lead_width - text_width (lead);
  line_move_to (writer, writer->column + indent);
  while (*note != '\0' && indent + text_width (note) > panel->note_width - GAP)
    *(g_strrstr (note, ", ") ?: note) = '\0';
  line_write (writer, STYLE_FAINT, note);
}

static void
write_row (const Panel *panel, const Bar *bar, LineWriter *writer)
{
  g_autofree char *name = name_text (bar->name);
  g_autofree char *within = name_text (bar->within);
  g_autofree char *figure = chart_describe_figure (panel->chart, bar);

  int column = writer->column;
  line_write_name (writer, STYLE_PLAIN, name, panel->name_width);
  column += panel->name_width + 1;
  if (panel->within_width > 0)
    {
      line_move_to (writer, column);
      line_write_name (writer, STYLE_FAINT, within, panel->within_width);
      column += panel->within_width + 1;
    }

  column += panel->figure_width;
  line_move_to (writer, column - text_width (figure));
  line_write (writer, STYLE_PLAIN, figure);
  line_move_to (writer, column + 1);
  write_bar (panel, bar, writer);
  line_move_to (writer, column + 1 + panel->bar_width + GAP);
  write_note (panel, bar, writer);
}

static void
write_title (const Panel *panel, LineWriter *writer)
{
  line_write (writer, STYLE_BOLD, panel->chart->title);
  g_autofree char *rest = chart_describe_rest (panel->chart, panel->n_shown);
  if (rest == NULL)
    return;

  g_autofree char *text = g_strconcat (" +", rest, NULL);
  if (text_width (text) > writer->limit - writer->column)
    *g_strrstr (text, ", ") = '\0';
  line_write (writer, STYLE_FAINT, text);
}

void
panel_write_line (const Panel *panel, guint number, LineWriter *writer)
{
  int limit = writer->limit;
  writer->limit = MIN (limit, writer->column + panel->width);
  if (number == 0)
    write_title (panel, writer);
  else if (number <= panel->n_shown)
    write_row (panel, &panel->chart->bars[number - 1], writer);
  writer->limit = limit;
}
