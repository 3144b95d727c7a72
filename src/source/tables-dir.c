/* A `tables` directory as a source: a mount, an export, or a copy of either. summary.json gives the
 * servers and tables, each stats.json gives a segment's replicas, and problems.json gives the
 * problems that belong to no segment.
 *
 * A daemon's tree may change while it is read or backed up, so a table or a segment may be missing
 * from it. Any other tree must have exactly the segments that its summary counts. */
#include "kind.h"

#include "base/directory.h"
#include "base/error.h"
#include "base/fd.h"
#include "base/text.h"
#include "header.h"
#include "replica-reader.h"
#include "scan/data-dir.h"
#include "source/parallel.h"
#include "tree/files.h"

#include <fcntl.h>
#include <sys/stat.h>

#define MAX_FILE_MIB 256
#define SEGMENTS_PER_STEP 32
/* This is long enough for an exporter to finish making or removing a directory. */
#define SETTLE_TIME (G_USEC_PER_SEC / 4)

typedef struct
{
  int fd;
  bool from_daemon;
  SnapshotBuilder *builder;
  Progress *progress;
  GPtrArray *segment_dirs; /* "TABLE/segments/SEGMENT" */
} Tree;

static bool
is_absent (const Tree *tree, const char *path)
{
  return faccessat (tree->fd, path, F_OK, AT_EACCESS) != 0 && errno == ENOENT;
}

/* Whether a daemon has removed @directory, in which something was not found. If not, the exporter
 * may have written the missing thing by now. */
static bool
was_removed (const Tree *tree, const char *directory)
{
  if (tree->from_daemon && !is_absent (tree, directory))
    g_usleep (SETTLE_TIME);
  return tree->from_daemon && is_absent (tree, directory);
}

/* Replaces @text with the file's bytes, and points @json at them. */
static bool
begin_file (const Tree *tree, const char *path, GString *text, JsonReader *json, GError **error)
{
  auto_fd int fd = fd_open_foreign (tree->fd, path, 0);
  struct stat status;
  if (fd < 0 || fstat (fd, &status) != 0)
    return fail_errno (error, "cannot open %s", path);
  if (!S_ISREG (status.st_mode))
    return fail (error, SEGSTAT_ERROR_MALFORMED, "%s is not a regular file", path);
  if (status.st_size > MAX_FILE_MIB << 20)
    return fail (error, SEGSTAT_ERROR_LIMIT, "%s is larger than %d MiB, the limit", path,
                 MAX_FILE_MIB);

  g_string_set_size (text, status.st_size);
  for (gsize done = 0; done < text->len;)
    {
      gssize length = read (fd, text->str + done, text->len - done);
      if (length < 0)
        return fail_errno (error, "cannot read %s", path);
      if (length == 0)
        g_string_truncate (text, done);
      done += length;
    }
  json_reader_begin (json, text->str, text->len);
  json_reader_more (json);
  return true;
}

static bool
end_file (const char *path, const GString *text, JsonReader *json, GError **error)
{
  if (json_reader_more (json))
    json_reader_fail (json, "more follows the JSON object");
  if (json->error == NULL)
    return true;
  guint line = 1;
  for (const char *p = text->str; p < json->error_at; p++)
    line += *p == '\n';
  return fail (error, SEGSTAT_ERROR_MALFORMED, "%s: line %u: %s", path, line, json->error);
}

/* Reads an object that may have otherReplicas, if @inner is there to read them. */
static void
read_replica (const Tree *tree, const char *directory, ReplicaReader *reader, ReplicaReader *inner,
              JsonReader *json)
{
  replica_reader_begin (reader);
  for (json_enter_object (json); json_next_member (json);)
    if (inner != NULL && json_key_is (json, "otherReplicas"))
      for (json_enter_array (json); json_next_element (json);)
        read_replica (tree, directory, inner, NULL, json);
    else
      replica_reader_member (reader, json);

  g_autoptr (Segment) segment = replica_reader_finish (reader, json);
  if (segment == NULL)
    return;
  g_autofree char *home =
      g_strconcat (segment->info.table, "/" SEGMENTS_DIRECTORY "/", segment->info.name, NULL);
  g_autoptr (GError) error = NULL;
  if (!g_str_equal (home, directory))
    json_reader_fail (json, "it belongs in %s", home);
  else if (!snapshot_builder_add_segment (tree->builder, segment, &error))
    json_reader_fail (json, "%s", error->message);
}

static bool
read_segments (guint step, gpointer user_data, GError **error)
{
  const Tree *tree = user_data;
  g_autoptr (ReplicaReader) outer = replica_reader_new ();
  g_autoptr (ReplicaReader) inner = replica_reader_new ();
  g_autoptr (GString) text = g_string_new (NULL);
  g_auto (JsonReader) json = { 0 };
  guint end = MIN ((step + 1) * SEGMENTS_PER_STEP, tree->segment_dirs->len);
  for (guint i = step * SEGMENTS_PER_STEP; i < end; i++)
    {
      const char *directory = tree->segment_dirs->pdata[i];
      g_autofree char *path = g_strconcat (directory, "/stats.json", NULL);
      if (!begin_file (tree, path, text, &json, NULL))
        {
          if (was_removed (tree, directory))
            continue;
          if (!begin_file (tree, path, text, &json, error))
            return false;
        }
      read_replica (tree, directory, outer, inner, &json);
      if (!end_file (path, text, &json, error) || !progress_add (tree->progress, 1, 0, error))
        return false;
    }
  return true;
}

/* File managers and copying tools leave hidden files behind. */
static bool
is_hidden_file (const Tree *tree, const char *path, const char *name)
{
  struct stat status;
  return name[0] == '.' && fstatat (tree->fd, path, &status, 0) == 0 && !S_ISDIR (status.st_mode);
}

static bool
find_segments (Tree *tree, const char *table, gint64 expected, GError **error)
{
  g_autofree char *path = g_strconcat (table, "/" SEGMENTS_DIRECTORY, NULL);
  g_autoptr (GPtrArray) names = directory_list (tree->fd, path);
  if (!progress_add (tree->progress, 0, 0, error))
    return false;
  if (names == NULL && (expected == 0 || was_removed (tree, table)))
    return true;
  if (names == NULL && is_absent (tree, path) && !is_absent (tree, table))
    return fail (error, SEGSTAT_ERROR_MALFORMED,
                 "%s is missing; a tree exported with --no-segments cannot be a source", path);
  if (names == NULL && (names = directory_list (tree->fd, path)) == NULL)
    return fail_errno (error, "cannot list %s", path);

  /* A directory that changes while it is listed may give a name twice. */
  g_ptr_array_sort (names, text_compare_indirect);
  const char *wanted = tree->builder->query->segment;
  gint64 found = 0;
  for (guint i = 0; i < names->len; i++)
    {
      const char *name = names->pdata[i];
      g_autofree char *directory = g_strconcat (path, "/", name, NULL);
      if ((i > 0 && g_str_equal (name, names->pdata[i - 1]))
          || is_hidden_file (tree, directory, name))
        continue;
      found++;
      if (wanted == NULL || g_str_equal (wanted, name))
        g_ptr_array_add (tree->segment_dirs, g_steal_pointer (&directory));
    }
  return tree->from_daemon || found == expected
         || fail (error, SEGSTAT_ERROR_MALFORMED,
                  "%s has %" G_GINT64_FORMAT " segments, but " SUMMARY_FILE_NAME
                  " counts %" G_GINT64_FORMAT "; the copy is incomplete, or is being exported to",
                  path, found, expected);
}

static bool
read_summary (Tree *tree, GError **error)
{
  g_autoptr (GString) text = g_string_new (NULL);
  g_auto (JsonReader) json = { 0 };
  if (!begin_file (tree, SUMMARY_FILE_NAME, text, &json, error))
    return false;

  g_autoptr (GArray) listed = g_array_new (false, false, sizeof (ListedTable));
  header_read (&json, TREE_FORMAT_VERSION, tree->builder, listed);
  if (!end_file (SUMMARY_FILE_NAME, text, &json, error))
    return false;

  const char *wanted = tree->builder->query->table;
  for (guint i = 0; i < listed->len; i++)
    {
      const ListedTable *table = &g_array_index (listed, ListedTable, i);
      if (table_name_covers (wanted, table->name)
          && !find_segments (tree, table->name, table->segments, error))
        return false;
    }
  return true;
}

/* The other problems are in a stats.json, or are worked out again from the segments. */
static bool
is_held_by_no_table (const Problem *problem)
{
  if (problem->kind == PROBLEM_DRIFT || problem->kind == PROBLEM_REPLICA_MISMATCH)
    return false;
  return problem->segment == NULL || problem->kind == PROBLEM_LEFTOVER
         || problem->kind == PROBLEM_STUCK || problem->kind == PROBLEM_DUPLICATE;
}

static bool
read_problems (Tree *tree, GError **error)
{
  static const char path[] = "problems.json";
  g_autoptr (GString) text = g_string_new (NULL);
  g_auto (JsonReader) json = { 0 };
  if (!begin_file (tree, path, text, &json, error))
    return false;

  g_autoptr (GPtrArray) problems = problem_array_new ();
  for (json_enter_object (&json); json_next_member (&json);)
    if (json_key_is (&json, "problems"))
      json_read_problems (&json, problems);
    else
      json_skip (&json);
  for (guint i = 0; i < problems->len; i++)
    if (is_held_by_no_table (problems->pdata[i]))
      g_ptr_array_add (tree->builder->snapshot->problems, problem_ref (problems->pdata[i]));
  return end_file (path, text, &json, error);
}

static bool
read_tree (Tree *tree, GError **error)
{
  struct stat status;
  if (tree->fd < 0 || fstat (tree->fd, &status) != 0)
    return fail_errno (error, "cannot open");
  Access *access = &tree->builder->snapshot->access;
  *access = (Access){ status.st_uid, status.st_gid, 0555 };
  access_narrow (access, status.st_gid, status.st_mode);
  tree->from_daemon = !is_absent (tree, "status.json");

  return read_summary (tree, error) && read_problems (tree, error)
         && progress_add (tree->progress, 0, tree->segment_dirs->len, error)
         && parallel_for ((tree->segment_dirs->len + SEGMENTS_PER_STEP - 1) / SEGMENTS_PER_STEP, 0,
                          read_segments, tree, error);
}

static Snapshot *
load (const Source *source, const LoadOptions *options, GError **error)
{
  g_autoptr (SnapshotBuilder) builder = snapshot_builder_new (&options->query);
  g_autoptr (GPtrArray) segment_dirs = g_ptr_array_new_with_free_func (g_free);
  auto_fd int fd = fd_open_foreign (AT_FDCWD, source->path, O_DIRECTORY);
  if (read_tree (&(Tree){ fd, false, builder, options->progress, segment_dirs }, error))
    return snapshot_builder_finish (builder);
  g_prefix_error (error, "%s: ", source->name);
  return NULL;
}

/* @name may also be the directory that holds `tables`. */
static char *
find (const char *name, GError **error G_GNUC_UNUSED)
{
  if (has_entry (name, SUMMARY_FILE_NAME) && has_entry (name, "README"))
    return g_strdup (name);

  /* An empty mount point and an incomplete tree are trees too. Read as data directories, they would
   * look like servers with no segments, and the user would get no error. */
  g_autofree char *absolute = g_canonicalize_filename (name, NULL);
  g_autoptr (GPtrArray) tables = list_table_names (name);
  if (tables->len == 0 && g_str_has_suffix (absolute, "/" TREE_DIR_NAME))
    return g_strdup (name);
  if (tables->len > 0)
    {
      g_autofree char *file = g_build_filename (tables->pdata[0], "indexSizeBreakdown.json", NULL);
      return has_entry (name, file) ? g_strdup (name) : NULL;
    }

  if (has_entry (name, TREE_DIR_NAME "/" SUMMARY_FILE_NAME) || has_entry (name, EXPORT_DIR_NAME))
    return g_build_filename (name, TREE_DIR_NAME, NULL);
  return NULL;
}

const SourceKind tree_source = { "a tree", find, load };
