#include "header.h"

#include "replica-reader.h"

typedef bool (*AddFunc) (SnapshotBuilder *builder, const char *name, GError **error);

/* Returns: (nullable): the interned name. */
static const char *
read_name (JsonReader *json, SnapshotBuilder *builder, AddFunc add)
{
  const char *name = intern (json_read_string (json));
  g_autoptr (GError) error = NULL;
  if (name == NULL || !add (builder, name, &error))
    json_reader_fail (json, "%s", error != NULL ? error->message : "a name is null");
  return name;
}

static void
read_table_row (JsonReader *json, SnapshotBuilder *builder, GArray *listed)
{
  ListedTable table = { NULL, UNKNOWN };
  for (json_enter_object (json); json_next_member (json);)
    if (json_key_is (json, "tableName"))
      table.name = read_name (json, builder, snapshot_builder_add_table);
    else if (json_key_is (json, "totalSegments"))
      table.segments = json_read_integer (json, 0, G_MAXINT32, UNKNOWN);
    else
      json_skip (json);
  if (table.name == NULL || table.segments == UNKNOWN)
    json_reader_fail (json, "an entry of tables lacks its tableName or totalSegments");
  g_array_append_val (listed, table);
}

bool
header_read (JsonReader *json, gint64 newest_version, SnapshotBuilder *builder, GArray *listed)
{
  Snapshot *snapshot = builder->snapshot;
  guint servers_before = snapshot->servers->len;
  bool is_summary = listed != NULL, has_tables = false;
  gint64 version = 0;
  const char *mode_name = NULL;
  for (json_enter_object (json); version <= newest_version && json_next_member (json);)
    if (json_key_is (json, "formatVersion"))
      version = json_read_integer (json, 1, G_MAXINT32, 0);
    else if (json_key_is (json, "compression"))
      mode_name = intern (json_read_string (json));
    else if (is_summary && json_key_is (json, "servers"))
      for (json_enter_array (json); json_next_element (json);)
        read_name (json, builder, snapshot_builder_add_server);
    else if (!is_summary && json_key_is (json, "server"))
      read_name (json, builder, snapshot_builder_add_server);
    else if (!is_summary && json_key_is (json, "problems"))
      json_read_problems (json, snapshot->problems);
    else if (json_key_is (json, "tables"))
      for (has_tables = true, json_enter_array (json); json_next_element (json);)
        {
          if (is_summary)
            read_table_row (json, builder, listed);
          else
            read_name (json, builder, snapshot_builder_add_table);
        }
    else
      json_skip (json);

  CompressionMode mode;
  if (version > newest_version)
    json_reader_fail (json,
                      "format version %" G_GINT64_FORMAT
                      " is from a newer segstat; this one reads version %" G_GINT64_FORMAT,
                      version, newest_version);
  else if (version == 0 || !has_tables)
    json_reader_fail (json, "%s is missing", version == 0 ? "formatVersion" : "tables");
  else if (snapshot->servers->len == servers_before)
    json_reader_fail (json, "it names no server");
  else if (!compression_mode_from_name (mode_name, &mode))
    json_reader_fail (json, "compression is not full, recorded or off");
  else
    snapshot->mode = MAX (snapshot->mode, mode);
  return version > 0;
}
