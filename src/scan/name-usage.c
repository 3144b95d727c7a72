/* Finds what each byte under a name is used for, and which files are leftovers. The work areas are
 * those of Pinot's BaseTableDataManager and RealtimeTableDataManager. */
#include "name-files.h"

#include <fnmatch.h>
#include <sys/stat.h>

#define LEFTOVER_AGE_NS (3600 * SECOND_NS)
#define STUCK_AGE_NS (600 * SECOND_NS)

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

/* Adds a problem to the stat cache. If @due_ns is in the future, it only makes the stat cache
 * expire at that time. */
static void
report (NameFiles *files, ProblemKind kind, const TopEntry *top, const FileEntry *entry,
        gint64 due_ns, const char *detail)
{
  const SegmentInfo *info = &files->scan.info;
  if (due_ns > files->scan.started_ns)
    {
      files->expires_ns = MIN (files->expires_ns, due_ns);
      return;
    }

  g_autofree char *path = g_build_filename (top->tree->path, entry->path, NULL);
  bool of_segment = kind == PROBLEM_STUCK || kind == PROBLEM_DUPLICATE || top == files->copy;
  files->other_problems = files->other_problems ?: problem_array_new ();
  g_ptr_array_add (files->other_problems,
                   problem_new (&(Problem){
                       .kind = kind,
                       .server = info->server,
                       .table = info->table,
                       .segment = of_segment ? info->name : NULL,
                       .path = path,
                       .size = entry->error == 0 ? sum_to_size (entry->usage.apparent) : UNKNOWN,
                       .detail = detail }));
}

static void
report_leftover (NameFiles *files, const TopEntry *top, const FileEntry *entry, gint64 touched_ns,
                 const char *detail)
{
  if (entry->modified_ns != NO_TIME)
    report (files, PROBLEM_LEFTOVER, top, entry, touched_ns + LEFTOVER_AGE_NS, detail);
}

static bool
has_segment_files (const FileEntry *directory)
{
  FOREACH_CHILD (child, directory)
    if (g_str_equal (child->name, V3_DIRECTORY) || child->role <= ROLE_INDEX)
      return true;
  return false;
}

/* Classifies an entry that is not a copy of a segment that Pinot serves. */
static Bucket
classify_other (NameFiles *files, const TopEntry *top)
{
  const SegmentInfo *info = &files->scan.info;
  const FileEntry *entry = top_entry (top);
  const WorkArea *area = info->table != NULL ? find_area (info->name) : NULL;

  /* Every ext4 volume has a lost+found, which only root may read. */
  if (entry->error != 0 && !g_str_equal (info->name, "lost+found"))
    report (files, PROBLEM_UNREADABLE, top, entry, 0, file_describe_error (entry->error));

  if (info->table != NULL && file_is_segment (entry))
    report_leftover (files, top, entry, entry->modified_ns,
                     "a copy of a segment that Pinot does not serve");
  else if (area == NULL && info->table != NULL && has_segment_files (entry))
    report_leftover (files, top, entry, entry->modified_ns, "segment files without metadata");
  else if (area == NULL || area->bucket != BUCKET_LEFTOVERS)
    return area != NULL ? area->bucket : BUCKET_OTHER;
  else if (!area->by_child || !entry->directory || entry->span >= FILES_MAX_LISTED)
    report_leftover (files, top, entry, entry->modified_ns, area->detail);
  else
    FOREACH_CHILD (child, entry)
      report_leftover (files, top, child, child->modified_ns, area->detail);
  return BUCKET_LEFTOVERS;
}

static Bucket
classify (NameFiles *files, const TopEntry *top)
{
  const FileEntry *entry = top_entry (top);
  if (top->suffix == SUFFIX_TIER)
    return top->dir == 0 ? BUCKET_SEGMENT_METADATA : BUCKET_OTHER;
  if (files->scan.from_backup)
    return BUCKET_RELOADING;
  if (top->suffix != SUFFIX_NONE)
    {
      report_leftover (files, top, entry, file_touched_ns (entry),
                       "the old copy of a reloaded segment");
      return top->suffix == SUFFIX_BACKUP && files->has_stale_backup ? BUCKET_LEFTOVERS
                                                                     : BUCKET_RELOADING;
    }
  if (files->copy == NULL || !file_is_segment (entry))
    return classify_other (files, top);
  files->mark = "it has a second copy in another tier's directory";
  report (files, PROBLEM_DUPLICATE, top, entry, 0, files->mark);
  return BUCKET_LEFTOVERS;
}

static void
count_copy (NameFiles *files, TopEntry *copy)
{
  const Observation *observation = files->scan.observation;
  memcpy (copy->buckets, observation->usage, sizeof copy->buckets);
  for (guint i = 0; observation->unused != NULL && i < observation->unused->len; i++)
    {
      const UnusedFile *file = &g_array_index (observation->unused, UnusedFile, i);
      report_leftover (files, copy, file->entry, file->entry->modified_ns, file->detail);
    }
}

/* A rename does not change the mtime of the renamed entry, but it changes that of its parent. */
static gint64
time_of_rename (const NameFiles *files, const TopEntry *top)
{
  g_autofree char *path = name_files_table_path (files, top->dir);
  struct stat status;
  gint64 changed_ns = top_entry (top)->changed_ns;
  return stat (path, &status) == 0 ? MIN (changed_ns, timespec_ns (status.st_mtim)) : changed_ns;
}

static void
report_if_stuck (NameFiles *files)
{
  const TopEntry *top = files->copy ?: files->tops->pdata[0];
  bool from_backup = files->scan.from_backup;
  gint64 touched_ns = NO_TIME;
  if (from_backup && files->by_suffix[top->dir][SUFFIX_NONE] == NULL)
    touched_ns = time_of_rename (files, top);
  for (guint i = 0; i < files->tops->len; i++)
    touched_ns = MAX (touched_ns, file_touched_ns (top_entry (files->tops->pdata[i])));

  g_autofree char *detail = g_strconcat (
      "unsettled for ten minutes: ", from_backup ? "a reload's backup is still there" : files->mark,
      NULL);
  report (files, PROBLEM_STUCK, top, top_entry (top), touched_ns + STUCK_AGE_NS, detail);
}

void
name_usage_count (NameFiles *files)
{

  for (guint i = 0; i < files->tops->len; i++)
    {
      TopEntry *top = files->tops->pdata[i];
      if (top == files->copy)
        count_copy (files, top);
      else if (!top->is_alias)
        top->buckets[classify (files, top)] = top_entry (top)->usage;
    }

  NameScan *scan = &files->scan;
  scan->unsettled = files->mark != NULL && scan->found != FOUND_NO_SEGMENT;
  if ((scan->unsettled || scan->from_backup) && scan->problems->len == 0)
    report_if_stuck (files);
}
