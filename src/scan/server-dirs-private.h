/* The part of server-dirs.c that only this layer uses. Any thread may call these. */
#pragma once

#include "scan/server-dirs.h"

/* Returns: (transfer full): ROOT/TABLE/NAME.SUFFIX. @table is NULL for an entry of the root itself.
 */
char *entry_path (const char *root, const char *table, const char *name, Suffix suffix);

/* Returns: (transfer full): @path, changed by the longest of @maps that matches it. */
char *path_maps_apply (const GPtrArray *maps, const char *path);

/* Returns the TO of that map, or "" if none matches. */
const char *path_maps_target (const GPtrArray *maps, const char *path);

bool server_dirs_excludes (ServerDirs *dirs, const char *path);

/* Whether any excluded directory is inside a table directory, which is rare. */
bool server_dirs_excludes_in_tables (ServerDirs *dirs);

typedef struct
{
  const char *name;       /* interned */
  const char *pinot_path; /* interned: Pinot's path for it; NULL for the default tier */
} Tier;

/* These remember what the latest .tier file said about @root. That gives the tier of a segment
 * whose own .tier file is being rewritten. */
void server_dirs_note_tier (ServerDirs *dirs, const char *root, Tier tier);
Tier server_dirs_guess_tier (ServerDirs *dirs, const char *root);

/* Returns the interned mount point of the filesystem @device, which holds @path. */
const char *server_dirs_mount_point (ServerDirs *dirs, dev_t device, const char *path);

/* Forgets the cached mount point of @device if it is no longer mounted there. A disk may be moved,
 * and the kernel gives the number of an unmounted filesystem to the next one. */
void server_dirs_check_mount_point (ServerDirs *dirs, dev_t device);
