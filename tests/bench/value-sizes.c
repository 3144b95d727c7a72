/* Measures value_size_measure() on one core, with generated indexes in memory.
 *
 * Each row has a name, segstat's result and the baseline's result, separated by tabs. The results
 * are seconds, from the best of several runs. In the rows named peak-kib/..., they are the peak
 * memory for a large and for a small index. An argument selects the rows whose names start with
 * it. */
#include "../../src/column/cursor.h"
#include "base/clock.h"
#include "index-builder.h"
#include "memory-source.h"

#include <lz4.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#define MIN_RUNS 3
#define SECONDS_PER_ROW 0.3
#define MIN_IDS (1 << 22)
#define MAX_DICTIONARY_BITS 24 /* wider ids use a dictionary of this size */
#define LONGEST_VALUE 60
#define LZ4_PLAIN_BYTES (32 << 20)
#define ROWS_PER_CHUNK 1000 /* Pinot's default */

typedef struct
{
  ValueLayout layout;
  GByteArray *forward;
  GByteArray *dictionary; /* without its values, which neither side reads */
  guint64 dictionary_length;
} Column;

static const char *wanted_prefix = "";

static guint64
measure_range (const Column *column, const ByteRange *forward)
{
  MemorySource memory;
  ByteRange dictionary = { 0 };
  if (column->dictionary != NULL)
    dictionary = memory_source_init (&memory, column->dictionary->data, column->dictionary->len);
  dictionary.length = column->dictionary_length;

  gint64 size = 0;
  g_autoptr (GError) error = NULL;
  value_size_measure (&column->layout, forward, &dictionary, &size, &error);
  g_assert_no_error (error);
  return size;
}

static guint64
measure_column (const Column *column)
{
  MemorySource memory;
  ByteRange forward = memory_source_init (&memory, column->forward->data, column->forward->len);
  return measure_range (column, &forward);
}

/* The baseline, which handles one id at a time. It reads the index in place, while segstat has to
 * copy it. */
__attribute__ ((noinline)) static guint64
plain_loop (const Column *column)
{
  guint64 cardinality = column->layout.cardinality;
  const guint8 *offsets = column->dictionary->data + 16;
  g_autofree guint32 *lengths = g_new (guint32, cardinality);
  for (gsize id = 0; id < cardinality; id++)
    lengths[id] = load_be32 (offsets + 4 * (id + 1)) - load_be32 (offsets + 4 * id);

  const guint8 *ids = column->forward->data;
  guint64 bits = column->layout.bits_per_id;
  guint64 mask = (G_GUINT64_CONSTANT (1) << bits) - 1;
  guint64 sum = 0;
  for (guint64 position = 0, end = column->layout.rows * bits; position < end; position += bits)
    {
      guint64 id = load_be64 (ids + position / 8) >> (64 - bits - position % 8) & mask;
      g_assert_true (id < cardinality);
      sum += lengths[id];
    }
  return sum;
}

/* Decompresses each chunk of a format 2 index. It reads the index in place and reuses one
 * buffer. */
static guint64
liblz4 (const Column *column)
{
  const guint8 *index = column->forward->data;
  gsize chunks = load_be32 (index + 4);
  int capacity = ROWS_PER_CHUNK * (4 + load_be32 (index + 12));
  g_autofree char *plain = g_malloc (capacity);

  guint64 sum = 0;
  for (gsize i = 0; i < chunks; i++)
    {
      guint32 start = load_be32 (index + 28 + 4 * i);
      guint32 end = i + 1 < chunks ? load_be32 (index + 32 + 4 * i) : column->forward->len;
      sum += LZ4_decompress_safe ((const char *)index + start, plain, end - start, capacity)
             - 4 * ROWS_PER_CHUNK;
    }
  return sum;
}

static double
cpu_seconds (void)
{
  return (double)clock_thread_ns () / SECOND_NS;
}

static void
compare (const char *name, const Column *column, guint64 (*baseline) (const Column *))
{
  double best_segstat = G_MAXDOUBLE, best_baseline = G_MAXDOUBLE;
  double deadline = cpu_seconds () + SECONDS_PER_ROW;
  for (int run = 0; run < MIN_RUNS || cpu_seconds () < deadline; run++)
    {
      double start = cpu_seconds ();
      guint64 size = measure_column (column);
      double middle = cpu_seconds ();
      guint64 baseline_size = baseline (column);
      double end = cpu_seconds ();

      g_assert_cmpuint (size, ==, baseline_size);
      best_segstat = MIN (best_segstat, middle - start);
      best_baseline = MIN (best_baseline, end - middle);
    }
  printf ("%s\t%.6f\t%.6f\n", name, best_segstat, best_baseline);
  fflush (stdout);
}

static void
column_clear (Column *column)
{
  g_clear_pointer (&column->forward, g_byte_array_unref);
  g_clear_pointer (&column->dictionary, g_byte_array_unref);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Column, column_clear)

/* GRand would take most of the benchmark's time. */
static guint32
random_below (guint32 limit)
{
  static guint64 state = 1;
  state = state * G_GUINT64_CONSTANT (6364136223846793005) + 1;
  return (state >> 32) * limit >> 32;
}

/* Ids are uniformly random, which is the worst case for the processor's caches. */
static Column
make_encoded_column (guint bits, gsize min_rows)
{
  guint32 cardinality = MAX (2, 3u << MIN (bits, MAX_DICTIONARY_BITS) >> 2);
  gsize rows = MAX (min_rows, cardinality);
  g_autofree guint32 *numbers = g_new (guint32, rows);

  Column column = { .layout = encoded_layout (rows, cardinality, bits, LONGEST_VALUE) };
  for (gsize id = 0; id < cardinality; id++)
    numbers[id] = id == 0 ? LONGEST_VALUE : 1 + random_below (LONGEST_VALUE - 1);
  column.dictionary = build_dictionary_offsets (numbers, cardinality);
  column.dictionary_length = load_be32 (column.dictionary->data + column.dictionary->len - 4);

  for (gsize row = 0; row < rows; row++)
    numbers[row] = random_below (cardinality);

  /* The plain loop loads 8 bytes at the last id too. */
  column.forward = g_byte_array_sized_new (rows * bits / 8 + 16);
  append_packed (column.forward, numbers, rows, bits);
  return column;
}

static void
write_repeated (GString *row)
{
  g_string_append_printf (row, "Mozilla/5.0 (X11; Linux x86_64) Gecko/20100101 Firefox/12%u.0",
                          random_below (4));
}

static void
write_log_line (GString *row)
{
  g_string_append_printf (row, "GET /api/v2/orders/%u?page=%u status=%u took %u ms on node-%u",
                          random_below (1000000), random_below (20), 200 + random_below (3),
                          random_below (1000), random_below (16));
}

static void
write_words (GString *row)
{
  for (int i = 0; i < 12; i++)
    g_string_append_printf (row, "%x ", random_below (random_below (5000) + 1) * 2654435761u >> 8);
}

static void
write_hex (GString *row)
{
  for (int i = 0; i < 16; i++)
    g_string_append_printf (row, "%04x", random_below (1 << 16));
}

static void
write_noise (GString *row)
{
  for (int i = 0; i < 200; i++)
    g_string_append_c (row, '!' + random_below (94));
}

static Column
make_lz4_column (void (*write_row) (GString *), gsize plain_bytes)
{
  g_autoptr (GPtrArray) rows = rows_new (NULL);
  g_autoptr (GString) row = g_string_new (NULL);
  for (gsize total = 0; total < plain_bytes; total += row->len)
    {
      write_row (g_string_truncate (row, 0));
      g_byte_array_append (rows_add (rows), (const guint8 *)row->str, row->len);
    }
  return (Column){ .layout = raw_layout (STORED_STRING, rows->len),
                   .forward = build_raw_by_count (2, ID_LZ4, rows, ROWS_PER_CHUNK, 0) };
}

/* An index of any size that uses almost no memory. It is a head followed by one repeated
 * pattern. */
typedef struct
{
  ByteSource source;
  const GByteArray *head;
  const GByteArray *pattern;
} RepeatingSource;

static bool
read_repeating (ByteSource *source, guint64 offset, void *buffer, gsize length,
                G_GNUC_UNUSED GError **error)
{
  const RepeatingSource *index = (const RepeatingSource *)source;
  for (gsize done = 0, piece; done < length; done += piece)
    {
      guint64 position = offset + done;
      const GByteArray *from = position < index->head->len ? index->head : index->pattern;
      if (from == index->pattern)
        position = (position - index->head->len) % from->len;
      piece = MIN (length - done, from->len - position);
      memcpy ((guint8 *)buffer + done, from->data + position, piece);
    }
  return true;
}

static void
measure_repeated_ids (guint64 index_bytes)
{
  g_auto (Column) column = make_encoded_column (8, 1 << 16);
  g_autoptr (GByteArray) head = g_byte_array_new ();
  RepeatingSource index = { { .read = read_repeating }, head, column.forward };
  column.layout.rows = index_bytes;
  measure_range (&column, &(ByteRange){ &index.source, 0, index_bytes });
}

static void
measure_repeated_chunks (guint64 index_bytes)
{
  g_auto (Column) column = make_lz4_column (write_noise, 200 * ROWS_PER_CHUNK);
  guint32 longest = load_be32 (column.forward->data + 12);
  g_byte_array_remove_range (column.forward, 0, 32);
  guint32 chunks = index_bytes / column.forward->len;
  column.layout.rows = chunks * ROWS_PER_CHUNK;

  g_autoptr (GByteArray) head = g_byte_array_new ();
  append_be32 (head, 2, chunks, ROWS_PER_CHUNK, longest, column.layout.rows, ID_LZ4, 28);
  for (guint32 i = 0; i < chunks; i++)
    append_be32 (head, 28 + 4 * chunks + i * column.forward->len);

  RepeatingSource index = { { .read = read_repeating }, head, column.forward };
  measure_range (&column,
                 &(ByteRange){ &index.source, 0, head->len + chunks * column.forward->len });
}

static long
peak_kib (void (*measure) (guint64), guint64 index_bytes)
{
  pid_t child = fork ();
  if (child == 0)
    {
      measure (index_bytes);
      _exit (0);
    }

  int status = -1;
  struct rusage usage;
  wait4 (child, &status, 0, &usage);
  g_assert_cmpint (status, ==, 0);
  return usage.ru_maxrss;
}

static void
compare_memory (const char *name, void (*measure) (guint64))
{
  if (g_str_has_prefix (name, wanted_prefix))
    printf ("%s\t%ld\t%ld\n", name, peak_kib (measure, 1 << 30), peak_kib (measure, 1 << 20));
}

int
main (int argc, char **argv)
{
  static const struct
  {
    const char *name;
    void (*write_row) (GString *);
  } texts[] = {
    { "lz4/repeated", write_repeated }, { "lz4/logs", write_log_line },
    { "lz4/words", write_words },       { "lz4/hex", write_hex },
    { "lz4/noise", write_noise },
  };
  if (argc > 1)
    wanted_prefix = argv[1];

  /* These run first, while this process is small, because a child inherits its parent's peak
   * memory. */
  compare_memory ("peak-kib/ids-1GiB-against-1MiB", measure_repeated_ids);
  compare_memory ("peak-kib/lz4-1GiB-against-1MiB", measure_repeated_chunks);

  for (guint bits = 1; bits <= 31; bits++)
    {
      g_autofree char *name = g_strdup_printf ("ids/%02u-bit", bits);
      if (!g_str_has_prefix (name, wanted_prefix))
        continue;
      g_auto (Column) column = make_encoded_column (bits, MIN_IDS);
      compare (name, &column, plain_loop);
    }

  for (gsize i = 0; i < G_N_ELEMENTS (texts); i++)
    if (g_str_has_prefix (texts[i].name, wanted_prefix))
      {
        g_auto (Column) column = make_lz4_column (texts[i].write_row, LZ4_PLAIN_BYTES);
        compare (texts[i].name, &column, liblz4);
      }
  return 0;
}
