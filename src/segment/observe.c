#include "base/error.h"
#include "column/value-size.h"
#include "completeness.h"
#include "format/index-map.h"
#include "format/metadata-file.h"

#include <limits.h>

/* A metadata.properties of 5,000 columns has about 4 MB. */
#define TEXT_FILE_MAX_BYTES (64 << 20)

#define CREATION_MAX_BYTES 4096

struct SegmentReader
{
  Metadata *metadata;
  GString *metadata_text;
  GString *text; /* of the other files */
};

SegmentReader *
segment_reader_new (void)
{
  SegmentReader *reader = g_new (SegmentReader, 1);
  *reader = (SegmentReader){ metadata_new (), g_string_new (NULL), g_string_new (NULL) };
  return reader;
}

void
segment_reader_free (SegmentReader *reader)
{
  metadata_free (reader->metadata);
  g_string_free (reader->metadata_text, true);
  g_string_free (reader->text, true);
  g_free (reader);
}

Problem *
problem_of_file (const SegmentInfo *info, const SegmentFiles *files, const FileEntry *file,
                 const GError *error)
{
  g_autofree char *path = files_path (files, file);
  return problem_of_segment (info,
                             error->domain == G_FILE_ERROR ? PROBLEM_UNREADABLE : PROBLEM_DAMAGED,
                             path, UNKNOWN, "%s: %s", strrchr (path, '/') + 1, error->message);
}

static Problem *
blame (Observation *observation, const FileEntry *file, const GError *error)
{
  Problem *problem = problem_of_file (&observation->info, observation->files, file, error);
  g_ptr_array_add (observation->problems, problem);
  return problem;
}

static void
add_damage (Observation *observation, const char *detail, ProblemCause cause)
{
  Problem *problem = problem_of_segment (&observation->info, PROBLEM_DAMAGED,
                                         observation->files->path, UNKNOWN, "%s", detail);
  problem->cause = cause;
  g_ptr_array_add (observation->problems, problem);
}

/* Reports a size in the file just read that cannot be true. */
static void
report_bad_size (Observation *observation, ProblemCause cause)
{
  GString *damage = observation->metadata->damage;
  if (damage->len > 0)
    add_damage (observation, damage->str, cause);
  g_string_truncate (damage, 0);
}

static void
find_single_files (Observation *observation, const FileEntry *directory, FileRole first,
                   FileRole last)
{
  FOREACH_CHILD (child, directory)
    if (child->role >= first && child->role <= last && observation->single[child->role] == NULL)
      observation->single[child->role] = child;
}

static bool
read_text (Observation *observation, FileRole role, GString *text, GError **error)
{
  return files_read_text (observation->files, observation->single[role], TEXT_FILE_MAX_BYTES, text,
                          error);
}

static void
read_metadata (Observation *observation, SegmentReader *reader)
{
  g_autoptr (GError) error = NULL;
  GString *text = reader->metadata_text;
  metadata_begin (reader->metadata);
  if (read_text (observation, ROLE_METADATA, text, &error))
    observation->metadata_text = text;
  if (error == NULL && metadata_file_read (reader->metadata, text->str, text->len, &error))
    observation->metadata = reader->metadata;
  else
    blame (observation, observation->single[ROLE_METADATA], error);
}

static void
read_creation (Observation *observation, GString *text)
{
  const FileEntry *file = observation->single[ROLE_CREATION];
  if (file == NULL || (file->regular && file->usage.apparent == 0))
    return;

  g_autoptr (GError) error = NULL;
  gint64 numbers[2];
  if (files_read_text (observation->files, file, CREATION_MAX_BYTES, text, &error))
    {
      memcpy (numbers, text->str, sizeof numbers);
      if (text->len >= sizeof numbers && GINT64_FROM_BE (numbers[0]) >= 0)
        {
          observation->info.crc = GINT64_FROM_BE (numbers[0]);
          observation->info.created_ms = GINT64_FROM_BE (numbers[1]);
          return;
        }
      fail (&error, SEGSTAT_ERROR_MALFORMED, "it is cut short or holds no CRC");
    }
  bool is_short = text->len > 0 && text->len < sizeof numbers;
  blame (observation, file, error)->cause = is_short ? CAUSE_SHORT_FILE : CAUSE_OTHER;
}

/* Returns the sum of the sizes that index_map gave, and forgets its entries. */
static Sum
forget_entries (Metadata *metadata)
{
  Sum total = 0;
  for (guint i = 0; i < metadata->columns->len; i++)
    for (IndexMetadata *index = ((ColumnMetadata *)metadata->columns->pdata[i])->indexes;
         index != NULL; index = index->next)
      {
        total +=
            index->generation == metadata->generation ? size_or_zero (index->fields.entry_size) : 0;
        index->fields.offset = index->fields.entry_size = UNKNOWN;
        index->fields.seen &= SEEN_KEY;
      }
  return total;
}

/* Removes a last line that has no line end, and returns whether there was one. */
static bool
remove_unfinished_line (GString *text)
{
  gsize length = text->len;
  while (text->len > 0 && text->str[text->len - 1] != '\n' && text->str[text->len - 1] != '\r')
    text->str[--text->len] = '\0';
  return text->len < length;
}

/* A last line without a line end may be cut inside its number. It is believed only if the sizes
 * then add up to columns.psf. */
static bool
remove_cut_entry (Observation *observation, GString *text)
{
  if (text->len == 0 || text->str[text->len - 1] == '\n')
    return false;
  const FileEntry *packed = observation->single[ROLE_PACKED];
  bool repeats;
  bool parsed = index_map_read (observation->metadata, text->str, text->len, &repeats, NULL);
  Sum total = forget_entries (observation->metadata);
  g_string_truncate (observation->metadata->damage, 0);
  return !(parsed && packed != NULL && total == packed->usage.apparent && total > 0)
         && remove_unfinished_line (text);
}

static MapState
read_index_map (Observation *observation, GString *text)
{
  g_autoptr (GError) error = NULL;
  bool repeats = false;
  if (observation->single[ROLE_INDEX_MAP] == NULL)
    return MAP_ABSENT;
  bool was_read = read_text (observation, ROLE_INDEX_MAP, text, &error);
  bool is_text = strlen (text->str) == text->len;
  bool cut = was_read && is_text && remove_cut_entry (observation, text);
  if (!was_read || !index_map_read (observation->metadata, text->str, text->len, &repeats, &error))
    {
      /* Pinot would refuse this map, so nothing in it can be trusted. */
      forget_entries (observation->metadata);
      blame (observation, observation->single[ROLE_INDEX_MAP], error);
      return MAP_ABSENT;
    }
  report_bad_size (observation, CAUSE_OTHER);
  if (repeats)
    observation->mark = "index_map has an entry twice";
  return cut ? MAP_CUT : MAP_WHOLE;
}

static gint64
read_star_tree_map (Observation *observation, GString *text)
{
  g_autoptr (GError) error = NULL;
  const FileEntry *file = observation->single[ROLE_STAR_TREE_MAP];
  gint64 size;
  if (observation->metadata->segment.star_trees <= 0 || file == NULL)
    return UNKNOWN;
  if (read_text (observation, ROLE_STAR_TREE_MAP, text, &error)
      && star_tree_map_read (observation->metadata, text->str, text->len, &size, &error))
    return size;
  bool is_cut = text->len > 0 && text->str[text->len - 1] != '\n';
  blame (observation, file, error)->cause = is_cut ? CAUSE_SHORT_FILE : CAUSE_OTHER;
  return UNKNOWN;
}

/* The index that @file belongs to by its name, or NULL if the metadata has no such column. */
static IndexMetadata *
index_of_file (Metadata *metadata, const FileEntry *file)
{
  const IndexFileKind *kind = file->kind;
  char name[NAME_MAX + 1];
  g_strlcpy (name, file->name, MIN (sizeof name, strlen (file->name) - kind->suffix_length + 1));

  ColumnMetadata *column = metadata_find_column (metadata, name);
  if (metadata->segment.multi_column_text && g_str_equal (kind->id, ID_TEXT_INDEX)
      && g_str_equal (name, MULTI_COLUMN_TEXT_NAME))
    column = metadata->whole;
  else if (column == NULL || !column->fields.described)
    return NULL;
  return metadata_ensure_index (metadata, column, kind->id);
}

/* A download's temporary files are no part of the index. */
static void
measure_lucene_directory (IndexFields *fields)
{
  g_autoptr (GPtrArray) names = g_ptr_array_new ();
  fields->built_at = 1;
  FOREACH_CHILD (child, fields->file)
    if (!lucene_file_is_temporary (child->name))
      {
        fields->built_at = MAX (fields->built_at, child->modified_ns);
        if (child->usage.apparent > 0)
          g_ptr_array_add (names, (gpointer)child->name);
      }
    else if (fields->local_size != UNKNOWN)
      fields->local_size -= child->usage.apparent;
  fields->fragment = !lucene_files_are_complete ((const char **)names->pdata, names->len);
}

/* Makes @file the index's file, unless Pinot would read another one. */
static void
offer_file (Metadata *metadata, IndexMetadata *index, const FileEntry *file, guint rank)
{
  IndexFields *fields = metadata_mention_index (metadata, index);
  bool holds_data = file->role != ROLE_ROW_ID_MAPPING && (file->regular || file->directory);
  fields->has_remains |= !holds_data;
  if (!holds_data || index_has_entry (fields) || (fields->file != NULL && fields->rank >= rank))
    return;
  fields->file = file;
  fields->rank = rank;
  fields->local_size = file->usage.apparent <= SIZE_LIMIT ? (gint64)file->usage.apparent : UNKNOWN;
  fields->built_at = 0;
  fields->fragment = false;
  if (file->directory)
    measure_lucene_directory (fields);
}

static void
find_index_files (const Observation *observation)
{
  Metadata *metadata = observation->metadata;
  FOREACH_CHILD (child, observation->content)
    {
      const IndexFileKind *kind = child->kind;
      IndexMetadata *index;
      if (kind != NULL && (kind->beside || metadata->segment.version < 3)
          && (index = index_of_file (metadata, child)) != NULL)
        offer_file (metadata, index, child,
                    2 * kind->rank
                        + (kind->raw != index->column->fields.layout.dictionary_encoded));
    }

  if (metadata->segment.star_trees > 0 && observation->single[ROLE_STAR_TREE] != NULL)
    offer_file (metadata, metadata_ensure_index (metadata, metadata->whole, ID_STAR_TREE),
                observation->single[ROLE_STAR_TREE], 0);
}

static void
require_index (Metadata *metadata, ColumnMetadata *column, const char *id)
{
  metadata_mention_index (metadata, metadata_ensure_index (metadata, column, id))->required = true;
}

/* Adds the indexes that must exist according to the metadata, whether or not they are here. */
static void
require_indexes (Metadata *metadata)
{
  for (guint i = 0; i < metadata->columns->len; i++)
    {
      ColumnMetadata *column = metadata->columns->pdata[i];
      if (column->fields.listed && column->fields.has_dictionary && !column->fields.complex)
        require_index (metadata, column, ID_DICTIONARY);
    }
  if (metadata->segment.star_trees > 0)
    require_index (metadata, metadata->whole, ID_STAR_TREE);
  if (metadata->segment.multi_column_text)
    require_index (metadata, metadata->whole, ID_TEXT_INDEX);
}

static bool
entry_holds_ids (const Observation *observation, const IndexMetadata *forward)
{
  const ValueLayout *layout = &forward->column->fields.layout;
  const FileEntry *file = observation->single[ROLE_PACKED];
  g_autoptr (ByteSource) packed = NULL;
  if (!layout->single_value && file != NULL && file->regular && forward->fields.offset != UNKNOWN
      && forward->fields.offset <= SIZE_LIMIT)
    packed = observation->files->open (observation->files, file, NULL);
  gint64 length = forward->fields.entry_size - PACKED_MARKER_SIZE;
  return forward_index_holds_ids (
      layout, length,
      packed != NULL ? &(ByteRange){ packed, forward->fields.offset + PACKED_MARKER_SIZE, length }
                     : NULL);
}

/* Where the metadata leaves a column's encoding in doubt, its forward index tells. */
static void
settle_encodings (const Observation *observation)
{
  const GPtrArray *indexes = observation->metadata->indexes;
  for (guint i = 0; i < indexes->len; i++)
    {
      const IndexMetadata *index = indexes->pdata[i];
      const FileEntry *file = index->fields.file;
      ColumnFields *column = &index->column->fields;
      if (index->id != ID_FORWARD_INDEX || !column->encoding_in_doubt
          || (file == NULL && index->fields.entry_size < PACKED_MARKER_SIZE))
        continue;
      column->layout.dictionary_encoded =
          file != NULL ? !file->kind->raw : entry_holds_ids (observation, index);
      column->encoding_in_doubt = false;
    }
}

static guint64
fingerprint_index_data (const Observation *observation)
{
  guint64 sum = 0;
  FOREACH_CHILD (child, observation->content)
    if (child == observation->single[ROLE_METADATA] || child == observation->single[ROLE_INDEX_MAP]
        || child == observation->single[ROLE_PACKED]
        || (observation->info.version < 3 && child->role == ROLE_INDEX
            && file_kind_holds_values (child->kind)))
      sum += child->fingerprint;
  return sum;
}

static void
read_indexes (Observation *observation, GString *text)
{
  Metadata *metadata = observation->metadata;
  SegmentInfo *info = &observation->info;
  info->version = metadata->segment.version;
  info->rows = metadata->segment.rows;
  info->start_ms = metadata->segment.start_ms;
  info->end_ms = metadata->segment.end_ms;
  info->data_fingerprint = fingerprint_index_data (observation);
  if (info->rows == 0)
    {
      info->disk_size = 0;
      metadata_order (metadata);
      return;
    }

  report_bad_size (observation, CAUSE_BAD_KEY);
  MapState map = info->version == 3 ? read_index_map (observation, text) : MAP_ABSENT;
  gint64 star_tree_size = read_star_tree_map (observation, text);
  find_index_files (observation);
  require_indexes (metadata);
  metadata_order (metadata);
  settle_encodings (observation);
  completeness_check (observation, map, star_tree_size);
}

static Bucket
add_unused (Observation *observation, const FileEntry *entry, const char *detail)
{
  if (observation->unused == NULL)
    observation->unused = g_array_new (false, false, sizeof (UnusedFile));
  g_array_append_vals (observation->unused, &(UnusedFile){ entry, detail }, 1);
  return BUCKET_LEFTOVERS;
}

static Bucket
classify_index_file (Observation *observation, const FileEntry *file, bool in_content)
{
  Metadata *metadata = observation->metadata;
  if (metadata == NULL)
    return BUCKET_INDEXES;
  const IndexMetadata *index = in_content ? index_of_file (metadata, file) : NULL;
  if (index != NULL && index->generation == metadata->generation && index->fields.file == file)
    return BUCKET_INDEXES;
  if (!in_content && !file->directory)
    return add_unused (observation, file,
                       observation->mark = "an index file that was never packed into columns.psf");
  /* Pinot keeps the directory of an older Lucene release on purpose. */
  if (file->directory && (index != NULL || !in_content))
    return BUCKET_OTHER;
  return add_unused (observation, file, "an index that Pinot does not read");
}

static Bucket
classify_file (Observation *observation, const FileEntry *file, bool in_content)
{
  FileRole role = file->role;
  if (role == ROLE_INDEX)
    return classify_index_file (observation, file, in_content);
  if (role == ROLE_SCRATCH)
    return add_unused (observation, file, observation->mark = "a scratch file of an index build");
  if (role < N_SINGLE_ROLES && file != observation->single[role] && observation->info.rows != 0)
    return add_unused (observation, file, "a file that Pinot does not read there");
  if ((role == ROLE_STAR_TREE || role == ROLE_STAR_TREE_MAP) && observation->metadata != NULL
      && observation->metadata->segment.star_trees <= 0)
    return add_unused (observation, file, "a star-tree that the metadata does not mention");
  return role == ROLE_PACKED || role == ROLE_STAR_TREE ? BUCKET_INDEXES
         : role < N_SINGLE_ROLES                       ? BUCKET_SEGMENT_METADATA
         : role == ROLE_ROW_ID_MAPPING                 ? BUCKET_ROW_ID_MAPPINGS
         : role == ROLE_UPSERT_STATE                   ? BUCKET_UPSERT_STATE
                                                       : BUCKET_OTHER;
}

static void
count_usage (Observation *observation, const FileEntry *directory, const FileEntry *v3)
{
  FOREACH_CHILD (child, directory)
    if (child == v3)
      count_usage (observation, child, NULL);
    else
      usage_add (&observation->usage[classify_file (observation, child,
                                                    directory == observation->content)],
                 &child->usage);
}

/* A copy has no size if some of its files could not be counted. */
static bool
check_listing (Observation *observation)
{
  const FileEntry *top = observation->files->top, *culprit = top;
  for (const FileEntry *entry = top; top->error != 0 && entry < top + top->span; entry++)
    if (entry->error == top->error && entry->depth > culprit->depth)
      culprit = entry;

  g_autoptr (GError) error = NULL;
  if (top->error != 0)
    g_set_error_literal (&error, G_FILE_ERROR, G_FILE_ERROR_FAILED,
                         file_describe_error (top->error));
  else if (top->span >= FILES_MAX_LISTED)
    fail (&error, SEGSTAT_ERROR_LIMIT, "it has more than %d files", FILES_MAX_LISTED);
  else if (!file_is_segment (top))
    fail (&error, SEGSTAT_ERROR_MALFORMED, "it has no " METADATA_FILE);
  else
    return true;
  blame (observation, culprit, error);
  observation->usage[BUCKET_OTHER] = top->usage;
  return false;
}

Observation *
segment_observe (SegmentReader *reader, SegmentFiles *files, const SegmentInfo *identity)
{
  Observation *observation = g_new (Observation, 1);
  *observation = (Observation){ files, .info = *identity, .problems = problem_array_new () };
  if (!check_listing (observation))
    return observation;

  const FileEntry *v3 = file_find_child (files->top, V3_DIRECTORY);
  if (v3 != NULL && !v3->directory)
    v3 = NULL;
  if (v3 != NULL)
    find_single_files (observation, v3, ROLE_METADATA, ROLE_CREATION);
  find_single_files (observation, files->top, ROLE_METADATA, ROLE_CREATION);
  read_creation (observation, reader->text);
  read_metadata (observation, reader);

  bool packed = observation->metadata == NULL || observation->metadata->segment.version == 3;
  observation->content = packed && v3 != NULL ? v3 : files->top;
  find_single_files (observation, observation->content, packed ? ROLE_INDEX_MAP : ROLE_STAR_TREE,
                     ROLE_STAR_TREE_MAP);
  if (observation->content->usage.apparent <= SIZE_LIMIT)
    observation->info.disk_size = observation->content->usage.apparent;
  else
    add_damage (observation, "its files are longer than 1 PiB", CAUSE_OTHER);

  if (observation->metadata != NULL)
    read_indexes (observation, reader->text);
  count_usage (observation, files->top, v3);
  if (observation->info.disk_size == UNKNOWN)
    observation->metadata = NULL;
  return observation;
}

void
observation_free (Observation *observation)
{
  g_ptr_array_unref (observation->problems);
  g_clear_pointer (&observation->unused, g_array_unref);
  g_free (observation->gap);
  g_free (observation);
}
