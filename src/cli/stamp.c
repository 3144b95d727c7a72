/* segstat stamp */
#include "base/text.h"
#include "command.h"
#include "output.h"
#include "scan/stamp-directory.h"

#include <stdio.h>
#include <stdlib.h>

#define DETAILS                                                                                    \
  "Run it on built segments before they are pushed, so that their sizes reach servers that "       \
  "never\n"                                                                                        \
  "hold the bytes. A segment that is unsettled, damaged or in use is refused and left as it is."

static void
print_counts (const char *segment_dir, KeyCounts counts, bool dry_run)
{
  g_autofree char *name = text_for_terminal (segment_dir);
  if (counts.added + counts.updated + counts.cleared == 0)
    printf ("%s: up to date\n", name);
  else
    printf (dry_run ? "%s: would add %u keys, update %u and clear %u\n"
                    : "%s: added %u keys, updated %u and cleared %u\n",
            name, counts.added, counts.updated, counts.cleared);
}

bool
command_stamp (Invocation *call, GError **error)
{
  gboolean dry_run = false, reset = false;
  const GOptionEntry entries[] = {
    { "dry-run", 'n', 0, G_OPTION_ARG_NONE, &dry_run, "Say what would change, and write nothing",
      NULL },
    { "reset", 0, 0, G_OPTION_ARG_NONE, &reset, "Also clear the keys of absent indexes", NULL },
    G_OPTION_ENTRY_NULL,
  };
  if (!command_parse (call, entries, DETAILS, error))
    return false;

  g_autoptr (SegmentReader) reader = segment_reader_new ();
  for (char **segment_dir = call->arguments; *segment_dir != NULL; segment_dir++)
    {
      g_autoptr (GError) refusal = NULL;
      KeyCounts counts;
      if (stamp_directory (reader, *segment_dir, (StampOptions){ dry_run, reset }, &counts,
                           &refusal))
        print_counts (*segment_dir, counts, dry_run);
      else
        {
          output_complain ("%s: not stamped: %s", *segment_dir, refusal->message);
          call->exit_status = EXIT_FAILURE;
        }
    }
  return true;
}
