/* The tracker's listings: which tables and names there are. */
#include "base/fd.h"
#include "engine/tracker.h"
#include "model/table-name.h"
#include "scan/listing.h"

#include <stdlib.h>

#define RETRY_NS (200 * MILLISECOND_NS)
#define COMMAND_RETRIES 10

typedef struct
{
  Job job;
  Tracker *tracker;
  Shelf *shelf;
  guint place;
  const char *root;
  const char *table;
  guint64 known_stamp;
  Listing listing;
} ListJob;

static void
run_listing (Job *job, SegmentReader *reader G_GNUC_UNUSED)
{
  ListJob *list = (ListJob *)job;
  ServerDirs *dirs = list->tracker->context.dirs;
  DiskState disk = pool_enter (disk_of_place (dirs, list->root, list->table));
  if (disk != DISK_OPEN)
    {
      list->listing.error = disk == DISK_HUNG ? ETIMEDOUT : EAGAIN;
      return;
    }

  g_autofree char *real_root = list->table == NULL ? realpath (list->root, NULL) : NULL;
  if (real_root != NULL)
    server_dirs_exclude (dirs, real_root);
  listing_take (&list->listing, list->root, list->table, list->known_stamp,
                list->tracker->context.watcher);
}

static void
free_listing (Job *job)
{
  listing_clear (&((ListJob *)job)->listing);
  g_free (job);
}

/* A tier's directory may be the data directory, or another tier's, by another path. */
static bool
is_another_root_again (const Tracker *tracker, const Shelf *shelf)
{
  const struct stat *status = &shelf->states[0].status;
  for (guint i = 0; tracker->shelves->pdata[i] != shelf; i++)
    {
      const Shelf *other = tracker->shelves->pdata[i];
      const struct stat *earlier = &other->states[0].status;
      if (other->table == NULL && earlier->st_mode != 0 && earlier->st_dev == status->st_dev
          && earlier->st_ino == status->st_ino)
        return true;
    }
  return false;
}

/* What was counted as a shelf's other entries may hold the new root, which counts by itself. */
static void
recount_around (Tracker *tracker, const Shelf *shelf)
{
  GHashTableIter iterator;
  g_hash_table_iter_init (&iterator, shelf->slots);
  for (gpointer slot; g_hash_table_iter_next (&iterator, NULL, &slot);)
    if (((Slot *)slot)->counted || ((Slot *)slot)->busy)
      tracker_touch (tracker, slot, 0);
}

/* The roots' listings end in any order, and a root may become another directory. */
static void
review_aliases (Tracker *tracker)
{
  for (guint i = 0; i < tracker->shelves->len; i++)
    {
      Shelf *shelf = tracker->shelves->pdata[i];
      if (shelf->table != NULL || shelf->is_alias == is_another_root_again (tracker, shelf))
        continue;
      shelf->is_alias = !shelf->is_alias;
      shelf->states[0].stamp = 0;
      tracker_list (tracker, shelf, 0);
      recount_around (tracker, shelf);
    }
}

static void
take_table (Tracker *tracker, const char *root, const char *table)
{
  Shelf *shelf = tracker_table (tracker, table);
  int place = shelf != NULL ? tracker_place (tracker, shelf, root) : -1;
  if (place >= 0 && shelf->states[place].error != 0)
    tracker_list (tracker, shelf, place);
}

static void
take_entries (Tracker *tracker, Shelf *shelf, guint place, const GPtrArray *entries)
{
  bool wanted = shelf->table != NULL || (tracker->query.table == NULL && !shelf->is_alias);
  for (guint i = 0; entries != NULL && i < entries->len; i++)
    {
      const char *entry = entries->pdata[i];
      if (entry[0] == LISTED_TABLE)
        take_table (tracker, shelf->places.roots[0], entry + 1);
      else if (wanted)
        tracker_slot (tracker, shelf, entry + 1)->listed |= 1 << entry[0];
    }

  GHashTableIter iterator;
  g_hash_table_iter_init (&iterator, shelf->slots);
  for (gpointer value; g_hash_table_iter_next (&iterator, NULL, &value);)
    {
      Slot *slot = value;
      EntrySet presence =
          (slot->presence & ~entries_in_dir (place)) | (EntrySet)slot->listed << place * N_SUFFIXES;
      bool is_news = presence != slot->presence && (slot->counted || slot->busy);
      slot->listed = 0;
      slot->presence = presence;
      if (is_news)
        tracker_touch (tracker, slot, 0);
    }
}

/* What a directory that cannot be listed held is still there, as far as anyone knows. */
static void
check_names_in_place (Tracker *tracker, Shelf *shelf, guint place)
{
  GHashTableIter iterator;
  g_hash_table_iter_init (&iterator, shelf->slots);
  for (gpointer slot; g_hash_table_iter_next (&iterator, NULL, &slot);)
    if (((Slot *)slot)->counted
        && (place == 0
            || ((Slot *)slot)->presence & (entries_in_dir (place) | entry_bit (0, SUFFIX_TIER))))
      tracker_check (tracker, slot);
}

static void
finish_listing (Job *job, bool given_up)
{
  const ListJob *list = (ListJob *)job;
  const Listing *listing = given_up ? &(Listing){ .error = ETIMEDOUT } : &list->listing;
  Tracker *tracker = list->tracker;
  Shelf *shelf = list->shelf;
  PlaceState *state = &shelf->states[list->place];
  tracker->listings--;
  state->listing = false;

  bool passing = errno_is_transient (listing->error)
                 && (tracker->patience != PATIENCE_NONE || listing->error == EAGAIN
                     || ++state->failures < COMMAND_RETRIES);
  if (passing || state->relist)
    tracker_list (tracker, shelf, list->place);
  if (passing)
    {
      tracker->relist_ns = clock_steady_ns () + RETRY_NS;
      return;
    }

  bool was_listed = state->listed_ns != 0 || state->error != 0;
  bool replaced = state->error != listing->error || state->status.st_ino != listing->status.st_ino
                  || state->status.st_dev != listing->status.st_dev;
  tracker->changed |= replaced || state->status.st_mode != listing->status.st_mode
                      || state->status.st_uid != listing->status.st_uid
                      || state->status.st_gid != listing->status.st_gid;
  bool absent = errno_is_absence (listing->error);
  if (errno_is_transient (listing->error))
    tracker->shortage = listing->error;
  state->error = listing->error;
  state->status = listing->status;
  state->stamp = listing->error == 0 ? listing->fingerprint : 0;
  state->listed_ns = listing->error == 0 || absent ? listing->taken_ns : 0;
  if (shelf->is_data_dir && listing->error != ETIMEDOUT)
    tracker->answered_at = time (NULL);
  if (replaced && shelf->table == NULL)
    review_aliases (tracker);

  if (absent || (!given_up && list->listing.entries != NULL))
    take_entries (tracker, shelf, list->place, absent ? NULL : list->listing.entries);
  if (!replaced || !was_listed)
    return;
  check_names_in_place (tracker, shelf, list->place);
  for (guint i = 0; shelf->table == NULL && i < tracker->shelves->len; i++)
    {
      Shelf *table = tracker->shelves->pdata[i];
      int place = table->table != NULL ? table_dirs_find (&table->places, list->root) : -1;
      if (place >= 0)
        tracker_list (tracker, table, place);
    }
}

void
tracker_list (Tracker *tracker, Shelf *shelf, guint place)
{
  shelf->states[place].relist = true;
  if (!shelf->awaits_listing)
    g_ptr_array_add (tracker->relists, shelf);
  shelf->awaits_listing = true;
}

static void
submit_listing (Tracker *tracker, Shelf *shelf, guint place)
{
  PlaceState *state = &shelf->states[place];
  /* One segment's parts are quicker to try than a large table is to list. */
  if (tracker->query.segment != NULL && shelf->table != NULL)
    {
      state->relist = false;
      tracker_slot (tracker, shelf, tracker->query.segment);
      return;
    }

  ListJob *list = g_new (ListJob, 1);
  *list = (ListJob){ .job = { run_listing, finish_listing, free_listing, .class = JOB_URGENT },
                     .tracker = tracker,
                     .shelf = shelf,
                     .place = place,
                     .root = shelf->places.roots[place],
                     .table = shelf->table,
                     .known_stamp = state->stamp };
  state->relist = false;
  state->listing = true;
  tracker->listings++;
  pool_submit (tracker->pool, &list->job);
}

void
tracker_submit_listings (Tracker *tracker)
{
  if (tracker->relists->len == 0 || clock_steady_ns () < tracker->relist_ns)
    return;
  for (guint i = 0; i < tracker->relists->len; i++)
    {
      Shelf *shelf = tracker->relists->pdata[i];
      shelf->awaits_listing = false;
      for (guint place = 0; place < shelf->places.n; place++)
        if (shelf->states[place].relist && !shelf->states[place].listing)
          submit_listing (tracker, shelf, place);
    }
  g_ptr_array_set_size (tracker->relists, 0);
}

static Shelf *
add_shelf (Tracker *tracker, const char *table, const char *root)
{
  Shelf *shelf = shelf_new (table, root);
  shelf->is_data_dir = table == NULL && root == tracker->context.dirs->data_dir;
  g_hash_table_insert (table != NULL ? tracker->tables : tracker->roots, (gpointer)(table ?: root),
                       shelf);
  g_ptr_array_add (tracker->shelves, shelf);
  tracker_list (tracker, shelf, 0);
  return shelf;
}

Shelf *
tracker_table (Tracker *tracker, const char *table)
{
  Shelf *shelf = g_hash_table_lookup (tracker->tables, table);
  if (shelf != NULL || !table_name_covers (tracker->query.table, table))
    return shelf;
  return add_shelf (tracker, intern (table), tracker->context.dirs->data_dir);
}

Shelf *
tracker_root (Tracker *tracker, const char *root)
{
  Shelf *shelf = g_hash_table_lookup (tracker->roots, root);
  if (shelf != NULL)
    return shelf;

  server_dirs_exclude (tracker->context.dirs, root);
  for (guint i = 0; i < tracker->shelves->len; i++)
    {
      const Shelf *other = tracker->shelves->pdata[i];
      if (other->table == NULL || strstr (root, other->table) != NULL)
        recount_around (tracker, other);
    }
  return add_shelf (tracker, NULL, root);
}

int
tracker_place (Tracker *tracker, Shelf *shelf, const char *root)
{
  guint known = shelf->places.n;
  int place = shelf_add_place (shelf, root);
  if (shelf->places.n > known)
    tracker_list (tracker, shelf, place);
  return place;
}
