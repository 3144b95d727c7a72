/* A directory's attributes, from a disk that may hang. Any thread may call these. */
#pragma once

#include <glib.h>
#include <sys/stat.h>

typedef struct TimedStat TimedStat;

TimedStat *timed_stat_new (const char *path, GError **error);
void timed_stat_free (TimedStat *timed);

/* Gives the last answer if the disk fails, or has none within a moment. */
void timed_stat_get (TimedStat *timed, struct stat *out);
