/* A table directory's other contents (BaseTableDataManager, RealtimeTableDataManager). */
#include "scan/sighting.h"

#include <fnmatch.h>

typedef struct
{
  const char *pattern;
  Bucket bucket;
  bool by_child;      /* each entry in it is a leftover of its own */
  bool segment_name;  /* a segment could have such a name too */
  const char *detail; /* for leftovers */
} WorkArea;

static const WorkArea areas[] = {
  { "tmp", BUCKET_LEFTOVERS, true, false, "an abandoned download" },
  { "_tmp", BUCKET_LEFTOVERS, true, false, "an abandoned segment build" },
  { "reingestion", BUCKET_LEFTOVERS, true, false, "an abandoned rebuild" },
  { "tmp-*", BUCKET_LEFTOVERS, false, true, "an abandoned download" },
  { "*.tar.compressed*", BUCKET_LEFTOVERS, false, false, "a segment archive" },
  { "*.tar.gz*", BUCKET_LEFTOVERS, false, false, "a segment archive" },
  { "segment-stats.ser.*", BUCKET_LEFTOVERS, false, false, "statistics that Pinot set aside" },
  { "segment-stats.ser", BUCKET_OTHER, false, false, NULL },
  { "consumers", BUCKET_CONSUMING, false, false, NULL },
  { "ttl.watermark.partition.*", BUCKET_UPSERT_STATE, false, false, NULL },
};

static const WorkArea *
find_area (const char *name)
{
  for (gsize i = 0; i < G_N_ELEMENTS (areas); i++)
    if (fnmatch (areas[i].pattern, name, 0) == 0)
      return &areas[i];
  return NULL;
}

bool
name_is_work_area (const char *name)
{
  const WorkArea *area = find_area (name);
  return area != NULL && !area->segment_name;
}

static bool
has_segment_files (const Walk *walk, const Entry *directory)
{
  WALK_FOREACH_CHILD (child, walk, directory)
    if (g_str_equal (walk_name (walk, child), V3_DIRECTORY) || child->role <= ROLE_INDEX)
      return true;
  return false;
}

void
work_area_charge (Scanner *scanner, Top *top)
{
  const Walk *walk = scanner->walk;
  const Entry *entry = walk_top_entry (walk, top);
  const WorkArea *area = scanner->table != NULL ? find_area (scanner->name) : NULL;

  /* Every ext4 volume has one, which only root may read. */
  if (entry->error != 0 && !g_str_equal (scanner->name, "lost+found"))
    scanner_report (scanner, PROBLEM_UNREADABLE, top, entry, 0, 0,
                    walk_describe_error (entry->error));

  if (scanner->table != NULL && walk_is_segment (walk, top))
    scanner_add_leftover (scanner, top, entry, "a copy of a segment that Pinot does not serve");
  else if (area == NULL && scanner->table != NULL && has_segment_files (walk, entry))
    scanner_add_leftover (scanner, top, entry, "segment files without metadata");
  else if (area == NULL || area->bucket != BUCKET_LEFTOVERS)
    walk_charge (top, entry, area != NULL ? area->bucket : BUCKET_OTHER);
  else if (!area->by_child || !entry->directory || walk->n_entries >= WALK_MAX_LISTED)
    scanner_add_leftover (scanner, top, entry, area->detail);
  else
    WALK_FOREACH_CHILD (child, walk, entry)
      scanner_add_leftover (scanner, top, child, area->detail);
}
