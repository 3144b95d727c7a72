#include "format/index-map.h"
#include "metadata-reading.h"

#define BAD_KEY "expected COLUMN.INDEX.startOffset or .size"
#define BAD_SIZES "the sizes are not from 0 to 1 PiB"

/* Returns "column/id@offset+size;" for each entry, followed by any warning, or returns the
 * error. */
static char *
read_index_map (Metadata *metadata, const char *text)
{
  g_autoptr (GError) error = NULL;
  bool repeats;
  if (!index_map_read (metadata, text, strlen (text), &repeats, &error))
    return g_strdup (error->message);

  metadata_order (metadata);
  GString *out = g_string_new (NULL);
  for (guint i = 0; i < metadata->indexes->len; i++)
    {
      const IndexMetadata *index = metadata->indexes->pdata[i];
      g_string_append_printf (out, "%s/%s@%" G_GINT64_FORMAT "+%" G_GINT64_FORMAT ";",
                              index->column->name, index->id, index->fields.offset,
                              index->fields.entry_size);
    }
  g_string_append (g_string_append (out, repeats ? "repeats" : ""), metadata->damage->str);
  return g_string_free (out, false);
}

static char *
read_star_tree_map (Metadata *metadata, const char *text)
{
  g_autoptr (GError) error = NULL;
  gint64 size;
  if (!star_tree_map_read (metadata, text, strlen (text), &size, &error))
    return g_strdup (error->message);
  return g_strdup_printf ("%" G_GINT64_FORMAT, size);
}

static void
check_cases (char *(*read) (Metadata *, const char *), const char *const (*cases)[2], gsize n)
{
  g_autoptr (Metadata) metadata = metadata_new ();
  /* Each case runs twice, because its keys are predicted the second time. */
  for (gsize i = 0; i < 2 * n; i++)
    {
      g_autofree char *text = padded_copy (cases[i / 2][0], strlen (cases[i / 2][0]));
      metadata_begin (metadata);
      g_autofree char *result = read (metadata, text);
      g_assert_cmpstr (result, ==, cases[i / 2][1]);
    }
}

static void
test_entries (void)
{
  static const char *const cases[][2] = {
    { "", "" },
    { "c.forward_index.startOffset = 0\nc.forward_index.size = 2577\n", "c/forward_index@0+2577;" },
    { "b.x.size = 9\na.y.size = 8\nb.x.startOffset = 8\na.y.startOffset = 0\n",
      "a/y@0+8;b/x@8+9;" },
    { "a.size.startOffset.plug_in.startOffset = 4\na.size.startOffset.plug_in.size = 9\n",
      "a.size.startOffset/plug_in@4+9;" },
    { "a\\ b.x.startOffset = 0\ncaf\xc3\xa9.x.startOffset = 1\ncaf\xe9.x.size = 8\n",
      "a b/x@0+-1;café/x@1+8;" },
    { "\xef\xbb\xbf c.x.startOffset=0 \r\n\r\nc.x.size\t: 8", "c/x@0+8;" },
    { "c.x.startOffset = 5000000000\nc.x.size = 1125899906842624\n",
      "c/x@5000000000+1125899906842624;" },
    { "c.x.startOffset = -1\nc.x.size = 0\n", "c/x@-1+0;" },
    { "c.x.startOffset = 0\nc.x.size = 8\nc.x.startOffset = 8\nc.x.size = 9\n", "c/x@0+8;repeats" },
  };
  check_cases (read_index_map, cases, G_N_ELEMENTS (cases));
}

static void
test_damage (void)
{
  static const char *const cases[][2] = {
    { "c.x.size = -8\nd.x.size = 8\n",
      "c/x@-1+-1;d/x@-1+8;index_map: c.x.size is not a size from 0 to 1 PiB" },
    { "c.x.size = 1125899906842625\n",
      "c/x@-1+-1;index_map: c.x.size is not a size from 0 to 1 PiB" },
    { "c.x.startOffset = 99999999999999999999\n", "c/x@-1+-1;" },
    { "c.x.size = 8\nc.x.length = 8\n", "line 2: " BAD_KEY },
    { "c.x.size = 8\nc.x.startOff", "line 2: " BAD_KEY },
    { "c.size = 8\n", "line 1: " BAD_KEY },
    { "c..size = 8\n", "line 1: " BAD_KEY },
  };
  check_cases (read_index_map, cases, G_N_ELEMENTS (cases));
}

static void
test_star_tree_map (void)
{
  static const char *const cases[][2] = {
    { "0.null.STAR_TREE.OFFSET = 0\n0.null.STAR_TREE.SIZE = 100\n"
      "0.a.SIZE.FORWARD_INDEX.OFFSET = 100\n0.a.SIZE.FORWARD_INDEX.SIZE = 20\n"
      "1.count__*.FORWARD_INDEX.OFFSET = 120\r\n1.count__*.FORWARD_INDEX.SIZE = 3",
      "123" },
    { "0.null.STAR_TREE.SIZE = -1\n", "line 1: " BAD_SIZES },
    { "0.null.STAR_TREE.SIZE = 1125899906842624\n1.null.STAR_TREE.SIZE = 9223372036854775807\n",
      "line 2: " BAD_SIZES },
  };
  check_cases (read_star_tree_map, cases, G_N_ELEMENTS (cases));
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  g_test_add_func ("/index-map/entries", test_entries);
  g_test_add_func ("/index-map/damage", test_damage);
  g_test_add_func ("/index-map/star-tree-map", test_star_tree_map);
  return g_test_run ();
}
