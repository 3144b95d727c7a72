#include "tree/chart.h"

#include "base/text.h"

static const struct
{
  const char *title;
  const char *caption;
  ChartId legend;
} kinds[N_CHARTS] = {
  [CHART_TABLES] = { "Tables", "Size per replica, by tier", CHART_TIERS },
  [CHART_TIERS] = { "Tiers", "Size per replica, local and remote", CHART_TIERS },
  [CHART_INDEX_TYPES] = { "Index types", "Size per replica, over all columns", CHART_INDEX_TYPES },
  [CHART_COLUMNS] = { "Costliest columns", "All of a column's indexes", CHART_INDEX_TYPES },
  [CHART_INDEXES] = { "Costliest indexes", "One index of one column", CHART_INDEX_TYPES },
  [CHART_CODECS] = { "Codecs", "Forward indexes and their dictionaries", N_CHARTS },
  [CHART_RATIOS] = { "Worst ratios",
                     "Among the largest columns; below 1× is bigger than the values", N_CHARTS },
  [CHART_SEGMENTS] = { "Largest segments", "Local and remote, by tier", CHART_TIERS },
  [CHART_BUCKETS] = { "Where the disk goes", "Allocated bytes, of every replica", N_CHARTS },
  [CHART_FILESYSTEMS] = { "Filesystems", "Allocated bytes in Pinot's directories", N_CHARTS },
};

void
chart_init (Chart *chart, ChartId id)
{
  *chart = (Chart){
    .id = id,
    .title = kinds[id].title,
    .caption = kinds[id].caption,
    .legend = kinds[id].legend,
  };
}

static double
bar_value (const Chart *chart, const Bar *bar)
{
  return chart->id == CHART_RATIOS ? (double)bar->raw_size / (double)bar->on_disk_size
                                   : (double)bar->size;
}

static bool
ranks_ahead (const Chart *chart, const Bar *a, const Bar *b)
{
  return chart->id == CHART_RATIOS ? bar_value (chart, a) < bar_value (chart, b)
                                   : a->size > b->size;
}

static bool
is_incomplete (const Bar *bar)
{
  return bar->at_least || bar->size == UNKNOWN;
}

void
chart_offer (Chart *chart, const Bar *bar)
{
  chart->n_ranked++;
  chart->n_incomplete += is_incomplete (bar);
  chart->total += size_or_zero (bar->size);

  guint rank = chart->n_bars;
  while (rank > 0 && ranks_ahead (chart, bar, &chart->bars[rank - 1]))
    rank--;
  if (rank == CHART_MAX_BARS)
    return;
  chart->n_bars = MIN (chart->n_bars + 1, CHART_MAX_BARS);
  memmove (&chart->bars[rank + 1], &chart->bars[rank], (chart->n_bars - 1 - rank) * sizeof (Bar));
  chart->bars[rank] = *bar;
}

guint
chart_shade_of (const Chart *legend, const char *name)
{
  for (guint shade = 0; shade < MIN (legend->n_bars, N_SHADES); shade++)
    if (legend->bars[shade].name == name)
      return shade;
  return N_SHADES - 1;
}

double
chart_bar_length (const Chart *chart, const Bar *bar, guint n_shown)
{
  /* The scale goes to 1× at least. Otherwise the best of several bad ratios would look good. */
  double longest = 1;
  for (guint i = 0; i < n_shown; i++)
    longest = MAX (longest, bar_value (chart, &chart->bars[i]));
  return MAX (bar_value (chart, bar), 0) / longest;
}

char *
describe_size (Sum size, bool at_least)
{
  if (sum_to_size (size) == UNKNOWN || (at_least && size == 0))
    return g_strdup ("unknown");

  g_autofree char *figure = g_format_size_full ((guint64)size, G_FORMAT_SIZE_IEC_UNITS);
  GString *text = g_string_new (at_least ? "≥ " : "");
  g_string_append (text, figure);
  g_string_replace (text, "\u00a0", " ", 0);
  return g_string_free (text, false);
}

char *
describe_ratio (Sum raw_size, Sum on_disk_size)
{
  if (!ratio_is_known (raw_size, on_disk_size))
    return g_strdup ("unknown");
  GString *text = g_string_new (NULL);
  text_append_ratio (text, raw_size, on_disk_size);
  return g_string_free (g_string_append (text, "×"), false);
}

char *
describe_count (gint64 count, const char *noun)
{
  GString *text = g_string_new (NULL);
  text_append_integer (text, count);
  for (gssize at = (gssize)text->len - 3; at > 0; at -= 3)
    g_string_insert_c (text, at, ',');
  if (noun != NULL)
    g_string_append_printf (text, " %s%s", noun, count == 1 ? "" : "s");
  return g_string_free (text, false);
}

static char *
describe_bar_ratio (const Bar *bar)
{
  g_autofree char *ratio = describe_ratio (bar->raw_size, bar->on_disk_size);
  return g_strconcat (bar->ratio_segments < bar->segments ? "~" : "", ratio, NULL);
}

char *
chart_describe_figure (const Chart *chart, const Bar *bar)
{
  return chart->id == CHART_RATIOS ? describe_bar_ratio (bar)
                                   : describe_size (bar->size, bar->at_least);
}

/* Takes over @phrase. */
static void
add_phrase (GString *note, const char *before, char *phrase, const char *after)
{
  g_string_append_printf (note, "%s%s%s%s", note->len > 0 ? ", " : "", before, phrase, after);
  g_free (phrase);
}

char *
chart_describe_note (const Chart *chart, const Bar *bar)
{
  GString *note = g_string_new (NULL);
  bool has_ratio = ratio_is_known (bar->raw_size, bar->on_disk_size);
  if (chart->id == CHART_RATIOS)
    add_phrase (note, "", describe_size (bar->size, false), "");
  else if (has_ratio)
    add_phrase (note, "", describe_bar_ratio (bar), "");
  if (bar->codec != NULL)
    add_phrase (note, "", g_strdup (bar->codec), "");

  if (has_ratio && bar->ratio_segments < bar->segments)
    {
      add_phrase (note, "from ", describe_count (bar->ratio_segments, NULL), " of ");
      g_autofree char *segments = describe_count (bar->segments, "segment");
      g_string_append (note, segments);
    }
  else if (bar->segments > 0 && bar->codec == NULL)
    add_phrase (note, "", describe_count (bar->segments, "segment"), "");
  if (bar->remote_size > 0)
    add_phrase (note, "", describe_size (bar->remote_size, false), " remote");

  if (note->len == 0 && bar->size > 0 && chart->n_incomplete == 0)
    {
      Sum percent = ((Sum)bar->size * 200 + chart->total) / (chart->total * 2);
      g_string_append_printf (note, "%s%d%%", percent == 0 ? "< " : "", (int)MAX (percent, 1));
    }
  return g_string_free (note, false);
}

char *
chart_describe_rest (const Chart *chart, guint n_shown)
{
  if (chart->n_ranked == n_shown || chart->id == CHART_RATIOS)
    return NULL;

  Sum size = chart->total;
  guint64 n_incomplete = chart->n_incomplete;
  for (guint i = 0; i < n_shown; i++)
    {
      size -= size_or_zero (chart->bars[i].size);
      n_incomplete -= is_incomplete (&chart->bars[i]);
    }
  g_autofree char *count = describe_count ((gint64)(chart->n_ranked - n_shown), NULL);
  g_autofree char *figure = describe_size (size, n_incomplete > 0);
  return g_strconcat (count, " more, ", figure, NULL);
}
