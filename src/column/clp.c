#include "clp.h"

#include "base/error.h"
#include "base/size.h"
#include "chunk-rows.h"
#include "clp-templates.h"
#include "dictionary.h"
#include "packed-ids.h"

#define MAGIC "CLP.v"
#define ENCODED_LENGTHS_START 22
#define PLAIN_LENGTH_START 14

/* The readers for all parts of the index. They advance together, one row at a time. */
typedef struct
{
  ClpFormat format;
  ClpTemplates templates;
  LengthTable variables;
  ChunkRows encoded_variables;

  struct
  {
    IdReader template_ids, variable_ids, row_starts;
  } v1;
  struct
  {
    ChunkRows template_ids, variable_ids;
  } v2;
} Messages;

/* The parts follow the list of their lengths. */
static bool
find_parts (const ByteRange *index, const guint8 *header, gsize lengths_start, gsize count,
            ByteRange *parts, GError **error)
{
  guint64 position = lengths_start + 4 * count;
  for (gsize i = 0; i < count; i++)
    {
      if (!range_slice (index, position, load_be32 (header + lengths_start + 4 * i), &parts[i],
                        error))
        return false;
      position += parts[i].length;
    }
  if (position != index->length)
    return fail (error, SEGSTAT_ERROR_MALFORMED, "it does not end with its last CLP part");
  return true;
}

bool
clp_read_header (const ByteRange *index, ClpHeader *out_header, GError **error)
{
  guint8 header[ENCODED_LENGTHS_START + 4 * N_CLP_PARTS];
  *out_header = (ClpHeader){ .format = CLP_NONE };
  if (!range_read_head (index, header, sizeof header, error))
    return false;
  if (memcmp (header, MAGIC, strlen (MAGIC)) != 0)
    return true;

  guint32 version = load_be32 (header + 6);
  guint32 mode = load_be32 (header + 10);
  if (header[5] == '1' && version == 1)
    *out_header = (ClpHeader){ .format = CLP_V1, .variable_ids = load_be32 (header + 10) };
  else if (header[5] == '2' && version == 2 && mode <= 1)
    out_header->format = mode == 1 ? CLP_V2_ENCODED : CLP_V2_PLAIN;
  else
    return fail (error, SEGSTAT_ERROR_UNSUPPORTED, "its CLP version or mode is unknown");

  if (out_header->format == CLP_V2_PLAIN)
    return find_parts (index, header, PLAIN_LENGTH_START, 1, out_header->parts, error);
  return find_parts (index, header, ENCODED_LENGTHS_START, N_CLP_PARTS, out_header->parts, error);
}

static void
messages_free (Messages *messages)
{
  clp_templates_clear (&messages->templates);
  length_table_clear (&messages->variables);
  chunk_rows_clear (&messages->encoded_variables);
  chunk_rows_clear (&messages->v2.template_ids);
  chunk_rows_clear (&messages->v2.variable_ids);
  g_free (messages);
}

G_DEFINE_AUTOPTR_CLEANUP_FUNC (Messages, messages_free)

static guint
bits_for_dictionary (guint32 count)
{
  return g_bit_storage (MAX (count, 1) - 1);
}

static bool
open_v1_ids (Messages *messages, const ClpHeader *header, guint32 rows, GError **error)
{
  const ByteRange *part = &header->parts[CLP_PART_TEMPLATE_IDS];
  PackedIds template_ids, variable_ids, row_starts;
  if (!packed_ids_init (&template_ids, part, 0, part->length, rows,
                        bits_for_dictionary (messages->templates.count), error)
      || !packed_ids_init_multi_value (
          &variable_ids, &row_starts, &header->parts[CLP_PART_VARIABLE_IDS], rows,
          header->variable_ids, bits_for_dictionary (messages->variables.count), error))
    return false;
  id_reader_init (&messages->v1.template_ids, &template_ids);
  id_reader_init (&messages->v1.variable_ids, &variable_ids);
  id_reader_init (&messages->v1.row_starts, &row_starts);
  return true;
}

static bool
messages_open (Messages *messages, const ClpHeader *header, guint32 rows, GError **error)
{
  const ByteRange *parts = header->parts;
  ByteRange values;
  messages->format = header->format;
  if (!clp_templates_read (&messages->templates, &parts[CLP_PART_TEMPLATES], error)
      || !dictionary_read_variable_length (&parts[CLP_PART_VARIABLES], &messages->variables,
                                           &values, error)
      || !chunk_rows_open (&messages->encoded_variables, &parts[CLP_PART_ENCODED_VARIABLES], 0,
                           rows, error))
    return false;
  if (header->format == CLP_V1)
    return open_v1_ids (messages, header, rows, error);
  return chunk_rows_open (&messages->v2.template_ids, &parts[CLP_PART_TEMPLATE_IDS], 4, rows, error)
         && chunk_rows_open (&messages->v2.variable_ids, &parts[CLP_PART_VARIABLE_IDS], 0, rows,
                             error);
}

static bool
fail_wrong_variables (GError **error)
{
  return fail (error, SEGSTAT_ERROR_MALFORMED, "a row's variables do not match its CLP template");
}

/* v1 cannot store an empty row, so it stores one dummy value instead. */
static guint32
count_stored (const Messages *messages, guint32 variables)
{
  return messages->format == CLP_V1 ? MAX (variables, 1) : variables;
}

/* Returns the next multi-value row, or NULL on failure. The row must have @count numbers of @width
 * bytes each. */
static const guint8 *
next_numbers (ChunkRows *reader, guint32 count, guint64 width, GError **error)
{
  gsize length;
  const guint8 *row = chunk_rows_next (reader, &length, error);
  if (row == NULL)
    return NULL;

  /* Format 4 starts each row with its count. */
  gsize prefix = reader->index.version == 4 ? 4 : 0;
  if (length != prefix + count * width || (prefix > 0 && load_be32 (row) != count))
    {
      fail_wrong_variables (error);
      return NULL;
    }
  return row + prefix;
}

static const ClpTemplate *
next_template (Messages *messages, GError **error)
{
  guint32 id;
  if (messages->format == CLP_V1)
    {
      if (!id_reader_next (&messages->v1.template_ids, &id, error))
        return NULL;
    }
  else
    {
      gsize length;
      const guint8 *row = chunk_rows_next (&messages->v2.template_ids, &length, error);
      if (row == NULL)
        return NULL;
      id = load_be32 (row);
    }

  if (id >= messages->templates.count)
    {
      fail_unknown_id (error, messages->templates.count);
      return NULL;
    }
  return &messages->templates.templates[id];
}

static bool
add_v1_dictionary_variables (Messages *messages, guint32 count, guint64 *sum, GError **error)
{
  guint32 stored = count_stored (messages, count);
  for (guint32 i = 0; i < stored; i++)
    {
      guint32 starts_row;
      if (!id_reader_next (&messages->v1.row_starts, &starts_row, error))
        return false;
      if (starts_row != (i == 0))
        return fail_wrong_variables (error);
    }

  guint64 filler = 0;
  return id_reader_add_lengths (&messages->v1.variable_ids, stored, &messages->variables,
                                count > 0 ? sum : &filler, error);
}

static bool
add_v2_dictionary_variables (Messages *messages, guint32 count, guint64 *sum, GError **error)
{
  const guint8 *ids = next_numbers (&messages->v2.variable_ids, count, 4, error);
  if (ids == NULL)
    return false;
  for (gsize i = 0; i < count; i++)
    {
      guint32 id = load_be32 (ids + 4 * i);
      if (id >= messages->variables.count)
        return fail_unknown_id (error, messages->variables.count);
      *sum += length_table_get (&messages->variables, id);
    }
  return true;
}

static bool
add_next_message (Messages *messages, guint64 *sum, GError **error)
{
  const ClpTemplate *template = next_template (messages, error);
  if (template == NULL)
    return false;
  if (template->is_failure && messages->format != CLP_V1)
    return fail (error, SEGSTAT_ERROR_UNSUPPORTED,
                 "CLP could not encode a message, and its length is lost");
  *sum += template->text_length;

  const guint8 *kinds = messages->templates.kinds + template->first_kind;
  const guint8 *variables = next_numbers (
      &messages->encoded_variables, count_stored (messages, template->encoded_variables), 8, error);
  if (variables == NULL)
    return false;
  for (gsize i = 0; i < template->encoded_variables; i++)
    *sum += clp_variable_length (kinds[i], load_be64 (variables + 8 * i));

  return messages->format == CLP_V1
             ? add_v1_dictionary_variables (messages, template->dictionary_variables, sum, error)
             : add_v2_dictionary_variables (messages, template->dictionary_variables, sum, error);
}

bool
clp_measure (const ClpHeader *header, guint32 rows, guint64 *out_size, GError **error)
{
  g_autoptr (Messages) messages = g_new0 (Messages, 1);
  if (!messages_open (messages, header, rows, error))
    return false;

  /* The caller refuses a size above the limit. Stopping there prevents an overflow. */
  *out_size = 0;
  for (guint32 row = 0; row < rows && *out_size <= SIZE_LIMIT; row++)
    if (!add_next_message (messages, out_size, error))
      return false;
  return true;
}
