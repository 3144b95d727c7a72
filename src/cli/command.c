#include "command.h"

#include "base/error.h"
#include "output.h"
#include "source/destination.h"

#include <stdio.h>

/* Returns: the exit status. */
static int
print_help (GOptionContext *context)
{
  g_autofree char *help = g_option_context_get_help (context, false, NULL);
  g_autoptr (GString) ascii = g_string_new (help);
  g_string_replace (ascii, "…", "...", 0);
  puts (g_strchomp (ascii->str));

  g_autoptr (GError) error = NULL;
  if (!output_close (&error))
    output_complain ("%s", error->message);
  return error == NULL ? EXIT_SUCCESS : EXIT_FAILURE;
}

bool
command_parse (Invocation *call, const GOptionEntry *entries, const char *details, GError **error)
{
  const Command *command = call->command;
  gboolean help = false;
  const GOptionEntry common[] = {
    { "help", 'h', 0, G_OPTION_ARG_NONE, &help, "Show this help", NULL },
    { G_OPTION_REMAINING, 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &call->arguments, NULL, NULL },
    G_OPTION_ENTRY_NULL,
  };

  g_autofree char *program = g_strconcat ("segstat ", command->name, NULL);
  g_autofree char *summary = g_strconcat (command->summary, ".", NULL);
  g_set_prgname (program);
  g_autoptr (GOptionContext) context = g_option_context_new (command->synopsis);
  g_option_context_set_help_enabled (context, false);
  g_option_context_set_summary (context, summary);
  g_option_context_set_description (context, details);
  if (entries != NULL)
    g_option_context_add_main_entries (context, entries, NULL);
  g_option_context_add_main_entries (context, common, NULL);
  if (command->has_settings)
    g_option_context_add_group (context, settings_option_group (call->settings));

  g_auto (GStrv) words = g_strdupv (call->words);
  g_autoptr (GError) cause = NULL;
  if (!g_option_context_parse_strv (context, &words, &cause))
    {
      /* GOption's messages start with a capital, and have quotes that not every terminal shows. */
      g_autoptr (GString) message = g_string_new (cause->message);
      g_string_replace (message, "“", "'", 0);
      g_string_replace (message, "”", "'", 0);
      message->str[0] = g_ascii_tolower (message->str[0]);
      return fail (error, SEGSTAT_ERROR_USAGE, "%s", message->str);
    }
  if (help)
    exit (print_help (context));

  if (call->arguments == NULL)
    call->arguments = g_new0 (char *, 1);
  call->n_arguments = g_strv_length (call->arguments);
  if (call->n_arguments < command->min_arguments || call->n_arguments > command->max_arguments)
    return fail (error, SEGSTAT_ERROR_USAGE, "too %s arguments: %s takes %s",
                 call->n_arguments < command->min_arguments ? "few" : "many", command->name,
                 command->synopsis);
  return destination_check ("--state", call->settings->state_dir, call->arguments, error);
}

Snapshot *
command_load (const Invocation *call, char *const *sources, LoadOptions options, GError **error)
{
  g_auto (Progress) progress = progress_begin (READING_LABEL);
  options.settings = call->settings;
  options.progress = &progress;
  return sources_load (sources, &options, error);
}
