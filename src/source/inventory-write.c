#include "source/inventory.h"

#include "tree/segment-json.h"

#define WRITE_SIZE (64 << 10)

static void
put_header (JsonWriter *json, const Snapshot *snapshot, const char *server)
{
  json_open_object (json, NULL);
  json_put_integer (json, "formatVersion", INVENTORY_FORMAT_VERSION);
  json_put_string (json, "server", server);
  json_put_string (json, "compression", compression_mode_name (snapshot->mode));
  json_open_array (json, "tables");
  for (guint i = 0; i < snapshot->tables->len; i++)
    json_put_string (json, NULL, ((Table *)snapshot->tables->pdata[i])->name);
  json_close_array (json);
  json_open_array (json, "problems");
  for (guint i = 0; i < snapshot->problems->len; i++)
    {
      /* A problem that names none of the servers goes with the first. */
      const Problem *problem = snapshot->problems->pdata[i];
      if (problem->server == server
          || (server == snapshot->servers->pdata[0]
              && !g_ptr_array_find (snapshot->servers, problem->server, NULL)))
        json_put_problem (json, problem);
    }
  json_close_array (json);
  json_close_object (json);
}

static bool
write_block (const Snapshot *snapshot, const char *server, const GPtrArray *segments,
             WriteFunc write_text, GError **error)
{
  g_autoptr (GString) text = g_string_new (NULL);
  g_autoptr (SegmentStats) scratch = segment_stats_new ();
  JsonWriter json = json_writer (text, JSON_LINES);
  put_header (&json, snapshot, server);
  for (guint i = 0; i < segments->len; i++)
    {
      json_put_replica (&json, segments->pdata[i], scratch);
      if (text->len < WRITE_SIZE)
        continue;
      if (!write_text (text->str, text->len, error))
        return false;
      g_string_truncate (text, 0);
    }
  json_open_object (&json, NULL);
  json_put_integer (&json, "segmentCount", segments->len);
  json_close_object (&json);
  return write_text (text->str, text->len, error);
}

bool
inventory_write (const Snapshot *snapshot, WriteFunc write_text, GError **error)
{
  const GPtrArray *servers = snapshot->servers;
  g_autoptr (GHashTable) by_server =
      g_hash_table_new_full (NULL, NULL, NULL, (GDestroyNotify)g_ptr_array_unref);
  for (guint i = 0; i < servers->len; i++)
    g_hash_table_insert (by_server, servers->pdata[i], g_ptr_array_new ());
  for (guint i = 0; i < snapshot->tables->len; i++)
    {
      const GPtrArray *segments = ((Table *)snapshot->tables->pdata[i])->segments;
      for (guint j = 0; j < segments->len; j++)
        g_ptr_array_add (
            g_hash_table_lookup (by_server, ((Segment *)segments->pdata[j])->info.server),
            segments->pdata[j]);
    }

  for (guint i = 0; i < servers->len; i++)
    if (!write_block (snapshot, servers->pdata[i],
                      g_hash_table_lookup (by_server, servers->pdata[i]), write_text, error))
      return false;
  return true;
}
