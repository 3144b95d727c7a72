/* What segstat's commands share. Only the main thread calls these. */
#pragma once

#include "source/source.h"

#define ANY_NUMBER G_MAXUINT

typedef struct Invocation Invocation;

/* It must begin with command_parse(). main() prints the error, and closes standard output. */
typedef bool CommandFunc (Invocation *call, GError **error);

/* A row of the table in main.c. */
typedef struct
{
  const char *name;
  const char *synopsis; /* what follows the options, such as "PATH SOURCE..." */
  const char *summary;  /* a line for the list of commands */
  guint min_arguments;
  guint max_arguments;
  bool has_settings; /* takes --state, --compression and the rest */
  CommandFunc *run;
} Command;

struct Invocation
{
  const Command *command;
  char **words; /* the command's name and all that follows it */

  /* Set by command_parse(), and freed by main(). */
  Settings *settings;
  char **arguments; /* what is left without the options; ends in NULL */
  guint n_arguments;

  /* A command may set this. If it stays 0, an error gives 1, or 2 for SEGSTAT_ERROR_USAGE. */
  int exit_status;
};

/* Reads the options and counts the arguments; for --help it prints @details below the options and
 * exits. @entries and @details may be NULL. An option that takes text must be a
 * G_OPTION_ARG_FILENAME, the only kind that GOption does not convert from the locale's charset. */
bool command_parse (Invocation *call, const GOptionEntry *entries, const char *details,
                    GError **error);

#define READING_LABEL "Reading segments"

/* Calls sources_load() with the command's settings and a progress bar. */
Snapshot *command_load (const Invocation *call, char *const *sources, LoadOptions options,
                        GError **error);

/* What SOURCE means, for the @details of command_parse(). */
#define SOURCE_HELP                                                                                \
  "A SOURCE is a Pinot server's data directory, an inventory (a file, a pipe or -), or a\n"        \
  "`tables` directory from a mount, an export or a backup. Several sources are several\n"          \
  "servers, and give the cluster's figures."

CommandFunc command_report, command_cat, command_export, command_inventory, command_diff,
    command_check, command_stamp, command_forget;
