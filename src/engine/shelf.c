#include "engine/shelf.h"

#include "base/fd.h"
#include "scan/listing.h"

static void
slot_free (Slot *slot)
{
  g_clear_pointer (&slot->segment, segment_unref);
  g_clear_pointer (&slot->stat_cache, stat_cache_unref);
  g_free (slot->wait);
  g_free (slot);
}

Shelf *
shelf_new (const char *table, const char *root)
{
  Shelf *shelf = g_new0 (Shelf, 1);
  shelf->table = table;
  shelf->slots = g_hash_table_new_full (g_str_hash, g_str_equal, NULL, (GDestroyNotify)slot_free);
  shelf->troubled = g_hash_table_new (NULL, NULL);
  shelf->usage = g_array_new (FALSE, FALSE, sizeof (TableUsage));
  shelf_add_place (shelf, root);
  return shelf;
}

void
shelf_free (Shelf *shelf)
{
  g_clear_pointer (&shelf->draft, table_draft_free);
  g_clear_pointer (&shelf->latest, table_unref);
  g_hash_table_unref (shelf->slots);
  g_hash_table_unref (shelf->troubled);
  g_array_unref (shelf->usage);
  g_free (shelf->states);
  g_free (shelf);
}

int
shelf_add_place (Shelf *shelf, const char *root)
{
  guint known = shelf->places.n;
  int place = table_dirs_add (&shelf->places, root);
  if (shelf->places.n > known)
    {
      shelf->states = g_renew (PlaceState, shelf->states, shelf->places.n);
      shelf->states[place] = (PlaceState){ 0 };
    }
  return place;
}

bool
shelf_is_table (const Shelf *shelf)
{
  const PlaceState *home = &shelf->states[0];
  bool has_directory =
      (home->listed_ns != 0 || home->error != 0) && !errno_is_absence (home->error);
  return shelf->table != NULL && (has_directory || shelf->n_segments > 0);
}

Slot *
shelf_find_slot (const Shelf *shelf, const char *name)
{
  return g_hash_table_lookup (shelf->slots, name);
}

Slot *
shelf_add_slot (Shelf *shelf, const char *name)
{
  gsize size = strlen (name) + 1;
  Slot *slot = g_malloc0 (sizeof *slot + size);
  slot->shelf = shelf;
  slot->link.data = slot;
  g_hash_table_insert (shelf->slots, memcpy (slot->name, name, size), slot);
  return slot;
}

void
shelf_remove_slot (Slot *slot)
{
  g_hash_table_remove (slot->shelf->slots, slot->name);
}

static void
count_charge (GArray *usages, const TableUsage *blank, const BucketUsage *charge, int sign)
{
  guint i = 0;
  while (i < usages->len
         && g_array_index (usages, TableUsage, i).mount_point != charge->mount_point)
    i++;
  if (i == usages->len)
    g_array_append_vals (usages, blank, 1);

  TableUsage *usage = &g_array_index (usages, TableUsage, i);
  usage->mount_point = charge->mount_point;
  usage->buckets[charge->bucket].apparent += sign * (Sum)charge->apparent;
  usage->buckets[charge->bucket].allocated += sign * (Sum)charge->allocated;
  if (sign < 0 && memcmp (usage->buckets, blank->buckets, sizeof usage->buckets) == 0)
    g_array_remove_index_fast (usages, i);
}

static void
count_stat_cache (Slot *slot, const char *server, const StatCache *stat_cache, int sign)
{
  const TableUsage blank = { .server = server, .table = slot->shelf->table };
  for (guint i = 0; stat_cache != NULL && i < stat_cache->n_usages; i++)
    count_charge (slot->shelf->usage, &blank, &stat_cache->usages[i], sign);
  if (stat_cache == NULL || stat_cache->problems == NULL)
    return;
  if (sign > 0)
    g_hash_table_add (slot->shelf->troubled, slot);
  else
    g_hash_table_remove (slot->shelf->troubled, slot);
}

void
slot_set (Slot *slot, const char *server, Segment *segment, StatCache *stat_cache)
{
  Shelf *shelf = slot->shelf;
  Segment *counted = slot->counted ? slot->segment : NULL;
  if (counted != segment)
    {
      if (shelf->draft == NULL)
        shelf->draft = table_draft_new (shelf->table, shelf->latest);
      table_draft_replace (shelf->draft, counted, segment);
      shelf->n_segments += (segment != NULL) - (counted != NULL);
    }
  if (!slot->counted || slot->stat_cache != stat_cache)
    {
      count_stat_cache (slot, server, slot->counted ? slot->stat_cache : NULL, -1);
      count_stat_cache (slot, server, stat_cache, 1);
    }

  segment = segment != NULL ? segment_ref (segment) : NULL;
  stat_cache = stat_cache != NULL ? stat_cache_ref (stat_cache) : NULL;
  g_clear_pointer (&slot->segment, segment_unref);
  g_clear_pointer (&slot->stat_cache, stat_cache_unref);
  slot->segment = segment;
  slot->stat_cache = stat_cache;
  slot->counted = true;
}

void
shelf_list_problems (const Shelf *shelf, const char *server, GPtrArray *problems)
{
  GHashTableIter iterator;
  g_hash_table_iter_init (&iterator, shelf->troubled);
  for (gpointer slot; g_hash_table_iter_next (&iterator, &slot, NULL);)
    problem_array_extend (problems, ((Slot *)slot)->stat_cache->problems);

  for (guint place = 0; place < shelf->places.n; place++)
    {
      int error = shelf->states[place].error;
      /* A tier's or a table's directory may go, but not the data directory. */
      if (error == 0 || (errno_is_absence (error) && !shelf->is_data_dir))
        continue;
      g_autofree char *path = g_build_filename (shelf->places.roots[place], shelf->table, NULL);
      g_autofree char *detail =
          g_strconcat ("the directory cannot be listed: ",
                       error == ETIMEDOUT ? "its disk does not answer" : g_strerror (error), NULL);
      g_ptr_array_add (
          problems,
          problem_new (&(Problem){
              .kind = error == LISTING_DANGLING ? PROBLEM_TIER_UNREACHABLE : PROBLEM_UNREADABLE,
              .server = server,
              .table = shelf->table,
              .path = path,
              .size = UNKNOWN,
              .detail = error == LISTING_DANGLING ? DANGLING_TABLE_DETAIL : detail }));
    }
}
