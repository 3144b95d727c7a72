#include "live/forget.h"

#include "base/error.h"
#include "forget-request.h"
#include "model/table-name.h"
#include "run-once.h"
#include "scan/data-dir.h"

guint
forget_in_catalog (Catalog *catalog, const ForgetRequest *request, bool apply)
{
  guint found = 0;
  g_autoptr (GPtrArray) states = catalog_list_segments (catalog, NULL);
  for (guint i = 0; i < states->len; i++)
    {
      SegmentState *state = states->pdata[i];
      if (state->segment == NULL || !table_name_covers (request->table, state->table->name))
        continue;
      g_autoptr (SegmentStats) stats = segment_to_stats (state->segment);
      if (!refresh_forget (stats, request->column, request->id))
        continue;
      found++;
      g_autoptr (Segment) segment = segment_new (stats);
      if (apply)
        catalog_replace (catalog, state, segment, true);
    }
  return found;
}

static bool
check_ledger (Ledger *ledger, GError **error)
{
  const LedgerStatus status = ledger_status (ledger);
  return status.error == NULL
         || fail (error, SEGSTAT_ERROR_FAILED, "cannot use the ledger %s: %s", status.path,
                  status.error);
}

bool
forget_index (const char *data_dir, const Settings *settings, const char *table, const char *column,
              const char *id, guint *out_segments, GError **error)
{
  g_autofree char *real = data_dir_check (data_dir, error);
  if (real == NULL)
    return false;
  g_autofree char *state_dir = settings_state_dir (settings, real);
  g_autofree char *path =
      state_dir != NULL ? g_build_filename (state_dir, LEDGER_FILE, NULL) : NULL;
  if (path == NULL || !g_file_test (path, G_FILE_TEST_EXISTS))
    return fail (error, SEGSTAT_ERROR_FAILED, "there is no ledger%s%s; a daemon makes it",
                 path != NULL ? " at " : "", path ?: "");

  g_autoptr (Tracker) tracker =
      tracker_new (real, settings, NULL, &(Query){ .table = table }, LEDGER_WRITE_IF_FREE, error);
  Ledger *ledger = tracker != NULL ? tracker_parts (tracker)->context->ledger : NULL;
  if (ledger == NULL || !check_ledger (ledger, error))
    return false;
  /* With no daemon running, the ledger may not have seen the index's bytes go. */
  g_autoptr (Snapshot) present = tracker_run_once (tracker, NULL, NULL, error);
  if (present == NULL)
    return false;
  if (present->tables->len == 0)
    return fail (error, SEGSTAT_ERROR_FAILED, "the ledger %s has no segment of table %s", path,
                 table);

  const ForgetRequest request = { table, column, id };
  Catalog *catalog = tracker_parts (tracker)->catalog;
  bool is_writer = ledger_status (ledger).is_writer;
  catalog_log_changes (catalog, is_writer);
  *out_segments = forget_in_catalog (catalog, &request, is_writer);
  ledger_flush_and_wait (ledger);
  return check_ledger (ledger, error)
         && (is_writer || *out_segments == 0 || ledger_send_request (ledger, &request, error));
}
