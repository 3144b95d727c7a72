/* segstat export */
#include "base/error.h"
#include "command.h"
#include "exporter.h"
#include "live/daemon.h"
#include "output.h"
#include "scan/data-dir.h"
#include "source/destination.h"

#define DETAILS                                                                                    \
  "Changed files are replaced by rename, and the others are left alone. A DIR/tables that\n"       \
  "export did not make is never overwritten.\n\n" SOURCE_HELP

static bool
export_once (const Invocation *call, const char *to, bool with_segments, GError **error)
{
  g_autofree char *tree_dir = g_build_filename (to, TREE_DIR_NAME, NULL);
  const LoadOptions options = { .query = { .value_sizes = true, .changes = true },
                                .tree_dir = tree_dir };
  g_autoptr (Snapshot) snapshot = command_load (call, call->arguments, options, error);
  g_autoptr (ExportDir) dir = snapshot != NULL ? export_dir_claim (to, error) : NULL;
  if (dir == NULL)
    return false;

  g_auto (Progress) progress = progress_begin ("Writing segments");
  g_autoptr (Generation) generation = generation_new (snapshot, snapshot, snapshot, NULL);
  const Exporter exporter = { dir, with_segments, NULL, &progress };
  return exporter_write (&exporter, NULL, generation, error);
}

typedef struct
{
  const char *to;
  bool with_segments;
  Service *service;
  ExportDir *dir;         /* NULL if it has to be claimed again */
  Generation *written;    /* the last that was written in full, or NULL */
  Generation *unfinished; /* one that has been written in part since, or NULL */
  bool failing;
} Watch;

static void
watch_clear (Watch *watch)
{
  g_clear_pointer (&watch->dir, export_dir_free);
  g_clear_pointer (&watch->written, generation_unref);
  g_clear_pointer (&watch->unfinished, generation_unref);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Watch, watch_clear)

static bool
finish_generation (Watch *watch, GError **error)
{
  const Exporter exporter = { watch->dir, watch->with_segments, watch->service, &(Progress){ 0 } };
  if (!exporter_write (&exporter, watch->written, watch->unfinished, error))
    return false;
  g_clear_pointer (&watch->written, generation_unref);
  watch->written = g_steal_pointer (&watch->unfinished);
  return true;
}

/* An generation that failed is finished first. Each attempt then writes only what changed, and need
 * not compare every file. */
static bool
write_generation (Watch *watch, Generation *generation, GError **error)
{
  if (watch->dir != NULL && !export_dir_is_in_place (watch->dir))
    watch_clear (watch);
  if (watch->dir == NULL && (watch->dir = export_dir_claim (watch->to, error)) == NULL)
    return false;
  if (watch->written != NULL && watch->unfinished != NULL && !finish_generation (watch, error))
    return false;
  g_clear_pointer (&watch->unfinished, generation_unref);
  watch->unfinished = generation_ref (generation);
  return finish_generation (watch, error);
}

static void
serve_generation (Watch *watch, Generation *generation)
{
  g_autoptr (GError) error = NULL;
  if (write_generation (watch, generation, &error))
    {
      if (watch->failing)
        output_complain ("%s is up to date again", watch->dir->tree_path);
      watch->failing = false;
      service_ready (watch->service);
    }
  else if (!g_error_matches (error, SEGSTAT_ERROR, SEGSTAT_ERROR_CANCELLED))
    {
      if (!watch->failing)
        output_complain ("%s; will keep trying", error->message);
      watch->failing = true;
      service_retry (watch->service, generation);
    }
}

static bool
export_watching (const Invocation *call, const char *to, bool with_segments, GError **error)
{
  if (call->n_arguments > 1)
    return fail (error, SEGSTAT_ERROR_USAGE, "--watch follows only one data directory");
  g_autofree char *data_dir = source_find_data_dir (call->arguments[0], error);
  if (data_dir == NULL)
    return false;

  g_autofree char *tree_dir = g_build_filename (to, TREE_DIR_NAME, NULL);
  g_autoptr (Service) service = service_new (data_dir, tree_dir, error);
  if (service == NULL)
    return false;
  g_auto (Watch) watch = { .to = to, .with_segments = with_segments, .service = service };
  g_autoptr (Daemon) daemon = daemon_new (data_dir, call->settings, error);
  if (daemon == NULL || (watch.dir = export_dir_claim (to, error)) == NULL)
    return false;

  daemon_start (daemon, tree_dir, service_publish, service);
  for (Generation *generation; (generation = service_next (service)) != NULL;
       generation_unref (generation))
    serve_generation (&watch, generation);
  return true;
}

bool
command_export (Invocation *call, GError **error)
{
  g_autofree char *to = NULL;
  gboolean watch = false, no_segments = false;
  const GOptionEntry entries[] = {
    { "to", 0, 0, G_OPTION_ARG_FILENAME, &to, "Write DIR/tables", "DIR" },
    { "watch", 0, 0, G_OPTION_ARG_NONE, &watch, "Keep following one data directory", NULL },
    { "no-segments", 0, 0, G_OPTION_ARG_NONE, &no_segments, "Leave out the files of each segment",
      NULL },
    G_OPTION_ENTRY_NULL,
  };
  if (!command_parse (call, entries, DETAILS, error))
    return false;
  if (to == NULL || *to == '\0')
    return fail (error, SEGSTAT_ERROR_USAGE, "export needs --to DIR");
  g_autofree char *real = destination_resolve (to);
  return destination_check ("--to", to, call->arguments, error) && export_dir_check (real, error)
         && (watch ? export_watching : export_once) (call, real, !no_segments, error);
}
