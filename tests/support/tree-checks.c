#include "tree-checks.h"

#include <json-glib/json-glib.h>

static void
check_child (const char *name, bool is_directory, gpointer parent)
{
  g_assert_null (strchr (name, '/'));
  g_autoptr (TreeNode) node = tree_child (parent, name);
  g_assert_nonnull (node);
  if (is_directory)
    {
      tree_list (node, check_child, node);
      return;
    }

  g_autoptr (GBytes) bytes = tree_node_render (node);
  gsize length;
  const char *text = g_bytes_get_data (bytes, &length);
  g_assert_true (length == 0 || g_utf8_validate_len (text, length, NULL));
  if (g_str_equal (name, "stats.json") || g_str_equal (name, "size.json"))
    {
      g_autoptr (JsonParser) parser = json_parser_new_immutable ();
      g_assert_true (json_parser_load_from_data (parser, text, length, NULL));
    }
}

void
check_whole_tree (Snapshot *snapshot)
{
  g_autoptr (Generation) generation = generation_new (snapshot, snapshot, snapshot, NULL);
  g_autoptr (TreeNode) root = tree_root (generation);
  tree_list (root, check_child, root);
}
