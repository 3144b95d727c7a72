/* Gets the attributes of a directory on a disk that may hang. Any thread may call these. */
#pragma once

#include <glib.h>
#include <sys/stat.h>

typedef struct TimedStat TimedStat;

/* If @copy is not NULL, the mode also excludes whoever cannot reach @path, as in
 * access_narrow_by_parents(). Both are real paths. This first call waits for the disk. */
TimedStat *timed_stat_new (const char *path, const char *copy, GError **error);
void timed_stat_free (TimedStat *timed);

/* If the disk fails, or does not answer within a moment, this gives the last answer. */
void timed_stat_get (TimedStat *timed, struct stat *out);
