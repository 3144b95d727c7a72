/* What `segstat report` and report.html both show: headline stats, a few ranked charts and the
 * worst problems. Its size does not depend on the snapshot's. Any thread may use it. */
#pragma once

#include "stats/snapshot.h"
#include "tree/chart.h"

#define OVERVIEW_MAX_PROBLEMS 20

typedef struct
{
  const char *label;
  char *figure;
  char *note;
  bool incomplete;
} Headline;

typedef struct
{
  char *title; /* the table, the server or the number of servers; safe for a terminal */
  bool several_servers;
  GArray *headlines; /* of Headline */
  Chart charts[N_CHARTS];
  const Problem *problems[OVERVIEW_MAX_PROBLEMS]; /* worst first */
  guint n_problems;
  guint problem_counts[N_SEVERITIES];
} Overview;

/* Borrows from @snapshot. With @table, a raw or a typed name, it shows only that table, in more
 * detail. Only then does it read single segments. */
Overview *overview_new (const Snapshot *snapshot, const char *table);
void overview_free (Overview *overview);

/* Returns: (transfer full): such as "1 critical, 2 warning", or "none". */
char *overview_describe_problems (const Overview *overview);

/* Returns: (transfer full): where a problem is, safe for a terminal. */
char *overview_describe_location (const Overview *overview, const Problem *problem);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (Overview, overview_free)
