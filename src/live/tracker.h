/* The tracker keeps the catalog of a data directory up to date. It passes names from the scheduler
 * to the pool, and the results to the catalog. A command runs it until all scans are done, and a
 * daemon also gives it events. One thread uses it, and that thread never waits for a disk. */
#pragma once

#include "lister.h"
#include "live/scan-once.h"

typedef struct Tracker Tracker;

/* With LEDGER_WRITE, the tracker is a daemon's. @server is used if @settings has none, and may be
 * NULL. Fails as data_dir_check() and ledger_open() do. */
Tracker *tracker_new (const char *data_dir, const Settings *settings, const char *server,
                      const Query *query, LedgerUse use, GError **error);
void tracker_free (Tracker *tracker);

/* The tracker's parts, which live as long as it does. */
typedef struct
{
  const Context *context;
  Pool *pool;
  Scheduler *scheduler;
  Catalog *catalog;
  Lister *lister;
} TrackerParts;

const TrackerParts *tracker_parts (const Tracker *tracker);

/* Loads what the ledger remembers, and begins the first scan. */
void tracker_start (Tracker *tracker);

/* Call this when a daemon has served its first scan. */
void tracker_begin_following (Tracker *tracker);

/* Collects the finished jobs, and submits those that are due. */
void tracker_step (Tracker *tracker);

/* Returns how long to sleep before the next step, or NEVER. pool_fd() may end the sleep sooner. */
gint64 tracker_sleep_ns (const Tracker *tracker);

typedef struct
{
  bool has_seen_all;  /* every name has been scanned once */
  bool has_caught_up; /* and none waits for another scan */
  gint64 segments_read;
  int transient_error; /* one that remained when a command stopped retrying; or 0 */
} TrackerStatus;

TrackerStatus tracker_status (const Tracker *tracker);

/* Passes the results of the ledger's merges to the catalog. */
void tracker_take_merged (Tracker *tracker);

/* Makes the ledger drop expired segments, and the tables and tiers that are gone. */
void tracker_expire_ledger (Tracker *tracker);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (Tracker, tracker_free)
