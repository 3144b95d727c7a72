#include "value-checks.h"

#include "memory-source.h"

/* Headers and tables are at the start, and size fields at the end. */
#define EDGE_SIZE 64

gint64
measure_bytes (const ValueLayout *layout, const GByteArray *forward, const GByteArray *dictionary,
               GError **error)
{
  MemorySource sources[2];
  ByteRange forward_range = memory_source_init (&sources[0], forward->data, forward->len);
  ByteRange dictionary_range;
  if (dictionary != NULL)
    dictionary_range = memory_source_init (&sources[1], dictionary->data, dictionary->len);

  gint64 size = UNKNOWN;
  bool measured = value_size_measure (layout, &forward_range,
                                      dictionary != NULL ? &dictionary_range : NULL, &size, error);
  g_assert_cmpint (measured, ==, size >= 0);
  return size;
}

Codec
codec_of_bytes (const ValueLayout *layout, const GByteArray *forward)
{
  MemorySource memory;
  ByteRange range = memory_source_init (&memory, forward->data, forward->len);
  Codec codec = CODEC_UNKNOWN;
  raw_index_read_codec (layout, &range, &codec, NULL);
  return codec;
}

static gint64
measure_checked (const ValueLayout *layout, const GByteArray *forward, const GByteArray *dictionary)
{
  g_autoptr (GError) error = NULL;
  gint64 size = measure_bytes (layout, forward, dictionary, &error);
  g_assert_true (size == UNKNOWN ? error != NULL && error->domain == SEGSTAT_ERROR : error == NULL);
  g_assert_cmpint (codec_of_bytes (layout, forward), <, N_CODECS);
  return size;
}

static guint
pick_position (GRand *random, guint length)
{
  guint near_edge = g_rand_int_range (random, 0, MIN (length, EDGE_SIZE));
  const guint choices[] = { near_edge, length - 1 - near_edge,
                            g_rand_int_range (random, 0, length) };
  return choices[g_rand_int_range (random, 0, G_N_ELEMENTS (choices))];
}

void
assert_survives_damage (const ValueLayout *layout, GByteArray *forward, GByteArray *dictionary,
                        int rounds, bool detects_truncation)
{
  gint64 true_size = measure_checked (layout, forward, dictionary);
  g_autoptr (GRand) random = g_rand_new_with_seed (forward->len);
  for (int round = 0; round < rounds; round++)
    {
      GByteArray *damaged = dictionary != NULL && round % 2 == 1 ? dictionary : forward;
      guint length = damaged->len;

      damaged->len = pick_position (random, length);
      gint64 size = measure_checked (layout, forward, dictionary);
      damaged->len = length;
      if (detects_truncation && size != UNKNOWN)
        g_assert_cmpint (size, ==, true_size);

      g_autofree guint8 *original = g_memdup2 (damaged->data, length);
      for (int changes = g_rand_int_range (random, 1, 4); changes > 0; changes--)
        {
          const guint8 values[] = { 0, 0x7F, 0x80, 0xFF, g_rand_int (random), g_rand_int (random) };
          guint position = pick_position (random, length);
          damaged->data[position] = values[g_rand_int_range (random, 0, G_N_ELEMENTS (values))];
        }
      measure_checked (layout, forward, dictionary);
      memcpy (damaged->data, original, length);
    }
}
