#include "runs.h"

static const char *
column_at (GArray *totals, guint position)
{
  G_STATIC_ASSERT (offsetof (IndexTotal, column) == 0 && offsetof (ColumnTotal, column) == 0);
  if (position >= totals->len)
    return NULL;
  return *(const char **)(totals->data + (gsize)position * g_array_get_element_size (totals));
}

bool
next_column_run (GArray *totals, Run *run)
{
  run->start = run->end;
  const char *column = column_at (totals, run->start);
  while (column != NULL && column_at (totals, run->end) == column)
    run->end++;
  return column != NULL;
}

void
seek_column_run (GArray *totals, const char *column, Run *run)
{
  while (next_column_run (totals, run))
    {
      const char *found = column_at (totals, run->start);
      int order = found == column ? 0 : strcmp (found, column);
      if (order > 0)
        run->end = run->start;
      if (order >= 0)
        return;
    }
}

bool
next_filesystem_run (const GArray *usage, Run *run)
{
  const TableUsage *entries = (const TableUsage *)usage->data;
  run->start = run->end;
  while (run->end < usage->len && entries[run->end].server == entries[run->start].server
         && entries[run->end].mount_point == entries[run->start].mount_point)
    run->end++;
  return run->end > run->start;
}
