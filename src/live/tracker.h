/* Keeps what is known of a data directory in step with the disk. It hands the scheduler's names to
 * the pool, and the results to the catalog. A command runs it until it has caught up, and a daemon
 * also feeds it events. One thread uses it, and that thread never waits on a disk. */
#pragma once

#include "lister.h"
#include "live/scan-once.h"

typedef struct Tracker Tracker;

/* A daemon's tracker is one that uses the ledger with LEDGER_WRITE. @server is used if @settings
 * has none, and may be NULL. Fails as data_dir_check() and ledger_open() do. */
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

/* Takes in what the ledger remembers, and begins the first scan. */
void tracker_start (Tracker *tracker);

/* Says that a daemon has served its first scan. */
void tracker_begin_following (Tracker *tracker);

/* Takes in finished work, and hands out what is due. */
void tracker_step (Tracker *tracker);

/* How long to sleep before the next step, unless pool_fd() wakes the caller; or NEVER. */
gint64 tracker_sleep_ns (const Tracker *tracker);

typedef struct
{
  bool has_seen_all;  /* every name has been scanned once */
  bool has_caught_up; /* and none waits for another scan */
  gint64 segments_read;
  int transient_error; /* one that had not passed when a command stopped waiting; or 0 */
} TrackerStatus;

TrackerStatus tracker_status (const Tracker *tracker);

/* Takes in what the ledger has gained from a merge. */
void tracker_take_merged (Tracker *tracker);

/* Has the ledger drop what has expired, and what it holds of tables and tiers that are gone. */
void tracker_expire_ledger (Tracker *tracker);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (Tracker, tracker_free)
