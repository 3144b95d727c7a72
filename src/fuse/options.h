/* segstatfs's command line. */
#pragma once

#include "live/settings.h"
#include "node-table.h"

typedef struct
{
  char **directories; /* DATA_DIR, and then MOUNTPOINT or NULL */
  Settings *settings;
  AccessOverrides overrides;
  int allow_other; /* -1 if the user did not say */
  bool foreground;
  bool data;
  bool debug;
  bool noexec;
  bool read_only;
  gboolean version;    /* the only option that needs no directory */
  const char *unknown; /* the first unknown name after -o, or NULL */
} Options;

/* Fills in @options, which are never freed. If asked to, it prints the help and exits. Fails with
 * SEGSTAT_ERROR_USAGE. */
bool options_parse (Options *options, char **argv, GError **error);
