/* Writes the directories of a synthetic Pinot server. ROOT/index is the data directory, and
 * ROOT/hot and ROOT/cold are tiers.
 *
 * The segments have the metadata of a real wide table but few rows, so that 100,000 of them fit in
 * the page cache. Inverted indexes and star-trees contain only zeros, because segstat uses only
 * their lengths. */
#include "synthetic-column.h"

#include <err.h>
#include <stdio.h>

#define SMALL_TABLES 3
#define FIRST_DAY 19000
#define SEGMENTS_PER_DAY 24
#define MILLIS_PER_DAY G_GINT64_CONSTANT (86400000)
#define PACKED_MARKER G_GUINT64_CONSTANT (0xDEADBEEFDEAFBEAD)

typedef struct
{
  int segments;
  int tables;
  int columns;
  int first;
  gboolean v1;
  gboolean distinct_columns;
  gboolean tiers;
  char *root;
} Options;

typedef struct
{
  const Options *options;
  const char *content_dir;
  GRand *random;
  GString *metadata;
  GString *index_map;
  GString *packed;
} Writer;

static void
make_directory (const char *path)
{
  if (g_mkdir_with_parents (path, 0755) != 0)
    err (1, "%s", path);
}

static void
write_file (const char *directory, const char *name, const char *suffix, const GString *bytes)
{
  g_autofree char *path = g_strconcat (directory, "/", name, suffix, NULL);
  g_autoptr (GError) error = NULL;
  if (!g_file_set_contents_full (path, bytes->str, bytes->len, G_FILE_SET_CONTENTS_NONE, 0644,
                                 &error))
    errx (1, "%s", error->message);
}

static GString *
filler_new (gsize length)
{
  GString *filler = g_string_set_size (g_string_new (NULL), length);
  memset (filler->str, 0, length);
  return filler;
}

static void
add_index (Writer *writer, const char *column, const char *id, const char *v1_suffix,
           const GString *bytes)
{
  if (writer->options->v1)
    {
      write_file (writer->content_dir, column, v1_suffix, bytes);
      return;
    }
  char lines[256];
  snprintf (lines, sizeof lines, "%s.%s.startOffset = %zu\n%s.%s.size = %zu\n", column, id,
            writer->packed->len, column, id, 8 + bytes->len);
  g_string_append (writer->index_map, lines);
  append_big_endian (writer->packed, PACKED_MARKER, 8);
  g_string_append_len (writer->packed, bytes->str, bytes->len);
}

static void
add_columns (Writer *writer, const GArray *schema, guint rows)
{
  g_string_append (writer->metadata, "segment.dimension.column.names = ");
  for (guint i = 0; i < schema->len; i++)
    {
      g_string_append (writer->metadata, g_array_index (schema, ColumnSpec, i).name);
      g_string_append_c (writer->metadata, i + 1 < schema->len ? ',' : '\n');
    }

  g_autoptr (GString) dictionary = g_string_new (NULL);
  g_autoptr (GString) forward_index = g_string_new (NULL);
  ColumnBytes bytes = { .dictionary = dictionary, .forward_index = forward_index };
  for (guint i = 0; i < schema->len; i++)
    {
      const ColumnSpec *spec = &g_array_index (schema, ColumnSpec, i);
      synthetic_column_generate (spec, rows, writer->random, &bytes, writer->metadata);
      add_index (writer, spec->name, "dictionary", ".dict", dictionary);
      add_index (writer, spec->name, "forward_index", bytes.forward_suffix, forward_index);
      if (spec->inverted)
        {
          g_autoptr (GString) bitmaps = filler_new (2 * rows + 5 * dictionary->len);
          add_index (writer, spec->name, "inverted_index", ".bitmap.inv", bitmaps);
        }
    }
}

static void
add_star_tree (Writer *writer, const char *column, guint rows)
{
  gsize nodes = g_rand_int_range (writer->random, 200, 2000), counts = 8 * rows;
  g_autoptr (GString) index = filler_new (nodes + counts);
  g_autoptr (GString) map = g_string_new (NULL);
  g_string_printf (map,
                   "0.null.STAR_TREE.OFFSET = 0\n0.null.STAR_TREE.SIZE = %zu\n"
                   "0.count__*.FORWARD_INDEX.OFFSET = %zu\n0.count__*.FORWARD_INDEX.SIZE = %zu\n",
                   nodes, nodes, counts);
  write_file (writer->content_dir, "star_tree_index", "", index);
  write_file (writer->content_dir, "star_tree_index_map", "", map);
  g_string_append_printf (writer->metadata,
                          "startree.v2.count = 1\nstartree.v2.0.total.docs = %u\n"
                          "startree.v2.0.split.order = %s\n"
                          "startree.v2.0.function.column.pairs = count__*\n"
                          "startree.v2.0.max.leaf.records = 10\n",
                          rows, column);
}

/* Imitates a schema that is inferred from the data. The segment gets a random half of the columns
 * in @pool, and one column name that no other segment has. */
static GArray *
random_schema (const GArray *pool, guint number, GRand *random)
{
  GArray *schema = g_array_new (false, false, sizeof (ColumnSpec));
  for (guint i = 0; i < pool->len; i += 2)
    g_array_append_val (schema, g_array_index (pool, ColumnSpec, i + g_rand_boolean (random)));
  ColumnSpec *last = &g_array_index (schema, ColumnSpec, schema->len - 1);
  g_snprintf (last->name, sizeof last->name, "tag%u", number);
  return schema;
}

static void
write_tier_file (const char *table_dir, const char *name, const char *tier, const char *segment_dir)
{
  g_autofree char *tier_name = g_strconcat (tier, "Tier", NULL);
  g_autoptr (GString) bytes = g_string_new (NULL);
  append_big_endian (bytes, 1, 4);
  append_big_endian (bytes, strlen (tier_name), 4);
  g_string_append (bytes, tier_name);
  append_big_endian (bytes, strlen (segment_dir), 4);
  g_string_append (bytes, segment_dir);
  write_file (table_dir, name, ".tier", bytes);
}

static void
write_segment (const Options *options, GArray *pool, const char *table, const char *table_dir,
               guint number, GRand *random)
{
  static const char *const directories[] = { "index", "hot", "cold" };
  guint tier = options->tiers ? number % G_N_ELEMENTS (directories) : 0;
  guint day = FIRST_DAY + number / SEGMENTS_PER_DAY;
  guint rows = g_rand_int_range (random, 40, 120);

  g_autofree char *name = g_strdup_printf ("%s_%u_%u_%u", table, day, day, number);
  g_autofree char *segment_dir =
      g_strdup_printf ("%s/%s/%s_OFFLINE/%s", options->root, directories[tier], table, name);
  g_autofree char *content_dir = g_strconcat (segment_dir, options->v1 ? "" : "/v3", NULL);
  make_directory (content_dir);

  g_autoptr (GString) metadata = g_string_new (NULL);
  g_autoptr (GString) index_map = g_string_new (NULL);
  g_autoptr (GString) packed = g_string_new (NULL);
  Writer writer = { options, content_dir, random, metadata, index_map, packed };
  g_autoptr (GArray) schema =
      options->distinct_columns ? random_schema (pool, number, random) : g_array_ref (pool);

  g_string_printf (metadata,
                   "segment.padding.character = \\u0000\nsegment.name = %s\n"
                   "segment.table.name = %s\nsegment.total.docs = %u\n"
                   "segment.start.time = %u\nsegment.end.time = %u\nsegment.time.unit = DAYS\n",
                   name, table, rows, day, day);
  add_columns (&writer, schema, rows);
  if (!options->v1)
    {
      g_string_append (metadata, "segment.index.version = v3\n");
      write_file (content_dir, "index_map", "", index_map);
      write_file (content_dir, "columns.psf", "", packed);
    }
  if (g_rand_int_range (random, 0, 3) > 0)
    add_star_tree (&writer, g_array_index (schema, ColumnSpec, 0).name, rows);
  write_file (content_dir, "metadata.properties", "", metadata);

  g_autoptr (GString) creation = g_string_new (NULL);
  append_big_endian (creation, g_rand_int (random), 8);
  append_big_endian (creation,
                     FIRST_DAY * MILLIS_PER_DAY + number * (MILLIS_PER_DAY / SEGMENTS_PER_DAY), 8);
  write_file (content_dir, "creation.meta", "", creation);

  if (tier > 0)
    write_tier_file (table_dir, name, directories[tier], segment_dir);
}

static void
write_table (const Options *options, GArray *pool, guint table_number, guint segments)
{
  g_autofree char *table = g_strdup_printf ("trips%.0u", table_number);
  g_autofree char *table_dir = g_strdup_printf ("%s/index/%s_OFFLINE", options->root, table);
  g_autofree char *download_dir = g_build_filename (table_dir, "tmp", NULL);
  make_directory (download_dir);

  guint32 seed[] = { table_number, options->first };
  g_autoptr (GRand) random = g_rand_new_with_seed_array (seed, G_N_ELEMENTS (seed));
  for (guint i = 0; i < segments; i++)
    write_segment (options, pool, table, table_dir, options->first + i, random);
}

static void
write_server (const Options *options)
{
  g_autoptr (GArray) pool =
      synthetic_schema_new (options->columns * (options->distinct_columns ? 2 : 1));
  guint tables = options->tables > 0 ? options->tables : 1 + SMALL_TABLES;
  guint each = options->segments / (options->tables > 0 ? options->tables : 100);
  for (guint i = 0; i < tables; i++)
    write_table (options, pool, i, i > 0 ? each : options->segments - each * (tables - 1));
}

int
main (int argc, char **argv)
{
  Options options = { .segments = 2000, .columns = 84 };
  const GOptionEntry entries[] = {
    { "segments", 0, 0, G_OPTION_ARG_INT, &options.segments, "Segments in all", "N" },
    { "tables", 0, 0, G_OPTION_ARG_INT, &options.tables,
      "Equal tables, in place of one large and three small", "N" },
    { "columns", 0, 0, G_OPTION_ARG_INT, &options.columns, "Columns in a segment", "N" },
    { "first", 0, 0, G_OPTION_ARG_INT, &options.first, "The number of a table's first segment",
      "N" },
    { "v1", 0, 0, G_OPTION_ARG_NONE, &options.v1, "A file for each index", NULL },
    { "distinct-columns", 0, 0, G_OPTION_ARG_NONE, &options.distinct_columns,
      "No two segments have the same columns", NULL },
    { "tiers", 0, 0, G_OPTION_ARG_NONE, &options.tiers, "Spread over three tiers", NULL },
    G_OPTION_ENTRY_NULL,
  };
  g_autoptr (GOptionContext) context = g_option_context_new ("ROOT");
  g_autoptr (GError) error = NULL;
  g_option_context_add_main_entries (context, entries, NULL);
  if (!g_option_context_parse (context, &argc, &argv, &error))
    errx (2, "%s", error->message);
  if (argc != 2 || options.segments < 1 || options.columns < 1 || options.tables < 0
      || options.first < 0)
    errx (2, "give one ROOT, and counts above zero; see --help");

  g_autofree char *root = g_canonicalize_filename (argv[1], NULL);
  options.root = root;
  write_server (&options);
  return 0;
}
