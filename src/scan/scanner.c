#include "scan/scanner.h"

#include "base/clock.h"
#include "base/error.h"
#include "base/fd.h"

#include <fcntl.h>

Scanner *
scanner_new (ServerDirs *dirs, void (*pulse) (void))
{
  Scanner *scanner = g_new0 (Scanner, 1);
  scanner->dirs = dirs;
  scanner->walk = walk_new (pulse);
  scanner->metadata = metadata_new ();
  scanner->text = g_string_new (NULL);
  scanner->stats = segment_stats_new ();
  scanner->problems = problem_array_new ();
  scanner->copy_path = g_string_new (NULL);
  scanner->reason = g_string_new (NULL);
  scanner->entries = g_ptr_array_new ();
  return scanner;
}

void
scanner_free (Scanner *scanner)
{
  walk_free (scanner->walk);
  metadata_free (scanner->metadata);
  g_string_free (scanner->text, TRUE);
  segment_stats_free (scanner->stats);
  g_ptr_array_unref (scanner->problems);
  g_string_free (scanner->copy_path, TRUE);
  g_string_free (scanner->reason, TRUE);
  g_ptr_array_unref (scanner->entries);
  g_free (scanner);
}

void
scanner_begin (Scanner *scanner, const char *table, const char *name, const Places *places)
{
  walk_reset (scanner->walk);
  scanner->table = table;
  scanner->name = name;
  scanner->places = *places;
  scanner->started_ns = clock_file_ns ();
  scanner->expires_ns = NEVER;
  scanner->moved = false;
  scanner->transient_error = 0;
  scanner->copy = NULL;
  g_ptr_array_set_size (scanner->problems, 0);

  segment_stats_reset (scanner->stats);
  SegmentInfo *info = &scanner->stats->info;
  info->server = scanner->dirs->server;
  info->table = table;
  info->name = name;
  info->tier = scanner->dirs->default_tier;
}

char *
scanner_path (const Scanner *scanner, const Top *top, const Entry *entry)
{
  GString *path = g_string_new (NULL);
  part_path (path, scanner->places.roots[top->place], scanner->table, scanner->name, top->part);
  if (entry->depth > 0)
    g_string_append (g_string_append_c (path, '/'), walk_path (scanner->walk, entry));
  return g_string_free (path, FALSE);
}

static gboolean
fail_to_read (Scanner *scanner, int cause, GError **error)
{
  scanner->moved |= cause == ENOENT;
  if (errno_is_transient (cause))
    scanner->transient_error = cause;
  g_set_error_literal (error, G_FILE_ERROR, g_file_error_from_errno (cause),
                       walk_describe_error (cause));
  return FALSE;
}

gboolean
scanner_read (Scanner *scanner, const Top *top, const Entry *entry, gsize max_bytes, GError **error)
{
  if (entry->error != 0)
    return fail_to_read (scanner, entry->error, error);
  if (!entry->regular)
    return fail (error, SEGSTAT_ERROR_MALFORMED, "it is not a regular file");
  if (entry->usage.apparent > (Sum)max_bytes)
    {
      g_autofree char *limit = g_format_size_full (max_bytes, G_FORMAT_SIZE_IEC_UNITS);
      return fail (error, SEGSTAT_ERROR_LIMIT, "it is larger than the limit of %s", limit);
    }

  g_autofree char *full_path = entry->depth == 0 ? scanner_path (scanner, top, entry) : NULL;
  auto_fd int fd = fd_open_foreign (top->fd, full_path ?: walk_path (scanner->walk, entry),
                                    entry->followed ? 0 : O_NOFOLLOW);
  if (fd < 0)
    return fail_to_read (scanner, errno, error);

  /* Asking for one byte more shows a file that has grown since the walk. */
  gsize size = entry->usage.apparent, length = 0;
  char *text = g_string_set_size (scanner->text, size + 1 + PROPERTIES_PADDING)->str;
  for (gssize count = 1; length < size && count > 0; length += count)
    if ((count = read (fd, text + length, size + 1 - length)) < 0)
      return fail_to_read (scanner, errno, error);
  memset (text + length, 0, PROPERTIES_PADDING);
  scanner->text->len = length;
  scanner->moved |= length != size;
  return TRUE;
}

void
scanner_blame (Scanner *scanner, const Top *top, const Entry *entry, const GError *error)
{
  g_autofree char *path = scanner_path (scanner, top, entry);
  segment_stats_add_problem (scanner->stats,
                             error->domain == G_FILE_ERROR ? PROBLEM_UNREADABLE : PROBLEM_DAMAGED,
                             path, UNKNOWN, "%s: %s", strrchr (path, '/') + 1, error->message);
}

void
scanner_report (Scanner *scanner, ProblemKind kind, const Top *top, const Entry *entry,
                gint64 touched_ns, gint64 age_ns, const char *detail)
{
  if (age_ns > 0 && touched_ns + age_ns > scanner->started_ns)
    {
      scanner->expires_ns = MIN (scanner->expires_ns, touched_ns + age_ns);
      return;
    }

  g_autofree char *path = scanner_path (scanner, top, entry);
  bool of_segment = kind == PROBLEM_STUCK || kind == PROBLEM_DUPLICATE || top == scanner->copy;
  g_ptr_array_add (scanner->problems,
                   problem_new (&(Problem){
                       .kind = kind,
                       .server = scanner->dirs->server,
                       .table = scanner->table,
                       .segment = of_segment ? scanner->name : NULL,
                       .path = path,
                       .size = entry->error == 0 ? sum_to_size (entry->usage.apparent) : UNKNOWN,
                       .detail = detail }));
}

void
scanner_add_leftover (Scanner *scanner, Top *top, const Entry *entry, const char *detail)
{
  walk_charge (top, entry, BUCKET_LEFTOVERS);
  if (entry->modified_ns != G_MININT64)
    scanner_report (scanner, PROBLEM_LEFTOVER, top, entry, entry->modified_ns, LEFTOVER_AGE_NS,
                    detail);
}
