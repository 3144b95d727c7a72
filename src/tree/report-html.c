/* report.html: the overview as one page, with no script and nothing to fetch. */
#include "base/text.h"
#include "render.h"
#include "tree/overview.h"
#include "tree/report-style.h"

#define BARS_SHOWN 12

/* As printf(), with each argument escaped as markup. Names go through text_for_terminal() first. */
G_GNUC_PRINTF (2, 3)
static void
put (GString *out, const char *format, ...)
{
  va_list arguments;
  va_start (arguments, format);
  g_autofree char *markup = g_markup_vprintf_escaped (format, arguments);
  va_end (arguments);
  g_string_append (out, markup);
}

static void
put_headlines (GString *out, const Overview *overview)
{
  g_string_append (out, "<div class=\"headlines\">\n");
  for (guint i = 0; i < overview->headlines->len; i++)
    {
      const Headline *headline = &g_array_index (overview->headlines, Headline, i);
      put (out, "<section><p>%s</p><strong>%s</strong><p class=\"%s\">%s</p></section>\n",
           headline->label, headline->figure, headline->incomplete ? "warning" : "info",
           headline->note);
    }

  const guint *counts = overview->problem_counts;
  g_autofree char *serious =
      describe_count (counts[SEVERITY_CRITICAL] + counts[SEVERITY_WARNING], NULL);
  g_autofree char *all = overview_describe_problems (overview);
  put (out,
       "<section><p>Problems to act on</p><strong class=\"%s\">%s</strong><p>%s</p></section>\n",
       counts[SEVERITY_CRITICAL] > 0  ? "critical"
       : counts[SEVERITY_WARNING] > 0 ? "warning"
                                      : "good",
       serious, all);
  g_string_append (out, "</div>\n");
}

static const char *
shade_class (const Chart *chart)
{
  return chart->legend == CHART_TIERS ? "tier" : "index";
}

static char *
describe_shade (const Chart *legend, guint shade)
{
  bool shared = shade == N_SHADES - 1 && legend->n_ranked > N_SHADES;
  return text_for_terminal (shared ? "others" : legend->bars[shade].name);
}

static void
put_legend (GString *out, const Chart *chart, const Chart *legend, guint n_shown)
{
  g_string_append (out, "<p class=\"legend\">");
  for (guint shade = 0; shade < N_SHADES; shade++)
    for (guint i = 0; i < n_shown; i++)
      if (chart->bars[i].shades[shade] > 0)
        {
          g_autofree char *name = describe_shade (legend, shade);
          put (out, "<span><i class=\"%s%u\"></i>%s</span>", shade_class (chart), shade, name);
          break;
        }
  g_string_append (out, "</p>\n");
}

static void
put_shades (GString *out, const Chart *chart, const Chart *legend, const Bar *bar)
{
  for (guint shade = 0; shade < N_SHADES; shade++)
    if (bar->shades[shade] > 0 && bar->size > 0)
      {
        g_autofree char *name = describe_shade (legend, shade);
        g_autofree char *size = describe_size (bar->shades[shade], false);
        put (out, "<i class=\"%s%u\" style=\"flex:%d\" title=\"%s: %s\"></i>", shade_class (chart),
             shade, (int)((Sum)bar->shades[shade] * 1000 / bar->size) + 1, name, size);
      }
}

static void
put_bar (GString *out, const Chart *chart, const Chart *legend, const Bar *bar, guint n_shown)
{
  g_autofree char *name = text_for_terminal (bar->name);
  g_autofree char *within = text_for_terminal (bar->within != NULL ? bar->within : "");
  put (out, "<tr><th scope=\"row\" title=\"%s\">%s<small title=\"%s\">%s</small></th>", name, name,
       within, within);

  double length = chart_bar_length (chart, bar, n_shown);
  int permille = (int)(length * 1000 + 0.5);
  put (out, "<td><div class=\"track\"><div class=\"bar%s\" style=\"width:%d.%d%%\">",
       length > 0 ? " some" : "", permille / 10, permille % 10);
  if (legend != NULL)
    put_shades (out, chart, legend, bar);
  else
    g_string_append (out, "<i></i>");

  g_autofree char *note = chart_describe_note (chart, bar);
  g_autofree char *figure = chart_describe_figure (chart, bar);
  put (out,
       "</div></div><small class=\"%s\" title=\"%s\">%s</small></td>"
       "<td class=\"figure\">%s</td></tr>\n",
       g_str_has_suffix (note, "%") ? "share" : "note", note, note, figure);
}

static void
put_chart (GString *out, const Overview *overview, const Chart *chart)
{
  const Chart *legend = chart->legend != N_CHARTS ? &overview->charts[chart->legend] : NULL;
  guint n_shown = MIN (chart->n_bars, BARS_SHOWN);
  put (out, "<section>\n<h2>%s</h2><p>%s</p>\n", chart->title, chart->caption);
  if (legend != NULL && legend != chart)
    put_legend (out, chart, legend, n_shown);

  g_string_append (out, "<table>\n");
  for (guint i = 0; i < n_shown; i++)
    put_bar (out, chart, legend, &chart->bars[i], n_shown);
  g_string_append (out, "</table>\n");

  g_autofree char *rest = chart_describe_rest (chart, n_shown);
  if (rest != NULL)
    put (out, "<p class=\"rest\">and %s</p>\n", rest);
  g_string_append (out, "</section>\n");
}

static void
put_problems (GString *out, const Overview *overview)
{
  g_autofree char *counts = overview_describe_problems (overview);
  put (out,
       "<section class=\"problems\">\n<h2>Problems</h2>"
       "<p>%s; worst first. problems.json has them all.</p>\n<table>\n",
       counts);
  for (guint i = 0; i < overview->n_problems; i++)
    {
      const Problem *problem = overview->problems[i];
      g_autofree char *location = overview_describe_location (overview, problem);
      g_autofree char *detail = text_for_terminal (problem->detail);
      g_autofree char *size = problem->size > 0 ? describe_size (problem->size, false) : NULL;
      put (out,
           "<tr><th scope=\"row\" class=\"%s\">%s</th><td>%s<p>%s</p></td>"
           "<td class=\"figure\">%s</td></tr>\n",
           severity_name (problem_kind_severity (problem->kind)), problem_kind_name (problem->kind),
           location, detail, size != NULL ? size : "");
    }
  g_string_append (out, "</table>\n</section>\n");
}

void
render_report (GString *out, const Subject *subject)
{
  g_autoptr (Overview) overview = overview_new (subject->snapshot, NULL);
  put (out,
       "<!DOCTYPE html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n"
       "<meta http-equiv=\"Content-Security-Policy\""
       " content=\"default-src 'none'; style-src 'unsafe-inline'\">\n"
       "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
       "<title>segstat: %s</title>\n",
       overview->title);
  g_string_append (out, "<style>\n" REPORT_STYLE "</style>\n");
  put (out, "<h1><small>Pinot storage on</small>%s</h1>\n", overview->title);
  put_headlines (out, overview);

  g_string_append (out, "<div class=\"charts\">\n");
  for (ChartId id = 0; id < N_CHARTS; id++)
    if (overview->charts[id].n_bars > 0)
      put_chart (out, overview, &overview->charts[id]);
  g_string_append (out, "</div>\n");

  if (overview->n_problems > 0)
    put_problems (out, overview);
  g_string_append (out, "<footer><p>≥ marks a size of which a part is unknown, and ~ a ratio that "
                        "leaves segments out. Made by segstat.</p></footer>\n</html>\n");
}
