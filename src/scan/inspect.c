/* The only code that reads index data. */
#include "base/clock.h"
#include "base/error.h"
#include "scan/copy.h"

#include <fcntl.h>
#include <sys/stat.h>

typedef struct
{
  Scanner *scanner;
  ReadGate gate;
  gpointer user_data;
  UncachedFile *packed; /* opened when first needed */
  bool interrupted;
  bool blamed;
} Inspection;

typedef struct
{
  UncachedFile *file; /* NULL if it is part of columns.psf */
  ByteRange range;
} OpenIndex;

static void
open_index_clear (OpenIndex *index)
{
  g_clear_pointer (&index->file, uncached_file_close);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (OpenIndex, open_index_clear)

/* Whether the file at @path in the copy is still the one that the walk saw. */
static bool
is_unchanged (const Scanner *scanner, const char *path, gint64 size)
{
  struct stat status;
  return fstatat (scanner->copy->fd, path, &status, 0) == 0 && status.st_size == size
         && timespec_ns (status.st_ctim)
                <= walk_top_entry (scanner->walk, scanner->copy)->changed_ns;
}

static UncachedFile *
open_file (Inspection *inspection, const char *path, gint64 size, GError **error)
{
  Scanner *scanner = inspection->scanner;
  UncachedFile *file =
      uncached_file_open (scanner->copy->fd, path, inspection->gate, inspection->user_data, error);
  inspection->interrupted |= !is_unchanged (scanner, path, size);
  return file;
}

static ByteSource *
packed_source (Inspection *inspection, GError **error)
{
  const Scanner *scanner = inspection->scanner;
  const Entry *entry = scanner->files[ROLE_PACKED];
  if (inspection->packed == NULL)
    inspection->packed =
        open_file (inspection, walk_path (scanner->walk, entry), entry->usage.apparent, error);
  return inspection->packed != NULL ? uncached_file_source (inspection->packed) : NULL;
}

static bool
open_index (Inspection *inspection, const IndexFields *index, OpenIndex *out, GError **error)
{
  if (index->file == NULL)
    out->range = (ByteRange){ packed_source (inspection, error), index->offset + PACKED_MARKER_SIZE,
                              index->local_size - PACKED_MARKER_SIZE };
  else if ((out->file = open_file (inspection, index->file, index->local_size, error)) != NULL)
    out->range = (ByteRange){ uncached_file_source (out->file), 0, index->local_size };
  return out->range.source != NULL;
}

static void
handle_failure (Inspection *inspection, const IndexMetadata *index, const GError *error)
{
  Scanner *scanner = inspection->scanner;
  const Entry *packed = scanner->files[ROLE_PACKED];
  const char *file = index->fields.file ?: walk_path (scanner->walk, packed);
  static const int shortages[] = { EMFILE, ENFILE, ENOMEM };
  for (gsize i = 0; i < G_N_ELEMENTS (shortages); i++)
    if (g_error_matches (error, G_FILE_ERROR, g_file_error_from_errno (shortages[i])))
      scanner->transient_error = shortages[i];
  inspection->interrupted |= g_error_matches (error, SEGSTAT_ERROR, SEGSTAT_ERROR_CANCELLED)
                             || scanner->transient_error != 0
                             || !is_unchanged (scanner, file,
                                               index->fields.file != NULL ? index->fields.local_size
                                                                          : packed->usage.apparent);

  /* What is beyond this release is no fault of the segment's: its size just stays unknown. */
  bool malformed = g_error_matches (error, SEGSTAT_ERROR, SEGSTAT_ERROR_MALFORMED);
  if (inspection->interrupted || inspection->blamed
      || (!malformed && error->domain != G_FILE_ERROR))
    return;
  g_autofree char *path = g_build_filename (scanner->observation.path, file, NULL);
  segment_stats_add_problem (scanner->stats, malformed ? PROBLEM_DAMAGED : PROBLEM_UNREADABLE, path,
                             UNKNOWN, "%s: %s of %s: %s", strrchr (path, '/') + 1, index->id,
                             index->column->name, error->message)
      ->in_index_data = true;
  inspection->blamed = true;
}

static gboolean
check_marker (Inspection *inspection, const IndexMetadata *index, GError **error)
{
  char marker[PACKED_MARKER_SIZE];
  ByteSource *source = packed_source (inspection, error);
  return source != NULL && source->read (source, index->fields.offset, marker, sizeof marker, error)
         && (memcmp (marker, PACKED_MARKER, sizeof marker) == 0
             || fail (error, SEGSTAT_ERROR_MALFORMED, "it does not start with Pinot's marker"));
}

/* NULL unless all of it is here. */
static const IndexMetadata *
find_local_index (const Metadata *metadata, const ColumnMetadata *column, const char *id)
{
  for (const IndexMetadata *index = column->indexes; index != NULL; index = index->next)
    if (index->id == id && index->generation == metadata->generation)
      return index->fields.local_size != UNKNOWN && !index->fields.fragment ? index : NULL;
  return NULL;
}

static gboolean
read_values (Inspection *inspection, const IndexMetadata *forward, Values *values, GError **error)
{
  const ValueLayout *layout = &forward->column->fields.layout;
  const IndexMetadata *dictionary =
      find_local_index (inspection->scanner->metadata, forward->column, ID_DICTIONARY);
  if (layout->dictionary_encoded && (values->size != UNKNOWN || dictionary == NULL))
    return TRUE;

  g_auto (OpenIndex) ids = { 0 };
  g_auto (OpenIndex) entries = { 0 };
  if (!open_index (inspection, &forward->fields, &ids, error)
      || !(layout->dictionary_encoded
               ? open_index (inspection, &dictionary->fields, &entries, error)
               : raw_index_read_codec (layout, &ids.range, &values->codec, error)))
    return FALSE;
  if (values->size != UNKNOWN || inspection->interrupted)
    return TRUE;

  gint64 size;
  if (!value_size_measure (layout, &ids.range, layout->dictionary_encoded ? &entries.range : NULL,
                           &size, error))
    return FALSE;
  if (size > SIZE_LIMIT)
    return fail (error, SEGSTAT_ERROR_MALFORMED, "its values would be larger than 1 PiB");
  values->size = size;
  values->provenance = PROVENANCE_MEASURED;
  return TRUE;
}

bool
copy_inspect (Scanner *scanner, bool only_missing, ReadGate gate, gpointer user_data)
{
  Inspection inspection = { scanner, gate, user_data, NULL, false, false };
  const Metadata *metadata = scanner->metadata;
  SegmentStats *stats = scanner->stats;

  for (guint i = 0; i < scanner->entries->len && !only_missing && !inspection.interrupted; i++)
    {
      g_autoptr (GError) error = NULL;
      if (!check_marker (&inspection, scanner->entries->pdata[i], &error))
        handle_failure (&inspection, scanner->entries->pdata[i], error);
    }

  /* The stats' columns are the metadata', in their order, give or take unlisted ones. */
  for (guint i = 0, j = 0; i < metadata->columns->len && !inspection.interrupted; i++)
    {
      const ColumnMetadata *column = metadata->columns->pdata[i];
      const IndexMetadata *forward = find_local_index (metadata, column, ID_FORWARD_INDEX);
      if (!column->fields.listed || forward == NULL || stats->info.rows == 0)
        continue;
      while (segment_stats_column (stats, j)->name != column->name)
        j++;

      Values *known = &segment_stats_column (stats, j)->known;
      Values values = *known;
      g_autoptr (GError) error = NULL;
      if (only_missing && known->size != UNKNOWN && known->codec != CODEC_UNKNOWN)
        continue;
      if (!read_values (&inspection, forward, &values, &error))
        handle_failure (&inspection, forward, error);
      if (!inspection.interrupted)
        *known = values;
    }

  g_clear_pointer (&inspection.packed, uncached_file_close);
  stats->info.inspected |= !inspection.interrupted && !only_missing;
  return !inspection.interrupted;
}
