/* segstat cat */
#include "base/error.h"
#include "command.h"
#include "output.h"
#include "scan/data-dir.h"
#include "tree/files.h"
#include "tree/tree.h"

#define DETAILS                                                                                    \
  "PATH is a file's path in the tree, with or without /tables/ before it: summary.json,\n"         \
  "events_OFFLINE/size.json or events_OFFLINE/segments/events_0/stats.json. A raw table name\n"    \
  "adds the offline and realtime halves. `segstat cat README SOURCE` lists the "                   \
  "files.\n\n" SOURCE_HELP

/* Returns: (transfer full): the names in @path below `tables`. */
static char **
split_path (const char *path)
{
  g_auto (GStrv) parts = g_strsplit (path, "/", -1);
  g_autoptr (GStrvBuilder) builder = g_strv_builder_new ();
  for (char **part = parts; *part != NULL; part++)
    if (**part != '\0' && !g_str_equal (*part, "."))
      g_strv_builder_add (builder, *part);
  g_auto (GStrv) names = g_strv_builder_end (builder);

  /* In tables/size.json, "tables" is not a prefix. It can only be a table's raw name. */
  bool prefixed = g_strcmp0 (names[0], TREE_DIR_NAME) == 0 && tree_file_at (names) == NULL;
  return g_strdupv (names + prefixed);
}

static bool
fail_no_such_path (const char *path, char **names, GError **error)
{
  guint depth = g_strv_length (names);
  Level level = depth > 2 || (depth == 2 && g_str_equal (names[1], SEGMENTS_DIRECTORY))
                    ? LEVEL_SEGMENT
                : depth == 2 || (depth == 1 && strchr (names[0], '.') == NULL) ? LEVEL_TABLE
                                                                               : LEVEL_TOP;
  static const char *const places[] = { [LEVEL_TOP] = "the top of the tree",
                                        [LEVEL_TABLE] = "TABLE/",
                                        [LEVEL_SEGMENT] = "TABLE/segments/SEGMENT/" };
  g_autoptr (GString) files = g_string_new (NULL);
  for (const TreeFile *file = tree_files; file->name != NULL; file++)
    if (file->level == level)
      g_string_append_printf (files, "%s%s", files->len > 0 ? ", " : "", file->name);
  return fail (error, SEGSTAT_ERROR_FAILED, "'%s' is not a file of the tree; %s has %s", path,
               places[level], files->str);
}

static bool
fail_absent (const TreeFile *file, GError **error)
{
  const char *reason =
      file->flags & FILE_STATUS  ? "only a daemon has it: read it in a mount or a watched export"
      : file->flags & FILE_USAGE ? "it needs every source to be a data directory"
      : file->flags & FILE_CHANGES
          ? "it needs one data directory with a ledger, which a daemon or --state=DIR keeps"
          : "compression is off, here or where a source was written";
  return fail (error, SEGSTAT_ERROR_FAILED, "there is no %s: %s", file->name, reason);
}

static TreeNode *
find_file (Snapshot *snapshot, char **names, GError **error)
{
  g_autoptr (Generation) generation = generation_new (snapshot, snapshot, snapshot, NULL);
  TreeNode *node = tree_root (generation);
  char **name = names;
  for (; *name != NULL && node != NULL; name++)
    {
      g_autoptr (TreeNode) parent = node;
      node = tree_child (parent, *name);
    }
  if (node != NULL && tree_node_is_directory (node))
    g_clear_pointer (&node, tree_node_unref);

  if (node == NULL && *name == NULL)
    fail_absent (tree_file_at (names), error);
  else if (node == NULL)
    fail (error, SEGSTAT_ERROR_FAILED, "%s is a file; add _OFFLINE or _REALTIME to name the table",
          names[0]);
  return node;
}

bool
command_cat (Invocation *call, GError **error)
{
  if (!command_parse (call, NULL, DETAILS, error))
    return false;

  g_auto (GStrv) names = split_path (call->arguments[0]);
  Query query;
  if (!tree_path_needs (names, &query))
    return fail_no_such_path (call->arguments[0], names, error);
  const TreeFile *wanted = tree_file_at (names);
  if (wanted->flags & FILE_STATUS)
    return fail_absent (wanted, error);
  if (!sources_check (call->arguments + 1, call->settings, error))
    return false;

  /* The README is the same for all sources, so they need not be read. */
  g_autoptr (Snapshot) snapshot =
      wanted->flags & FILE_CONSTANT
          ? snapshot_new (COMPRESSION_FULL)
          : command_load (call, call->arguments + 1, (LoadOptions){ .query = query }, error);
  if (snapshot == NULL)
    return false;
  g_autoptr (TreeNode) file = find_file (snapshot, names, error);
  if (file == NULL)
    return false;
  g_autoptr (GBytes) bytes = tree_node_render (file);
  return output_write (g_bytes_get_data (bytes, NULL), g_bytes_get_size (bytes), error);
}
