/* segstat inventory */
#include "source/inventory.h"
#include "command.h"
#include "output.h"
#include "rows.h"

#define DETAILS                                                                                    \
  "An inventory is itself a SOURCE, so a cluster's report is\n"                                    \
  "  segstat report <(ssh a segstat inventory /data) <(ssh b segstat inventory "                   \
  "/data)\n\n" SOURCE_HELP

bool
command_inventory (Invocation *call, GError **error)
{
  gboolean rows = false;
  const GOptionEntry entries[] = {
    { "rows", 0, 0, G_OPTION_ARG_NONE, &rows,
      "Print flat rows for SQL engines: one per server, segment, column and index", NULL },
    G_OPTION_ENTRY_NULL,
  };
  if (!command_parse (call, entries, DETAILS, error))
    return false;

  g_autoptr (Snapshot) snapshot =
      command_load (call, call->arguments, (LoadOptions){ .query.value_sizes = true }, error);
  if (snapshot == NULL)
    return false;
  return rows ? rows_print (snapshot, error) : inventory_write (snapshot, output_write, error);
}
