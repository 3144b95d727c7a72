#include "segment/inspect.h"

#include "base/error.h"
#include "column/value-size.h"
#include "completeness.h"

typedef struct
{
  const Observation *observation;
  GPtrArray *problems;
  ByteSource *packed; /* opened when first needed */
  bool interrupted;
} Inspection;

static void
inspection_clear (Inspection *inspection)
{
  g_clear_pointer (&inspection->packed, byte_source_close);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Inspection, inspection_clear)

static const FileEntry *
file_of_index (const Inspection *inspection, const IndexFields *index)
{
  return index->file ?: inspection->observation->single[ROLE_PACKED];
}

/* *@out_own is set if the index has a file of its own, which the caller closes. */
static bool
open_index (Inspection *inspection, const IndexFields *index, ByteSource **out_own, ByteRange *out,
            GError **error)
{
  SegmentFiles *files = inspection->observation->files;
  ByteSource **source = index->file != NULL ? out_own : &inspection->packed;
  if (*source == NULL)
    {
      *source = files->open (files, file_of_index (inspection, index), error);
      inspection->interrupted |= !files->is_unchanged (files, file_of_index (inspection, index));
    }
  *out = index->file != NULL ? (ByteRange){ *source, 0, index->local_size }
                             : (ByteRange){ *source, index->offset + PACKED_MARKER_SIZE,
                                            index->local_size - PACKED_MARKER_SIZE };
  return *source != NULL;
}

static void
handle_failure (Inspection *inspection, const IndexMetadata *index, const GError *error)
{
  SegmentFiles *files = inspection->observation->files;
  const FileEntry *file = file_of_index (inspection, &index->fields);
  inspection->interrupted |= g_error_matches (error, SEGSTAT_ERROR, SEGSTAT_ERROR_CANCELLED)
                             || !files->is_unchanged (files, file);

  /* A format that this release does not know is no fault of the segment. The size stays unknown. */
  bool is_fault = g_error_matches (error, SEGSTAT_ERROR, SEGSTAT_ERROR_MALFORMED)
                  || error->domain == G_FILE_ERROR;
  if (inspection->interrupted || !is_fault
      || problem_array_has_cause (inspection->problems, CAUSE_INDEX_DATA))
    return;
  g_autoptr (GError) named = g_error_copy (error);
  g_prefix_error (&named, "%s of %s: ", index->id, index->column->name);
  Problem *problem = problem_of_file (&inspection->observation->info, files, file, named);
  problem->cause = CAUSE_INDEX_DATA;
  g_ptr_array_add (inspection->problems, problem);
}

bool
inspect_markers (Observation *observation)
{
  g_auto (Inspection) inspection = { observation, observation->problems, NULL, false };
  const GPtrArray *indexes = observation->metadata->indexes;
  for (guint i = 0; i < indexes->len && !inspection.interrupted; i++)
    {
      IndexMetadata *index = indexes->pdata[i];
      if (index->fields.local_size == UNKNOWN || index->fields.file != NULL)
        continue;

      g_autoptr (GError) error = NULL;
      char marker[PACKED_MARKER_SIZE];
      ByteRange range;
      if (open_index (&inspection, &index->fields, NULL, &range, &error)
          && range.source->read (range.source, index->fields.offset, marker, sizeof marker, &error)
          && memcmp (marker, PACKED_MARKER, sizeof marker) != 0)
        {
          if (completeness_check_punched (observation, index, range.source))
            observation->info.has_zeroed_entries = true;
          else
            fail (&error, SEGSTAT_ERROR_MALFORMED, "it does not start with Pinot's marker");
        }
      if (error != NULL)
        handle_failure (&inspection, index, error);
    }
  return !inspection.interrupted;
}

/* Returns NULL unless all of the index is here. */
static const IndexMetadata *
find_local_index (const Inspection *inspection, const SegmentStats *stats,
                  const ColumnStats *column, const char *id)
{
  const Metadata *metadata = inspection->observation->metadata;
  const IndexStats *known = segment_stats_column_index (stats, column, id);
  if (known == NULL || known->provenance != PROVENANCE_MEASURED)
    return NULL;
  const IndexMetadata *index = metadata_find_column (metadata, column->name)->indexes;
  while (index->id != id)
    index = index->next;
  return index->fields.fragment ? NULL : index;
}

static bool
read_values (Inspection *inspection, const IndexMetadata *forward, const IndexMetadata *dictionary,
             Values *values, GError **error)
{
  const ValueLayout *layout = &forward->column->fields.layout;
  if (layout->dictionary_encoded && (values->size != UNKNOWN || dictionary == NULL))
    return true;

  g_autoptr (ByteSource) forward_file = NULL;
  g_autoptr (ByteSource) dictionary_file = NULL;
  ByteRange ids, entries;
  if (!open_index (inspection, &forward->fields, &forward_file, &ids, error)
      || !(layout->dictionary_encoded
               ? open_index (inspection, &dictionary->fields, &dictionary_file, &entries, error)
               : raw_index_read_codec (layout, &ids, &values->codec, error)))
    return false;
  /* An older release rewrites an index and leaves its keys. The size of multi-value rows includes
   * their framing, which the new format may change. */
  if (!layout->single_value && values->codec != forward->column->fields.key_codec
      && forward->column->fields.key_codec != CODEC_LZ4_LENGTH_PREFIXED
      && forward->column->fields.key_codec != CODEC_UNKNOWN
      && values->provenance == PROVENANCE_RECORDED)
    *values = (Values){ UNKNOWN, PROVENANCE_UNKNOWN, values->codec };
  if (values->size != UNKNOWN || inspection->interrupted)
    return true;

  gint64 size;
  if (!value_size_measure (layout, &ids, layout->dictionary_encoded ? &entries : NULL, &size,
                           error))
    return false;
  if (size > SIZE_LIMIT)
    return fail (error, SEGSTAT_ERROR_MALFORMED, "its values would be larger than 1 PiB");
  values->size = size;
  values->provenance = PROVENANCE_MEASURED;
  return true;
}

bool
inspect_values (const Observation *observation, SegmentStats *stats, bool only_missing)
{
  g_auto (Inspection) inspection = { observation, stats->problems, NULL, false };
  segment_stats_derive (stats);
  for (guint i = 0; i < stats->columns->len && !inspection.interrupted; i++)
    {
      ColumnStats *column = segment_stats_column (stats, i);
      Values values = column->known;
      bool is_known = values.size != UNKNOWN && values.codec != CODEC_UNKNOWN;
      if (!column->listed || (is_known && (only_missing || column->dictionary_encoded)))
        continue;

      g_autoptr (GError) error = NULL;
      const IndexMetadata *forward =
          find_local_index (&inspection, stats, column, ID_FORWARD_INDEX);
      if (forward != NULL
          && !read_values (&inspection, forward,
                           find_local_index (&inspection, stats, column, ID_DICTIONARY), &values,
                           &error))
        handle_failure (&inspection, forward, error);
      if (!inspection.interrupted)
        column->known = values;
    }
  return !inspection.interrupted;
}
