#include "group-by.h"

static const char *
column_at (GArray *totals, guint position)
{
  G_STATIC_ASSERT (offsetof (IndexTotal, column) == 0 && offsetof (ColumnTotal, column) == 0);
  if (position >= totals->len)
    return NULL;
  return *(const char **)(totals->data + (gsize)position * g_array_get_element_size (totals));
}

bool
group_by_column (GArray *totals, Group *group)
{
  group->start = group->end;
  const char *column = column_at (totals, group->start);
  while (column != NULL && column_at (totals, group->end) == column)
    group->end++;
  return column != NULL;
}

void
group_seek_column (GArray *totals, const char *column, Group *group)
{
  while (group_by_column (totals, group))
    {
      const char *found = column_at (totals, group->start);
      int order = found == column ? 0 : strcmp (found, column);
      if (order > 0)
        group->end = group->start;
      if (order >= 0)
        return;
    }
}

bool
group_by_filesystem (const GArray *usage, Group *group)
{
  const TableUsage *entries = (const TableUsage *)usage->data;
  group->start = group->end;
  while (group->end < usage->len && entries[group->end].server == entries[group->start].server
         && entries[group->end].mount_point == entries[group->start].mount_point)
    group->end++;
  return group->end > group->start;
}
