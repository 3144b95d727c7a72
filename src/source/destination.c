#include "source/destination.h"

#include "base/directory.h"
#include "base/error.h"
#include "base/path.h"
#include "base/timed-join.h"
#include "format/file-names.h"
#include "format/metadata-file.h"
#include "kind.h"
#include "model/table-name.h"

#include <fcntl.h>
#include <stdlib.h>

/* The kernel's limit for one path. */
#define MAX_LINKS 40

#define CHECK_TIMEOUT (2 * G_TIME_SPAN_SECOND)

/* Returns: (transfer full) (nullable): the absolute target of the symbolic link @path. */
static char *
read_link (const char *path)
{
  g_autofree char *target = g_file_read_link (path, NULL);
  g_autofree char *parent = g_path_get_dirname (path);
  return target == NULL || g_path_is_absolute (target) ? g_steal_pointer (&target)
                                                       : g_build_filename (parent, target, NULL);
}

static char *
resolve (const char *path, int *links_left)
{
  char *real = realpath (path, NULL);
  g_autofree char *parent = g_path_get_dirname (path);
  if (real != NULL || g_str_equal (parent, path))
    return real ?: path_normalize (path, NULL);

  g_autofree char *real_parent = resolve (parent, links_left);
  g_autofree char *name = g_path_get_basename (path);
  g_autofree char *joined = path_normalize (name, real_parent);
  g_autofree char *target = read_link (joined);
  return target != NULL && --*links_left > 0 ? resolve (target, links_left)
                                             : g_steal_pointer (&joined);
}

char *
destination_resolve (const char *path)
{
  return resolve (path, &(int){ MAX_LINKS });
}

static bool
holds_segment (const char *directory)
{
  g_autoptr (GPtrArray) names = directory_list (AT_FDCWD, directory);
  for (guint i = 0; names != NULL && i < names->len; i++)
    {
      g_autofree char *segment = g_build_filename (directory, names->pdata[i], NULL);
      if (has_entry (segment, V3_DIRECTORY "/" METADATA_FILE) || has_entry (segment, METADATA_FILE)
          || g_str_has_suffix (segment, ".tier"))
        return true;
    }
  return false;
}

/* Whether @directory is a source, or else a tier's or another server's directory. The contents tell
 * that, because the `.tier` files that name the tiers may be many, or out of reach. */
static bool
holds_tables (const char *directory, char *const *sources)
{
  g_autofree char *real = destination_resolve (directory);
  for (; *sources != NULL; sources++)
    {
      g_autofree char *source = realpath (*sources, NULL);
      if (g_strcmp0 (source, real) == 0)
        return true;
    }

  g_autoptr (GPtrArray) tables = list_table_names (directory);
  for (guint i = 0; i < tables->len; i++)
    {
      g_autofree char *table = g_build_filename (directory, tables->pdata[i], NULL);
      if (holds_segment (table))
        return true;
    }
  return false;
}

/* Returns: (transfer full) (nullable): the table directory that @path is, or that is above it. A
 * table may link to a segment elsewhere, so a segment's directory counts too. */
static char *
find_table_above (const char *path, char *const *sources)
{
  g_autofree char *parent = g_path_get_dirname (path);
  if (table_name_is_typed (path, NULL) && holds_tables (parent, sources))
    return g_strdup (path);
  char *above = g_str_equal (parent, path) ? NULL : find_table_above (parent, sources);
  bool is_segment = has_entry (path, V3_DIRECTORY "/" METADATA_FILE)
                    || (has_entry (path, METADATA_FILE) && has_entry (path, CREATION_FILE));
  return above ?: is_segment ? g_strdup (path) : NULL;
}

/* Returns: (transfer full) (nullable): a table of @source that is a link to @real or above it. */
static char *
find_link_above (const char *real, const char *source)
{
  g_autoptr (GPtrArray) tables = list_table_names (source);
  for (guint i = 0; i < tables->len; i++)
    {
      g_autofree char *link = g_build_filename (source, tables->pdata[i], NULL);
      g_autofree char *target = read_link (link);
      g_autofree char *name = target != NULL ? g_path_get_basename (target) : NULL;
      /* A link may lead to a hung disk, so it is followed only if it could match. */
      g_autofree char *table =
          name != NULL && strstr (real, name) != NULL ? destination_resolve (target) : NULL;
      if (table != NULL && path_is_within (real, table))
        return g_steal_pointer (&link);
    }
  return NULL;
}

/* Takes over a list of the path and the sources. Returns: (transfer full) (nullable): the table or
 * segment directory that holds the path. */
static void *
find_table (void *data)
{
  g_auto (GStrv) paths = data;
  char *const *sources = paths + 1;
  g_autofree char *written = path_normalize (paths[0], NULL);
  g_autofree char *real = destination_resolve (paths[0]);
  char *table = find_table_above (real, sources) ?: find_table_above (written, sources);
  for (; table == NULL && *sources != NULL; sources++)
    table = find_link_above (real, *sources);
  return table;
}

bool
destination_check (const char *option, const char *path, char *const *sources, GError **error)
{
  if (path == NULL)
    return true;
  g_autoptr (GStrvBuilder) paths = g_strv_builder_new ();
  g_strv_builder_add (paths, path);
  g_strv_builder_addv (paths, (const char **)sources);

  /* A daemon must start even if the ledger's disk hangs, so a path that gives no answer passes. */
  g_autofree void *table = NULL;
  if (!timed_call (find_table, g_strv_builder_end (paths), CHECK_TIMEOUT, &table))
    return fail_errno (error, "cannot start a thread");
  return table == NULL
         || fail (error, SEGSTAT_ERROR_USAGE,
                  "%s %s is inside the %s directory %s, where only Pinot may write; choose another",
                  option, path, table_name_is_typed (table, NULL) ? "table" : "segment",
                  (char *)table);
}
