#include "health.h"

#include "base/text.h"
#include "model/problem.h"
#include "scan/data-dir.h"

#include <errno.h>
#include <stdio.h>
#include <sys/vfs.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC (FILE, fclose)

/* Each is UNKNOWN until a file states it. */
typedef struct
{
  gint64 problems[N_PROBLEM_KINDS];
  gint64 checked_at;
  gint64 ledger_writing;
  gint64 pending_segments;
  gint64 pending_value_sizes;
} Metrics;

void
health_append_text (GString *line, const char *text)
{
  g_autofree char *safe = text_for_terminal (text);
  g_autoptr (GString) part = g_string_new (safe);
  g_string_replace (part, "|", "\\x7C", 0);
  g_string_append (line, part->str);
}

/* Adds the value of @line to @sum, if the line starts with @prefix. */
static void
add_sample (const char *line, const char *prefix, gint64 *sum)
{
  const char *value = strrchr (line, ' ');
  gint64 term;
  if (value != NULL && g_str_has_prefix (line, prefix)
      && g_ascii_string_to_signed (value + 1, 10, 0, SIZE_LIMIT, &term, NULL))
    *sum = MIN (size_or_zero (*sum) + term, SIZE_LIMIT);
}

/* Returns 0 or an errno. Of metrics.prom it reads only the problems, which come first. */
static int
read_metrics (const char *tree, const char *name, Metrics *metrics)
{
  g_autofree char *path = g_build_filename (tree, name, NULL);
  g_autoptr (FILE) file = fopen (path, "r");
  if (file == NULL)
    return errno;

  g_autofree char *line = NULL;
  gsize capacity = 0;
  while (getline (&line, &capacity, file) > 0)
    {
      g_strchomp (line);
      add_sample (line, "segstat_last_check_timestamp_seconds ", &metrics->checked_at);
      add_sample (line, "segstat_ledger_writing ", &metrics->ledger_writing);
      add_sample (line, "segstat_pending_segments ", &metrics->pending_segments);
      add_sample (line, "segstat_pending_value_sizes ", &metrics->pending_value_sizes);

      char kind_name[32];
      ProblemKind kind;
      if (sscanf (line, "segstat_problems{kind=\"%31[^\"]", kind_name) == 1
          && problem_kind_from_name (kind_name, &kind))
        add_sample (line, "", &metrics->problems[kind]);
      else if (g_str_has_prefix (line, "segstat_") && strchr (line, '{') != NULL
               && !g_str_has_prefix (line, "segstat_problems{"))
        break;
    }
  return ferror (file) ? errno : 0;
}

static Verdict
judge_failure (const char *name, int cause, GString *line)
{
  if (cause == ENOTCONN || cause == ECONNABORTED)
    g_string_append (line, "the mount is dead: its daemon is gone");
  else if (cause == ENOENT && name != NULL)
    g_string_append_printf (line, "nothing is mounted or exported here (no %s)", name);
  else
    g_string_append_printf (line, "cannot read %s: %s", name != NULL ? name : "it",
                            g_strerror (cause));
  return cause == EACCES || cause == EPERM ? VERDICT_UNKNOWN : VERDICT_CRITICAL;
}

static Verdict
judge_problems (const Metrics *metrics, GString *line, GString *performance)
{
  gint64 counts[N_SEVERITIES] = { 0 };
  const char *separator = "";
  for (ProblemKind kind = 0; kind < N_PROBLEM_KINDS; kind++)
    {
      Severity severity = problem_kind_severity (kind);
      counts[severity] += metrics->problems[kind];
      if (metrics->problems[kind] == 0 || severity == SEVERITY_INFO)
        continue;
      g_string_append_printf (line, "%s%" G_GINT64_FORMAT " %s", separator, metrics->problems[kind],
                              problem_kind_name (kind));
      separator = ", ";
    }
  g_string_append (line, *separator != '\0' ? " (see problems.json)" : "no damage");

  static const char *const thresholds[N_SEVERITIES] = { ";0", "0;", ";" };
  for (Severity severity = 0; severity < N_SEVERITIES; severity++)
    g_string_append_printf (performance, " %s=%" G_GINT64_FORMAT ";%s;0", severity_name (severity),
                            counts[severity], thresholds[severity]);
  return counts[SEVERITY_CRITICAL] > 0  ? VERDICT_CRITICAL
         : counts[SEVERITY_WARNING] > 0 ? VERDICT_WARNING
                                        : VERDICT_OK;
}

static Verdict
judge_daemon (const Metrics *metrics, double max_age, GString *line, GString *performance)
{
  double limit = max_age == MAX_AGE_NOT_GIVEN ? DEFAULT_MAX_AGE : max_age;
  gint64 age = MAX (g_get_real_time () / G_USEC_PER_SEC - metrics->checked_at, 0);
  bool stale = (double)age > limit;
  g_string_append_printf (line, "; %sheartbeat %" G_GINT64_FORMAT " s ago", stale ? "stale: " : "",
                          age);
  if (metrics->ledger_writing == 0)
    g_string_append (line, "; the ledger is not being written (see status.json)");

  g_string_append_printf (performance,
                          " heartbeat_age=%" G_GINT64_FORMAT "s;;%.10g;0"
                          " pending_segments=%" G_GINT64_FORMAT ";;;0"
                          " pending_value_sizes=%" G_GINT64_FORMAT ";;;0",
                          age, limit, metrics->pending_segments, metrics->pending_value_sizes);
  return stale ? VERDICT_CRITICAL : metrics->ledger_writing == 0 ? VERDICT_WARNING : VERDICT_OK;
}

/* An export without a daemon may be of any age, unless the user sets a limit. */
static Verdict
judge_export (double max_age, GString *line)
{
  g_string_append (line, "; a one-shot export, with no heartbeat");
  if (max_age == MAX_AGE_NOT_GIVEN)
    return VERDICT_OK;
  g_string_append (line, " for --max-age to judge");
  return VERDICT_WARNING;
}

static Verdict
judge_garbled (const char *name, GString *line)
{
  g_string_append_printf (line, "%s is cut short, or is not segstat's", name);
  return VERDICT_CRITICAL;
}

Verdict
health_judge (const char *dir, double max_age, GString *line)
{
  /* A dead mount's cached files may still be readable, but statfs always asks the daemon. */
  g_autofree char *below = g_build_filename (dir, TREE_DIR_NAME, NULL);
  const char *tree = below;
  struct statfs filesystem;
  int cause = statfs (tree, &filesystem) == 0 ? 0 : errno;
  if (cause == ENOENT)
    {
      tree = dir;
      cause = statfs (tree, &filesystem) == 0 ? 0 : errno;
    }
  health_append_text (line, tree);
  g_string_append (line, ": ");
  if (cause != 0)
    return judge_failure (NULL, cause, line);

  Metrics metrics;
  memset (&metrics, (int)UNKNOWN, sizeof metrics);
  if ((cause = read_metrics (tree, "metrics.prom", &metrics)) != 0)
    return judge_failure ("metrics.prom", cause, line);
  for (ProblemKind kind = 0; kind < N_PROBLEM_KINDS; kind++)
    if (metrics.problems[kind] == UNKNOWN)
      return judge_garbled ("metrics.prom", line);

  cause = read_metrics (tree, "status.prom", &metrics);
  bool has_daemon = cause != ENOENT;
  if (has_daemon && cause != 0)
    return judge_failure ("status.prom", cause, line);
  if (has_daemon
      && MIN (metrics.checked_at, MIN (metrics.pending_segments, metrics.pending_value_sizes)) < 0)
    return judge_garbled ("status.prom", line);

  g_autoptr (GString) performance = g_string_new (" |");
  Verdict of_data = judge_problems (&metrics, line, performance);
  Verdict of_age = has_daemon ? judge_daemon (&metrics, max_age, line, performance)
                              : judge_export (max_age, line);
  g_string_append (line, performance->str);
  return MAX (of_data, of_age);
}
