/* segstat report: lays the overview out on one screen. */
#include "base/text.h"
#include "command.h"
#include "output.h"
#include "panel.h"
#include "tree/overview.h"

#include <sys/ioctl.h>
#include <unistd.h>

#define GUTTER 3
#define TWO_STACKS_FROM 75
#define WIDEST_SCREEN 200
#define MOST_PROBLEMS 10

/* Output to a pipe has no width or height, so nothing in it is cut. */
#define UNLIMITED 1000000
#define PIPED_ROWS 10

/* A blank line and a title. */
#define PANEL_OVERHEAD 2

/* Panels, one above another. */
typedef struct
{
  Panel panels[N_CHARTS];
  guint n_panels;
  guint height;
} Stack;

/* Divides @lines among the charts from @first up to @end, one row at a time. */
static Stack
stack_charts (const Overview *overview, ChartId first, ChartId end, int width, int lines,
              guint most_rows)
{
  guint rows[N_CHARTS] = { 0 };
  for (guint round = 0; round < most_rows; round++)
    for (ChartId id = first; id < end; id++)
      {
        /* `df` also shows filesystems, so they get rows only after the other charts have a few. */
        bool waits = id == CHART_FILESYSTEMS && round < 5;
        int cost = rows[id] == 0 ? PANEL_OVERHEAD + 1 : 1;
        if (!waits && lines >= cost && rows[id] < overview->charts[id].n_bars)
          {
            rows[id]++;
            lines -= cost;
          }
      }

  Stack stack = { 0 };
  for (ChartId id = first; id < end; id++)
    if (rows[id] > 0)
      {
        stack.panels[stack.n_panels++] = panel_new (&overview->charts[id], rows[id], width);
        stack.height += PANEL_OVERHEAD + rows[id];
      }
  return stack;
}

static void
stack_write_line (const Stack *stack, guint line, LineWriter *writer)
{
  for (guint i = 0; i < stack->n_panels && line > 0; i++)
    {
      panel_write_line (&stack->panels[i], line - 1, writer);
      line -= MIN (line, PANEL_OVERHEAD + stack->panels[i].n_shown);
    }
}

/* Returns the number of lines. */
static int
write_charts (const Overview *overview, int lines, LineWriter *writer)
{
  bool piped = writer->limit == UNLIMITED;
  bool split = !piped && writer->limit >= TWO_STACKS_FROM;
  guint most_rows = piped ? PIPED_ROWS : CHART_MAX_BARS;

  /* The charts on the right name a table beside each column, so they get more. */
  int left_width = split ? (writer->limit - GUTTER) * 46 / 100 : writer->limit;
  ChartId middle = split ? CHART_INDEX_TYPES : N_CHARTS;
  Stack left = stack_charts (overview, 0, middle, left_width, lines, most_rows);
  Stack right = stack_charts (overview, middle, N_CHARTS, writer->limit - GUTTER - left_width,
                              lines, most_rows);

  guint height = MAX (left.height, right.height);
  for (guint line = 0; line < height; line++)
    {
      stack_write_line (&left, line, writer);
      line_move_to (writer, left_width + GUTTER);
      stack_write_line (&right, line, writer);
      line_end (writer);
    }
  return (int)height;
}

/* The headlines share a line while they fit. Returns the number of lines. */
static int
write_heading (const Overview *overview, LineWriter *writer)
{
  line_write (writer, STYLE_BOLD, overview->title);
  int lines = 1;
  for (guint i = 0; i < overview->headlines->len; i++)
    {
      const Headline *headline = &g_array_index (overview->headlines, Headline, i);
      g_autofree char *label = g_strconcat (headline->label, " ", NULL);
      g_autofree char *note = g_strconcat (" (", headline->note, ")", NULL);
      int width = text_width (label) + text_width (headline->figure) + text_width (note);
      line_move_to (writer, writer->column + GUTTER);
      if (writer->column + width > writer->limit || writer->limit == UNLIMITED)
        {
          line_end (writer);
          lines++;
        }
      line_write (writer, STYLE_PLAIN, label);
      line_write (writer, STYLE_BOLD, headline->figure);
      line_write (writer, headline->incomplete ? STYLE_YELLOW : STYLE_FAINT, note);
    }
  line_end (writer);
  return lines;
}

static void
write_problems (const Overview *overview, guint n_shown, LineWriter *writer)
{
  static const char *const styles[N_SEVERITIES] = { STYLE_RED, STYLE_YELLOW, STYLE_PLAIN };
  g_autofree char *counts = overview_describe_problems (overview);
  line_end (writer);
  line_write (writer, STYLE_BOLD, "Problems ");
  line_write (writer,
              overview->n_problems > 0 ? styles[problem_kind_severity (overview->problems[0]->kind)]
                                       : STYLE_GREEN,
              counts);
  line_end (writer);

  int kind_width = 0;
  for (guint i = 0; i < n_shown; i++)
    kind_width = MAX (kind_width, text_width (problem_kind_name (overview->problems[i]->kind)));
  for (guint i = 0; i < n_shown; i++)
    {
      const Problem *problem = overview->problems[i];
      g_autofree char *location = overview_describe_location (overview, problem);
      g_autofree char *detail = text_for_terminal (problem->detail);
      line_write (writer, styles[problem_kind_severity (problem->kind)],
                  problem_kind_name (problem->kind));
      line_move_to (writer, kind_width + 1);
      line_write_name (writer, STYLE_PLAIN, location, writer->limit / 2);
      if (problem->size > 0)
        {
          g_autofree char *size = describe_size (problem->size, false);
          line_move_to (writer, writer->column + 1);
          line_write (writer, STYLE_PLAIN, size);
        }
      line_move_to (writer, writer->column + 2);
      line_write (writer, STYLE_FAINT, detail);
      line_end (writer);
    }
}

static void
write_report (const Overview *overview, GString *out)
{
  struct winsize window = { 0 };
  bool terminal = ioctl (STDOUT_FILENO, TIOCGWINSZ, &window) == 0;
  const char *no_color = g_getenv ("NO_COLOR");
  LineWriter writer = {
    .out = out,
    .styled = terminal && (no_color == NULL || *no_color == '\0')
              && g_strcmp0 (g_getenv ("TERM"), "dumb") != 0,
    .limit = terminal ? MIN (window.ws_col > 0 ? window.ws_col : 80, WIDEST_SCREEN) : UNLIMITED,
  };

  int height = terminal ? window.ws_row ?: 24 : UNLIMITED;

  /* The last line is for the next prompt. */
  int lines = height - 1 - write_heading (overview, &writer) - PANEL_OVERHEAD;

  /* Serious problems have lines reserved. The others get only what the charts leave. */
  guint serious =
      overview->problem_counts[SEVERITY_CRITICAL] + overview->problem_counts[SEVERITY_WARNING];
  int listed = (int)MIN (overview->n_problems, MOST_PROBLEMS);
  int reserved = CLAMP (lines / 6, 0, (int)MIN (serious, (guint)listed));
  lines -= write_charts (overview, lines - reserved, &writer);
  write_problems (overview, CLAMP (lines, 0, listed), &writer);
}

bool
command_report (Invocation *call, GError **error)
{
  g_autofree char *table = NULL;
  const GOptionEntry entries[] = {
    { "table", 't', 0, G_OPTION_ARG_FILENAME, &table,
      "Go deeper into one table, by its raw or typed name", "TABLE" },
    G_OPTION_ENTRY_NULL,
  };
  if (!command_parse (call, entries, SOURCE_HELP, error))
    return false;

  /* A shell completes a table's name from its directory. */
  if (table != NULL && g_str_has_suffix (table, "/"))
    table[strlen (table) - 1] = '\0';

  LoadOptions options = { .query = { .table = table, .value_sizes = true } };
  g_autoptr (Snapshot) snapshot = command_load (call, call->arguments, options, error);
  if (snapshot == NULL)
    return false;

  g_autoptr (Overview) overview = overview_new (snapshot, table);
  g_autoptr (GString) text = g_string_new (NULL);
  write_report (overview, text);
  return output_write (text->str, text->len, error);
}
