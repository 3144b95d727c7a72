/* Incompleteness can be proved; completeness cannot. What eviction explains is a gap. What only a
 * fault explains is damage as well. */
#include "base/fd.h"
#include "format/index-map.h"
#include "format/metadata-file.h"
#include "scan/copy.h"

#include <fcntl.h>

typedef enum
{
  GAP,
  DAMAGE,
} Finding;

typedef struct
{
  Scanner *scanner;
  bool damaged;
} Check;

G_GNUC_PRINTF (4, 5)
static void
note (Check *check, Finding finding, FileRole about, const char *format, ...)
{
  Scanner *scanner = check->scanner;
  if (scanner->observation.gap != NULL && (finding == GAP || check->damaged))
    return;

  va_list arguments;
  va_start (arguments, format);
  g_autofree char *detail = g_strdup_vprintf (format, arguments);
  va_end (arguments);

  if (scanner->observation.gap == NULL)
    scanner->observation.gap = g_string_assign (scanner->reason, detail)->str;
  if (finding == DAMAGE && !check->damaged)
    {
      const Entry *file = about < N_SINGLE_ROLES ? scanner->files[about] : NULL;
      g_autofree char *path = file != NULL ? scanner_path (scanner, scanner->copy, file) : NULL;
      segment_stats_add_problem (scanner->stats, PROBLEM_DAMAGED, path ?: scanner->observation.path,
                                 UNKNOWN, "%s", detail);
      check->damaged = true;
    }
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
      check->scanner->observation.has_stub = true;
      return false;
    }

  const char *fault = NULL;
  if (fields->entry_size == UNKNOWN || fields->offset == UNKNOWN)
    fault = "lacks a valid offset or size";
  else if (fields->entry_size < PACKED_MARKER_SIZE)
    fault = "is shorter than its marker";
  else if (fields->offset > packed_size - fields->entry_size)
    fault = "ends beyond " PACKED_FILE;
  else
    return true;

  bool evicted =
      packed_size == 0 && fields->offset != UNKNOWN && fields->entry_size >= PACKED_MARKER_SIZE;
  note (check, evicted ? GAP : DAMAGE, ROLE_INDEX_MAP, INDEX_MAP_FILE ": %s of %s %s", index->id,
        owner (index), fault);
  return false;
}

static int
compare_offsets (gconstpointer a, gconstpointer b)
{
  gint64 x = (*(IndexMetadata *const *)a)->fields.offset,
         y = (*(IndexMetadata *const *)b)->fields.offset;
  return (x > y) - (x < y);
}

/* Where columns.psf has no bytes, around the offsets asked so far. */
typedef struct
{
  int fd;
  gint64 start;
  gint64 end;
} Hole;

static bool
is_in_hole (Hole *hole, gint64 offset)
{
  if (hole->fd >= 0 && offset >= hole->end)
    {
      hole->start = lseek (hole->fd, offset, SEEK_HOLE);
      hole->end = hole->start >= 0 ? lseek (hole->fd, hole->start, SEEK_DATA) : -1;
      if (hole->end < 0)
        hole->end = G_MAXINT64;
    }
  return hole->fd >= 0 && hole->start >= 0 && offset >= hole->start;
}

/* Keeps in Scanner.entries only those whose bytes are here, and returns the bytes that they cover.
 * Markers are not read, which would touch Pinot's data at every scan; but a hole holds none. */
static gint64
keep_local_entries (Check *check, const Entry *packed)
{
  Scanner *scanner = check->scanner;
  Hole hole = { -1, 0, 0 };
  if (packed->usage.allocated < packed->usage.apparent
      && (hole.fd = fd_open_foreign (scanner->copy->fd, walk_path (scanner->walk, packed), 0)) < 0
      && errno_is_transient (errno))
    scanner->transient_error = errno;

  guint kept = 0;
  gint64 covered = 0, end = 0;
  for (guint i = 0; i < scanner->entries->len; i++)
    {
      IndexMetadata *index = scanner->entries->pdata[i];
      if (index->fields.offset < end)
        note (check, DAMAGE, ROLE_INDEX_MAP, INDEX_MAP_FILE ": %s of %s overlaps another entry",
              index->id, owner (index));
      else if (is_in_hole (&hole, index->fields.offset))
        note (check, GAP, ROLE_PACKED, PACKED_FILE " has a hole in place of %s of %s", index->id,
              owner (index));
      else
        {
          index->fields.local_size = index->fields.entry_size;
          covered += index->fields.entry_size;
          end = index->fields.offset + index->fields.entry_size;
          scanner->entries->pdata[kept++] = index;
        }
    }
  g_ptr_array_set_size (scanner->entries, kept);
  fd_clear (&hole.fd);
  return covered;
}

static void
check_packed (Check *check, bool map_was_read)
{
  Scanner *scanner = check->scanner;
  Observation *observation = &scanner->observation;
  const Entry *packed = scanner->files[ROLE_PACKED];
  if (!map_was_read)
    note (check, GAP, ROLE_INDEX_MAP, INDEX_MAP_FILE " is missing or unreadable");
  if (packed == NULL || !packed->regular)
    {
      note (check, packed == NULL ? GAP : DAMAGE, ROLE_PACKED, PACKED_FILE " is %s",
            packed == NULL ? "missing" : "not a regular file");
      packed = NULL;
    }

  gint64 packed_size = packed != NULL ? (gint64)MIN (packed->usage.apparent, SIZE_LIMIT) : 0;
  gint64 last_offset = 0;
  bool in_order = true, any_entry = false;
  g_ptr_array_set_size (scanner->entries, scanner->metadata->indexes->len);
  guint n = 0;
  for (guint i = 0; i < scanner->metadata->indexes->len; i++)
    {
      IndexMetadata *index = scanner->metadata->indexes->pdata[i];
      any_entry |= index_has_entry (&index->fields);
      if (!index_has_entry (&index->fields) || !check_entry (check, index, packed_size))
        continue;
      in_order &= index->fields.offset >= last_offset;
      last_offset = index->fields.offset;
      scanner->entries->pdata[n++] = index;
    }
  g_ptr_array_set_size (scanner->entries, n);
  if (!in_order)
    g_ptr_array_sort (scanner->entries, compare_offsets);

  observation->uncovered = packed != NULL ? packed_size - keep_local_entries (check, packed) : 0;
  if (observation->uncovered > 0)
    note (check, GAP, ROLE_PACKED, "%" G_GINT64_FORMAT " bytes of " PACKED_FILE " have no entry",
          observation->uncovered);
  observation->map_agrees = observation->gap == NULL;
  if (!any_entry)
    note (check, GAP, ROLE_INDEX_MAP, INDEX_MAP_FILE " has no entries");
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
  if (index->id != ID_FORWARD_INDEX || !layout->single_value || !layout->dictionary_encoded)
    return UNKNOWN;
  if (layout->sorted)
    return layout->cardinality * 8;
  return layout->bits_per_id != UNKNOWN ? (layout->rows * layout->bits_per_id + 7) / 8 : UNKNOWN;
}

/* Only the dictionary of a lone empty value has no bytes. */
static bool
is_stub (const IndexMetadata *index)
{
  const ValueLayout *layout = &index->column->fields.layout;
  return index->fields.local_size == 0
         && !(index->id == ID_DICTIONARY && stored_type_width (layout->type) == 0
              && layout->longest <= 0 && layout->cardinality <= 1);
}

static void
check_size (Check *check, IndexMetadata *index, gint64 star_tree_size)
{
  IndexFields *fields = &index->fields;
  if (is_stub (index))
    {
      note (check, GAP, ROLE_INDEX, "%s is empty", fields->file);
      check->scanner->observation.has_stub = fields->required = true;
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
  note (check, DAMAGE, ROLE_INDEX,
        "%s of %s has %" G_GINT64_FORMAT " bytes, where the metadata implies %" G_GINT64_FORMAT,
        index->id, owner (index), fields->local_size, expected);
}

void
copy_check (Scanner *scanner, bool map_was_read, gint64 star_tree_size)
{
  Check check = { scanner, false };
  const Metadata *metadata = scanner->metadata;
  if (metadata->segment.version == 3)
    check_packed (&check, map_was_read);

  bool original_forward = false;
  scanner->observation.map_is_fresh = true;
  for (guint i = 0; i < metadata->indexes->len; i++)
    {
      IndexMetadata *index = metadata->indexes->pdata[i];
      check_size (&check, index, star_tree_size);
      if (index->id == ID_FORWARD_INDEX && !index->column->fields.auto_generated)
        {
          scanner->observation.map_is_fresh &= !index_has_entry (&index->fields);
          original_forward |= index_has_entry (&index->fields) || index->fields.file != NULL;
        }
    }

  if (metadata->segment.star_trees > 0 && star_tree_size == UNKNOWN)
    note (&check, GAP, ROLE_STAR_TREE_MAP, STAR_TREE_MAP_FILE " is missing or unreadable");
  if (!original_forward)
    note (&check, GAP, ROLE_INDEX, "no original column has a forward index");
  if (metadata->damage->len > 0)
    segment_stats_add_problem (scanner->stats, PROBLEM_DAMAGED, scanner->observation.path, UNKNOWN,
                               "%s", metadata->damage->str);
}
