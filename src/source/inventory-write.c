#include "source/inventory.h"

#include "tree/segment-json.h"

#define WRITE_SIZE (64 << 10)

/* What one server has. It borrows from the snapshot. */
typedef struct
{
  GPtrArray *segments;
  GPtrArray *problems;
} Block;

static void
block_free (Block *block)
{
  g_ptr_array_unref (block->segments);
  g_ptr_array_unref (block->problems);
  g_free (block);
}

/* Returns: (transfer full): from each server to its Block. */
static GHashTable *
split_by_server (const Snapshot *snapshot)
{
  GHashTable *blocks = g_hash_table_new_full (NULL, NULL, NULL, (GDestroyNotify)block_free);
  for (guint i = 0; i < snapshot->servers->len; i++)
    {
      Block *block = g_new (Block, 1);
      *block = (Block){ g_ptr_array_new (), g_ptr_array_new () };
      g_hash_table_insert (blocks, snapshot->servers->pdata[i], block);
    }

  for (guint i = 0; i < snapshot->tables->len; i++)
    {
      const GPtrArray *segments = ((Table *)snapshot->tables->pdata[i])->segments;
      for (guint j = 0; j < segments->len; j++)
        {
          Segment *segment = segments->pdata[j];
          Block *block = g_hash_table_lookup (blocks, segment->info.server);
          g_ptr_array_add (block->segments, segment);
        }
    }

  for (guint i = 0; i < snapshot->problems->len; i++)
    {
      Problem *problem = snapshot->problems->pdata[i];
      Block *block = g_hash_table_lookup (blocks, problem->server)
                         ?: g_hash_table_lookup (blocks, snapshot->servers->pdata[0]);
      g_ptr_array_add (block->problems, problem);
    }
  return blocks;
}

static void
put_header (JsonWriter *json, const Snapshot *snapshot, const char *server, const Block *block)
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
  for (guint i = 0; i < block->problems->len; i++)
    json_put_problem (json, block->problems->pdata[i]);
  json_close_array (json);
  json_close_object (json);
}

static bool
write_block (const Snapshot *snapshot, const char *server, const Block *block, WriteFunc write_text,
             GError **error)
{
  g_autoptr (GString) text = g_string_new (NULL);
  g_autoptr (Figures) scratch = figures_new ();
  JsonWriter json = json_writer (text, JSON_LINES);
  put_header (&json, snapshot, server, block);
  for (guint i = 0; i < block->segments->len; i++)
    {
      json_put_replica (&json, block->segments->pdata[i], scratch);
      if (text->len < WRITE_SIZE)
        continue;
      if (!write_text (text->str, text->len, error))
        return false;
      g_string_truncate (text, 0);
    }
  json_open_object (&json, NULL);
  json_put_integer (&json, "segmentCount", block->segments->len);
  json_close_object (&json);
  return write_text (text->str, text->len, error);
}

bool
inventory_write (const Snapshot *snapshot, WriteFunc write_text, GError **error)
{
  g_autoptr (GHashTable) blocks = split_by_server (snapshot);
  for (guint i = 0; i < snapshot->servers->len; i++)
    {
      const char *server = snapshot->servers->pdata[i];
      if (!write_block (snapshot, server, g_hash_table_lookup (blocks, server), write_text, error))
        return false;
    }
  return true;
}
