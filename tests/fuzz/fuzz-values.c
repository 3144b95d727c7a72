/* An input is a type byte, a byte of flags, seven big-endian 32-bit numbers, a dictionary and a
 * forward index. The enums give the order. A negative number means unknown. */
#include "fuzz.h"

#include "base/error.h"
#include "base/size.h"
#include "column/value-size.h"
#include "memory-source.h"

enum
{
  SINGLE_VALUE = 1 << 0,
  SORTED = 1 << 1,
  DICTIONARY_ENCODED = 1 << 2,
  PERCENT_PADDING = 1 << 3,
};

enum
{
  ROWS,
  ENTRIES,
  CARDINALITY,
  BITS_PER_ID,
  LONGEST,
  SHORTEST,
  DICTIONARY_LENGTH,
  N_NUMBERS
};

#define HEADER_SIZE (2 + 4 * N_NUMBERS)

static gint64
number (const uint8_t *data, size_t which)
{
  gint32 value;
  memcpy (&value, data + 2 + 4 * which, sizeof value);
  return MAX (GINT32_FROM_BE (value), UNKNOWN);
}

static void
assert_expected_error (const GError *error)
{
  g_assert_true (g_error_matches (error, SEGSTAT_ERROR, SEGSTAT_ERROR_MALFORMED)
                 || g_error_matches (error, SEGSTAT_ERROR, SEGSTAT_ERROR_UNSUPPORTED)
                 || g_error_matches (error, SEGSTAT_ERROR, SEGSTAT_ERROR_LIMIT));
}

int
LLVMFuzzerTestOneInput (const uint8_t *data, size_t size)
{
  if (size < HEADER_SIZE)
    return 0;

  const ValueLayout layout = {
    .rows = number (data, ROWS),
    .entries = number (data, ENTRIES),
    .cardinality = number (data, CARDINALITY),
    .bits_per_id = number (data, BITS_PER_ID),
    .longest = number (data, LONGEST),
    .shortest = number (data, SHORTEST),
    .type = data[0] % (STORED_MAP + 1),
    .single_value = data[1] & SINGLE_VALUE,
    .sorted = data[1] & SORTED,
    .dictionary_encoded = data[1] & DICTIONARY_ENCODED,
    .percent_padding = data[1] & PERCENT_PADDING,
  };

  /* Each index has a source of its own, so that a read outside either is caught. */
  gint64 stated_length = number (data, DICTIONARY_LENGTH);
  gsize split = HEADER_SIZE + MIN ((gsize)size_or_zero (stated_length), size - HEADER_SIZE);
  MemorySource sources[2];
  ByteRange dictionary = memory_source_init (&sources[0], data + HEADER_SIZE, split - HEADER_SIZE);
  ByteRange forward = memory_source_init (&sources[1], data + split, size - split);

  g_autoptr (GError) error = NULL;
  gint64 value_size = UNKNOWN;
  if (value_size_measure (&layout, &forward, stated_length == UNKNOWN ? NULL : &dictionary,
                          &value_size, &error))
    g_assert_true (error == NULL && value_size >= 0 && value_size <= SIZE_LIMIT);
  else
    assert_expected_error (error);

  g_clear_error (&error);
  Codec codec = CODEC_UNKNOWN;
  if (raw_index_read_codec (&layout, &forward, &codec, &error))
    g_assert_true (error == NULL && codec_name (codec) != NULL);
  else
    assert_expected_error (error);
  return 0;
}
