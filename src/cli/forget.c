/* segstat forget */
#include "live/forget.h"
#include "base/error.h"
#include "command.h"

#include <stdio.h>

#define DETAILS                                                                                    \
  "An index that was dropped from a partial copy looks like one that was evicted, so its size\n"   \
  "stays remembered. This removes it. TABLE is a raw or a typed name, and INDEX is an id as in\n"  \
  "indexes.tsv, such as inverted_index. For an index with no column, a star_tree or a\n"           \
  "multi-column text_index, give '' or - as COLUMN."

bool
command_forget (Invocation *call, GError **error)
{
  if (!command_parse (call, NULL, DETAILS, error))
    return false;
  if (call->settings->no_state)
    return fail (error, SEGSTAT_ERROR_USAGE, "with --no-state there is no ledger to tell");

  const char *data_dir = call->arguments[0], *table = call->arguments[1];
  const char *column = call->arguments[2], *index = call->arguments[3];
  if (g_str_equal (column, "") || g_str_equal (column, "-"))
    column = NULL;

  guint segments = 0;
  if (!forget_index (data_dir, call->settings, table, column, index, &segments, error))
    return false;
  if (segments == 0)
    return fail (error, SEGSTAT_ERROR_FAILED,
                 "no segment of %s has a remembered %s of %s; %s/indexes.tsv lists the indexes",
                 table, index, column ?: "no column", table);
  printf ("Forgot the index in %u %s.\n", segments, segments == 1 ? "segment" : "segments");
  return true;
}
