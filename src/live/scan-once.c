#include "base/error.h"
#include "publisher.h"
#include "run-once.h"
#include "scan/listing.h"

#include <poll.h>

/* A table's own files do not show that segments may be missing, so a command prints a warning. */
static void
warn_of_unlisted (const GPtrArray *tables)
{
  for (guint i = 0; i < tables->len; i++)
    {
      const TableState *table = tables->pdata[i];
      const DirState *first_dir = &table->dir_states[0];
      if (table_state_is_shown (table) && first_dir->listed_ns == 0 && first_dir->error != 0)
        g_message ("cannot list table %s, so its stats may be too low: %s", table->name,
                   first_dir->error == LISTING_DANGLING ? DANGLING_TABLE_DETAIL
                                                        : g_strerror (first_dir->error));
    }
}

static bool
catch_up (Tracker *tracker, ProgressFunc progress, gpointer user_data, GError **error)
{
  const TrackerParts *parts = tracker_parts (tracker);
  tracker_start (tracker);
  for (tracker_step (tracker); !tracker_status (tracker).has_caught_up; tracker_step (tracker))
    {
      CatalogCounts counts = catalog_counts (parts->catalog);
      if (progress != NULL
          && !progress (counts.names - counts.unscanned_names, counts.names, user_data))
        return fail (error, SEGSTAT_ERROR_CANCELLED, "cancelled");
      poll (&(struct pollfd){ pool_fd (parts->pool), POLLIN, 0 }, 1,
            MIN (tracker_sleep_ns (tracker), SECOND_NS) / MILLISECOND_NS + 1);
    }
  errno = tracker_status (tracker).transient_error;
  return errno == 0
         || fail_errno (error, "cannot read the data directory %s", parts->context->dirs->data_dir);
}

Snapshot *
tracker_run_once (Tracker *tracker, ProgressFunc progress, gpointer user_data, GError **error)
{
  if (!catch_up (tracker, progress, user_data, error))
    return NULL;
  const TrackerParts *parts = tracker_parts (tracker);
  Ledger *ledger = parts->context->ledger;
  if (parts->context->query.table == NULL && ledger_status (ledger).is_writer)
    tracker_expire_ledger (tracker);
  g_autoptr (Publisher) publisher = publisher_new (parts->context, parts->catalog);
  publisher_update (publisher);

  warn_of_unlisted (catalog_tables (parts->catalog));
  ledger_flush_and_wait (ledger);
  const LedgerStatus status = ledger_status (ledger);
  if (status.error != NULL || status.note != NULL)
    g_message ("ledger %s: %s", status.path, status.error ?: status.note);
  g_autoptr (Generation) generation = publisher_generation (publisher, NULL);
  return snapshot_ref (generation->top);
}

Snapshot *
scan_once (const char *data_dir, const Settings *settings, const char *server, const Query *query,
           ProgressFunc progress, gpointer user_data, GError **error)
{
  g_autoptr (Tracker) tracker =
      tracker_new (data_dir, settings, server, query,
                   settings->state_dir != NULL ? LEDGER_WRITE_IF_FREE : LEDGER_READ_ONLY, error);
  return tracker != NULL ? tracker_run_once (tracker, progress, user_data, error) : NULL;
}
