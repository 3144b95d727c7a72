/* Finds which of a name's directories is the segment's copy, and on which tier it is. */
#include "base/clock.h"
#include "base/directory.h"
#include "base/error.h"
#include "base/fd.h"
#include "base/path.h"
#include "format/tier-file.h"
#include "name-files.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>

/* A reload removes its backup as soon as it has written the .tier file and opened the segment. */
#define BACKUP_QUIET_NS (2 * SECOND_NS)

typedef struct
{
  NameFiles *files;
  NameScan *scan;
  const NameLocation *location;
  const TopEntry *tier_file; /* or NULL */
  int expected_dir;          /* where Pinot keeps the segment; -1 if that is not known */
  Tier tier;                 /* of that directory */
} Search;

#define add_problem(search, kind, path, ...)                                                       \
  g_ptr_array_add ((search)->scan->problems,                                                       \
                   problem_of_segment (&(search)->scan->info, kind, path, UNKNOWN, __VA_ARGS__))

static void
check_tier_directory (Search *search)
{
  TopEntry *const *tops = search->files->by_suffix[search->expected_dir];
  if (tops[SUFFIX_NONE] == NULL && tops[SUFFIX_BACKUP] == NULL)
    {
      /* An unmounted disk leaves its mount point behind, so check the table's directory. Pinot
       * never removes that. */
      g_autofree char *path = name_files_table_path (search->files, search->expected_dir);
      search->files->mark = "its .tier file names a directory that is missing";
      if (!g_file_test (path, G_FILE_TEST_IS_DIR))
        {
          add_problem (search, PROBLEM_TIER_UNREACHABLE, path,
                       "the directory of tier %s is missing: mount its disk, or give "
                       "path-map if Pinot sees it under another path",
                       search->tier.name);
          return;
        }
    }
  search->scan->tier_root = search->tier.pinot_path;
  server_dirs_note_tier (search->location->dirs,
                         search->scan->table_dirs.roots[search->expected_dir], search->tier);
}

/* A .tier file is like a link, so root follows it only to a directory that its owner may read. The
 * part of the path that comes from a path map is not checked, because root chose it. */
static bool
check_owner_may_enter (const Search *search, const char *root, GError **error)
{
  struct stat status;
  if (lstat (search->tier_file->tree->path, &status) < 0 || !user_needs_guard (status.st_uid))
    return true;
  const NameLocation *location = search->location;
  if (!location->may_enter (root, location->user_data))
    return true;

  User owner = { status.st_uid, status.st_gid };
  const char *mapped = path_maps_target (location->dirs->path_maps, search->tier.pinot_path);
  g_autofree char *rest = g_build_filename (".", root + strlen (mapped), location->table, NULL);
  auto_fd int start = guarded_open (AT_FDCWD, *mapped != '\0' ? mapped : "/", O_PATH, &(User){ 0 });
  auto_fd int fd = start >= 0 ? guarded_open (start, rest, O_DIRECTORY, &owner) : -1;
  return fd >= 0 || errno != EACCES || fail_errno (error, "its owner may not read %s", root);
}

static bool
follow_tier_file (Search *search, GError **error)
{
  NameScan *scan = search->scan;
  const NameLocation *location = search->location;
  g_autoptr (GString) text = g_string_new (NULL);
  g_autofree char *name = NULL;
  g_autofree char *pinot_path = NULL;
  if (!files_read_text (&search->tier_file->tree->files, top_entry (search->tier_file),
                        TIER_FILE_MAX_BYTES, text, error))
    return false;
  if (text->len == 0)
    {
      search->files->mark = "its .tier file is empty";
      return true;
    }
  if (!tier_file_read ((guint8 *)text->str, text->len, location->table, location->name, &name,
                       &pinot_path, error))
    return false;

  search->tier = (Tier){ intern (name), intern (pinot_path) };
  const char *root = server_dirs_root (location->dirs, pinot_path);
  bool is_new = table_dirs_find (&scan->table_dirs, root) < 0;
  if (is_new && !check_owner_may_enter (search, root, error))
    return false;
  if ((search->expected_dir = table_dirs_add (&scan->table_dirs, root)) < 0)
    return fail (error, SEGSTAT_ERROR_LIMIT, "its table has more than %d tier directories",
                 MAX_TABLE_DIRS - 1);
  if (is_new)
    name_files_walk (search->files, search->expected_dir, G_MAXUINT64);
  if (name_files_enter (search->files, search->expected_dir))
    check_tier_directory (search);
  return true;
}

static void
find_expected_dir (Search *search)
{
  search->tier = (Tier){ search->location->dirs->default_tier, NULL };
  if (search->tier_file == NULL || !name_files_enter (search->files, 0))
    return;

  g_autoptr (GError) error = NULL;
  search->expected_dir = -1;
  if (follow_tier_file (search, &error))
    return;
  g_ptr_array_add (search->scan->problems,
                   problem_of_file (&search->scan->info, &search->tier_file->tree->files,
                                    top_entry (search->tier_file), error));
  search->files->mark = "its .tier file cannot be followed";
}

/* A directory that cannot be entered counts as a copy, so that the failure is reported. */
static bool
is_copy (const Search *search, const TopEntry *top)
{
  if (top == NULL)
    return false;
  const FileEntry *entry = top_entry (top);
  if (file_is_segment (entry))
    return true;
  const FileEntry *v3 = file_find_child (entry, V3_DIRECTORY);
  return entry->directory && entry->error != 0
         && (entry->span == 1 || (v3 != NULL && v3->error != 0))
         && !name_is_work_area (search->location->name)
         && !g_str_equal (search->location->name, "lost+found");
}

/* Returns the first table directory that has a copy with @suffix, or -1. It tries the expected
 * directory first. */
static int
find_dir_with_copy (const Search *search, Suffix suffix)
{
  if (search->expected_dir >= 0
      && is_copy (search, search->files->by_suffix[search->expected_dir][suffix]))
    return search->expected_dir;
  for (guint dir = 0; dir < search->scan->table_dirs.n; dir++)
    if (is_copy (search, search->files->by_suffix[dir][suffix]))
      return dir;
  return -1;
}

/* The mtime of one of the table's directories, or 0. */
static gint64
table_modified_ns (NameFiles *files, guint dir)
{
  g_autofree char *table = name_files_table_path (files, dir);
  struct stat status;
  return name_files_enter (files, dir) && stat (table, &status) == 0 ? timespec_ns (status.st_mtim)
                                                                     : 0;
}

/* A forced download on a tier never removes its backup. Its load has ended when it has written the
 * .tier file, and the backup is then stale. */
static bool
is_stale_backup (const Search *search, SegmentReader *reader, const TopEntry *backup)
{
  NameFiles *files = search->files;
  const TopEntry *live =
      search->expected_dir >= 0 ? files->by_suffix[search->expected_dir][SUFFIX_NONE] : NULL;
  if (search->tier_file == NULL || live == NULL || !is_copy (search, live))
    return false;
  const SegmentInfo *last = files->target->last;
  if (last != NULL && last->history.directory_id == live->tree->id)
    return true;

  const FileEntry *tier_file = top_entry (search->tier_file);
  /* The rename set both of these times. A chown moves the first, and other segments the second. */
  gint64 renamed_ns =
      MIN (top_entry (backup)->changed_ns, table_modified_ns (files, backup->dir) ?: G_MAXINT64);
  gint64 quiet_at_ns = MAX (tier_file->changed_ns, top_entry (live)->changed_ns) + BACKUP_QUIET_NS;
  if (tier_file->modified_ns <= renamed_ns)
    return false;
  if (quiet_at_ns > search->scan->started_ns)
    {
      files->expires_ns = quiet_at_ns;
      search->scan->recheck_ns =
          MIN (quiet_at_ns - search->scan->started_ns, BACKUP_QUIET_NS) + 20 * MILLISECOND_NS;
      return false;
    }
  g_autoptr (Observation) copy = segment_observe (reader, &live->tree->files, &search->scan->info);
  return copy->metadata != NULL && copy->mark == NULL && observation_looks_whole (copy);
}

/* Returns the table directory of the copy to read, or -1. */
static int
choose_copy (const Search *search, SegmentReader *reader)
{
  NameFiles *files = search->files;
  int dir = find_dir_with_copy (search, SUFFIX_BACKUP);
  if (dir >= 0)
    {
      files->has_stale_backup =
          is_stale_backup (search, reader, files->by_suffix[dir][SUFFIX_BACKUP]);
      if ((search->scan->from_backup = !files->has_stale_backup))
        return dir;
    }

  dir = find_dir_with_copy (search, SUFFIX_NONE);
  if (dir > 0 && search->tier_file == NULL)
    {
      /* Either a move has not written the .tier file yet, or Pinot no longer uses this copy. */
      files->mark = "it is in a tier's directory but has no .tier file";
      return -1;
    }
  if (dir != search->expected_dir && files->mark == NULL)
    files->mark = dir < 0 ? "it has no metadata" : "it is not where its .tier file says";
  return dir;
}

static void
set_tier (const Search *search, int dir)
{
  ServerDirs *dirs = search->location->dirs;
  const SegmentInfo *last = search->files->target->last;
  Tier tier = search->tier;
  if (dir >= 0 && (dir != search->expected_dir || search->scan->from_backup))
    {
      /* A reload rewrites the .tier file before it removes its backup. */
      const char *root = search->scan->table_dirs.roots[dir];
      if (last != NULL
          && root
                 == (last->tier_root != NULL ? server_dirs_root (dirs, last->tier_root)
                                             : dirs->data_dir))
        tier = (Tier){ last->tier, last->tier_root };
      else if (dir != search->expected_dir)
        tier = server_dirs_guess_tier (dirs, root);
    }
  search->scan->info.tier = tier.name;
  search->scan->info.tier_root = tier.pinot_path;
}

/* Whether the table's directory is missing or empty because the disk at @mount_point has gone. */
static bool
is_unmounted (const char *mount_point, const char *table_path)
{
  g_autofree char *parent = g_path_get_dirname (mount_point);
  struct stat inner, outer;
  if (g_str_equal (mount_point, "/")
      || (stat (mount_point, &inner) == 0 && stat (parent, &outer) == 0
          && inner.st_dev != outer.st_dev))
    return false;
  g_autofree char *real = realpath (table_path, NULL);
  g_autoptr (GPtrArray) names = directory_list (AT_FDCWD, table_path);
  return path_is_within (real ?: table_path, mount_point) && (names == NULL || names->len == 0);
}

/* Is called when a known segment has no copy. If a link is broken or a disk is not mounted, the
 * segment was not deleted, and gets a problem instead. */
static void
check_reachable (const Search *search, const SegmentInfo *last)
{
  g_autofree char *table = name_files_table_path (search->files, 0);
  const TopEntry *top = search->files->by_suffix[MAX (search->expected_dir, 0)][SUFFIX_NONE];
  const char *mount_point = last->history.mount_point;
  if (top != NULL && top->tree->link_error != 0)
    add_problem (search,
                 errno_is_absence (top->tree->link_error) ? PROBLEM_TIER_UNREACHABLE
                                                          : PROBLEM_UNREADABLE,
                 top->tree->path, "a link to its files cannot be followed: %s",
                 g_strerror (top->tree->link_error));
  else if (path_is_dangling_link (table))
    add_problem (search, PROBLEM_TIER_UNREACHABLE, table, "%s", DANGLING_TABLE_DETAIL);
  else if (mount_point != NULL && is_unmounted (mount_point, table))
    add_problem (search, PROBLEM_TIER_UNREACHABLE, mount_point, "its disk is not mounted");
}

/* Pinot creates TABLE/tmp again at each start. Each later download changes its mtime, and copying
 * the directory changes its birth time. So the earlier of the two times is used. */
static gint64
find_restart_time (const Search *search)
{
  g_autofree char *path =
      entry_path (search->location->dirs->data_dir, search->location->table, "tmp", SUFFIX_NONE);
  struct statx status;
  if (statx (AT_FDCWD, path, AT_SYMLINK_NOFOLLOW, STATX_BTIME | STATX_MTIME, &status) < 0)
    return 0;
  gint64 modified_ns = statx_ns (status.stx_mtime);
  return status.stx_mask & STATX_BTIME ? MIN (statx_ns (status.stx_btime), modified_ns)
                                       : modified_ns;
}

static void
gather_load_signs (const Search *search)
{
  NameFiles *files = search->files;
  LoadSigns *signs = &search->scan->signs;
  const FileTree *named = (search->tier_file ?: files->copy)->tree;
  signs->directory_id = files->copy->tree->id;
  signs->mount_point = server_dirs_mount_point (search->location->dirs, named->device, named->path);
  if (search->tier_file != NULL)
    signs->tier_written_ns = MAX (top_entry (search->tier_file)->modified_ns, 1);

  /* The other signs are only compared with an earlier record, so a first scan skips them. */
  if (files->target->last == NULL || !name_files_enter (files, 0))
    return;
  signs->restarted_ns = find_restart_time (search);
  signs->table_modified_ns = table_modified_ns (files, files->copy->dir);
  signs->is_backup = search->scan->from_backup;
}

static void
read_copy (const Search *search, SegmentReader *reader, TopEntry *copy)
{
  NameFiles *files = search->files;
  NameScan *scan = search->scan;
  files->copy = copy;
  gather_load_signs (search);
  if (!name_files_enter (files, copy->dir))
    return;

  /* A reload must not change the paths in the segment's problems. */
  if (scan->from_backup)
    {
      g_autofree char *path = entry_path (scan->table_dirs.roots[copy->dir], scan->info.table,
                                          scan->info.name, SUFFIX_NONE);
      copy->tree->files.path = copy->tree->names != NULL
                                   ? g_string_chunk_insert (copy->tree->names, path)
                                   : copy->tree->path;
      files->mark = NULL;
    }
  scan->found = FOUND_COPY;
  scan->observation = segment_observe (reader, &copy->tree->files, &scan->info);
  const SegmentInfo *last = files->target->last;
  if (last != NULL && refresh_metadata_is_cut (scan->observation, &scan->signs, last))
    files->mark = "its metadata.properties is cut short";
  else if (scan->observation->metadata != NULL && scan->observation->mark != NULL)
    files->mark = scan->observation->mark;
}

bool
find_copy (NameFiles *files, SegmentReader *reader, bool walked_all)
{
  NameScan *scan = &files->scan;
  Search search = { files, scan, &files->target->location, files->by_suffix[0][SUFFIX_TIER],
                    .expected_dir = 0 };
  find_expected_dir (&search);
  files->needed = entries_in_dir (MAX (search.expected_dir, 0));
  int dir = choose_copy (&search, reader);
  TopEntry *copy =
      dir >= 0 ? files->by_suffix[dir][scan->from_backup ? SUFFIX_BACKUP : SUFFIX_NONE] : NULL;
  if (copy != NULL)
    scan->changed_ns = top_entry (copy)->changed_ns;
  if (search.tier_file != NULL && !scan->from_backup)
    scan->changed_ns = MAX (scan->changed_ns, top_entry (search.tier_file)->changed_ns);
  if (!walked_all && scan->changed_ns >= files->target->listed_ns)
    return false;

  set_tier (&search, dir);
  if (copy != NULL)
    {
      read_copy (&search, reader, copy);
      return true;
    }

  const SegmentInfo *last = files->target->last;
  if (last != NULL && scan->problems->len == 0 && name_files_enter (files, 0))
    check_reachable (&search, last);
  bool has_directory = false;
  for (guint i = 0; i < scan->table_dirs.n; i++)
    has_directory |=
        files->by_suffix[i][SUFFIX_NONE] != NULL || files->by_suffix[i][SUFFIX_BACKUP] != NULL;
  if (search.tier_file != NULL || scan->problems->len > 0 || (has_directory && last != NULL))
    scan->found = FOUND_NO_COPY;
  return true;
}
