/* A read goes through the page cache only if it cannot add pages to it. All others use O_DIRECT.
 *
 * It is not enough that the wanted pages are cached. Linux marks one page of each batch that it
 * reads ahead. Reading that page starts the next batch, even with POSIX_FADV_RANDOM or RWF_NOWAIT.
 * So the pages that follow must be cached too.
 *
 * Linux tells only a file's owner, or someone who may write it, which pages are cached. For anyone
 * else, every read is direct.
 *
 * Some filesystems refuse O_DIRECT, and some accept it but still use the cache (ext4 with
 * data=journal, compressed btrfs). So unless statx() confirms that direct reads work, the pages
 * that were absent before a read are dropped after it. A reader who cannot know which pages were
 * absent must leave them in the cache. */
#include "uncached-file.h"

#include "base/error.h"
#include "base/fd.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/uio.h>

/* Linux 6.5; older headers lack it. MIPS and Alpha number it otherwise, and answer ENOSYS. */
#ifndef SYS_cachestat
#define SYS_cachestat 451
#endif

#define MIN_PAGE_SIZE 4096
#define WINDOW_SIZE (256 << 10)

/* A file up to this size is read whole, at once. */
#define SMALL_FILE_SIZE (128 << 10)

/* Reads that are at most this far apart count as sequential, and the window then doubles. */
#define RUN_GAP (16 << 10)

/* This is more than any usual read_ahead_kb. */
#define READAHEAD_REACH (32 << 20)

typedef struct
{
  guint64 start, end;
} Span;

typedef struct
{
  ByteSource source;
  int fd;
  char *path;
  guint64 size; /* when it was opened */
  guint64 page_size;
  BeforeReadFunc before_read;
  gpointer user_data;

  guint8 *window;
  Span held;         /* what the window holds */
  guint64 run_size;  /* of the last read from the kernel */
  guint64 last_end;  /* of the caller's last read */
  Span cached_ahead; /* what earlier reads found to be cached */

  guint8 *map; /* only the kernel reads it; MAP_FAILED if mincore() is of no use */
  bool direct;
  bool direct_refused;
  bool direct_confirmed;
  bool readahead_off;
} UncachedFile;

static guint64
round_up (guint64 value, guint64 multiple)
{
  return (value + multiple - 1) / multiple * multiple;
}

static gsize
count_pages (const UncachedFile *file, Span span)
{
  return round_up (span.end - span.start, file->page_size) / file->page_size;
}

/* The map reaches well past the end of the file, to a page that cannot be cached. */
static gsize
map_size (const UncachedFile *file)
{
  return round_up (file->size, READAHEAD_REACH) + file->page_size;
}

static void
map_for_mincore (UncachedFile *file)
{
  file->map = mmap (NULL, map_size (file), PROT_READ, MAP_SHARED, file->fd, 0);
  if (file->map == MAP_FAILED)
    return;

  /* For a caller who is not allowed to know, mincore() says that every page is cached. */
  guint8 impossible = 1;
  mincore (file->map + map_size (file) - file->page_size, file->page_size, &impossible);
  if (impossible & 1)
    {
      munmap (file->map, map_size (file));
      file->map = MAP_FAILED;
    }
}

/* Sets @resident to 1 or 0 for each page of @span, which must fit the window. Returns false if the
 * kernel does not say which pages are cached. */
static bool
read_residency (UncachedFile *file, Span span, guint8 *resident)
{
  if (file->map == NULL)
    map_for_mincore (file);
  if (file->map == MAP_FAILED
      || mincore (file->map + span.start, span.end - span.start, resident) < 0)
    return false;
  for (gsize page = 0; page < count_pages (file, span); page++)
    resident[page] &= 1;
  return true;
}

static bool
is_cached (UncachedFile *file, Span span)
{
  if (span.start >= span.end)
    return true;

  /* cachestat() needs no map. But on overlayfs it finds no pages, so only its "yes" is trusted. */
  guint64 range[] = { span.start, span.end - span.start };
  guint64 counts[5];
  if (syscall (SYS_cachestat, file->fd, range, counts, 0) == 0
      && counts[0] == count_pages (file, span))
    return true;

  for (guint64 start = span.start; start < span.end; start += WINDOW_SIZE)
    {
      Span piece = { start, MIN (start + WINDOW_SIZE, span.end) };
      guint8 resident[WINDOW_SIZE / MIN_PAGE_SIZE];
      if (!read_residency (file, piece, resident)
          || memchr (resident, 0, count_pages (file, piece)) != NULL)
        return false;
    }
  return true;
}

static bool
may_use_cache (UncachedFile *file, Span span)
{
  Span ahead = { span.end, MIN (span.end + READAHEAD_REACH, file->size) };
  Span unseen = ahead;
  if (ahead.start >= file->cached_ahead.start)
    unseen.start = MAX (ahead.start, file->cached_ahead.end);
  if (!is_cached (file, span) || !is_cached (file, unseen))
    return false;
  file->cached_ahead = ahead;
  return true;
}

static void
set_direct (UncachedFile *file, bool direct)
{
  if (direct == file->direct || (direct && file->direct_refused))
    return;
  int flags = fcntl (file->fd, F_GETFL);
  if (flags >= 0 && fcntl (file->fd, F_SETFL, direct ? flags | O_DIRECT : flags & ~O_DIRECT) == 0)
    file->direct = direct;
  else
    file->direct_refused = true;
}

static gssize
read_span (UncachedFile *file, Span span, bool direct)
{
  set_direct (file, direct);
  return TEMP_FAILURE_RETRY (
      pread (file->fd, file->window, count_pages (file, span) * file->page_size, span.start));
}

static void
drop_absent_pages (UncachedFile *file, Span span, const guint8 *resident)
{
  gsize pages = count_pages (file, span);
  for (gsize first = 0, end; first < pages; first = end + 1)
    {
      for (end = first; end < pages && !resident[end];)
        end++;
      if (end > first)
        posix_fadvise (file->fd, span.start + first * file->page_size,
                       (end - first) * file->page_size, POSIX_FADV_DONTNEED);
    }
}

/* Without O_DIRECT, only a map with MADV_RANDOM can read a marked page without starting readahead.
 * The kernel does the copying, so a file that has shrunk gives an error instead of SIGBUS. */
static gssize
copy_span_from_map (UncachedFile *file, Span span)
{
  struct iovec from = { file->map + span.start, span.end - span.start };
  struct iovec to = { file->window, from.iov_len };
  madvise (file->map, map_size (file), MADV_RANDOM);
  posix_fadvise (file->fd, span.start, from.iov_len, POSIX_FADV_WILLNEED);
  gssize length = process_vm_readv (getpid (), &to, 1, &from, 1, 0);
  madvise (file->map, map_size (file), MADV_DONTNEED);

  /* A map shows zeros between the end of a file and the end of its last page. */
  if (length < 0 || lseek (file->fd, 0, SEEK_END) < (off_t)span.start + length)
    return -1;
  return length;
}

static gssize
read_span_directly (UncachedFile *file, Span span)
{
  gssize length = read_span (file, span, true);
  if (length >= 0 || errno != EINVAL || !file->direct)
    return length;

  /* The filesystem wants a coarser alignment than a page, or no direct reads at all. */
  file->direct_refused = true;
  return read_span (file, span, false);
}

static gssize
read_span_past_cache (UncachedFile *file, Span span)
{
  if (!file->readahead_off)
    posix_fadvise (file->fd, 0, 0, POSIX_FADV_RANDOM);
  file->readahead_off = true;

  guint8 resident[WINDOW_SIZE / MIN_PAGE_SIZE];
  if (file->direct_confirmed || !read_residency (file, span, resident))
    return read_span_directly (file, span);

  bool may_be_marked = memchr (resident, 1, count_pages (file, span)) != NULL;
  gssize length = may_be_marked ? copy_span_from_map (file, span) : -1;
  if (length < 0)
    length = read_span_directly (file, span);
  if (length > 0)
    drop_absent_pages (file, span, resident);
  return length;
}

/* Returns the span to read from the kernel when the caller needs @wanted. */
static Span
choose_span (UncachedFile *file, Span wanted)
{
  if (file->size <= SMALL_FILE_SIZE)
    return (Span){ 0, file->size };

  bool in_run = wanted.start >= file->last_end && wanted.start - file->last_end <= RUN_GAP;
  guint64 start = wanted.start - wanted.start % file->page_size;
  guint64 size = MAX (round_up (wanted.end - start, file->page_size), in_run * 2 * file->run_size);
  file->run_size = MIN (size, WINDOW_SIZE);
  return (Span){ start, MIN (start + file->run_size, file->size) };
}

static bool
fail_past_end (const UncachedFile *file, guint64 end, GError **error)
{
  g_set_error (error, G_FILE_ERROR, G_FILE_ERROR_IO, "%s: ends before byte %" G_GUINT64_FORMAT,
               file->path, end);
  return false;
}

/* Makes the window hold at least the first byte of @wanted. */
static bool
move_window (UncachedFile *file, Span wanted, GError **error)
{
  Span span = choose_span (file, wanted);
  if (file->before_read != NULL && !file->before_read (span.end - span.start, file->user_data))
    return fail (error, SEGSTAT_ERROR_CANCELLED, "%s: reading was cancelled", file->path);

  if (file->window == NULL)
    file->window = g_aligned_alloc (1, MIN (round_up (file->size, file->page_size), WINDOW_SIZE),
                                    file->page_size);
  file->held = (Span){ 0, 0 };
  gssize length = may_use_cache (file, span) ? read_span (file, span, false)
                                             : read_span_past_cache (file, span);
  if (length < 0)
    return fail_errno (error, "%s", file->path);

  file->held = (Span){ span.start, span.start + length };
  return file->held.end > wanted.start || fail_past_end (file, wanted.end, error);
}

static bool
read_bytes (ByteSource *source, guint64 offset, void *buffer, gsize length, GError **error)
{
  UncachedFile *file = (UncachedFile *)source;
  if (offset > file->size || length > file->size - offset)
    return fail_past_end (file, offset + MIN (length, G_MAXUINT64 - offset), error);

  for (Span wanted = { offset, offset + length }; wanted.start < wanted.end;)
    {
      if ((wanted.start < file->held.start || wanted.start >= file->held.end)
          && !move_window (file, wanted, error))
        return false;
      file->last_end = MIN (wanted.end, file->held.end);
      memcpy ((guint8 *)buffer + (wanted.start - offset),
              file->window + (wanted.start - file->held.start), file->last_end - wanted.start);
      wanted.start = file->last_end;
    }
  return true;
}

static gint64
next_hole (ByteSource *source, gint64 offset)
{
  /* The end of a file counts as a hole. */
  const UncachedFile *file = (UncachedFile *)source;
  gint64 hole = lseek (file->fd, offset, SEEK_HOLE);
  return hole >= 0 && hole < (gint64)file->size ? hole : G_MAXINT64;
}

static void
close_file (ByteSource *source)
{
  UncachedFile *file = (UncachedFile *)source;
  if (file->map != NULL && file->map != MAP_FAILED)
    munmap (file->map, map_size (file));
  fd_clear (&file->fd);
  g_aligned_free (file->window);
  g_free (file->path);
  g_free (file);
}

ByteSource *
uncached_file_new (int fd, const char *path, BeforeReadFunc before_read, gpointer user_data,
                   GError **error)
{
  auto_fd int owned = fd;
  struct statx status;
  if (fd < 0
      || statx (fd, "", AT_EMPTY_PATH, STATX_TYPE | STATX_SIZE | STATX_DIOALIGN, &status) < 0)
    {
      fail_errno (error, "%s", path);
      return NULL;
    }
  if (!S_ISREG (status.stx_mode))
    {
      fail (error, SEGSTAT_ERROR_MALFORMED, "%s: not a regular file", path);
      return NULL;
    }

  UncachedFile *file = g_new (UncachedFile, 1);
  *file = (UncachedFile){
    .source = { read_bytes, next_hole, close_file },
    .fd = g_steal_fd (&owned),
    .path = g_strdup (path),
    .size = status.stx_size,
    .page_size = sysconf (_SC_PAGESIZE),
    .before_read = before_read,
    .user_data = user_data,
    .direct_confirmed =
        status.stx_dio_offset_align > 0 && status.stx_dio_offset_align <= MIN_PAGE_SIZE,
  };
  return &file->source;
}
