/* segstat report: lays the overview out on one screen. */
#include "base/text.h"
#include "cli/command.h"
#include "cli/output.h"
#include "cli/panel.h"
#include "tree/overview.h"

#include <sys/ioctl.h>
#include <unistd.h>

#define GUTTER 3
#define NARROWEST_PANEL 36
#define WIDEST_PANEL 100

/* A pipe has no edges, so nothing in it is cut. */
#define UNLIMITED 1000000
#define PIPED_BARS 10

/* Charts go in bands, side by side, and the problems under them. */
typedef struct
{
  const Chart *charts[N_CHARTS];
  guint n_charts;
  guint across;
  guint rows[N_CHARTS]; /* for each band: the bars shown, or 0 if it does not fit at all */
  guint problem_rows;
} Layout;

static guint
band_count (const Layout *layout)
{
  return (layout->n_charts + layout->across - 1) / layout->across;
}

static guint
band_wish (const Layout *layout, guint band)
{
  guint wish = 0;
  for (guint i = band * layout->across; i < MIN ((band + 1) * layout->across, layout->n_charts);
       i++)
    wish = MAX (wish, layout->charts[i]->n_bars);
  return wish;
}

/* Deals out @lines a row at a time. A band's first row also costs a blank line and a title. */
static Layout
plan (const Overview *overview, guint across, int lines, guint most_rows)
{
  Layout layout = { .across = across };
  for (ChartId id = 0; id < N_CHARTS; id++)
    if (overview->charts[id].n_bars > 0)
      layout.charts[layout.n_charts++] = &overview->charts[id];

  for (guint row = 0; row < most_rows; row++)
    {
      /* Problems that are only information get what the charts leave of the first rounds. */
      guint pressing =
          overview->problem_counts[SEVERITY_CRITICAL] + overview->problem_counts[SEVERITY_WARNING];
      if (lines > 0 && layout.problem_rows < overview->n_problems
          && (layout.problem_rows < pressing || row >= 4))
        {
          layout.problem_rows++;
          lines--;
        }
      int cost = row == 0 ? 3 : 1;
      for (guint band = 0; band < band_count (&layout); band++)
        if (lines >= cost && layout.rows[band] == row && row < band_wish (&layout, band))
          {
            layout.rows[band]++;
            lines -= cost;
          }
    }
  return layout;
}

/* The headlines share a line while they fit. Returns the number of lines. */
static int
write_heading (const Overview *overview, Pen *pen)
{
  pen_write (pen, STYLE_BOLD, overview->title);
  int lines = 1;
  for (guint i = 0; i < overview->headlines->len; i++)
    {
      const Headline *headline = &g_array_index (overview->headlines, Headline, i);
      g_autofree char *label = g_strconcat (headline->label, " ", NULL);
      g_autofree char *note = g_strconcat (" (", headline->note, ")", NULL);
      int width = text_width (label) + text_width (headline->figure) + text_width (note);
      pen_move_to (pen, pen->column + GUTTER);
      if (pen->column + width > MIN (pen->limit, 2 * WIDEST_PANEL) || pen->limit == UNLIMITED)
        {
          pen_end_line (pen);
          lines++;
        }
      pen_write (pen, STYLE_PLAIN, label);
      pen_write (pen, STYLE_BOLD, headline->figure);
      pen_write (pen, headline->incomplete ? STYLE_YELLOW : STYLE_FAINT, note);
    }
  pen_end_line (pen);
  return lines;
}

static void
write_band (const Layout *layout, guint band, Pen *pen)
{
  int pitch = (pen->limit + GUTTER) / (int)layout->across;
  if (pen->limit != UNLIMITED)
    pitch = MIN (pitch, WIDEST_PANEL);

  Panel panels[N_CHARTS];
  guint first = band * layout->across;
  guint n = MIN (layout->across, layout->n_charts - first);
  for (guint i = 0; i < n; i++)
    panels[i] = panel_new (layout->charts[first + i], layout->rows[band], pitch - GUTTER);

  pen_end_line (pen);
  for (guint line = 0; line <= layout->rows[band]; line++)
    {
      for (guint i = 0; i < n; i++)
        {
          pen_move_to (pen, (int)i * pitch);
          panel_write_line (&panels[i], line, pen);
        }
      pen_end_line (pen);
    }
}

static void
write_problems (const Overview *overview, guint n_shown, Pen *pen)
{
  static const char *const styles[N_SEVERITIES] = { STYLE_RED, STYLE_YELLOW, STYLE_PLAIN };
  g_autofree char *counts = overview_describe_problems (overview);
  pen_end_line (pen);
  pen_write (pen, STYLE_BOLD, "Problems ");
  pen_write (pen,
             overview->n_problems > 0 ? styles[problem_kind_severity (overview->problems[0]->kind)]
                                      : STYLE_GREEN,
             counts);
  pen_end_line (pen);

  int kind_width = 0;
  for (guint i = 0; i < n_shown; i++)
    kind_width = MAX (kind_width, text_width (problem_kind_name (overview->problems[i]->kind)));
  for (guint i = 0; i < n_shown; i++)
    {
      const Problem *problem = overview->problems[i];
      g_autofree char *place = problem_describe_place (problem);
      g_autofree char *detail = text_for_terminal (problem->detail);
      pen_write (pen, styles[problem_kind_severity (problem->kind)],
                 problem_kind_name (problem->kind));
      pen_move_to (pen, kind_width + 1);
      pen_write_name (pen, STYLE_PLAIN, place, pen->limit / 2);
      if (problem->size != UNKNOWN)
        {
          g_autofree char *size = describe_size (problem->size, false);
          pen_move_to (pen, pen->column + 1);
          pen_write (pen, STYLE_PLAIN, size);
        }
      pen_move_to (pen, pen->column + 2);
      pen_write (pen, STYLE_FAINT, detail);
      pen_end_line (pen);
    }
}

static void
write_report (const Overview *overview, GString *out)
{
  struct winsize window = { 0 };
  bool terminal = ioctl (STDOUT_FILENO, TIOCGWINSZ, &window) == 0;
  const char *no_color = g_getenv ("NO_COLOR");
  Pen pen = {
    .out = out,
    .styled = terminal && (no_color == NULL || *no_color == '\0')
              && g_strcmp0 (g_getenv ("TERM"), "dumb") != 0,
    .limit = terminal ? window.ws_col ?: 80 : UNLIMITED,
  };

  /* The problems' title takes two lines, and the next prompt one. */
  int lines = (terminal ? window.ws_row ?: 24 : UNLIMITED) - write_heading (overview, &pen) - 3;
  guint across = terminal && pen.limit >= 2 * NARROWEST_PANEL + GUTTER ? 2 : 1;
  Layout layout = plan (overview, across, lines, terminal ? CHART_MAX_BARS : PIPED_BARS);
  for (guint band = 0; band < band_count (&layout) && layout.rows[band] > 0; band++)
    write_band (&layout, band, &pen);
  write_problems (overview, layout.problem_rows, &pen);
}

gboolean
command_report (Invocation *call, GError **error)
{
  g_autofree char *table = NULL;
  const GOptionEntry entries[] = {
    { "table", 't', 0, G_OPTION_ARG_FILENAME, &table,
      "Go deeper into one table, by its raw or typed name", "TABLE" },
    G_OPTION_ENTRY_NULL,
  };
  if (!command_parse (call, entries, SOURCE_HELP, error))
    return FALSE;

  Needs needs = { .table = table, .value_sizes = true };
  g_autoptr (Snapshot) snapshot = command_load (call, call->arguments, &needs, error);
  if (snapshot == NULL)
    return FALSE;

  g_autoptr (Overview) overview = overview_new (snapshot, table);
  g_autoptr (GString) text = g_string_new (NULL);
  write_report (overview, text);
  return output_write (text->str, text->len, error);
}
