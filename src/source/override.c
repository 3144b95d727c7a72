#include "override.h"

static void
rename_in_problems (GPtrArray *problems, const char *server)
{
  for (guint i = 0; i < problems->len; i++)
    {
      g_autoptr (Problem) problem = problems->pdata[i];
      Problem fields = *problem;
      fields.server = problem->server != NULL ? server : NULL;
      problems->pdata[i] = problem_new (&fields);
    }
}

static bool
shows_more_than (const Table *table, CompressionMode mode)
{
  for (guint i = 0; i < table->segments->len; i++)
    if (((Segment *)table->segments->pdata[i])->info.mode < mode)
      return true;
  return false;
}

static Table *
override_table (Table *table, CompressionMode mode, const char *server)
{
  if (server == NULL && !shows_more_than (table, mode))
    return table_ref (table);

  g_autoptr (SegmentStats) stats = segment_stats_new ();
  g_autoptr (GPtrArray) segments = g_ptr_array_new_with_free_func ((GDestroyNotify)segment_unref);
  for (guint i = 0; i < table->segments->len; i++)
    {
      segment_unpack (table->segments->pdata[i], stats);
      stats->info.mode = MAX (stats->info.mode, mode);
      if (server != NULL)
        {
          stats->info.server = server;
          rename_in_problems (stats->problems, server);
        }
      g_ptr_array_add (segments, segment_new (stats));
    }
  return table_new (table->name, segments);
}

void
snapshot_override (Snapshot *snapshot, CompressionMode mode, const char *server)
{
  server = intern (server);
  if (server == snapshot->servers->pdata[0])
    server = NULL;
  if (server != NULL)
    {
      snapshot->servers->pdata[0] = (gpointer)server;
      rename_in_problems (snapshot->problems, server);
    }

  snapshot->mode = MAX (snapshot->mode, mode);
  for (guint i = 0; i < snapshot->tables->len; i++)
    {
      g_autoptr (Table) table = snapshot->tables->pdata[i];
      snapshot->tables->pdata[i] = override_table (table, snapshot->mode, server);
    }
}
