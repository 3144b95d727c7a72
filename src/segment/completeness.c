/* A copy can be proved partial, but never complete. A gap is a finding that an eviction explains.
 * Any other finding is also damage. */
#include "completeness.h"

#include "column/value-size.h"
#include "format/index-map.h"

/* A hole is made of whole blocks, and no common filesystem has larger blocks than this. */
#define BLOCK_SIZE 4096

/* A real index can be all zeros, as the dictionary of the number 0 is, but only a tiny one. */
#define LARGEST_ZERO_INDEX 8

typedef enum
{
  GAP,
  CUT, /* damage, unless the file is still being downloaded */
  DAMAGE,
} Finding;

typedef struct
{
  Observation *observation;
  Finding worst;
} Check;

/* Only the first gap and the first damage of each kind are reported. */
G_GNUC_PRINTF (4, 5)
static void
note (Check *check, Finding finding, FileRole about, const char *format, ...)
{
  Observation *observation = check->observation;
  if (observation->gap != NULL && finding <= check->worst)
    return;

  va_list arguments;
  va_start (arguments, format);
  g_autofree char *detail = g_strdup_vprintf (format, arguments);
  va_end (arguments);

  if (finding > check->worst)
    {
      const FileEntry *file = about < N_SINGLE_ROLES ? observation->single[about] : NULL;
      g_autofree char *path = files_path (observation->files, file ?: observation->files->top);
      Problem *problem =
          problem_of_segment (&observation->info, PROBLEM_DAMAGED, path, UNKNOWN, "%s", detail);
      problem->cause = finding == CUT ? CAUSE_SHORT_FILE : CAUSE_OTHER;
      g_ptr_array_add (observation->problems, problem);
      check->worst = finding;
    }
  if (observation->gap == NULL)
    observation->gap = g_steal_pointer (&detail);
}

static const char *
owner (const IndexMetadata *index)
{
  return index->column->name ?: "the segment";
}

/* Whether the entry lies within a columns.psf of @packed_size bytes. */
static bool
check_entry (Check *check, IndexMetadata *index, gint64 packed_size)
{
  IndexFields *fields = &index->fields;
  if (fields->entry_size == 0 && fields->seen & SEEN_OFFSET)
    {
      check->observation->has_stub = true;
      return false;
    }

  Finding finding = DAMAGE;
  const char *fault = NULL;
  if (fields->entry_size == UNKNOWN || fields->offset == UNKNOWN)
    {
      fault = "lacks a valid offset or size";
      finding = fields->seen & SEEN_SIZE ? DAMAGE : CUT;
    }
  else if (fields->entry_size < PACKED_MARKER_SIZE)
    fault = "is shorter than its marker";
  else if (fields->offset > packed_size - fields->entry_size)
    {
      fault = "ends beyond " PACKED_FILE;
      finding = packed_size == 0 ? GAP : CUT;
    }
  else
    return true;

  note (check, finding, ROLE_INDEX_MAP, INDEX_MAP_FILE ": %s of %s %s", index->id, owner (index),
        fault);
  return false;
}

static int
compare_offsets (gconstpointer a, gconstpointer b)
{
  gint64 x = (*(IndexMetadata *const *)a)->fields.offset;
  gint64 y = (*(IndexMetadata *const *)b)->fields.offset;
  return (x > y) - (x < y);
}

/* Returns: (transfer container): the entries that lie within columns.psf, by offset. */
static GPtrArray *
list_entries (Check *check, gint64 packed_size)
{
  const GPtrArray *indexes = check->observation->metadata->indexes;
  GPtrArray *entries = g_ptr_array_sized_new (indexes->len);
  gint64 last_offset = 0;
  bool in_order = true;
  for (guint i = 0; i < indexes->len; i++)
    {
      IndexMetadata *index = indexes->pdata[i];
      if (!index_has_entry (&index->fields) || !check_entry (check, index, packed_size))
        continue;
      in_order &= index->fields.offset >= last_offset;
      last_offset = index->fields.offset;
      entries->pdata[entries->len++] = index;
    }
  if (!in_order)
    g_ptr_array_sort (entries, compare_offsets);
  return entries;
}

static bool
has_only_zeros (ByteSource *source, gint64 offset, gsize length)
{
  static const guint8 zeros[2 * BLOCK_SIZE];
  guint8 bytes[sizeof zeros];
  return length <= sizeof bytes && source->read (source, offset, bytes, length, NULL)
         && memcmp (bytes, zeros, length) == 0;
}

bool
completeness_check_punched (Observation *observation, IndexMetadata *index, ByteSource *packed)
{
  /* Punching leaves a hole in place of each whole block, and zeros in the rest of the range. */
  IndexFields *fields = &index->fields;
  gint64 first_block = (fields->offset + BLOCK_SIZE - 1) / BLOCK_SIZE * BLOCK_SIZE;
  gint64 end = fields->offset + fields->entry_size;
  gint64 hole = byte_source_next_hole (packed, fields->offset);
  bool punched =
      hole == fields->offset
      || (hole < end ? has_only_zeros (packed, fields->offset, PACKED_MARKER_SIZE)
                     : first_block + BLOCK_SIZE > end
                           && has_only_zeros (packed, fields->offset, fields->entry_size));
  if (!punched)
    return false;

  fields->local_size = UNKNOWN;
  /* The bytes now count as remote, so they must not count as disk size too. */
  if (observation->info.disk_size != UNKNOWN)
    observation->info.disk_size -= fields->entry_size;
  if (observation->gap == NULL)
    observation->gap =
        g_strdup_printf (PACKED_FILE " has a hole in place of %s of %s", index->id, owner (index));
  return true;
}

/* Only entries that meet a hole are read. Reading every marker would touch Pinot's data at each
 * scan, so that is left to the inspection. */
static void
check_holes (Observation *observation, const FileEntry *file, const GPtrArray *entries)
{
  g_autoptr (ByteSource) packed = observation->files->open (observation->files, file, NULL);
  gint64 hole = -1;
  for (guint i = 0; packed != NULL && i < entries->len; i++)
    {
      IndexMetadata *index = entries->pdata[i];
      if (hole < index->fields.offset)
        hole = byte_source_next_hole (packed, index->fields.offset);
      if (index->fields.local_size != UNKNOWN
          && hole < index->fields.offset + index->fields.entry_size)
        completeness_check_punched (observation, index, packed);
    }
}

static void
check_packed (Check *check, MapState map)
{
  Observation *observation = check->observation;
  const FileEntry *packed = observation->single[ROLE_PACKED];
  if (map != MAP_WHOLE)
    note (check, GAP, ROLE_INDEX_MAP, INDEX_MAP_FILE " is %s",
          map == MAP_CUT ? "cut short" : "missing or unreadable");
  if (packed == NULL || !packed->regular)
    {
      note (check, packed == NULL ? GAP : DAMAGE, ROLE_PACKED, PACKED_FILE " is %s",
            packed == NULL ? "missing" : "not a regular file");
      packed = NULL;
    }

  gint64 packed_size = packed != NULL ? (gint64)MIN (packed->usage.apparent, SIZE_LIMIT) : 0;
  g_autoptr (GPtrArray) entries = list_entries (check, packed_size);
  gint64 end = 0;
  observation->uncovered = packed_size;
  for (guint i = 0; i < entries->len; i++)
    {
      IndexMetadata *index = entries->pdata[i];
      if (index->fields.offset < end)
        {
          note (check, DAMAGE, ROLE_INDEX_MAP, INDEX_MAP_FILE ": %s of %s overlaps another entry",
                index->id, owner (index));
          continue;
        }
      index->fields.local_size = index->fields.entry_size;
      observation->uncovered -= index->fields.entry_size;
      end = index->fields.offset + index->fields.entry_size;
    }

  if (observation->uncovered > 0)
    note (check, GAP, ROLE_PACKED, "%" G_GINT64_FORMAT " bytes of " PACKED_FILE " have no entry",
          observation->uncovered);
  observation->map_agrees = observation->gap == NULL;
  if (entries->len == 0 && !observation->has_stub)
    note (check, GAP, ROLE_INDEX_MAP, INDEX_MAP_FILE " has no entries");
  if (packed != NULL && packed->usage.allocated < packed->usage.apparent)
    check_holes (observation, packed, entries);
}

/* The size that the metadata implies, without a marker; or UNKNOWN. */
static gint64
implied_size (const IndexMetadata *index)
{
  const ValueLayout *layout = &index->column->fields.layout;
  if (layout->cardinality == UNKNOWN || !index->column->fields.described)
    return UNKNOWN;
  if (index->id == ID_DICTIONARY && stored_type_width (layout->type) > 0)
    return layout->cardinality * stored_type_width (layout->type);
  if (index->id == ID_FORWARD_INDEX && layout->single_value && layout->dictionary_encoded)
    return forward_index_ids_length (layout);
  return UNKNOWN;
}

/* The only index that really has no bytes is the dictionary of one empty value. */
static bool
is_emptied (const IndexMetadata *index)
{
  const ValueLayout *layout = &index->column->fields.layout;
  return index->fields.file != NULL && index->fields.local_size == 0
         && !index->fields.file->directory
         && !(index->id == ID_DICTIONARY && stored_type_width (layout->type) == 0
              && layout->longest <= 0 && layout->cardinality <= 1);
}

/* Whether all of an index's own file is a hole, apart from zeros in its last block. */
static bool
is_punched_file (Observation *observation, const FileEntry *file)
{
  guint64 tail = file->usage.apparent % BLOCK_SIZE;
  if (!file->regular || file->usage.allocated >= file->usage.apparent
      || file->usage.allocated > BLOCK_SIZE)
    return false;
  g_autoptr (ByteSource) source = observation->files->open (observation->files, file, NULL);
  return source != NULL && byte_source_next_hole (source, 0) == 0
         && (file->usage.allocated == 0
             || (tail > 0 && has_only_zeros (source, file->usage.apparent - tail, tail)));
}

static void
check_size (Check *check, IndexMetadata *index, gint64 star_tree_size)
{
  IndexFields *fields = &index->fields;
  Observation *observation = check->observation;
  bool is_punched = fields->file != NULL && fields->local_size > LARGEST_ZERO_INDEX
                    && is_punched_file (observation, fields->file);
  if (is_punched || is_emptied (index))
    {
      note (check, GAP, ROLE_INDEX, "%s is %s", fields->file->path,
            is_punched ? "only a hole" : "empty");
      /* The file's length still states the size, as an entry would. */
      fields->entry_size = is_punched ? fields->local_size : UNKNOWN;
      if (observation->info.disk_size != UNKNOWN)
        observation->info.disk_size -= fields->local_size;
      observation->has_stub = fields->required = true;
      fields->local_size = UNKNOWN;
    }
  if (fields->local_size == UNKNOWN)
    {
      if (fields->required && fields->entry_size != 0)
        note (check, GAP, ROLE_INDEX, "%s of %s is missing", index->id, owner (index));
      return;
    }

  gint64 expected = index->id == ID_STAR_TREE ? star_tree_size : implied_size (index);
  if (expected == UNKNOWN)
    return;
  expected += index_has_entry (fields) ? PACKED_MARKER_SIZE : 0;
  if (fields->local_size == expected)
    return;
  fields->fragment = fields->file != NULL && fields->local_size < expected;
  /* A star-tree that is too long may have a map that is too short. */
  note (check, fields->fragment || index->id == ID_STAR_TREE ? CUT : DAMAGE, ROLE_INDEX,
        "%s of %s has %" G_GINT64_FORMAT " bytes, where the metadata implies %" G_GINT64_FORMAT,
        index->id, owner (index), fields->local_size, expected);
}

void
completeness_check (Observation *observation, MapState map, gint64 star_tree_size)
{
  Check check = { observation, GAP };
  const Metadata *metadata = observation->metadata;
  if (metadata->segment.version == 3)
    check_packed (&check, map);

  bool has_original_forward = false, lacks_dictionary = false;
  observation->map_is_fresh = true;
  for (guint i = 0; i < metadata->indexes->len; i++)
    {
      IndexMetadata *index = metadata->indexes->pdata[i];
      bool has_entry = index_has_entry (&index->fields);
      check_size (&check, index, star_tree_size);
      lacks_dictionary |= index->id == ID_DICTIONARY && index->fields.required && !has_entry;
      if (index->id == ID_FORWARD_INDEX && !index->column->fields.auto_generated)
        {
          observation->map_is_fresh &= !has_entry;
          has_original_forward |= has_entry || index->fields.file != NULL;
        }
    }
  /* Both packed files may be cut at the same entry. Only a fresh map may lack dictionaries. */
  observation->map_agrees &= observation->map_is_fresh || !lacks_dictionary;

  if (metadata->segment.star_trees > 0 && star_tree_size == UNKNOWN)
    note (&check, GAP, ROLE_STAR_TREE_MAP, STAR_TREE_MAP_FILE " is missing or unreadable");
  if (!has_original_forward)
    note (&check, GAP, ROLE_INDEX, "no original column has a forward index");
}
