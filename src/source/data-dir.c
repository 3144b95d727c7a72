/* A Pinot server's data directory as a source. */
#include "kind.h"

#include "base/directory.h"
#include "live/scan-once.h"
#include "model/table-name.h"
#include "scan/data-dir.h"

#include <fcntl.h>

/* What the scan has added to the progress so far. */
typedef struct
{
  Progress *progress;
  gint64 done;
  gint64 total;
} Counted;

GPtrArray *
list_table_names (const char *path)
{
  GPtrArray *names = directory_list (AT_FDCWD, path) ?: g_ptr_array_new ();
  for (guint i = names->len; i-- > 0;)
    if (!table_name_is_typed (names->pdata[i], NULL))
      g_ptr_array_remove_index_fast (names, i);
  return names;
}

bool
has_entry (const char *directory, const char *name)
{
  g_autofree char *path = g_build_filename (directory, name, NULL);
  return g_file_test (path, G_FILE_TEST_EXISTS);
}

static bool
on_progress (guint64 done, guint64 total, gpointer user_data)
{
  Counted *counted = user_data, before = *counted;
  *counted = (Counted){ before.progress, done, total };
  return progress_add (before.progress, counted->done - before.done, counted->total - before.total,
                       NULL);
}

static Snapshot *
load (const Source *source, const LoadOptions *options, GError **error)
{
  Snapshot *snapshot =
      scan_once (source->path, options->settings, source->default_server, &options->query,
                 on_progress, &(Counted){ .progress = options->progress }, error);
  if (snapshot == NULL || options->query.table == NULL)
    return snapshot;

  /* The scan left out the tables with nothing that is needed, but an error message may have to list
   * them. */
  g_autoptr (GPtrArray) names = list_table_names (source->path);
  g_autoptr (GPtrArray) no_segments = g_ptr_array_new ();
  for (guint i = 0; i < names->len; i++)
    if (options->query.segment != NULL
        || !table_name_covers (options->query.table, names->pdata[i]))
      g_ptr_array_add (snapshot->tables, table_new (names->pdata[i], no_segments));
  snapshot_sort (snapshot);
  return snapshot;
}

const SourceKind data_dir_source = { "a data directory", data_dir_check, load };
