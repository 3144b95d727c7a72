/* An inventory as a source: a file, a pipe or standard input. */
#include "source/inventory.h"

#include "base/error.h"
#include "base/fd.h"
#include "header.h"
#include "kind.h"
#include "replica-reader.h"
#include "snapshot-builder.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>

#define READ_SIZE (128 << 10)
#define CANCEL_CHECK_MS 100

typedef struct
{
  SnapshotBuilder *builder;
  Progress *progress;
  ReplicaReader *replicas;
  JsonReader json;
  guint64 line;
  const char *server; /* of the block that is open, or NULL */
  gint64 segments;    /* in that block so far */
} Reader;

static void
reader_clear (Reader *reader)
{
  snapshot_builder_free (reader->builder);
  replica_reader_free (reader->replicas);
  json_reader_clear (&reader->json);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Reader, reader_clear)

static bool
read_header (Reader *reader, GError **error)
{
  if (!header_read (&reader->json, INVENTORY_FORMAT_VERSION, reader->builder, NULL))
    return fail (error, SEGSTAT_ERROR_MALFORMED,
                 "not the header that `segstat inventory` prints, on one line: %s",
                 reader->json.error);
  if (!json_reader_check (&reader->json, error))
    return false;
  const GPtrArray *servers = reader->builder->snapshot->servers;
  reader->server = servers->pdata[servers->len - 1];
  reader->segments = 0;
  return true;
}

static bool
fail_unclosed (const Reader *reader, GError **error)
{
  return fail (error, SEGSTAT_ERROR_MALFORMED,
               "the inventory of %s is cut short: it has no closing count", reader->server);
}

static bool
close_block (Reader *reader, gint64 count, GError **error)
{
  if (count != reader->segments)
    return fail (error, SEGSTAT_ERROR_MALFORMED,
                 "the inventory of %s has %" G_GINT64_FORMAT
                 " segments, but its closing count says %" G_GINT64_FORMAT,
                 reader->server, reader->segments, count);
  reader->server = NULL;
  return true;
}

/* Reads a segment or the closing count. */
static bool
read_entry (Reader *reader, GError **error)
{
  JsonReader *json = &reader->json;
  gint64 count = UNKNOWN;
  replica_reader_begin (reader->replicas);
  for (json_enter_object (json); json_next_member (json);)
    if (json_key_is (json, "formatVersion"))
      return fail_unclosed (reader, error);
    else if (json_key_is (json, "segmentCount"))
      count = json_read_integer (json, 0, G_MAXINT64, UNKNOWN);
    else
      replica_reader_member (reader->replicas, json);
  if (count != UNKNOWN)
    return json_reader_check (json, error) && close_block (reader, count, error);

  g_autoptr (Segment) segment = replica_reader_finish (reader->replicas, json);
  if (segment == NULL)
    return json_reader_check (json, error);
  if (segment->info.server != reader->server)
    return fail (error, SEGSTAT_ERROR_MALFORMED, "a segment of server %s is in the inventory of %s",
                 segment->info.server, reader->server);
  reader->segments++;
  return snapshot_builder_add_segment (reader->builder, segment, error)
         && progress_add (reader->progress, 1, 0, error);
}

/* A line may hold several values, as happens when files without a final newline are joined. */
static bool
read_line (Reader *reader, char *start, char *end, GError **error)
{
  *end = '\0';
  json_reader_begin (&reader->json, start, end - start);
  while (json_reader_more (&reader->json))
    if (!(reader->server == NULL ? read_header (reader, error) : read_entry (reader, error)))
      return false;
  return true;
}

/* Appends what @fd has next to @text. Returns how much that was, 0 at the end, or -1. */
static gssize
read_more (int fd, GString *text, Progress *progress, GError **error)
{
  gsize kept = text->len;
  g_string_set_size (text, kept + READ_SIZE);
  while (progress_add (progress, 0, 0, error))
    {
      if (poll (&(struct pollfd){ .fd = fd, .events = POLLIN }, 1, CANCEL_CHECK_MS) <= 0)
        continue;
      gssize length = read (fd, text->str + kept, READ_SIZE);
      if (length >= 0)
        {
          g_string_truncate (text, kept + length);
          return length;
        }
      if (errno != EINTR && errno != EAGAIN)
        {
          fail_errno (error, "cannot read");
          break;
        }
    }
  return -1;
}

static bool
read_lines (Reader *reader, int fd, GError **error)
{
  g_autoptr (GString) text = g_string_new (NULL);
  for (gssize fresh; (fresh = read_more (fd, text, reader->progress, error)) != 0;)
    {
      if (fresh < 0)
        return false;
      char *start = text->str, *limit = text->str + text->len;
      char *end = memchr (limit - fresh, '\n', fresh);
      if ((end ?: limit) - start > INVENTORY_MAX_LINE_MIB << 20)
        return fail (error, SEGSTAT_ERROR_LIMIT, "longer than %d MiB, the limit for a line",
                     INVENTORY_MAX_LINE_MIB);
      for (; end != NULL; start = end + 1, end = memchr (start, '\n', limit - start))
        {
          if (!read_line (reader, start, end, error))
            return false;
          reader->line++;
        }
      if (start != text->str)
        g_string_erase (text, 0, start - text->str);
    }
  reader->line -= text->len == 0;
  return read_line (reader, text->str, text->str + text->len, error)
         && (reader->server == NULL || fail_unclosed (reader, error));
}

Snapshot *
inventory_read (int fd, const Query *query, Progress *progress, GError **error)
{
  g_auto (Reader) reader = { .builder = snapshot_builder_new (query),
                             .progress = progress,
                             .replicas = replica_reader_new (),
                             .line = 1 };
  if (!read_lines (&reader, fd, error))
    {
      g_prefix_error (error, "line %" G_GUINT64_FORMAT ": ", reader.line);
      return NULL;
    }
  if (reader.builder->snapshot->servers->len == 0)
    {
      fail (error, SEGSTAT_ERROR_MALFORMED,
            "the inventory is empty; did the command that writes it fail?");
      return NULL;
    }
  return snapshot_builder_finish (reader.builder);
}

static Snapshot *
load (const Source *source, const LoadOptions *options, GError **error)
{
  options->progress->total_unknown = true;
  auto_fd int fd = g_str_equal (source->path, STANDARD_INPUT_NAME)
                       ? fcntl (STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
                       : fd_open_foreign (AT_FDCWD, source->path, 0);
  struct stat status = { 0 };
  bool opened = (fd >= 0 && fstat (fd, &status) == 0) || fail_errno (error, "cannot open");
  Snapshot *snapshot =
      opened ? inventory_read (fd, &options->query, options->progress, error) : NULL;
  if (snapshot == NULL)
    {
      g_prefix_error (error, "%s: ", source->name);
      return NULL;
    }

  /* An inventory does not say who may read its data, so its own mode and the umask decide. */
  access_narrow (&snapshot->access, snapshot->access.gid, ~source->umask);
  if (S_ISREG (status.st_mode))
    access_narrow (&snapshot->access, status.st_gid, status.st_mode | 0111);
  return snapshot;
}

static char *
find (const char *name, GError **error)
{
  struct stat status = { 0 };
  bool exists = g_str_equal (name, STANDARD_INPUT_NAME) || stat (name, &status) == 0
                || fail_errno (error, "cannot open %s", name);
  return exists && !S_ISDIR (status.st_mode) ? g_strdup (name) : NULL;
}

const SourceKind inventory_source = { "not a directory", find, load };
