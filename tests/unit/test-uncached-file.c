#include "../../src/scan/uncached-file.h"
#include "base/error.h"
#include "base/fd.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#define SMALL 50001
#define LARGE ((12 << 20) + 123)
#define PIECE 70001
#define NOBODY 65534

typedef struct
{
  char *path;
  int fd;
  gsize size;
  guint8 *contents;

  guint kernel_reads;
  gsize kernel_bytes;
  bool cancelled;
} Fixture;

/* While this is set, the two functions below make any filesystem one that refuses O_DIRECT. */
static bool refuse_direct;

int
fcntl (int fd, int command, ...) /* NOLINT(readability-inconsistent-declaration-parameter-name) */
{
  va_list arguments;
  va_start (arguments, command);
  long argument = va_arg (arguments, long);
  va_end (arguments);
  if (!refuse_direct || command != F_SETFL || !(argument & O_DIRECT))
    return syscall (SYS_fcntl, fd, command, argument);
  errno = EINVAL;
  return -1;
}

int /* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name) */
statx (int fd, const char *path, int flags, unsigned int mask, struct statx *status)
{
  return syscall (SYS_statx, fd, path, flags, refuse_direct ? mask & ~STATX_DIOALIGN : mask,
                  status);
}

/* Makes a file with nothing cached, in /var/tmp because /tmp may be memory. */
static void
set_up (Fixture *fixture, gconstpointer size)
{
  fixture->size = GPOINTER_TO_SIZE (size);
  fixture->contents = g_malloc (fixture->size);
  for (gsize i = 0; i < fixture->size; i++)
    fixture->contents[i] = i * 2654435761u >> 24;

  fixture->path = g_build_filename (g_getenv ("TMPDIR") ?: "/var/tmp", "segstat-XXXXXX", NULL);
  fixture->fd = g_mkstemp (fixture->path);
  g_assert_no_errno (fixture->fd);
  g_assert_cmpint (write (fixture->fd, fixture->contents, fixture->size), ==, fixture->size);
  g_assert_no_errno (fsync (fixture->fd));
  posix_fadvise (fixture->fd, 0, 0, POSIX_FADV_DONTNEED);
}

static void
set_up_without_direct (Fixture *fixture, gconstpointer size)
{
  set_up (fixture, size);
  refuse_direct = true;
}

static void
tear_down (Fixture *fixture, G_GNUC_UNUSED gconstpointer size)
{
  refuse_direct = false;
  unlink (fixture->path);
  close (fixture->fd);
  g_free (fixture->path);
  g_free (fixture->contents);
}

static bool
count_read (gsize length, gpointer user_data)
{
  Fixture *fixture = user_data;
  fixture->kernel_reads++;
  fixture->kernel_bytes += length;
  return !fixture->cancelled;
}

static ByteSource *
open_file (Fixture *fixture)
{
  g_autoptr (GError) error = NULL;
  ByteSource *file = uncached_file_new (fd_open_foreign (AT_FDCWD, fixture->path, 0), fixture->path,
                                        count_read, fixture, &error);
  g_assert_no_error (error);
  return file;
}

/* If the read succeeds, its bytes must be right. */
static void
try_read (const Fixture *fixture, ByteSource *file, guint64 offset, gsize length, GError **error)
{
  g_autofree guint8 *buffer = g_malloc (length);
  if (file->read (file, offset, buffer, length, error))
    g_assert_cmpmem (buffer, length, fixture->contents + offset, length);
}

/* Reads @length bytes every @step. */
static void
read_through (Fixture *fixture, gsize length, gsize step)
{
  g_autoptr (ByteSource) file = open_file (fixture);
  g_autoptr (GError) error = NULL;
  for (gsize offset = 0; offset < fixture->size; offset += step)
    {
      try_read (fixture, file, offset, MIN (length, fixture->size - offset), &error);
      g_assert_no_error (error);
    }
}

/* Returns a '1' for each cached page, and a '0' for each other page. */
static char *
cached_pages (const Fixture *fixture)
{
  gsize pages = (fixture->size + getpagesize () - 1) / getpagesize ();
  char *resident = g_malloc0 (pages + 1);
  void *map = mmap (NULL, fixture->size, PROT_READ, MAP_SHARED, fixture->fd, 0);
  g_assert_no_errno (mincore (map, fixture->size, (guint8 *)resident));
  munmap (map, fixture->size);
  for (gsize i = 0; i < pages; i++)
    resident[i] = '0' + (resident[i] & 1);
  return resident;
}

static bool
skip_if_always_cached (const Fixture *fixture)
{
  g_autofree char *pages = cached_pages (fixture);
  bool cached = strchr (pages, '1') != NULL;
  if (cached)
    g_test_skip ("this filesystem keeps its files in the page cache");
  return cached;
}

/* Reads the file in the ordinary way, which leaves Linux's readahead marks on some pages. */
static void
warm (const Fixture *fixture, gsize length)
{
  for (gsize offset = 0; offset < length; offset += 4096)
    {
      char page[4096];
      g_assert_cmpint (pread (fixture->fd, page, sizeof page, offset), >, 0);
    }
}

/* Pages count as cached only once readahead has filled them. */
static char *
settled_pages (const Fixture *fixture)
{
  for (;;)
    {
      g_autofree char *before = cached_pages (fixture);
      g_usleep (50 * G_TIME_SPAN_MILLISECOND);
      g_autofree char *after = cached_pages (fixture);
      if (g_str_equal (before, after))
        return g_steal_pointer (&after);
    }
}

static void
assert_reading_leaves_cache_alone (Fixture *fixture)
{
  g_autofree char *before = settled_pages (fixture);
  read_through (fixture, 8, PIECE);
  read_through (fixture, PIECE, PIECE);
  g_autofree char *after = settled_pages (fixture);
  g_assert_cmpstr (after, ==, before);
}

static guint64
bytes_read_from_disk (void)
{
  g_autofree char *text = NULL;
  if (!g_file_get_contents ("/proc/self/io", &text, NULL, NULL))
    return 0;
  return g_ascii_strtoull (strstr (text, "read_bytes:") + strlen ("read_bytes:"), NULL, 10);
}

static void
test_cold_stays_cold (Fixture *fixture, G_GNUC_UNUSED gconstpointer size)
{
  if (!skip_if_always_cached (fixture))
    assert_reading_leaves_cache_alone (fixture);
}

static void
test_warm_stays_warm (Fixture *fixture, G_GNUC_UNUSED gconstpointer size)
{
  warm (fixture, fixture->size);
  assert_reading_leaves_cache_alone (fixture);

  guint64 before = bytes_read_from_disk ();
  read_through (fixture, PIECE, PIECE);
  g_assert_cmpuint (bytes_read_from_disk (), ==, before);
}

static void
test_half_warm_stays_half_warm (Fixture *fixture, G_GNUC_UNUSED gconstpointer size)
{
  if (skip_if_always_cached (fixture))
    return;

  /* Readahead would take in the whole of a small file. */
  if (fixture->size == SMALL)
    posix_fadvise (fixture->fd, 0, 0, POSIX_FADV_RANDOM);
  warm (fixture, fixture->size / 12);
  g_autofree char *pages = settled_pages (fixture);
  g_assert_nonnull (strstr (pages, "10"));
  assert_reading_leaves_cache_alone (fixture);
}

/* For another user, mincore() says that every page is cached. */
static void
test_cold_stays_cold_for_another_user (Fixture *fixture, G_GNUC_UNUSED gconstpointer size)
{
  if (skip_if_always_cached (fixture))
    return;
  g_assert_no_errno (fchmod (fixture->fd, 0644));
  pid_t child = fork ();
  if (child == 0)
    {
      if (setuid (NOBODY) != 0 || access (fixture->path, R_OK) != 0)
        _exit (1);
      read_through (fixture, PIECE, PIECE);
      _exit (0);
    }

  int status;
  g_assert_no_errno (waitpid (child, &status, 0));
  g_assert_true (WIFEXITED (status));
  if (WEXITSTATUS (status) != 0)
    g_test_skip ("cannot read the file as another user");
  g_autofree char *pages = settled_pages (fixture);
  g_assert_null (strchr (pages, '1'));
}

static void
test_small_file_is_read_once (Fixture *fixture, G_GNUC_UNUSED gconstpointer size)
{
  read_through (fixture, 8, 300);
  g_assert_cmpuint (fixture->kernel_reads, ==, 1);
  g_assert_cmpuint (fixture->kernel_bytes, ==, SMALL);
}

static void
test_scattered_reads_cost_a_page_each (Fixture *fixture, G_GNUC_UNUSED gconstpointer size)
{
  read_through (fixture, 8, 1 << 18);
  g_assert_cmpuint (fixture->kernel_reads, ==, 49);
  g_assert_cmpuint (fixture->kernel_bytes, <=, 49 * getpagesize ());
}

static void
test_close_reads_are_shared (Fixture *fixture, G_GNUC_UNUSED gconstpointer size)
{
  read_through (fixture, 8, 5000);
  g_assert_cmpuint (fixture->kernel_reads, <, 60);
  g_assert_cmpuint (fixture->kernel_bytes, <=, LARGE);
}

static void
test_callback_is_told_every_byte (Fixture *fixture, G_GNUC_UNUSED gconstpointer size)
{
  read_through (fixture, PIECE, PIECE);
  g_assert_cmpuint (fixture->kernel_bytes, ==, LARGE);
}

static void
test_any_order (Fixture *fixture, G_GNUC_UNUSED gconstpointer size)
{
  g_autoptr (ByteSource) file = open_file (fixture);
  g_autoptr (GRand) random = g_rand_new_with_seed (1);
  g_autoptr (GError) error = NULL;
  for (int i = 0; i < 200; i++)
    {
      gsize offset = g_rand_int_range (random, 0, fixture->size);
      gsize length = g_rand_int_range (random, 0, 1 << i % 21);
      try_read (fixture, file, offset, MIN (length, fixture->size - offset), &error);
      g_assert_no_error (error);
    }

  try_read (fixture, file, fixture->size - 7, 8, &error);
  g_assert_error (error, G_FILE_ERROR, G_FILE_ERROR_IO);
  g_clear_error (&error);
  try_read (fixture, file, G_MAXUINT64, 8, &error);
  g_assert_error (error, G_FILE_ERROR, G_FILE_ERROR_IO);
}

static void
test_callback_cancels (Fixture *fixture, G_GNUC_UNUSED gconstpointer size)
{
  g_autoptr (ByteSource) file = open_file (fixture);
  g_autoptr (GError) error = NULL;
  fixture->cancelled = true;
  try_read (fixture, file, 0, 8, &error);
  g_assert_error (error, SEGSTAT_ERROR, SEGSTAT_ERROR_CANCELLED);
}

static void
test_shrinking (Fixture *fixture, G_GNUC_UNUSED gconstpointer size)
{
  for (int round = 1; round <= 2; round++)
    {
      gsize kept = fixture->size >> round;
      g_autoptr (ByteSource) file = open_file (fixture);
      g_assert_no_errno (ftruncate (fixture->fd, kept));
      if (round == 2)
        warm (fixture, kept);

      const gsize lost[] = { kept - 7, kept, kept + 9000 };
      for (gsize i = 0; i < G_N_ELEMENTS (lost); i++)
        {
          g_autoptr (GError) error = NULL;
          try_read (fixture, file, lost[i], 8, &error);
          g_assert_error (error, G_FILE_ERROR, G_FILE_ERROR_IO);
        }
      g_autoptr (GError) error = NULL;
      try_read (fixture, file, 0, kept, &error);
      g_assert_no_error (error);
    }
}

static void
test_only_regular_files (Fixture *fixture, G_GNUC_UNUSED gconstpointer size)
{
  g_autoptr (GError) error = NULL;
  g_assert_no_errno (unlink (fixture->path));
  g_assert_null (uncached_file_new (fd_open_foreign (AT_FDCWD, fixture->path, 0), fixture->path,
                                    NULL, NULL, &error));
  g_assert_error (error, G_FILE_ERROR, G_FILE_ERROR_NOENT);

  g_assert_no_errno (mkfifo (fixture->path, 0600));
  const char *const paths[] = { fixture->path, ".", "/dev/null" };
  for (gsize i = 0; i < G_N_ELEMENTS (paths); i++)
    {
      g_clear_error (&error);
      g_assert_null (uncached_file_new (fd_open_foreign (AT_FDCWD, paths[i], 0), paths[i], NULL,
                                        NULL, &error));
      g_assert_error (error, SEGSTAT_ERROR, SEGSTAT_ERROR_MALFORMED);
    }
}

static void
add (const char *name, gsize size, void (*test) (Fixture *, gconstpointer))
{
  g_autofree char *path =
      g_strdup_printf ("/uncached-file/%s/%s", size == SMALL ? "small" : "large", name);
  g_test_add (path, Fixture, GSIZE_TO_POINTER (size), set_up, test, tear_down);
}

static void
add_with_and_without_direct (const char *name, gsize size, void (*test) (Fixture *, gconstpointer))
{
  g_autofree char *path = g_strdup_printf ("/uncached-file/%s-without-direct/%s",
                                           size == SMALL ? "small" : "large", name);
  add (name, size, test);
  g_test_add (path, Fixture, GSIZE_TO_POINTER (size), set_up_without_direct, test, tear_down);
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  static const gsize sizes[] = { SMALL, LARGE };
  for (gsize i = 0; i < G_N_ELEMENTS (sizes); i++)
    {
      add_with_and_without_direct ("cold-stays-cold", sizes[i], test_cold_stays_cold);
      add_with_and_without_direct ("warm-stays-warm", sizes[i], test_warm_stays_warm);
      add_with_and_without_direct ("half-warm-stays-half-warm", sizes[i],
                                   test_half_warm_stays_half_warm);
      add ("cold-stays-cold-for-another-user", sizes[i], test_cold_stays_cold_for_another_user);
      add_with_and_without_direct ("any-order", sizes[i], test_any_order);
      add_with_and_without_direct ("shrinking", sizes[i], test_shrinking);
    }
  add ("is-read-once", SMALL, test_small_file_is_read_once);
  add ("callback-cancels", SMALL, test_callback_cancels);
  add ("only-regular-files", SMALL, test_only_regular_files);
  add ("scattered-reads-cost-a-page-each", LARGE, test_scattered_reads_cost_a_page_each);
  add ("close-reads-are-shared", LARGE, test_close_reads_are_shared);
  add ("callback-is-told-every-byte", LARGE, test_callback_is_told_every_byte);
  return g_test_run ();
}
