/* segstat: picks the command, and turns its outcome into an exit status. */
#include "base/error.h"
#include "command.h"
#include "output.h"

#include <stdio.h>

static const Command commands[] = {
  { "report", "SOURCE...", "Show where the bytes go, on one screen", 1, ANY_NUMBER, true,
    command_report },
  { "cat", "PATH SOURCE...", "Print one file of the tree", 2, ANY_NUMBER, true, command_cat },
  { "export", "--to DIR SOURCE...", "Write the tree as plain files, in DIR/tables", 1, ANY_NUMBER,
    true, command_export },
  { "inventory", "SOURCE...", "Print everything known, as JSON Lines", 1, ANY_NUMBER, true,
    command_inventory },
  { "diff", "OLD NEW", "Show what grew, shrank, came and went between two sources", 2, 2, true,
    command_diff },
  { "check", "DIR", "Tell Nagios whether a tree is alive, fresh and free of damage", 1, 1, false,
    command_check },
  { "stamp", "SEGMENT_DIR...", "Write a built segment's sizes into its metadata.properties", 1,
    ANY_NUMBER, false, command_stamp },
  { "forget", "DATA_DIR TABLE COLUMN INDEX",
    "Tell the ledger that an index which it cannot see was dropped", 4, 4, true, command_forget },
};

static void
print_help (FILE *stream)
{
  fputs ("Usage:\n  segstat COMMAND [OPTION...] ARGUMENT...\n\n"
         "Show where an Apache Pinot server's disk goes: by table, tier, column and index.\n\n"
         "Commands:\n",
         stream);
  for (gsize i = 0; i < G_N_ELEMENTS (commands); i++)
    fprintf (stream, "  %-10s %s\n", commands[i].name, commands[i].summary);
  fputs ("\n" SOURCE_HELP "\n\n"
         "`segstat COMMAND --help` lists a command's options, and `segstat --version` prints the\n"
         "version. To mount the same figures as files, see segstatfs(1).\n",
         stream);
}

static bool
dispatch (Invocation *call, GError **error)
{
  const char *name = call->words[0];
  if (g_str_equal (name, "--help") || g_str_equal (name, "-h") || g_str_equal (name, "help"))
    {
      if (call->words[1] == NULL)
        {
          print_help (stdout);
          return true;
        }
      name = call->words[1];
      call->words[0] = call->words[1];
      call->words[1] = "--help";
    }
  if (g_str_equal (name, "--version") || g_str_equal (name, "-V"))
    {
      puts ("segstat " SEGSTAT_VERSION);
      return true;
    }

  for (gsize i = 0; i < G_N_ELEMENTS (commands); i++)
    if (g_str_equal (name, commands[i].name))
      {
        call->command = &commands[i];
        return call->command->run (call, error);
      }
  if (name[0] == '-')
    return fail (error, SEGSTAT_ERROR_USAGE, "a command must come before the option %s", name);
  return fail (error, SEGSTAT_ERROR_USAGE, "there is no command '%s'", name);
}

/* Returns: the exit status. */
static int
report_failure (const Invocation *call, const GError *error)
{
  /* A reader such as `head` closes the pipe on purpose, so that needs no message. */
  if (!g_error_matches (error, G_FILE_ERROR, G_FILE_ERROR_PIPE))
    output_complain ("%s", error->message);

  bool usage = g_error_matches (error, SEGSTAT_ERROR, SEGSTAT_ERROR_USAGE);
  if (usage && call->command != NULL)
    fprintf (stderr, "Try 'segstat %s --help'.\n", call->command->name);
  else if (usage)
    fputs ("Try 'segstat --help'.\n", stderr);

  if (call->exit_status != 0)
    return call->exit_status;
  return usage ? EXIT_USAGE : EXIT_FAILURE;
}

/* We never set the locale, so names stay bytes, and numbers are written the same everywhere. */
int
main (int argc, char **argv)
{
  if (argc < 2)
    {
      print_help (stderr);
      return EXIT_USAGE;
    }

  output_route_messages ();
  g_autoptr (GError) error = NULL;
  g_autoptr (Settings) settings = settings_new ();
  Invocation call = { .words = argv + 1, .settings = settings };
  bool succeeded = dispatch (&call, &error) && output_close (&error);
  g_strfreev (call.arguments);
  return succeeded ? call.exit_status : report_failure (&call, error);
}
