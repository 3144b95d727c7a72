/* What the tracker knows of one table, or of the other entries of one root. Only the tracker's
 * thread uses it. */
#pragma once

#include "engine/look.h"
#include "stats/table.h"

#include <sys/stat.h>

typedef struct Shelf Shelf;

/* What a name that may have changed is waiting for. */
typedef struct
{
  GSequenceIter *timer; /* its place among the tracker's timers, or NULL */
  gint64 due_ns;
  gint64 since_ns; /* when it was first known to have changed, or 0 */
  LoadSigns signs;
  QuietPeriod stillness;
} Wait;

/* Everything that goes by one name. */
typedef struct
{
  Shelf *shelf;
  Segment *segment; /* or NULL, as are the next two */
  StatCache *stat_cache;
  Wait *wait;
  EntrySet presence;
  GList link;       /* in @queue */
  GQueue *queue;    /* of the tracker's, or NULL while it has a timer or is being looked at */
  guint8 listed;    /* scratch, for reading a listing */
  bool counted : 1; /* it has been looked at, so its segment and stat cache are in the shelf's sums
                     */
  bool busy : 1;
  bool changed : 1;          /* since the last look began */
  bool pending : 1;          /* seen to change, and not yet concluded */
  bool watch : 1;            /* the next look should add watches */
  bool kept : 1;             /* as Look.kept */
  bool stale_stat_cache : 1; /* its stat cache is newer than its segment, or older than the disk */
  bool awaits_values : 1;
  bool inspecting : 1; /* it is in the backfill's hands */
  guint32 rest_until;  /* the steady second before which a sweep leaves it alone */
  char name[];
} Slot;

typedef struct
{
  guint64 stamp;
  gint64 listed_ns; /* 0 unless its last listing succeeded */
  int error;
  bool listing;
  bool relist;        /* when that is done */
  guint8 failures;    /* in a row, that should pass */
  struct stat status; /* its mode is 0 if not known */
} PlaceState;

struct Shelf
{
  const char *table; /* interned; NULL for a root */
  bool is_data_dir;
  bool is_alias; /* it is an earlier root by another path, so its entries count there */
  bool awaits_listing;
  TableDirs places;
  PlaceState *states;   /* by place */
  GHashTable *slots;    /* by name */
  GHashTable *troubled; /* the slots whose stat cache has problems */
  GArray *usage;        /* of TableUsage */
  TableDraft *draft;    /* NULL if @latest is up to date */
  Table *latest;        /* NULL at first */
  guint n_segments;
};

Shelf *shelf_new (const char *table, const char *root);
void shelf_free (Shelf *shelf);

/* The position of @root, which is added if new; -1 if there is no room. */
int shelf_add_place (Shelf *shelf, const char *root);

/* Whether the tree has a directory for it. */
bool shelf_is_table (const Shelf *shelf);

Slot *shelf_find_slot (const Shelf *shelf, const char *name);
Slot *shelf_add_slot (Shelf *shelf, const char *name);

/* It must be empty, and in no queue. */
void shelf_remove_slot (Slot *slot);

/* Gives @slot another segment and stat cache, either of which may be NULL, and moves the sums. */
void slot_set (Slot *slot, const char *server, Segment *segment, StatCache *stat_cache);

/* Appends the problems that are no segment's own to @problems. */
void shelf_list_problems (const Shelf *shelf, const char *server, GPtrArray *problems);
