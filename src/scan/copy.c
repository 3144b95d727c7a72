#include "scan/copy.h"

#include "base/error.h"
#include "format/index-map.h"
#include "format/metadata-file.h"

#include <limits.h>

#define CREATION_MIN_BYTES 16
#define CREATION_MAX_BYTES 4096

typedef struct
{
  Scanner *scanner;
  const Entry *top;
  const Entry *v3;      /* or NULL */
  const Entry *content; /* the directory that Pinot sums */
  bool understood;      /* the metadata was read */
} Copy;

static void
find_single_files (const Copy *copy, const Entry *directory, FileRole first, FileRole last)
{
  Scanner *scanner = copy->scanner;
  WALK_FOREACH_CHILD (child, scanner->walk, directory)
    if (child->role >= first && child->role <= last && scanner->files[child->role] == NULL)
      scanner->files[child->role] = child;
}

static bool
read_text (Scanner *scanner, FileRole role, GError **error)
{
  return scanner_read (scanner, scanner->copy, scanner->files[role], TEXT_FILE_MAX_BYTES, error);
}

static bool
read_metadata (Scanner *scanner)
{
  g_autoptr (GError) error = NULL;
  metadata_begin (scanner->metadata);
  if (read_text (scanner, ROLE_METADATA, &error)
      && metadata_file_read (scanner->metadata, scanner->text->str, scanner->text->len, &error))
    return true;
  scanner_blame (scanner, scanner->copy, scanner->files[ROLE_METADATA], error);
  return false;
}

static void
read_creation (Scanner *scanner)
{
  const Entry *entry = scanner->files[ROLE_CREATION];
  if (entry == NULL || (entry->regular && entry->usage.apparent == 0))
    return;

  g_autoptr (GError) error = NULL;
  if (scanner_read (scanner, scanner->copy, entry, CREATION_MAX_BYTES, &error))
    {
      gint64 fields[CREATION_MIN_BYTES / sizeof (gint64)];
      memcpy (fields, scanner->text->str, sizeof fields);
      if (scanner->text->len >= sizeof fields && GINT64_FROM_BE (fields[0]) >= 0)
        {
          scanner->stats->info.crc = GINT64_FROM_BE (fields[0]);
          scanner->stats->info.created_ms = GINT64_FROM_BE (fields[1]);
          return;
        }
      fail (&error, SEGSTAT_ERROR_MALFORMED, "it is cut short or holds no CRC");
    }
  scanner_blame (scanner, scanner->copy, entry, error);
}

/* Nothing in a map that Pinot would refuse can be trusted. */
static void
forget_entries (Metadata *metadata)
{
  for (guint i = 0; i < metadata->columns->len; i++)
    for (IndexMetadata *index = ((ColumnMetadata *)metadata->columns->pdata[i])->indexes;
         index != NULL; index = index->next)
      {
        index->fields.offset = index->fields.entry_size = UNKNOWN;
        index->fields.seen &= SEEN_KEY;
      }
}

static bool
read_index_map (Scanner *scanner)
{
  g_autoptr (GError) error = NULL;
  bool repeats;
  if (scanner->files[ROLE_INDEX_MAP] == NULL)
    return false;
  if (!read_text (scanner, ROLE_INDEX_MAP, &error)
      || !index_map_read (scanner->metadata, scanner->text->str, scanner->text->len, &repeats,
                          &error))
    {
      forget_entries (scanner->metadata);
      scanner_blame (scanner, scanner->copy, scanner->files[ROLE_INDEX_MAP], error);
      return false;
    }
  if (repeats)
    scanner->observation.mark = "index_map has an entry twice";
  return true;
}

static gint64
read_star_tree_map (Scanner *scanner)
{
  g_autoptr (GError) error = NULL;
  gint64 size;
  if (scanner->metadata->segment.star_trees <= 0 || scanner->files[ROLE_STAR_TREE_MAP] == NULL)
    return UNKNOWN;
  if (read_text (scanner, ROLE_STAR_TREE_MAP, &error)
      && star_tree_map_read (scanner->metadata, scanner->text->str, scanner->text->len, &size,
                             &error))
    return size;
  scanner_blame (scanner, scanner->copy, scanner->files[ROLE_STAR_TREE_MAP], error);
  return UNKNOWN;
}

/* The index that @file, of ROLE_INDEX, would hold, or NULL if the metadata has no such column. */
static IndexMetadata *
index_of_file (const Copy *copy, const Entry *file)
{
  const char *name = walk_name (copy->scanner->walk, file);
  const IndexFileKind *kind = file->kind;
  Metadata *metadata = copy->scanner->metadata;
  char column_name[NAME_MAX + 1];
  g_strlcpy (column_name, name, MIN (sizeof column_name, strlen (name) - kind->suffix_length + 1));

  ColumnMetadata *column = metadata_find_column (metadata, column_name);
  if (metadata->segment.multi_column_text && g_str_equal (kind->id, ID_TEXT_INDEX)
      && g_str_equal (column_name, MULTI_COLUMN_TEXT_NAME))
    column = metadata->whole;
  else if (column == NULL || !column->fields.described)
    return NULL;
  return metadata_ensure_index (metadata, column, kind->id);
}

static bool
is_lucene_fragment (const Walk *walk, const Entry *directory)
{
  g_autoptr (GPtrArray) names = g_ptr_array_new ();
  WALK_FOREACH_CHILD (child, walk, directory)
    if (child->usage.apparent > 0)
      g_ptr_array_add (names, (gpointer)walk_name (walk, child));
  return !lucene_files_are_complete ((const char **)names->pdata, names->len);
}

/* Makes @entry the index's file, unless Pinot would read another. */
static void
offer_file (const Copy *copy, IndexMetadata *index, const Entry *entry, guint rank)
{
  Scanner *scanner = copy->scanner;
  IndexFields *fields = metadata_mention_index (scanner->metadata, index);
  if (index_has_entry (fields) || (fields->file != NULL && fields->rank >= rank)
      || (!entry->regular && !entry->directory))
    return;
  fields->file = walk_path (scanner->walk, entry);
  fields->rank = rank;
  fields->local_size =
      entry->usage.apparent <= SIZE_LIMIT ? (gint64)entry->usage.apparent : UNKNOWN;
  fields->built_at = entry->directory ? MAX (entry->modified_ns, 1) : 0;
  fields->fragment = entry->directory && is_lucene_fragment (scanner->walk, entry);
}

static void
find_index_files (const Copy *copy)
{
  Scanner *scanner = copy->scanner;
  Metadata *metadata = scanner->metadata;
  WALK_FOREACH_CHILD (child, scanner->walk, copy->content)
    {
      const IndexFileKind *kind = child->kind;
      IndexMetadata *index;
      if (child->role == ROLE_INDEX && (kind->beside || metadata->segment.version < 3)
          && (index = index_of_file (copy, child)) != NULL)
        offer_file (copy, index, child,
                    2 * kind->rank
                        + (kind->raw != index->column->fields.layout.dictionary_encoded));
    }

  if (metadata->segment.star_trees > 0 && scanner->files[ROLE_STAR_TREE] != NULL)
    offer_file (copy, metadata_ensure_index (metadata, metadata->whole, ID_STAR_TREE),
                scanner->files[ROLE_STAR_TREE], 0);
}

/* Mentions what the metadata says must exist, whether or not it is here. */
static void
require_indexes (Metadata *metadata)
{
  for (guint i = 0; i < metadata->columns->len; i++)
    {
      ColumnMetadata *column = metadata->columns->pdata[i];
      if (column->fields.listed && column->fields.has_dictionary && !column->fields.complex)
        metadata_mention_index (metadata, metadata_ensure_index (metadata, column, ID_DICTIONARY))
            ->required = true;
    }
  if (metadata->segment.star_trees > 0)
    metadata_mention_index (metadata,
                            metadata_ensure_index (metadata, metadata->whole, ID_STAR_TREE))
        ->required = true;
  if (metadata->segment.multi_column_text)
    metadata_mention_index (metadata,
                            metadata_ensure_index (metadata, metadata->whole, ID_TEXT_INDEX))
        ->required = true;
}

static void
add_mark (const Copy *copy, const Entry *entry, const char *detail)
{
  copy->scanner->observation.mark = detail;
  scanner_add_leftover (copy->scanner, copy->scanner->copy, entry, detail);
}

static void
charge_index_file (const Copy *copy, const Entry *entry, bool in_content)
{
  Scanner *scanner = copy->scanner;
  const IndexMetadata *index = NULL;
  if (copy->understood && in_content)
    index = index_of_file (copy, entry);

  if (!copy->understood
      || (index != NULL && index->generation == scanner->metadata->generation
          && index->fields.file == walk_path (scanner->walk, entry)))
    walk_charge (scanner->copy, entry, BUCKET_INDEXES);
  else if (!in_content && !entry->directory)
    add_mark (copy, entry, "an index file that was never packed into columns.psf");
  else if (entry->directory && (index != NULL || !in_content))
    walk_charge (scanner->copy, entry, BUCKET_OTHER); /* an older Lucene's, which Pinot keeps */
  else
    scanner_add_leftover (scanner, scanner->copy, entry, "an index that Pinot does not read");
}

static void
charge_file (const Copy *copy, const Entry *entry, bool in_content)
{
  Scanner *scanner = copy->scanner;
  const SegmentFields *segment = &scanner->metadata->segment;
  FileRole role = entry->role;
  bool is_star_tree = role == ROLE_STAR_TREE || role == ROLE_STAR_TREE_MAP;

  if (role == ROLE_INDEX)
    charge_index_file (copy, entry, in_content);
  else if (role == ROLE_SCRATCH)
    add_mark (copy, entry, "a scratch file of an index build");
  else if (role < N_SINGLE_ROLES && entry != scanner->files[role] && segment->rows != 0)
    scanner_add_leftover (scanner, scanner->copy, entry, "a file that Pinot does not read there");
  else if (is_star_tree && copy->understood && segment->star_trees <= 0)
    scanner_add_leftover (scanner, scanner->copy, entry,
                          "a star-tree that the metadata does not mention");
  else
    walk_charge (scanner->copy, entry,
                 role == ROLE_PACKED || role == ROLE_STAR_TREE ? BUCKET_INDEXES
                 : role < N_SINGLE_ROLES                       ? BUCKET_SEGMENT_METADATA
                 : role == ROLE_ROW_ID_MAPPING                 ? BUCKET_ROW_ID_MAPPINGS
                 : role == ROLE_UPSERT_STATE                   ? BUCKET_UPSERT_STATE
                                                               : BUCKET_OTHER);
}

static void
charge_files (const Copy *copy, const Entry *directory)
{
  WALK_FOREACH_CHILD (child, copy->scanner->walk, directory)
    if (child->directory && child == copy->v3)
      charge_files (copy, child);
    else
      charge_file (copy, child, directory == copy->content);
}

static guint64
stamp_index_data (const Copy *copy)
{
  const Scanner *scanner = copy->scanner;
  guint64 stamp = 0;
  WALK_FOREACH_CHILD (child, scanner->walk, copy->content)
    if (child == scanner->files[ROLE_METADATA] || child == scanner->files[ROLE_INDEX_MAP]
        || child == scanner->files[ROLE_PACKED]
        || (scanner->metadata->segment.version < 3 && child->role == ROLE_INDEX
            && file_kind_holds_values (child->kind)))
      stamp += child->stamp;
  return stamp;
}

static void
read_indexes (const Copy *copy)
{
  Scanner *scanner = copy->scanner;
  Metadata *metadata = scanner->metadata;
  SegmentInfo *info = &scanner->stats->info;
  info->version = metadata->segment.version;
  info->rows = metadata->segment.rows;
  info->start_ms = metadata->segment.start_ms;
  info->end_ms = metadata->segment.end_ms;
  info->data_fingerprint = stamp_index_data (copy);
  if (info->rows == 0)
    {
      info->disk_size = 0;
      metadata_order (metadata);
      return;
    }

  bool map_was_read = metadata->segment.version == 3 && read_index_map (scanner);
  gint64 star_tree_size = read_star_tree_map (scanner);
  find_index_files (copy);
  require_indexes (metadata);
  metadata_order (metadata);
  copy_check (scanner, map_was_read, star_tree_size);
}

/* A copy with files that could not be counted has no size. */
static bool
check_walk (const Copy *copy)
{
  Scanner *scanner = copy->scanner;
  const Entry *culprit = copy->top;
  for (const Entry *entry = copy->top; entry < scanner->walk->entries + copy->top->end; entry++)
    if (entry->error != 0 && entry->error == copy->top->error && entry->depth > culprit->depth)
      culprit = entry;

  g_autoptr (GError) error = NULL;
  if (culprit->error != 0)
    g_set_error_literal (&error, G_FILE_ERROR, G_FILE_ERROR_FAILED,
                         walk_describe_error (culprit->error));
  else if (scanner->walk->n_entries >= WALK_MAX_LISTED)
    fail (&error, SEGSTAT_ERROR_LIMIT, "it has more than %d files", WALK_MAX_LISTED);
  else
    return true;
  scanner_blame (scanner, scanner->copy, culprit, error);
  walk_charge (scanner->copy, copy->top, BUCKET_OTHER);
  return false;
}

bool
copy_read (Scanner *scanner, Top *top)
{
  Copy copy = { .scanner = scanner, .top = walk_top_entry (scanner->walk, top) };
  scanner->copy = top;
  scanner->observation = (Observation){
    .metadata = scanner->metadata,
    .path = part_path (scanner->copy_path, scanner->places.roots[top->place], scanner->table,
                       scanner->name, PART_COPY),
  };
  memset (scanner->files, 0, sizeof scanner->files);
  g_ptr_array_set_size (scanner->entries, 0);
  if (!check_walk (&copy))
    return false;

  copy.v3 = walk_find_child (scanner->walk, copy.top, V3_DIRECTORY);
  if (copy.v3 != NULL && !copy.v3->directory)
    copy.v3 = NULL;
  if (copy.v3 != NULL)
    find_single_files (&copy, copy.v3, ROLE_METADATA, ROLE_CREATION);
  find_single_files (&copy, copy.top, ROLE_METADATA, ROLE_CREATION);

  read_creation (scanner);
  copy.understood = read_metadata (scanner);
  bool packed = !copy.understood || scanner->metadata->segment.version == 3;
  copy.content = packed && copy.v3 != NULL ? copy.v3 : copy.top;
  find_single_files (&copy, copy.content, packed ? ROLE_INDEX_MAP : ROLE_STAR_TREE,
                     ROLE_STAR_TREE_MAP);
  if (copy.content->usage.apparent <= SIZE_LIMIT)
    scanner->stats->info.disk_size = copy.content->usage.apparent;
  else
    segment_stats_add_problem (scanner->stats, PROBLEM_DAMAGED, scanner->observation.path, UNKNOWN,
                               "its files are longer than 1 PiB");

  if (copy.understood)
    read_indexes (&copy);
  charge_files (&copy, copy.top);
  return copy.understood && scanner->stats->info.disk_size != UNKNOWN;
}
