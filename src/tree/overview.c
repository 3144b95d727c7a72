#include "tree/overview.h"

#include "base/text.h"
#include "model/table-name.h"
#include "rankings.h"

static void
headline_clear (Headline *headline)
{
  g_free (headline->figure);
  g_free (headline->note);
}

static void
add_size_headline (Overview *overview, const Counts *counts, guint n_tables)
{
  gint64 n_incomplete = counts->segments - counts->segments_with_index_stats;
  g_autofree char *tables = describe_count (n_tables, "table");
  g_autofree char *segments = describe_count (counts->segments, "segment");
  g_autofree char *incomplete = describe_count (n_incomplete, NULL);
  g_autofree char *remote = describe_size (counts->remote_size, false);

  GString *note = g_string_new (NULL);
  if (n_tables != 1)
    g_string_append_printf (note, "%s, ", tables);
  g_string_append (note, segments);
  if (n_incomplete > 0)
    g_string_append_printf (note, ", %s with unknown sizes", incomplete);
  if (counts->remote_size > 0)
    g_string_append_printf (note, ", %s remote", remote);

  Headline headline = { "Per replica", describe_size (counts_size (counts), n_incomplete > 0),
                        g_string_free (note, false), n_incomplete > 0 };
  g_array_append_val (overview->headlines, headline);
}

static void
add_ratio_headline (Overview *overview, const Counts *counts)
{
  g_autofree char *raw = describe_size (counts->raw_size, false);
  g_autofree char *on_disk = describe_size (counts->on_disk_size, false);
  g_autofree char *covered = describe_count (counts->segments_with_compression, NULL);
  g_autofree char *segments = describe_count (counts->segments, "segment");

  Headline headline = { "Compression", describe_ratio (counts->raw_size, counts->on_disk_size),
                        .incomplete = counts->segments_with_compression < counts->segments };
  headline.note = headline.incomplete ? g_strdup_printf ("from %s of %s", covered, segments)
                                      : g_strdup_printf ("%s of values in %s", raw, on_disk);
  g_array_append_val (overview->headlines, headline);
}

static void
add_disk_headline (Overview *overview)
{
  const Chart *buckets = &overview->charts[CHART_BUCKETS];
  Headline headline = { "On disk", describe_size (buckets->total, false), NULL, false };
  for (guint i = 0; i < buckets->n_bars; i++)
    if (g_str_equal (buckets->bars[i].name, bucket_name (BUCKET_LEFTOVERS)))
      {
        g_autofree char *size = describe_size (buckets->bars[i].size, false);
        headline.note = g_strconcat (size, " of it leftovers", NULL);
      }
  if (headline.note == NULL)
    headline.note = g_strdup ("no leftovers");
  g_array_append_val (overview->headlines, headline);
}

/* Every list is sorted with the worst first, so only its first few can be among the worst of all.
 */
static void
gather_problems (Overview *overview, const Snapshot *snapshot, const GPtrArray *tables,
                 const char *asked)
{
  g_autoptr (GPtrArray) worst = g_ptr_array_new ();
  for (guint i = 0; i < snapshot->problems->len; i++)
    {
      Problem *problem = snapshot->problems->pdata[i];
      if (!table_name_covers (asked, problem->table))
        continue;
      overview->problem_counts[problem_kind_severity (problem->kind)]++;
      if (worst->len < OVERVIEW_MAX_PROBLEMS)
        g_ptr_array_add (worst, problem);
    }
  for (guint i = 0; i < tables->len; i++)
    {
      const Table *table = tables->pdata[i];
      for (ProblemKind kind = 0; kind < N_PROBLEM_KINDS; kind++)
        overview->problem_counts[problem_kind_severity (kind)] += table->problem_counts[kind];
      for (guint j = 0; j < MIN (table->problems->len, OVERVIEW_MAX_PROBLEMS); j++)
        g_ptr_array_add (worst, table->problems->pdata[j]);
    }

  g_ptr_array_sort (worst, problem_compare_indirect);
  for (; overview->n_problems < MIN (worst->len, OVERVIEW_MAX_PROBLEMS); overview->n_problems++)
    overview->problems[overview->n_problems] = worst->pdata[overview->n_problems];
}

static char *
describe_subject (const Snapshot *snapshot, const char *table)
{
  g_autofree char *servers = snapshot->servers->len == 1
                                 ? text_for_terminal (snapshot->servers->pdata[0])
                                 : describe_count (snapshot->servers->len, "server");
  if (table == NULL)
    return g_steal_pointer (&servers);
  g_autofree char *name = text_for_terminal (table);
  return g_strconcat (name, " on ", servers, NULL);
}

Overview *
overview_new (const Snapshot *snapshot, const char *table)
{
  g_autoptr (GPtrArray) tables = g_ptr_array_new ();
  Counts counts = { 0 };
  for (guint i = 0; i < snapshot->tables->len; i++)
    {
      Table *candidate = snapshot->tables->pdata[i];
      if (!table_name_covers (table, candidate->name))
        continue;
      g_ptr_array_add (tables, candidate);
      counts_add (&counts, &candidate->counts);
    }

  Overview *overview = g_new0 (Overview, 1);
  overview->title = describe_subject (snapshot, table);
  overview->several_servers = snapshot->servers->len > 1;
  overview->headlines = g_array_new (false, false, sizeof (Headline));
  g_array_set_clear_func (overview->headlines, (GDestroyNotify)headline_clear);
  for (ChartId id = 0; id < N_CHARTS; id++)
    chart_init (&overview->charts[id], id);

  rank_tables (overview->charts, tables, table != NULL);
  gather_problems (overview, snapshot, tables, table);
  add_size_headline (overview, &counts, tables->len);
  if (snapshot->mode != COMPRESSION_OFF && counts.segments > 0)
    add_ratio_headline (overview, &counts);
  if (snapshot->usage != NULL)
    {
      rank_usage (overview->charts, snapshot, table);
      add_disk_headline (overview);
    }
  return overview;
}

void
overview_free (Overview *overview)
{
  g_free (overview->title);
  g_array_unref (overview->headlines);
  g_free (overview);
}

char *
overview_describe_problems (const Overview *overview)
{
  GString *text = g_string_new (NULL);
  for (Severity severity = 0; severity < N_SEVERITIES; severity++)
    if (overview->problem_counts[severity] > 0)
      {
        g_autofree char *count = describe_count (overview->problem_counts[severity], NULL);
        g_string_append_printf (text, "%s%s %s", text->len > 0 ? ", " : "", count,
                                severity_name (severity));
      }
  return g_string_free (text->len > 0 ? text : g_string_append (text, "none"), false);
}

char *
overview_describe_location (const Overview *overview, const Problem *problem)
{
  g_autoptr (GString) location = g_string_new (NULL);
  if (overview->several_servers && problem->server != NULL)
    g_string_append_printf (location, "%s:", problem->server);
  if (problem->table != NULL && problem->segment != NULL)
    g_string_append_printf (location, "%s/%s", problem->table, problem->segment);
  else
    g_string_append (location, problem->path ?: problem->table ?: "");
  return text_for_terminal (location->str);
}
