/* Judges a `tables` directory by its Prometheus files, which stay small however many segments or
 * problems there are. */
#pragma once

#include <glib.h>

#define DEFAULT_MAX_AGE 300
#define MAX_AGE_NOT_GIVEN G_MINDOUBLE

/* Nagios' exit statuses. */
typedef enum
{
  VERDICT_OK,
  VERDICT_WARNING,
  VERDICT_CRITICAL,
  VERDICT_UNKNOWN,
} Verdict;

/* Appends the reasons and the performance data to @line. @dir is the tree or the directory above
 * it, and @max_age the heartbeat's limit in seconds. On a mount this may block forever. */
Verdict health_judge (const char *dir, double max_age, GString *line);

/* Appends @text, escaped so that it can neither end the line nor start its performance data. */
void health_append_text (GString *line, const char *text);
