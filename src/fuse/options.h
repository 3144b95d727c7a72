/* segstatfs's command line. */
#pragma once

#include "engine/settings.h"
#include "node-table.h"

typedef struct
{
  char *data_dir;
  char *mount_point; /* NULL if none was given */
  Settings *settings;
  AccessOverrides overrides;
  int allow_other; /* -1 if the user did not say */
  bool foreground;
  bool data;
  bool debug;
  bool version; /* the only one that needs no directory */
  bool noexec;
} Options;

/* Prints the help and exits if asked to. Fails with SEGSTAT_ERROR_USAGE. */
Options *options_parse (char **argv, GError **error);
void options_free (Options *options);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (Options, options_free)
