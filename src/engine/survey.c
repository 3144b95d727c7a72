#include "engine/survey.h"

#include "base/error.h"
#include "engine/publisher.h"
#include "scan/data-dir.h"

#include <poll.h>

static bool
report_progress (const Tracker *tracker, ProgressFunc progress, gpointer user_data)
{
  guint64 total = 0;
  for (guint i = 0; i < tracker->shelves->len; i++)
    total += g_hash_table_size (((Shelf *)tracker->shelves->pdata[i])->slots);
  return progress (total - tracker->uncounted, total, user_data);
}

/* Nothing in a table's own files shows that segments may be missing from them. */
static void
warn_of_unlisted (const Tracker *tracker)
{
  for (guint i = 0; i < tracker->shelves->len; i++)
    {
      const Shelf *shelf = tracker->shelves->pdata[i];
      int cause = shelf->states[0].error;
      if (shelf_is_table (shelf) && shelf->states[0].listed_ns == 0 && cause != 0)
        g_message ("cannot list table %s, so its figures may be too low: %s", shelf->table,
                   g_strerror (cause));
    }
}

Snapshot *
tracker_survey (Tracker *tracker, ProgressFunc progress, gpointer user_data, GError **error)
{
  Ledger *ledger = tracker->context.ledger;
  tracker->query.changes |= ledger_status (ledger).is_writer;
  tracker_start (tracker);

  g_autoptr (Publisher) publisher = publisher_new (tracker);
  for (tracker_step (tracker); !tracker_has_caught_up (tracker, false); tracker_step (tracker))
    {
      if (progress != NULL && !report_progress (tracker, progress, user_data))
        {
          fail (error, SEGSTAT_ERROR_CANCELLED, "cancelled");
          return NULL;
        }
      poll (&(struct pollfd){ pool_fd (tracker->pool), POLLIN, 0 }, 1,
            MIN (tracker_rest_ns (tracker), SECOND_NS) / MILLISECOND_NS + 1);
    }

  if (tracker->shortage != 0)
    {
      errno = tracker->shortage;
      fail_errno (error, "cannot read the data directory %s", tracker->context.dirs->data_dir);
      return NULL;
    }

  if (tracker->query.table == NULL && ledger_status (ledger).is_writer)
    tracker_expire_ledger (tracker);
  tracker->changed = true;
  publisher_update (publisher);
  warn_of_unlisted (tracker);
  ledger_flush_and_wait (ledger);
  const LedgerStatus status = ledger_status (ledger);
  if (status.error != NULL || status.note != NULL)
    g_message ("ledger %s: %s", status.path, status.error ?: status.note);
  return snapshot_ref (publisher->top);
}

Snapshot *
survey_data_dir (const char *data_dir, const Settings *settings, const char *server,
                 const Query *query, ProgressFunc progress, gpointer user_data, GError **error)
{
  g_autofree char *real = data_dir_check (data_dir, error);
  if (real == NULL)
    return NULL;
  g_autoptr (Tracker) tracker =
      tracker_new (real, settings, server, query,
                   settings->state_dir != NULL ? LEDGER_WRITE_IF_FREE : LEDGER_READ_ONLY, error);
  if (tracker == NULL)
    return NULL;
  tracker->context.inspect_at_once =
      query->value_sizes && settings->compression == COMPRESSION_FULL;
  return tracker_survey (tracker, progress, user_data, error);
}
