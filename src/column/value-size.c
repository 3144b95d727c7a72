#include "column/value-size.h"

#include "base/error.h"
#include "base/size.h"
#include "clp.h"
#include "dictionary.h"
#include "encoded-index.h"
#include "raw-index.h"

#define UUID_SIZE 16

static gint64
count_values (const ValueLayout *layout)
{
  return layout->single_value ? layout->rows : layout->entries;
}

/* Returns the length of every value if the metadata shows that all are equal, otherwise UNKNOWN. */
static gint64
common_length (const ValueLayout *layout)
{
  if (layout->type == STORED_UUID)
    return UUID_SIZE;
  if (stored_type_width (layout->type) != 0)
    return stored_type_width (layout->type);
  if (!layout->dictionary_encoded || layout->type == STORED_UNKNOWN || layout->type == STORED_MAP)
    return UNKNOWN;

  bool percent_padded = layout->percent_padding && layout->type == STORED_STRING;
  if (layout->shortest == layout->longest || (layout->cardinality == 1 && !percent_padded))
    return layout->longest;
  return UNKNOWN;
}

gint64
value_size_from_metadata (const ValueLayout *layout)
{
  if (layout->rows == 0)
    return 0;

  /* The size of a raw multi-value column includes a count for each row. Also, its metadata may have
   * the wrong number of entries. */
  if (!layout->single_value && !layout->dictionary_encoded)
    return UNKNOWN;

  gint64 values = count_values (layout);
  gint64 length = common_length (layout);
  if (values == UNKNOWN || length == UNKNOWN || values * length > SIZE_LIMIT)
    return UNKNOWN;
  return values * length;
}

static bool
prefix_error (GError **error, const char *index)
{
  g_prefix_error (error, "%s: ", index);
  return false;
}

static bool
check_type (const ValueLayout *layout, GError **error)
{
  if (layout->type == STORED_UNKNOWN || (layout->type == STORED_MAP && layout->dictionary_encoded))
    return fail (error, SEGSTAT_ERROR_UNSUPPORTED, "the layout of its data type is unknown");
  return true;
}

static bool
measure_encoded (const ValueLayout *layout, const ByteRange *forward, const ByteRange *dictionary,
                 guint64 *out_size, GError **error)
{
  if (count_values (layout) == UNKNOWN)
    return fail (error, SEGSTAT_ERROR_MALFORMED, "the metadata lacks totalNumberOfEntries");
  if (dictionary == NULL)
    return fail (error, SEGSTAT_ERROR_UNSUPPORTED, "there is no dictionary to read");

  g_auto (LengthTable) lengths = { 0 };
  if (!dictionary_read_lengths (layout, dictionary, &lengths, error))
    return prefix_error (error, "dictionary");
  if (length_table_is_uniform (&lengths))
    {
      *out_size = count_values (layout) * length_table_get (&lengths, 0);
      return true;
    }
  return encoded_index_measure (layout, forward, &lengths, out_size, error)
         || prefix_error (error, "forward index");
}

static bool
measure_raw (guint32 rows, const ByteRange *forward, guint64 *out_size, GError **error)
{
  ClpHeader clp;
  if (!clp_read_header (forward, &clp, error))
    return false;
  if (clp.format == CLP_V1 || clp.format == CLP_V2_ENCODED)
    return clp_measure (&clp, rows, out_size, error);
  return raw_index_measure (clp.format == CLP_V2_PLAIN ? &clp.parts[0] : forward, rows, out_size,
                            error);
}

bool
value_size_measure (const ValueLayout *layout, const ByteRange *forward,
                    const ByteRange *dictionary, gint64 *out_size, GError **error)
{
  gint64 stated = value_size_from_metadata (layout);
  if (stated != UNKNOWN)
    {
      *out_size = stated;
      return true;
    }
  if (!check_type (layout, error))
    return false;
  if (layout->rows == UNKNOWN)
    return fail (error, SEGSTAT_ERROR_MALFORMED, "the metadata lacks segment.total.docs");

  guint64 size = 0;
  if (layout->dictionary_encoded)
    {
      if (!measure_encoded (layout, forward, dictionary, &size, error))
        return false;
    }
  else if (!measure_raw (layout->rows, forward, &size, error))
    return prefix_error (error, "forward index");

  if (size > SIZE_LIMIT)
    return fail (error, SEGSTAT_ERROR_LIMIT, "its values make more than 1 PiB");
  *out_size = size;
  return true;
}

static bool
read_stored_codec (const ValueLayout *layout, const ByteRange *forward, Codec *out_codec,
                   GError **error)
{
  ClpHeader clp;
  if (!clp_read_header (forward, &clp, error))
    return false;

  guint width = layout->single_value ? stored_type_width (layout->type) : 0;
  switch (clp.format)
    {
    case CLP_NONE:
      break;
    case CLP_V1:
      *out_codec = CODEC_PASS_THROUGH;
      return true;
    case CLP_V2_ENCODED:
      forward = &clp.parts[CLP_PART_TEMPLATE_IDS];
      width = 4;
      break;
    case CLP_V2_PLAIN:
      forward = &clp.parts[0];
      width = 0;
      break;
    }

  RawIndex index;
  if (!raw_index_open (&index, forward, width, layout->rows, error))
    return false;
  *out_codec = index.codec;
  return true;
}

bool
raw_index_read_codec (const ValueLayout *layout, const ByteRange *forward, Codec *out_codec,
                      GError **error)
{
  Codec codec;
  if (!check_type (layout, error))
    return false;
  if (!read_stored_codec (layout, forward, &codec, error))
    return prefix_error (error, "forward index");

  /* Pinot records the configured codec, and LZ4_LENGTH_PREFIXED is always configured as LZ4. */
  *out_codec = codec == CODEC_LZ4_LENGTH_PREFIXED ? CODEC_LZ4 : codec;
  return true;
}
