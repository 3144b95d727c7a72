#include "engine/forget.h"

#include "base/error.h"
#include "model/table-name.h"
#include "scan/data-dir.h"
#include "segment/refresh.h"

/* Seconds with nothing left to do, by which the tree shows all of it. */
#define SETTLED_TICKS 2

/* Returns: (transfer full) (nullable): @segment without the index, if it had it unseen. */
static Segment *
without_index (const Segment *segment, const ForgetRequest *request)
{
  g_autoptr (SegmentStats) stats = segment_stats_new ();
  segment_unpack (segment, stats);
  return refresh_forget (stats, request->column, request->id) ? segment_new (stats) : NULL;
}

/* Returns how many segments have the index unseen. With @apply, those that can lose it now do. */
static guint
forget_in_shelf (Tracker *tracker, const Shelf *shelf, const ForgetRequest *request, bool apply)
{
  guint found = 0;
  GHashTableIter iterator;
  g_hash_table_iter_init (&iterator, shelf->slots);
  for (gpointer value; g_hash_table_iter_next (&iterator, NULL, &value);)
    {
      Slot *slot = value;
      g_autoptr (Segment) segment =
          slot->segment != NULL ? without_index (slot->segment, request) : NULL;
      found += segment != NULL;
      if (segment != NULL && apply)
        tracker_correct (tracker, slot, segment);
    }
  return found;
}

static guint
forget_in_tables (Tracker *tracker, const ForgetRequest *request, bool apply)
{
  guint found = 0;
  for (guint i = 0; i < tracker->shelves->len; i++)
    {
      const Shelf *shelf = tracker->shelves->pdata[i];
      if (table_name_covers (request->table, shelf->table))
        found += forget_in_shelf (tracker, shelf, request, apply);
    }
  return found;
}

void
forget_serve (Tracker *tracker, guint *progress)
{
  ForgetRequest request;
  if (!ledger_peek_request (tracker->context.ledger, &request))
    return;

  *progress = forget_in_tables (tracker, &request, true) > 0 ? 0 : *progress + 1;
  if (*progress >= SETTLED_TICKS)
    {
      ledger_finish_request (tracker->context.ledger);
      *progress = 0;
    }
}

static bool
check_ledger (Ledger *ledger, GError **error)
{
  const LedgerStatus status = ledger_status (ledger);
  return status.error == NULL
         || fail (error, SEGSTAT_ERROR_FAILED, "cannot use the ledger %s: %s", status.path,
                  status.error);
}

gboolean
forget_index (const char *data_dir, const Settings *settings, const char *table, const char *column,
              const char *id, guint *out_segments, GError **error)
{
  g_autofree char *real = data_dir_check (data_dir, error);
  if (real == NULL)
    return FALSE;
  g_autofree char *state_dir = settings_state_dir (settings, real);
  g_autofree char *path =
      state_dir != NULL ? g_build_filename (state_dir, LEDGER_FILE, NULL) : NULL;
  if (path == NULL || !g_file_test (path, G_FILE_TEST_EXISTS))
    return fail (error, SEGSTAT_ERROR_FAILED, "there is no ledger%s%s; a daemon makes it",
                 path != NULL ? " at " : "", path ?: "");

  g_autoptr (Tracker) tracker =
      tracker_new (real, settings, NULL, &(Query){ .table = table }, LEDGER_WRITE_IF_FREE, error);
  if (tracker == NULL || !check_ledger (tracker->context.ledger, error))
    return FALSE;
  /* With no daemon running, the ledger may not have seen the index's bytes go. */
  g_autoptr (Snapshot) present = tracker_survey (tracker, NULL, NULL, error);
  if (present == NULL)
    return FALSE;
  if (present->tables->len == 0)
    return fail (error, SEGSTAT_ERROR_FAILED, "the ledger %s has no segment of table %s", path,
                 table);

  Ledger *ledger = tracker->context.ledger;
  const ForgetRequest request = { table, column, id };
  bool is_writer = tracker->logs_changes = ledger_status (ledger).is_writer;
  *out_segments = forget_in_tables (tracker, &request, is_writer);
  ledger_flush_and_wait (ledger);
  return check_ledger (ledger, error)
         && (is_writer || *out_segments == 0 || ledger_send_request (ledger, &request, error));
}
