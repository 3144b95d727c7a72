/* The options that daemons and commands share for reading a data directory. */
#pragma once

#include "model/segment-stats.h"

typedef struct
{
  char *state_dir; /* NULL for DATA_DIR/.segstat */
  bool no_state;
  GPtrArray *path_maps; /* of PathMap */
  CompressionMode compression;
  gint64 read_rate;   /* bytes a second; 0 for no limit */
  char *server;       /* NULL for the host name */
  char *default_tier; /* never NULL */
  gint64 max_watches; /* inotify watches on segments */
  gint64 sweep_rate;  /* segments checked a second, beyond what the watches report */
} Settings;

Settings *settings_new (void);
void settings_free (Settings *settings);

/* Returns: (transfer full) (nullable): where the ledger of @data_dir is; NULL with no-state. */
char *settings_state_dir (const Settings *settings, const char *data_dir);

/* Whether @name is the long option of a setting, such as "read-rate". */
bool settings_has (const char *name);

/* Changes one setting, as `-o name=value` does. @value is NULL if none was given. Fails with
 * SEGSTAT_ERROR_USAGE. */
bool settings_set (Settings *settings, const char *name, const char *value, GError **error);

/* Returns: (transfer full): every setting as a `--name=value` option that changes @settings. */
GOptionGroup *settings_option_group (Settings *settings);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (Settings, settings_free)
