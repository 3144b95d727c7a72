/* The owners, modes and mtimes of an export. Any thread may call these. Those that return a
 * bool set errno if they fail. */
#pragma once

#include "stats/snapshot.h"

#include <sys/stat.h>

/* Gives the top of the tree as much of @access as is permitted, and leaves that in @access. */
bool export_apply_top_access (int fd, Access *access);

bool export_give_directory_access (int fd, const Access *access);
bool export_give_file_access (int fd, const Access *access);
bool export_file_has_access (const struct stat *status, const Access *access);

bool export_set_mtime (int fd, gint64 mtime);

/* The mtime for a file that replaces one dated @previous, as near to @wanted as it can be. This may
 * wait for the next second. */
gint64 export_mtime_after (gint64 previous, gint64 wanted);
