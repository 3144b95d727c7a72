/* The refresh rule, with a case for each row of the tables in doc/refresh.md. A case is a story of
 * steps, which are separated by semicolons and happen one second apart:
 *
 *   v1, v3         begin with a whole copy in that layout
 *   keys, stamp    add Pinot's own size keys, or the same keys with segstat's mark
 *   tier           write the .tier file;  event: a daemon sees that happen
 *   restart        make TABLE/tmp anew;  reload: make the directory anew;  download: and its files
 *   backup         from now on the copy is read from SEGMENT.segment.bak, until the next reload
 *   format1        forget the copy's history, which release 0.1 did not keep
 *   rm FILE        remove a file or directory;  stub: remove all index data;  refill: put it back
 *   put FILE N     write N bytes;  cut FILE N: write the first N bytes that the whole copy had
 *   zero N         empty columns.psf, and give the first N of its indexes an entry of size 0
 *   drop INDEX     compact the packed files without that index
 *   set KEY VALUE  change the metadata;  unset KEY
 *   wait MINUTES;  pause SECONDS
 *   scan           apply the rule;  forget INDEX;  save, lose, merge: replace the ledger
 *   is INDEX SIZE PROVENANCE, gone INDEX, whole, partial, problems KIND...    check the last scan
 */
#include "base/clock.h"
#include "format/metadata-file.h"
#include "memory-files.h"
#include "segment/refresh.h"

#define TEXT_DIRECTORY "a.lucene.v912.index"
#define MAPPING "a.lucene.mapping"
#define DROP_TEXT "rm " MAPPING "; rm " TEXT_DIRECTORY "; "
#define TEXT_KEPT "is a.text_index 700 remembered; partial"
#define TEXT_GONE "gone a.text_index; whole"
#define BLOOM_KEY "column.a.indexSizeInBytes.bloom_filter"

static const struct
{
  const char *name;
  const char *story;
} cases[] = {
  /* The first table: what the files state. */
  { "local-bytes-outrank-a-key",
    "v3; keys; set " BLOOM_KEY " 5; scan; is a.bloom_filter 128 measured" },
  { "metadata-rules-out-an-index",
    "v1; keys; scan; stub; scan; reload; unset startree.v2.count; set column.a.hasDictionary "
    "false; "
    "scan; gone star_tree; gone a.dictionary; is a.bloom_filter 120 recorded" },
  { "metadata-rules-out-a-column",
    "v1; scan; stub; reload; set segment.dimension.column.names a; scan; gone b.forward_index" },
  { "cleared-key-removes",
    "v1; keys; scan; stub; scan; unset " BLOOM_KEY "; scan; gone a.bloom_filter" },
  { "covering-map-removes-what-was-seen", "v3; keys; scan; drop a.bloom_filter; scan; gone "
                                          "a.bloom_filter; stub; scan; gone a.bloom_filter" },
  { "covering-map-removes-what-was-never-seen",
    "v3; keys; drop a.bloom_filter; scan; gone a.bloom_filter; whole; problems" },
  { "entry-without-bytes-is-recorded",
    "v3; keys; set " BLOOM_KEY
    " 5; rm columns.psf; scan; is a.bloom_filter 128 recorded; partial" },
  { "key-on-a-partial-copy",
    "v3; stamp; stub; scan; is a.text_index 700 recorded; is a.bloom_filter 128 recorded" },
  { "measured-size-outlives-a-key",
    "v1; keys; reload; put a.bloom 400; scan; stub; scan; is a.bloom_filter 400 remembered; "
    "set " BLOOM_KEY " 777; scan; is a.bloom_filter 777 recorded" },
  { "memory-on-a-partial-copy",
    "v3; scan; stub; scan; is a.bloom_filter 128 remembered; " TEXT_KEPT },
  { "pinots-key-on-a-whole-copy",
    "v3; keys; " DROP_TEXT "scan; is a.text_index 700 recorded; whole; problems unconfirmed" },
  { "required-index-is-unknown",
    "v3; stub; scan; is a.dictionary -1 unknown; gone a.bloom_filter" },

  /* The second table: an index goes from a copy that otherwise looks whole. */
  { "evicted-outlives-loads",
    "v3; tier; scan; " DROP_TEXT
    "scan; tier; scan; reload; tier; scan; restart; tier; tier; scan; " TEXT_KEPT },
  { "download-ends-an-eviction",
    "v3; tier; scan; " DROP_TEXT "scan; download; tier; scan; " TEXT_GONE },
  { "mapping-stays", "v3; scan; restart; reload; rm " TEXT_DIRECTORY "; scan; " TEXT_KEPT },
  { "mapping-stays-of-an-index-never-seen",
    "v3; rm " TEXT_DIRECTORY "; scan; is a.text_index -1 unknown; partial" },
  { "mapping-keeps-a-stamped-key",
    "v3; stamp; rm " TEXT_DIRECTORY "; scan; is a.text_index 700 recorded; partial" },
  { "v1-forward-index",
    "v1; scan; restart; rm b.sv.raw.fwd; scan; is b.forward_index 50 remembered; partial" },
  { "stamped-key-never-seen",
    "v3; stamp; tier; " DROP_TEXT "scan; " TEXT_GONE "; problems; stub; scan; gone a.text_index" },
  { "new-directory", "v3; stamp; tier; scan; " DROP_TEXT "reload; tier; scan; " TEXT_GONE
                     "; stub; scan; gone a.text_index" },
  { "eviction-after-an-unseen-reload",
    "v3; scan; reload; " DROP_TEXT "scan; " TEXT_GONE "; stub; scan; " TEXT_KEPT },
  { "restart", "v3; stamp; scan; restart; wait 14; " DROP_TEXT "scan; " TEXT_GONE
               "; stub; scan; gone a.text_index" },
  { "restart-on-a-tier",
    "v3; tier; scan; restart; tier; " DROP_TEXT "tier; wait 600; tier; scan; " TEXT_GONE },
  { "restart-on-a-tier-step-by-step",
    "v3; tier; scan; restart; tier; scan; rm " MAPPING "; rm " TEXT_DIRECTORY "/_0.si; scan; "
    "rm " TEXT_DIRECTORY "; scan; " TEXT_KEPT "; tier; scan; " TEXT_GONE },
  { "reset-on-a-tier", "v3; tier; scan; tier; scan; " DROP_TEXT "tier; scan; " TEXT_GONE },
  { "reset-on-a-tier-between-two-scans",
    "v3; tier; scan; event; " DROP_TEXT "tier; scan; " TEXT_GONE },
  { "restart-long-before",
    "v3; tier; scan; restart; tier; scan; wait 16; " DROP_TEXT "tier; scan; " TEXT_KEPT },
  { "restart-after", "v3; tier; scan; " DROP_TEXT "restart; tier; scan; " TEXT_KEPT },
  { "begun-load-never-ends",
    "v3; tier; scan; tier; scan; " DROP_TEXT "scan; wait 1; tier; scan; " TEXT_KEPT },
  { "slow-restart-on-a-tier",
    "v3; tier; scan; restart; tier; " DROP_TEXT "scan; pause 50; tier; scan; " TEXT_GONE },
  { "snapshot-is-no-work-of-a-load",
    "v3; tier; scan; tier; scan; " DROP_TEXT "scan; wait 2; put validdocids.bitmap.snapshot 9; "
    "tier; scan; " TEXT_KEPT },
  { "begun-load-and-a-later-reload", "v3; tier; scan; tier; scan; " DROP_TEXT
                                     "scan; tier; backup; scan; reload; tier; scan; " TEXT_KEPT },
  { "format-1-and-a-reload",
    "v3; tier; scan; format1; " DROP_TEXT "reload; tier; scan; " TEXT_GONE },
  { "format-1-and-an-eviction", "v3; tier; scan; format1; " DROP_TEXT "scan; " TEXT_KEPT },
  { "begun-load-and-a-later-restart",
    "v3; tier; scan; tier; scan; " DROP_TEXT "scan; restart; tier; scan; " TEXT_KEPT },
  { "tier-move-is-no-begun-load",
    "v3; scan; reload; tier; scan; " DROP_TEXT "scan; tier; scan; " TEXT_KEPT },
  { "restart-drops-beside-an-evicted-index",
    "v1; tier; scan; rm a.bloom; scan; restart; tier; " DROP_TEXT
    "tier; scan; gone a.text_index; is a.bloom_filter 120 remembered" },
  { "removed-for-now-comes-back",
    "v3; scan; " DROP_TEXT "scan; " TEXT_GONE "; wait 59; stub; wait 600; scan; " TEXT_KEPT },
  { "removed-for-now-of-several",
    "v1; scan; rm a.bloom; scan; wait 50; " DROP_TEXT
    "scan; wait 50; rm a.dict; scan; is a.bloom_filter 120 remembered; " TEXT_KEPT },
  { "removed-for-now-expires",
    "v3; stamp; scan; " DROP_TEXT "scan; wait 61; stub; scan; gone a.text_index" },
  { "removed-for-now-and-a-restart",
    "v3; scan; " DROP_TEXT "scan; restart; stub; scan; gone a.text_index" },
  { "removed-for-now-and-a-reload",
    "v3; scan; " DROP_TEXT "scan; reload; stub; scan; gone a.text_index" },
  { "whole-again", "v3; scan; stub; scan; refill; " DROP_TEXT "scan; " TEXT_GONE },
  { "whole-again-on-a-tier",
    "v3; tier; scan; stub; scan; restart; refill; " DROP_TEXT "tier; scan; " TEXT_KEPT },
  { "whole-again-in-a-new-directory",
    "v3; tier; scan; stub; scan; refill; " DROP_TEXT "download; tier; scan; " TEXT_GONE },

  /* Half-written files. */
  { "short-file", "v1; scan; stub; scan; put a.bloom 10; scan; is a.bloom_filter 120 remembered; "
                  "reload; scan; stub; scan; is a.bloom_filter 120 remembered" },
  { "short-file-is-the-last", "v1; scan; stub; scan; refill; put a.bloom 10; scan; is "
                              "a.bloom_filter 120 remembered; partial" },
  { "short-file-after-a-restart",
    "v1; scan; stub; scan; restart; put a.bloom 10; scan; is a.bloom_filter 120 remembered" },
  { "short-file-beside-a-key",
    "v1; stamp; stub; put a.bloom 10; scan; is a.bloom_filter 120 recorded" },
  { "reload-resizes-on-a-partial-copy",
    "v1; scan; stub; scan; put a.bloom 10; reload; scan; is a.bloom_filter 10 measured" },
  { "short-file-after-a-reload",
    "v1; scan; stub; scan; reload; put a.bloom 10; scan; is a.bloom_filter 120 remembered" },
  { "reload-resizes-no-v1-forward-index",
    "v1; scan; stub; scan; put b.sv.raw.fwd 9; reload; scan; is b.forward_index 50 remembered" },
  { "short-file-in-a-new-directory",
    "v1; scan; stub; scan; rm creation.meta; put a.bloom 10; reload; scan; "
    "is a.bloom_filter 120 remembered" },
  { "cut-metadata-in-a-new-directory",
    "v3; scan; stub; scan; cut metadata.properties -9; reload; scan; is star_tree 900 remembered" },
  { "short-file-on-a-tier",
    "v1; tier; scan; put a.bloom 10; scan; is a.bloom_filter 120 remembered; partial" },
  { "reset-resizes-on-a-tier",
    "v1; tier; scan; tier; put a.bloom 10; tier; scan; is a.bloom_filter 10 measured; whole" },
  { "temporary-file-of-a-download",
    "v3; scan; put " TEXT_DIRECTORY "/_0.cfs.6eF2 50; scan; is a.text_index 700 measured; "
    "rm " TEXT_DIRECTORY "/_0.cfs.6eF2; scan; is a.text_index 700 measured; whole" },
  { "map-of-size-0-and-a-reset",
    "v3; scan; zero 4; scan; zero 2; scan; stub; scan; gone a.bloom_filter" },
  { "map-of-size-0-cut-between-entries",
    "v3; scan; zero 4; scan; zero 2; scan; is b.forward_index 58 remembered; scan; zero 4; scan; "
    "is a.bloom_filter 128 remembered" },
  { "reset-resizes-on-a-whole-copy",
    "v1; scan; put a.bloom 10; scan; is a.bloom_filter 10 measured; whole" },
  { "short-file-on-a-whole-copy-is-damage",
    "v3; scan; cut columns.psf 30; scan; scan; problems damaged partialCopy" },
  { "map-without-a-final-newline",
    "v3; cut index_map -1; scan; is b.forward_index 58 measured; whole" },
  { "metadata-without-a-final-newline",
    "v3; scan; cut metadata.properties -1; scan; whole; problems" },
  { "restart-drops-a-star-tree-from-a-stub",
    "v3; scan; stub; scan; restart; unset startree.v2.count; scan; gone star_tree" },

  /* Records that are changed without a scan. */
  { "forget",
    "v3; stamp; scan; rm " TEXT_DIRECTORY "; scan; forget a.text_index; scan; " TEXT_GONE },
  { "merge-fills-a-stub",
    "v3; scan; save; lose; stub; scan; merge; is a.dictionary 16 remembered; scan; " TEXT_KEPT },
  { "merge-keeps-an-eviction",
    "v3; tier; scan; " DROP_TEXT "scan; save; lose; reload; scan; merge; scan; " TEXT_KEPT },
  { "merge-keeps-a-removal",
    "v3; scan; save; drop a.bloom_filter; scan; stub; scan; merge; scan; gone a.bloom_filter" },
  { "merge-keeps-a-later-size", "v1; scan; save; reload; put a.bloom 9; scan; stub; scan; merge; "
                                "is a.bloom_filter 9 remembered" },
  { "merge-ends-a-stale-key", "v3; stamp; scan; drop a.bloom_filter; scan; save; lose; stub; scan; "
                              "is a.bloom_filter 128 recorded; merge; scan; gone a.bloom_filter" },
};

/* Column a has a dictionary, and column b is raw. The last two are never packed. */
static const struct
{
  const char *name;
  const char *v1_file;
  gsize length;
} indexes[] = {
  { "a.dictionary", "a.dict", 8 },      { "a.forward_index", "a.sv.unsorted.fwd", 1 },
  { "a.bloom_filter", "a.bloom", 120 }, { "b.forward_index", "b.sv.raw.fwd", 50 },
  { "a.text_index", NULL, 700 },        { "star_tree", NULL, 900 },
};

typedef struct
{
  SegmentReader *reader;
  MemoryFiles *files;
  MemoryFiles *whole;
  int version;
  gint64 now_ns;
  LoadSigns signs;
  Segment *record;
  Segment *saved;
} World;

static void
world_clear (World *world)
{
  segment_reader_free (world->reader);
  memory_files_free (world->files);
  memory_files_free (world->whole);
  g_clear_pointer (&world->record, segment_unref);
  g_clear_pointer (&world->saved, segment_unref);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (World, world_clear)

static void
put_text (const World *world, MemoryFiles *files, const char *path, const char *text)
{
  memory_files_put (files, path, text, strlen (text), world->now_ns);
}

static void
put_packed_files (const World *world, MemoryFiles *files, const char *left_out)
{
  g_autoptr (GString) map = g_string_new (NULL);
  gsize offset = 0;
  for (gsize i = 0; indexes[i].v1_file != NULL; i++)
    if (g_strcmp0 (indexes[i].name, left_out) != 0)
      {
        gsize size = indexes[i].length + PACKED_MARKER_SIZE;
        g_string_append_printf (map, "%s.startOffset = %zu\n%s.size = %zu\n", indexes[i].name,
                                offset, indexes[i].name, size);
        offset += size;
      }
  put_text (world, files, "index_map", map->str);
  memory_files_put (files, PACKED_FILE, NULL, offset, world->now_ns);
}

static void
put_empty_entries (const World *world, int n)
{
  g_autoptr (GString) map = g_string_new (NULL);
  for (int i = 0; i < n; i++)
    g_string_append_printf (map, "%s.startOffset = 0\n%s.size = 0\n", indexes[i].name,
                            indexes[i].name);
  put_text (world, world->files, "index_map", map->str);
  put_text (world, world->files, PACKED_FILE, "");
}

static void
put_index_data (const World *world, MemoryFiles *files)
{
  for (gsize i = 0; world->version == 1 && indexes[i].v1_file != NULL; i++)
    memory_files_put (files, indexes[i].v1_file, NULL, indexes[i].length, world->now_ns);
  if (world->version == 3)
    put_packed_files (world, files, NULL);
  put_text (world, files, TEXT_DIRECTORY "/segments_1", "x");
  put_text (world, files, TEXT_DIRECTORY "/_0.si", "x");
  put_text (world, files, TEXT_DIRECTORY "/_0.cfe", "x");
  memory_files_put (files, TEXT_DIRECTORY "/_0.cfs", NULL, 697, world->now_ns);
  memory_files_put (files, MAPPING, NULL, 16, world->now_ns);
  memory_files_put (files, STAR_TREE_FILE, NULL, 900, world->now_ns);
  put_text (world, files, "star_tree_index_map",
            "0.null.STAR_TREE.OFFSET = 0\n0.null.STAR_TREE.SIZE = 900\n");
}

static void
put_whole_copy (const World *world, MemoryFiles *files)
{
  g_autofree char *metadata = g_strdup_printf (
      "segment.dimension.column.names = a,b\nsegment.total.docs = 4\n"
      "column.a.dataType = INT\ncolumn.a.cardinality = 2\ncolumn.a.bitsPerElement = 1\n"
      "column.b.dataType = INT\ncolumn.b.hasDictionary = false\n"
      "segment.index.version = v%d\nstartree.v2.count = 1\n",
      world->version);
  put_text (world, files, METADATA_FILE, metadata);
  memory_files_put (files, CREATION_FILE, NULL, 16, world->now_ns);
  put_index_data (world, files);
}

/* A NULL @value removes the key. */
static void
set_key (World *world, const char *key, const char *value)
{
  g_autofree char *pattern = g_strdup_printf ("(?m)^%s = .*\n", key);
  g_autoptr (GRegex) regex = g_regex_new (pattern, 0, 0, NULL);
  g_autofree char *rest = g_regex_replace_literal (
      regex, memory_files_get (world->files, METADATA_FILE)->str, -1, 0, "", 0, NULL);
  g_autofree char *text = g_strconcat (rest, value != NULL ? key : NULL, " = ", value, "\n", NULL);
  put_text (world, world->files, METADATA_FILE, text);
}

/* "a.text_index" gives the column a, and "star_tree" none. */
static const char *
split_index_name (const char *name, const char **out_id)
{
  *out_id = intern (name[1] == '.' ? name + 2 : name);
  return name[1] == '.' ? intern ((char[]){ name[0], '\0' }) : NULL;
}

static void
add_size_keys (World *world)
{
  for (gsize i = 0; i < G_N_ELEMENTS (indexes); i++)
    {
      const char *id, *column = split_index_name (indexes[i].name, &id);
      bool packed = world->version == 3 && indexes[i].v1_file != NULL;
      g_autofree char *key = g_strconcat (column != NULL ? "column." : "segment", column ?: "",
                                          "." KEY_INDEX_SIZE ".", id, NULL);
      g_autofree char *size =
          g_strdup_printf ("%zu", indexes[i].length + packed * PACKED_MARKER_SIZE);
      set_key (world, key, size);
    }
}

static void
become_stub (World *world)
{
  g_autoptr (GPtrArray) names = g_ptr_array_new_with_free_func (g_free);
  const FileEntry *top = memory_files_list (world->files)->top;
  FOREACH_CHILD (child, top)
    if (child->role > ROLE_CREATION)
      g_ptr_array_add (names, g_strdup (child->name));
  for (guint i = 0; i < names->len; i++)
    memory_files_remove (world->files, names->pdata[i], world->now_ns);
}

static void
set_record (World *world, Segment *record)
{
  g_clear_pointer (&world->record, segment_unref);
  world->record = record;
}

static void
scan (World *world)
{
  SegmentInfo identity = SEGMENT_INFO_INIT;
  identity.name = "s";
  g_autoptr (Observation) observation =
      segment_observe (world->reader, memory_files_list (world->files), &identity);
  g_autoptr (SegmentStats) stats = refresh_stats (observation, &world->signs, world->record);
  set_record (world, segment_new (stats));
  world->signs.tier_event_ns = 0;
}

#define STEP_IS(name) g_str_equal (words[0], name)

/* Returns false if the step is not one that changes the disk. */
static bool
change_disk (World *world, char **words)
{
  LoadSigns *signs = &world->signs;
  if (STEP_IS ("v1") || STEP_IS ("v3"))
    {
      world->version = words[0][1] - '0';
      put_whole_copy (world, world->files);
      put_whole_copy (world, world->whole);
    }
  else if (STEP_IS ("keys") || STEP_IS ("stamp"))
    {
      set_key (world, KEY_STAMPED, STEP_IS ("stamp") ? "1" : NULL);
      add_size_keys (world);
    }
  else if (STEP_IS ("tier") || STEP_IS ("event"))
    signs->tier_written_ns =
        STEP_IS ("event") ? signs->tier_event_ns = world->now_ns : world->now_ns;
  else if (STEP_IS ("restart"))
    signs->restarted_ns = world->now_ns;
  else if (STEP_IS ("reload") || STEP_IS ("download"))
    {
      signs->directory_id = signs->table_modified_ns = world->now_ns;
      signs->is_backup = false;
      memory_files_renew (world->files);
      if (STEP_IS ("download"))
        memory_files_put (world->files, CREATION_FILE, NULL, 16, world->now_ns);
    }
  else if (STEP_IS ("backup"))
    signs->is_backup = true;
  else if (STEP_IS ("zero"))
    put_empty_entries (world, g_ascii_strtoll (words[1], NULL, 10));
  else if (STEP_IS ("rm"))
    memory_files_remove (world->files, words[1], world->now_ns);
  else if (STEP_IS ("stub"))
    become_stub (world);
  else if (STEP_IS ("refill"))
    put_index_data (world, world->files);
  else if (STEP_IS ("put") || STEP_IS ("cut"))
    {
      const GString *whole = memory_files_get (world->whole, words[1]);
      int length = g_ascii_strtoll (words[2], NULL, 10);
      memory_files_put (world->files, words[1], STEP_IS ("cut") ? whole->str : NULL,
                        length < 0 ? whole->len + length : (gsize)length, world->now_ns);
    }
  else if (STEP_IS ("drop"))
    put_packed_files (world, world->files, words[1]);
  else if (STEP_IS ("set") || STEP_IS ("unset"))
    set_key (world, words[1], words[2]);
  else if (STEP_IS ("wait") || STEP_IS ("pause"))
    world->now_ns += g_ascii_strtoll (words[1], NULL, 10) * (STEP_IS ("wait") ? 60 : 1) * SECOND_NS;
  else
    return false;
  return true;
}

static char *
describe_index (const SegmentStats *stats, const char *name)
{
  const char *id, *column = split_index_name (name, &id);
  for (guint i = 0; i < stats->indexes->len; i++)
    {
      const IndexStats *index = segment_stats_index (stats, i);
      if (index->column == column && index->id == id)
        return g_strdup_printf ("is %s %" G_GINT64_FORMAT " %s", name, index->size,
                                provenance_name (index->provenance));
    }
  return g_strconcat ("gone ", name, NULL);
}

/* Returns: (transfer full): what is true of the record, in the words of the check that @words make.
 */
static char *
describe (const Segment *record, char **words)
{
  g_autoptr (SegmentStats) stats = segment_to_stats (record);
  if (STEP_IS ("is") || STEP_IS ("gone"))
    return describe_index (stats, words[1]);
  if (!STEP_IS ("problems"))
    return g_strdup (stats->info.partial ? "partial" : "whole");
  GString *text = g_string_new ("problems");
  for (guint i = 0; i < stats->problems->len; i++)
    g_string_append_printf (text, " %s",
                            problem_kind_name (((Problem *)stats->problems->pdata[i])->kind));
  return g_string_free (text, false);
}

static void
take_step (World *world, const char *step)
{
  g_auto (GStrv) words = g_strsplit (step, " ", -1);
  world->now_ns += SECOND_NS;
  if (change_disk (world, words))
    return;
  if (STEP_IS ("scan"))
    scan (world);
  else if (STEP_IS ("save"))
    world->saved = segment_ref (world->record);
  else if (STEP_IS ("lose") || STEP_IS ("merge"))
    set_record (world, STEP_IS ("merge") ? refresh_merge (world->record, world->saved) : NULL);
  else if (STEP_IS ("format1"))
    {
      g_autoptr (SegmentStats) stats = segment_to_stats (world->record);
      stats->info.history = (CopyHistory){ 0 };
      set_record (world, segment_new (stats));
    }
  else if (STEP_IS ("forget"))
    {
      g_autoptr (SegmentStats) stats = segment_to_stats (world->record);
      const char *id, *column = split_index_name (words[1], &id);
      g_assert_true (refresh_forget (stats, column, id));
      set_record (world, segment_new (stats));
    }
  else
    {
      g_autofree char *truth = describe (world->record, words);
      g_assert_cmpstr (truth, ==, step);
    }
}

static World
world_new (void)
{
  return (World){ segment_reader_new (), memory_files_new (), memory_files_new (),
                  .now_ns = 1700000000 * SECOND_NS, .signs = { .directory_id = 1 } };
}

static void
take_steps (World *world, const char *story)
{
  g_auto (GStrv) steps = g_strsplit (story, "; ", -1);
  for (char **step = steps; *step != NULL; step++)
    take_step (world, *step);
}

static void
test_story (gconstpointer story)
{
  g_auto (World) world = world_new ();
  take_steps (&world, story);
}

static void
cut_download_at_each_byte (const char *layout, const char *file)
{
  g_auto (World) world = world_new ();
  take_steps (&world, layout);
  take_steps (&world, "scan; stub; scan; save");
  const GString *whole = memory_files_get (world.whole, file);
  for (gsize length = 0; length < whole->len; length++)
    {
      memory_files_put (world.files, file, whole->str, length, world.now_ns);
      take_steps (&world, "scan; problems partialCopy");
      g_assert (world.record != NULL && world.saved != NULL);
      g_assert_cmpint (world.record->info.index_size, ==, world.saved->info.index_size);
      g_assert_cmpint (world.record->info.raw_size, ==, world.saved->info.raw_size);

      memory_files_put (world.files, file, whole->str, whole->len, world.now_ns);
      take_steps (&world, "stub; scan");
      g_assert_cmpint (world.record->info.remote_size, ==, world.saved->info.remote_size);
    }
}

static void
test_a_download_may_be_cut_at_any_byte (void)
{
  const char *both[] = { METADATA_FILE, CREATION_FILE, STAR_TREE_FILE, "star_tree_index_map",
                         (TEXT_DIRECTORY "/_0.cfs") };
  for (gsize i = 0; i < G_N_ELEMENTS (both); i++)
    {
      cut_download_at_each_byte ("v1", both[i]);
      cut_download_at_each_byte ("v3", both[i]);
    }
  cut_download_at_each_byte ("v1", "a.dict");
  cut_download_at_each_byte ("v1", "b.sv.raw.fwd");
  cut_download_at_each_byte ("v3", "index_map");
  cut_download_at_each_byte ("v3", PACKED_FILE);
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  for (gsize i = 0; i < G_N_ELEMENTS (cases); i++)
    {
      g_autofree char *path = g_strconcat ("/refresh/", cases[i].name, NULL);
      g_test_add_data_func (path, cases[i].story, test_story);
    }
  g_test_add_func ("/refresh/download-cut-at-any-byte", test_a_download_may_be_cut_at_any_byte);
  return g_test_run ();
}
