/* Keeps what is known of a data directory in step with the disk: which directories to list, which
 * names to look at and when, and what to make of the results. A command runs it until it has caught
 * up; a daemon also feeds it events. One thread uses it, and never waits on Pinot's disks. */
#pragma once

#include "engine/shelf.h"
#include "engine/survey.h"

/* From an event to the look, so that one look serves a burst of them. */
#define EVENT_DELAY_NS (25 * MILLISECOND_NS)

/* The ledger's scope for the mtime record of the files at the top of the tree. A table's is its
 * name. */
#define TOP_SCOPE "/top"

typedef struct
{
  LookContext context;
  Query query;
  Patience patience;
  Pool *pool;

  GHashTable *tables; /* of Shelf, by name */
  GHashTable *roots;  /* of Shelf, by root */
  GPtrArray *shelves; /* all of them, the data directory's first */

  /* Each slot is in one of these, or is being looked at. */
  GQueue due;     /* to be looked at in bulk */
  GQueue strays;  /* the same, but last: they may turn out to be tier directories */
  GQueue resting; /* the one looked at longest ago first */
  GSequence *timers;

  GPtrArray *relists; /* of Shelf: those with a listing to take at @relist_ns */
  gint64 relist_ns;
  guint listings;
  guint uncounted; /* slots that were never looked at */

  gint64 epoch;      /* see Snapshot */
  bool logs_changes; /* not while a new ledger first meets the segments */
  bool changed;      /* something that the tree shows; whoever shows it clears this and the next */
  guint changed_segments;
  gint64 pending;
  gint64 awaiting_values;
  gint64 segments_read;
  gint64 check_ns; /* a moving average of Look.check_ns */
  guint updates;
  int shortage;       /* an errno value that did not pass before a command gave up waiting; or 0 */
  gint64 answered_at; /* when the data directory last did, in seconds */
  GPtrArray *to_inspect; /* of Segment; NULL unless someone takes them */
} Tracker;

/* @data_dir is a real path. @server is used if @settings has none, and may be NULL. */
Tracker *tracker_new (const char *data_dir, const Settings *settings, const char *server,
                      const Query *query, LedgerUse use, GError **error);
void tracker_free (Tracker *tracker);

/* Takes in what the ledger remembers, and begins the first scan. */
void tracker_start (Tracker *tracker);

/* For a command: starts the tracker, and runs it until it has caught up. As survey_data_dir(). */
Snapshot *tracker_survey (Tracker *tracker, ProgressFunc progress, gpointer user_data,
                          GError **error);

/* Takes in what the ledger has gained from a merge. */
void tracker_take_merged (Tracker *tracker);

/* Has the ledger drop what has expired, and what it holds of tables and tiers that are gone. */
void tracker_expire_ledger (Tracker *tracker);

/* Takes in finished work, and hands out what is due. */
void tracker_step (Tracker *tracker);

/* How long to sleep before the next step, unless pool_fd() wakes the caller; or NEVER. */
gint64 tracker_rest_ns (const Tracker *tracker);

/* Whether nothing is left to do but, with @timers_aside, looks that wait for a name to be still. */
bool tracker_has_caught_up (const Tracker *tracker, bool timers_aside);

/* NULL if there is none. */
Slot *tracker_find_slot (const Tracker *tracker, const char *table, const char *name);

/* Has a name that is known to have changed looked at after @delay_ns. */
void tracker_touch (Tracker *tracker, Slot *slot, gint64 delay_ns);

/* Has a name checked in its turn, if it is resting. */
void tracker_check (Tracker *tracker, Slot *slot);

/* The same, for a name whose events may have been lost: it is pending until then. */
void tracker_doubt (Tracker *tracker, Slot *slot);

/* A look at @slot with references of its own. @name is a copy of the slot's, and outlives it. */
void slot_prepare_look (Tracker *tracker, const Slot *slot, const char *name, Look *look);

/* Whether a slot's segment may get a new version now: it gets one a second at most. */
bool tracker_may_change (const Tracker *tracker, const Slot *slot);

/* Takes in a finished look. Returns how long to wait before the next, or 0 if it was conclusive. */
gint64 tracker_take_result (Tracker *tracker, Slot *slot, const Look *look);

/* Gives a slot that is not busy and may change another segment, and tells the ledger. */
void tracker_amend (Tracker *tracker, Slot *slot, Segment *segment);

/* The same for any slot, with a segment that must then be checked against the disk. It does
 * nothing if the slot cannot take it now. */
void tracker_correct (Tracker *tracker, Slot *slot, Segment *segment);

/* Has a place listed soon, unless nothing in it has changed. */
void tracker_list (Tracker *tracker, Shelf *shelf, guint place);
void tracker_submit_listings (Tracker *tracker);

/* These find or make a shelf or slot, and have what is new listed or looked at. A table's shelf is
 * NULL if the tracker's needs leave it out. */
Shelf *tracker_table (Tracker *tracker, const char *table);
Shelf *tracker_root (Tracker *tracker, const char *root);
Slot *tracker_slot (Tracker *tracker, Shelf *shelf, const char *name);

/* The position of @root among @shelf's places, which is listed if it is new; or -1. */
int tracker_place (Tracker *tracker, Shelf *shelf, const char *root);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (Tracker, tracker_free)
