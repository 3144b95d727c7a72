#include "source/kind.h"

#include "base/directory.h"
#include "base/error.h"
#include "model/table-name.h"
#include "scan/data-dir.h"
#include "tree/files.h"

#include <fcntl.h>
#include <sys/stat.h>

GPtrArray *
list_table_names (const char *path)
{
  GPtrArray *names = directory_list (AT_FDCWD, path) ?: g_ptr_array_new ();
  for (guint i = names->len; i-- > 0;)
    if (!table_name_is_typed (names->pdata[i], NULL))
      g_ptr_array_remove_index_fast (names, i);
  return names;
}

static bool
has_entry (const char *directory, const char *name)
{
  g_autofree char *path = g_build_filename (directory, name, NULL);
  return g_file_test (path, G_FILE_TEST_EXISTS);
}

/* Returns: (transfer full) (nullable): the tree that the directory @name is, or stands for. */
static char *
find_tree (const char *name)
{
  if (has_entry (name, SUMMARY_FILE_NAME) && has_entry (name, "README"))
    return g_strdup (name);

  /* Taken for a data directory, an idle mount point would pass as a server with no tables, and a
   * tree that lacks a file as one with no segments. */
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

char *
source_identify (const char *name, SourceKind *out_kind, GError **error)
{
  struct stat status = { 0 };
  if (!g_str_equal (name, STANDARD_INPUT_NAME) && stat (name, &status) != 0)
    {
      fail_errno (error, "cannot open %s", name);
      return NULL;
    }
  if (!S_ISDIR (status.st_mode))
    {
      *out_kind = SOURCE_INVENTORY;
      return g_strdup (name);
    }

  char *tree = find_tree (name);
  *out_kind = tree != NULL ? SOURCE_TREE : SOURCE_DATA_DIR;
  return tree ?: data_dir_check (name, error);
}
