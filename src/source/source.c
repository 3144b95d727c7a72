#include "source/source.h"

#include "base/error.h"
#include "base/fd.h"
#include "model/table-name.h"
#include "override.h"
#include "source/inventory.h"
#include "source/kind.h"
#include "tables-dir.h"

#include <fcntl.h>
#include <sys/stat.h>

/* Sources mostly wait, each on its own disk or network connection, so cores are not the limit. */
#define MAX_SOURCES_AT_ONCE 32
#define PROGRESS_INTERVAL (G_USEC_PER_SEC / 10)
#define MAX_TABLES_NAMED 20

typedef struct
{
  const char *name; /* for messages */
  char *path;
  SourceKind kind;
  Errand errand;
  Snapshot *snapshot;
  GError *error;
} Source;

typedef struct
{
  Source *sources;
  guint n_sources;
  guint n_data_dirs;
  const Settings *settings;
  const Needs *needs;
  mode_t umask;
  GAsyncQueue *finished; /* of Source */
} Job;

static void
job_clear (Job *job)
{
  for (guint i = 0; i < job->n_sources; i++)
    {
      g_free (job->sources[i].path);
      g_clear_pointer (&job->sources[i].snapshot, snapshot_unref);
      g_clear_error (&job->sources[i].error);
    }
  g_free (job->sources);
  g_clear_pointer (&job->finished, g_async_queue_unref);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Job, job_clear)

static bool
identify_sources (Job *job, char *const *names, GError **error)
{
  job->n_sources = g_strv_length ((char **)names);
  job->sources = g_new0 (Source, job->n_sources);
  guint n_standard_inputs = 0;
  for (guint i = 0; i < job->n_sources; i++)
    {
      Source *source = &job->sources[i];
      source->path = source_identify (names[i], &source->kind, error);
      if (source->path == NULL)
        return false;
      bool is_standard_input = g_str_equal (names[i], STANDARD_INPUT_NAME);
      source->name = is_standard_input ? "standard input" : source->path;
      n_standard_inputs += is_standard_input;
      job->n_data_dirs += source->kind == SOURCE_DATA_DIR;
    }

  if (n_standard_inputs > 1)
    return fail (error, SEGSTAT_ERROR_USAGE, "standard input can be only one of the sources");
  if (job->n_data_dirs > 1 && job->settings->state_dir != NULL)
    return fail (error, SEGSTAT_ERROR_USAGE,
                 "--state is one server's ledger, so it takes only one data directory");
  return true;
}

bool
sources_check (char *const *names, const Settings *settings, GError **error)
{
  g_auto (Job) job = { .settings = settings };
  return identify_sources (&job, names, error);
}

static void
note_progress (guint64 done, guint64 total, gpointer user_data)
{
  Errand *errand = user_data;
  g_atomic_int_set (&errand->done, done);
  g_atomic_int_set (&errand->total, total);
}

static Snapshot *
read_inventory (Source *source, const Job *job, GError **error)
{
  auto_fd int fd = g_str_equal (source->path, STANDARD_INPUT_NAME)
                       ? fcntl (STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
                       : fd_open_foreign (AT_FDCWD, source->path, 0);
  struct stat status;
  if (fd < 0 || fstat (fd, &status) != 0)
    {
      fail_errno (error, "cannot open");
      return NULL;
    }

  Snapshot *snapshot = inventory_read (fd, job->needs, &source->errand, error);
  if (snapshot == NULL)
    return NULL;

  /* An inventory does not say who may read its data, so its own mode and the umask stand in. */
  access_narrow (&snapshot->access, snapshot->access.gid, ~job->umask);
  if (S_ISREG (status.st_mode))
    access_narrow (&snapshot->access, status.st_gid, status.st_mode | 0111);
  return snapshot;
}

static void
read_source (gpointer data, gpointer user_data)
{
  Source *source = data;
  const Job *job = user_data;
  GError **error = &source->error;
  if (source->kind == SOURCE_DATA_DIR)
    source->snapshot =
        survey_data_dir (source->path, job->settings, job->n_data_dirs > 1 ? source->path : NULL,
                         job->needs, note_progress, &source->errand, error);
  else
    {
      source->snapshot = source->kind == SOURCE_TREE
                             ? tables_dir_read (source->path, job->needs, &source->errand, error)
                             : read_inventory (source, job, error);
      g_prefix_error (error, "%s: ", source->name);
    }
  g_async_queue_push (job->finished, source);
}

static void
report_progress (Job *job, ProgressFunc progress, gpointer user_data)
{
  guint64 done = 0, total = 0;
  bool total_known = true;
  for (guint i = 0; i < job->n_sources; i++)
    {
      done += g_atomic_int_get (&job->sources[i].errand.done);
      total += g_atomic_int_get (&job->sources[i].errand.total);
      total_known &= job->sources[i].kind != SOURCE_INVENTORY;
    }
  progress (done, total_known ? total : 0, user_data);
}

/* The first source to fail calls off the others, which may be pipes that never end. */
static bool
read_sources (Job *job, ProgressFunc progress, gpointer user_data, GError **error)
{
  job->umask = umask (0077);
  umask (job->umask);
  job->finished = g_async_queue_new ();
  GThreadPool *pool =
      g_thread_pool_new (read_source, job, MIN (job->n_sources, MAX_SOURCES_AT_ONCE), TRUE, error);
  if (pool == NULL)
    return false;
  for (guint i = 0; i < job->n_sources; i++)
    g_thread_pool_push (pool, &job->sources[i], NULL);

  Source *failed = NULL;
  for (guint left = job->n_sources; left > 0 && failed == NULL;)
    {
      Source *source = g_async_queue_timeout_pop (job->finished, PROGRESS_INTERVAL);
      left -= source != NULL;
      if (source != NULL && source->snapshot == NULL)
        failed = source;
      else if (progress != NULL)
        report_progress (job, progress, user_data);
    }
  for (guint i = 0; i < job->n_sources; i++)
    g_atomic_int_set (&job->sources[i].errand.cancelled, TRUE);
  g_thread_pool_free (pool, TRUE, TRUE);

  if (failed != NULL)
    g_propagate_error (error, g_steal_pointer (&failed->error));
  return failed == NULL;
}

static bool
check_servers (const Job *job, GError **error)
{
  g_autoptr (GHashTable) first_sources = g_hash_table_new (NULL, NULL);
  for (guint i = 0; i < job->n_sources; i++)
    {
      const Source *source = &job->sources[i];
      const GPtrArray *servers = source->snapshot->servers;
      if (job->settings->server != NULL && servers->len > 1)
        return fail (error, SEGSTAT_ERROR_USAGE, "--server names one server, but %s has %u",
                     source->name, servers->len);
      for (guint j = 0; j < servers->len; j++)
        {
          const char *home = g_hash_table_lookup (first_sources, servers->pdata[j]);
          if (home != NULL)
            return fail (error, SEGSTAT_ERROR_FAILED,
                         "server %s is given twice, in %s and in %s; if they are two servers, "
                         "name each with `segstat inventory --server=NAME SOURCE`",
                         (const char *)servers->pdata[j], home, source->name);
          g_hash_table_insert (first_sources, servers->pdata[j], (gpointer)source->name);
        }
    }
  return true;
}

/* Drops the tables that have nothing that was asked for, after adding their names to @others. */
static void
keep_needed_tables (Snapshot *snapshot, const Needs *needs, GTree *others)
{
  for (guint i = snapshot->tables->len; i-- > 0;)
    {
      const Table *table = snapshot->tables->pdata[i];
      if (table_name_covers (needs->table, table->name)
          && (needs->segment == NULL || table->segments->len > 0))
        continue;
      g_tree_insert (others, (gpointer)table->name, NULL);
      g_ptr_array_remove_index (snapshot->tables, i);
    }
}

static bool
fail_not_found (const Job *job, GTree *tables, GError **error)
{
  for (guint i = 0; i < job->n_sources; i++)
    if (job->sources[i].kind == SOURCE_DATA_DIR)
      {
        g_autoptr (GPtrArray) names = list_table_names (job->sources[i].path);
        for (guint j = 0; j < names->len; j++)
          g_tree_insert (tables, (gpointer)intern (names->pdata[j]), NULL);
      }

  const Needs *needs = job->needs;
  g_autoptr (GString) list = g_string_new (NULL);
  int n = 0;
  for (GTreeNode *node = g_tree_node_first (tables); node != NULL; node = g_tree_node_next (node))
    if (needs->segment != NULL && table_name_covers (needs->table, g_tree_node_key (node)))
      return fail (error, SEGSTAT_ERROR_FAILED,
                   "%s has no segment %s; %s/segments.tsv lists those it has", needs->table,
                   needs->segment, needs->table);
    else if (++n <= MAX_TABLES_NAMED)
      g_string_append_printf (list, "%s%s", n > 1 ? ", " : "", (char *)g_tree_node_key (node));
  if (n > MAX_TABLES_NAMED)
    g_string_append_printf (list, " and %d more, which summary.json lists", n - MAX_TABLES_NAMED);
  return fail (error, SEGSTAT_ERROR_FAILED, "there is no table %s; there are %s", needs->table,
               n > 0 ? list->str : "no tables at all");
}

static bool
select_tables (const Job *job, GError **error)
{
  if (job->needs->table == NULL)
    return true;
  g_autoptr (GTree) others = g_tree_new ((GCompareFunc)strcmp);
  bool found = false;
  for (guint i = 0; i < job->n_sources; i++)
    {
      keep_needed_tables (job->sources[i].snapshot, job->needs, others);
      found |= job->sources[i].snapshot->tables->len > 0;
    }
  return found || fail_not_found (job, others, error);
}

Snapshot *
sources_load (char *const *names, const Settings *settings, const Needs *needs,
              ProgressFunc progress, gpointer user_data, GError **error)
{
  if (settings->server != NULL && names[1] != NULL)
    {
      fail (error, SEGSTAT_ERROR_USAGE, "--server names one server, so it takes only one source");
      return NULL;
    }
  g_auto (Job) job = { .settings = settings, .needs = needs };
  if (!identify_sources (&job, names, error) || !read_sources (&job, progress, user_data, error)
      || !check_servers (&job, error) || !select_tables (&job, error))
    return NULL;

  /* The cluster shows no more than its narrowest source does. */
  CompressionMode mode = settings->compression;
  for (guint i = 0; i < job.n_sources; i++)
    mode = MAX (mode, job.sources[i].snapshot->mode);
  g_autoptr (GPtrArray) snapshots = g_ptr_array_new ();
  for (guint i = 0; i < job.n_sources; i++)
    {
      snapshot_override (job.sources[i].snapshot, mode, settings->server);
      g_ptr_array_add (snapshots, job.sources[i].snapshot);
    }
  return snapshot_merge (snapshots);
}
