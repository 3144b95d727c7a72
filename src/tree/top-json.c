/* The JSON files at the top of the tree, other than diskUsage.json. */
#include "breakdown.h"
#include "render.h"
#include "tree/json-members.h"
#include "tree/segment-json.h"

static void
put_table_summary (JsonWriter *json, const Table *table)
{
  json_open_row (json, NULL);
  json_put_string (json, "tableName", table->name);
  json_put_sizes (json, &table->counts);
  json_put_coverage (json, table->counts.segments_with_index_stats, table->counts.segments);
  json_close_object (json);
}

void
render_summary (GString *out, const Subject *subject)
{
  const Snapshot *snapshot = subject->snapshot;
  g_autoptr (Breakdown) breakdown =
      breakdown_of_tables ((Table **)snapshot->tables->pdata, snapshot->tables->len);

  JsonWriter json = json_writer (out, JSON_INDENTED);
  json_open_object (&json, NULL);
  json_put_integer (&json, "formatVersion", TREE_FORMAT_VERSION);
  json_put_servers (&json, "servers", snapshot->servers);
  json_put_string (&json, "compression", compression_mode_name (snapshot->mode));
  json_put_sizes (&json, &breakdown->counts);
  json_put_index_sizes (&json, &breakdown->counts, breakdown->index_types);
  json_put_storage (&json, breakdown);
  json_open_array (&json, "tables");
  for (guint i = 0; i < snapshot->tables->len; i++)
    put_table_summary (&json, snapshot->tables->pdata[i]);
  json_close_array (&json);
  json_close_object (&json);
}

void
render_problems (GString *out, const Subject *subject)
{
  g_autoptr (GPtrArray) problems = snapshot_list_problems (subject->snapshot);
  JsonWriter json = json_writer (out, JSON_INDENTED);
  json_open_object (&json, NULL);
  json_open_array (&json, "problems");
  for (guint i = 0; i < problems->len; i++)
    json_put_problem (&json, problems->pdata[i]);
  json_close_array (&json);
  json_close_object (&json);
}

static void
put_change (JsonWriter *json, const Change *change)
{
  bool known = change->old_size != UNKNOWN && change->new_size != UNKNOWN;
  json_open_object (json, NULL);
  json_put_integer (json, "timeMillis", change->time_ms);
  json_put_string (json, "kind", change_kind_name (change->kind));
  json_put_string (json, "tableName", change->table);
  json_put_string (json, "segmentName", change->segment);
  json_put_string (json, "tier", change->tier);
  if (change->old_tier != NULL)
    json_put_string (json, "oldTier", change->old_tier);
  if (change->index != NULL)
    {
      json_put_string (json, "column", change->column);
      json_put_string (json, "index", change->index);
    }
  json_put_size (json, "oldSizeInBytes", change->old_size);
  json_put_size (json, "newSizeInBytes", change->new_size);
  json_put_stated (json, "deltaInBytes", known ? change->new_size - change->old_size : NOT_STATED);
  json_close_object (json);
}

void
render_changes (GString *out, const Subject *subject)
{
  const GPtrArray *changes = subject->snapshot->changes;
  JsonWriter json = json_writer (out, JSON_LINES);
  for (guint i = 0; i < changes->len; i++)
    put_change (&json, changes->pdata[i]);
}

void
render_status_json (GString *out, const Subject *subject)
{
  static const char *const ledger_states[] = {
    [LEDGER_OK] = "ok", [LEDGER_OFF] = "off", [LEDGER_NOT_WRITING] = "notWriting"
  };
  const Status *status = subject->status;
  JsonWriter json = json_writer (out, JSON_INDENTED);
  json_open_object (&json, NULL);
  json_put_string (&json, "server", status->server);
  json_put_string (&json, "dataDir", status->data_dir);
  json_put_string (&json, "version", SEGSTAT_VERSION);
  json_put_integer (&json, "pid", status->pid);
  json_put_integer (&json, "startTimestampSeconds", status->started_at);
  json_put_integer (&json, "lastCheckTimestampSeconds", status->checked_at);
  json_put_size (&json, "segments", status->segments);
  json_put_size (&json, "pendingSegments", status->pending_segments);
  json_put_size (&json, "pendingValueSizes", status->pending_value_sizes);
  json_put_size (&json, "segmentsRead", status->segments_read);
  json_put_size (&json, "indexBytesRead", status->index_bytes_read);
  json_put_size (&json, "watches", status->watches);
  json_put_size (&json, "watchFailures", status->watch_failures);
  json_put_size (&json, "eventOverflows", status->event_overflows);
  json_open_object (&json, "ledger");
  json_put_string (&json, "state", ledger_states[status->ledger_state]);
  json_put_string (&json, "path", status->ledger_path);
  json_put_string (&json, "detail", status->ledger_detail);
  json_close_object (&json);
  json_close_object (&json);
}
