#include "engine/stamp.h"

#include "base/error.h"
#include "scan/copy.h"
#include "scan/replace.h"
#include "segment/refresh.h"

#include <stdlib.h>

struct Stamper
{
  StampOptions options;
  Scanner *scanner;
};

static void
no_pulse (void)
{
}

static gboolean
refuse_unsettled (GError **error, const char *sign)
{
  return fail (error, SEGSTAT_ERROR_FAILED, "it is not settled: %s", sign);
}

/* Sizes from a damaged copy would travel as if they were true. A bad key is only put right. */
static gboolean
check_undamaged (const Scanner *scanner, GError **error)
{
  for (guint i = 0; i < scanner->stats->problems->len; i++)
    {
      const Problem *problem = scanner->stats->problems->pdata[i];
      bool bad_key = g_str_equal (problem->detail, scanner->metadata->damage->str)
                     && g_str_has_prefix (problem->detail, METADATA_FILE);
      if (problem_kind_severity (problem->kind) == SEVERITY_CRITICAL && !bad_key)
        return fail (error, SEGSTAT_ERROR_FAILED, "it is %s: %s", problem_kind_name (problem->kind),
                     problem->detail);
    }
  return TRUE;
}

static gboolean
read_settled_copy (Scanner *scanner, GError **error)
{
  Walk *walk = scanner->walk;
  Top *top =
      walk_add (walk, scanner->dirs, &scanner->places, 0, scanner->table, scanner->name, PART_COPY);
  if (top == NULL || (!walk_is_segment (walk, top) && walk_top_entry (walk, top)->error == 0))
    return fail (error, SEGSTAT_ERROR_FAILED,
                 "it is not a segment directory, which has v3/" METADATA_FILE " or " METADATA_FILE
                 " and is no reload's backup");
  if (walk_add (walk, scanner->dirs, &scanner->places, 0, scanner->table, scanner->name,
                PART_BACKUP)
      != NULL)
    return refuse_unsettled (error, "a reload's backup is beside it");

  bool readable = copy_read (scanner, top);
  if (scanner->observation.mark != NULL)
    return refuse_unsettled (error, scanner->observation.mark);
  if (!check_undamaged (scanner, error) || !readable)
    return FALSE;
  return scanner->metadata->segment.ends_in_newline
         || refuse_unsettled (error, METADATA_FILE " has no final newline");
}

static void
set_size (SizeKeys *keys, const char *column, const char *name, const char *id, gint64 size)
{
  g_autofree char *value = g_strdup_printf ("%" G_GINT64_FORMAT, size);
  size_keys_set (keys, column, name, id, size != UNKNOWN ? value : NULL);
}

static void
set_index_keys (SizeKeys *keys, const SegmentStats *stats, bool reset)
{
  for (guint i = 0; i < stats->indexes->len; i++)
    {
      const IndexStats *index = segment_stats_index (stats, i);
      bool measured = index->provenance == PROVENANCE_MEASURED;
      if (measured || reset)
        set_size (keys, index->column, KEY_INDEX_SIZE, index->id, measured ? index->size : UNKNOWN);
    }
  for (guint i = 0; i < stats->removed->len; i++)
    {
      const IndexStats *index = &g_array_index (stats->removed, IndexStats, i);
      set_size (keys, index->column, KEY_INDEX_SIZE, index->id, UNKNOWN);
    }
}

static bool
has_local_forward_index (const SegmentStats *stats, const ColumnStats *column)
{
  const IndexStats *forward = segment_stats_column_index (stats, column, ID_FORWARD_INDEX);
  return column->listed && forward != NULL && forward->provenance == PROVENANCE_MEASURED;
}

/* @before is what the keys said. */
static void
set_value_keys (SizeKeys *keys, const SegmentStats *stats, const ColumnStats *column, Values before,
                bool reset)
{
  bool local = has_local_forward_index (stats, column);
  bool measured = local && column->known.size != UNKNOWN && column->known.codec != CODEC_UNKNOWN;
  /* Keys that were known to be stale would look true beside the index's new size. */
  bool clear = local ? before.provenance != PROVENANCE_RECORDED : reset;
  bool raw = !column->dictionary_encoded;
  gint64 size = measured ? column->known.size : UNKNOWN;

  if (measured || clear || raw)
    set_size (keys, column->name, KEY_DICTIONARY_VALUE_SIZE, NULL, raw ? UNKNOWN : size);
  if (measured || clear || !raw)
    {
      set_size (keys, column->name, KEY_RAW_VALUE_SIZE, NULL, raw ? size : UNKNOWN);
      size_keys_set (keys, column->name, KEY_RAW_CODEC, NULL,
                     raw && measured ? codec_name (column->known.codec) : NULL);
    }
}

/* Measures every local column afresh, whatever its keys say, and sets the keys. */
static gboolean
measure (Scanner *scanner, SizeKeys *keys, bool reset, GError **error)
{
  SegmentStats *stats = scanner->stats;
  g_autofree Values *before = g_new (Values, stats->columns->len);
  for (guint i = 0; i < stats->columns->len; i++)
    {
      ColumnStats *column = segment_stats_column (stats, i);
      before[i] = column->known;
      column->known.size = value_size_from_metadata (
          &metadata_find_column (scanner->metadata, column->name)->fields.layout);
      column->known.codec = column->dictionary_encoded ? CODEC_DICT_ENCODED : CODEC_UNKNOWN;
    }
  if (!copy_inspect (scanner, false, NULL, NULL))
    return refuse_unsettled (error, "it changed while it was read");

  set_index_keys (keys, stats, reset);
  for (guint i = 0; i < stats->columns->len; i++)
    set_value_keys (keys, stats, segment_stats_column (stats, i), before[i], reset);
  return check_undamaged (scanner, error);
}

/* A line that ends the file in a backslash would swallow the first new key. */
static bool
ends_in_continuation (const GString *text)
{
  gsize length = text->len;
  while (length > 0 && (guint8)text->str[length - 1] <= ' ')
    length--;
  gsize end = length;
  while (length > 0 && text->str[length - 1] == '\\')
    length--;
  return (end - length) % 2 == 1;
}

static gboolean
stamp_copy (Scanner *scanner, StampOptions options, KeyCounts *counts, GError **error)
{
  if (!read_settled_copy (scanner, error) || !copy_check_unused (scanner, error))
    return FALSE;
  refresh_stats (&scanner->observation, NULL, scanner->stats);
  segment_stats_derive (scanner->stats);
  if (options.reset && scanner->stats->info.partial)
    return fail (error, SEGSTAT_ERROR_FAILED,
                 "--reset would lose sizes, since the copy is partial: %s",
                 scanner->observation.gap ?: "some index data is elsewhere");

  const Entry *metadata = scanner->files[ROLE_METADATA];
  g_autoptr (SizeKeys) keys = size_keys_new (scanner->metadata);
  if (!measure (scanner, keys, options.reset, error)
      || !scanner_read (scanner, scanner->copy, metadata, TEXT_FILE_MAX_BYTES, error))
    return FALSE;
  if (scanner->moved || ends_in_continuation (scanner->text))
    return refuse_unsettled (error, METADATA_FILE " is changing, or ends in the middle of a line");

  g_autoptr (GString) text = size_keys_apply (keys, scanner->text->str, scanner->text->len, counts);
  return options.dry_run || counts->added + counts->updated + counts->cleared == 0
         || (copy_check_unused (scanner, error)
             && copy_replace_file (scanner, metadata, text, error));
}

Stamper *
stamper_new (StampOptions options)
{
  Stamper *stamper = g_new (Stamper, 1);
  *stamper = (Stamper){ options, scanner_new (NULL, no_pulse) };
  return stamper;
}

void
stamper_free (Stamper *stamper)
{
  scanner_free (stamper->scanner);
  g_free (stamper);
}

gboolean
stamp_segment (Stamper *stamper, const char *segment_dir, KeyCounts *out_counts, GError **error)
{
  g_autofree char *real = realpath (segment_dir, NULL);
  if (real == NULL)
    return fail_errno (error, "cannot find it");

  /* Its v3 directory stands for a segment too, but the marks of work on it are above that. */
  g_autofree char *path =
      g_str_has_suffix (real, "/" V3_DIRECTORY) ? g_path_get_dirname (real) : g_strdup (real);
  g_autofree char *parent = g_path_get_dirname (path);
  g_autofree char *root = g_path_get_dirname (parent);
  g_autoptr (GPtrArray) no_maps = g_ptr_array_new ();
  g_autoptr (ServerDirs) dirs = server_dirs_new (root, "", "", no_maps);
  Scanner *scanner = stamper->scanner;
  scanner->dirs = dirs;
  scanner_begin (scanner, strrchr (parent, '/') + 1, strrchr (path, '/') + 1,
                 &(Places){ 1, { dirs->data_dir } });
  return stamp_copy (scanner, stamper->options, out_counts, error);
}
