#include "scan/data-dir.h"

#include "base/directory.h"
#include "base/error.h"
#include "base/text.h"
#include "model/table-name.h"

#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

/* These limit the search for the directory that the user meant. */
#define LEVELS_ABOVE 3
#define LEVELS_BELOW 2
#define DIRECTORIES_BELOW 200

/* A dead mount on `tables` would block any access to it. The other names do not show whether this
 * is a data directory. */
static bool
is_ignored (const char *name)
{
  return name[0] == '.' || g_str_equal (name, TREE_DIR_NAME) || g_str_equal (name, "lost+found");
}

/* Returns: (transfer full) (nullable): the names in @path that are not ignored. */
static GPtrArray *
list_names (const char *path)
{
  GPtrArray *names = directory_list (AT_FDCWD, path);
  for (guint i = names != NULL ? names->len : 0; i-- > 0;)
    if (is_ignored (names->pdata[i]))
      g_ptr_array_remove_index_fast (names, i);
  return names;
}

static bool
has_tables (const GPtrArray *names)
{
  for (guint i = 0; i < names->len; i++)
    if (table_name_is_typed (names->pdata[i], NULL))
      return true;
  return false;
}

static void
find_below (const char *path, const GPtrArray *names, int levels, int *budget, GPtrArray *found)
{
  for (guint i = 0; i < names->len && (*budget)-- > 0; i++)
    {
      g_autofree char *child = g_build_filename (path, names->pdata[i], NULL);
      g_autoptr (GPtrArray) child_names = list_names (child);
      if (child_names != NULL && has_tables (child_names))
        g_ptr_array_add (found, g_steal_pointer (&child));
      else if (child_names != NULL && levels > 1)
        find_below (child, child_names, levels - 1, budget, found);
    }
}

/* Tier directories hold tables too, but only the tables in a data directory have a `tmp` directory
 * or .tier files. */
static bool
looks_like_default_tier (const char *path)
{
  g_autoptr (GPtrArray) tables = list_names (path);
  for (guint i = 0; tables != NULL && i < tables->len; i++)
    {
      g_autofree char *table = g_build_filename (path, tables->pdata[i], NULL);
      g_autoptr (GPtrArray) names = list_names (table);
      for (guint j = 0; names != NULL && j < names->len; j++)
        if (g_str_equal (names->pdata[j], "tmp") || g_str_has_suffix (names->pdata[j], ".tier"))
          return true;
    }
  return false;
}

/* Returns: (transfer full) (nullable): the likely data directories, joined by " or ". */
static char *
suggest_below (const char *path, const GPtrArray *names)
{
  int budget = DIRECTORIES_BELOW;
  g_autoptr (GPtrArray) found = g_ptr_array_new_with_free_func (g_free);
  find_below (path, names, LEVELS_BELOW, &budget, found);
  g_ptr_array_sort (found, text_compare_indirect);

  g_autoptr (GPtrArray) likely = g_ptr_array_new ();
  for (guint i = 0; i < found->len; i++)
    if (looks_like_default_tier (found->pdata[i]))
      g_ptr_array_add (likely, found->pdata[i]);
  GPtrArray *suggested = likely->len > 0 ? likely : found;
  if (suggested->len == 0)
    return NULL;
  g_ptr_array_add (suggested, NULL);
  return g_strjoinv (" or ", (char **)suggested->pdata);
}

/* Returns: (transfer full) (nullable): the directory above the table that @path is, or is in. */
static char *
suggest_above (const char *path)
{
  g_autofree char *at = g_strdup (path);
  for (int level = 0; level < LEVELS_ABOVE; level++)
    {
      char *parent = g_path_get_dirname (at);
      if (table_name_is_typed (at, NULL))
        return parent;
      g_free (at);
      at = parent;
    }
  return NULL;
}

char *
data_dir_check (const char *path, GError **error)
{
  g_autofree char *real = realpath (path, NULL);
  g_autoptr (GPtrArray) names = real != NULL ? list_names (real) : NULL;
  if (names == NULL || access (real, X_OK) < 0)
    {
      fail_errno (error, "cannot read the data directory %s", path);
      return NULL;
    }

  g_autofree char *above = suggest_above (real);
  if (has_tables (names) || (names->len == 0 && above == NULL))
    return g_steal_pointer (&real);

  g_autofree char *meant = above != NULL ? g_steal_pointer (&above) : suggest_below (real, names);
  fail (error, SEGSTAT_ERROR_FAILED,
        "%s is not a Pinot data directory: it has no table directory (NAME_OFFLINE or "
        "NAME_REALTIME); %s%s",
        path, meant != NULL ? "try " : "give the server's pinot.server.instance.dataDir",
        meant ?: "");
  return NULL;
}
