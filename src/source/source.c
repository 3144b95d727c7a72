#include "source/source.h"

#include "base/error.h"
#include "kind.h"
#include "model/table-name.h"
#include "override.h"
#include "source/parallel.h"

#include <stdlib.h>
#include <sys/stat.h>

/* Sources mostly wait, each on its own disk or network connection, so cores are not the limit. */
#define MAX_SOURCES_AT_ONCE 32
#define MAX_TABLES_NAMED 20

/* They are tried in this order. The last one always gives a path or an error. */
static const SourceKind *const kinds[] = { &inventory_source, &tree_source, &data_dir_source };

typedef struct
{
  const LoadOptions *options;
  guint n;
  Source *sources;
  Snapshot **snapshots;
} Load;

static void
load_clear (Load *load)
{
  for (guint i = 0; i < load->n; i++)
    {
      g_free (load->sources[i].path);
      g_clear_pointer (&load->snapshots[i], snapshot_unref);
    }
  g_free (load->sources);
  g_free (load->snapshots);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Load, load_clear)

static bool
identify (const char *name, Source *source, GError **error)
{
  GError *cause = NULL;
  for (gsize i = 0; i < G_N_ELEMENTS (kinds) && source->path == NULL && cause == NULL; i++)
    source->path = (source->kind = kinds[i])->find (name, &cause);
  if (cause != NULL)
    g_propagate_error (error, cause);
  source->name = g_str_equal (name, STANDARD_INPUT_NAME) ? "standard input" : source->path;
  return source->path != NULL;
}

char *
source_find_data_dir (const char *name, GError **error)
{
  Source source = { 0 };
  if (!identify (name, &source, error) || source.kind == &data_dir_source)
    return source.path;
  g_autofree char *path = source.path;
  fail (error, SEGSTAT_ERROR_USAGE, "--watch needs a data directory, and %s is %s", path,
        source.kind->description);
  return NULL;
}

/* With @as_cluster, several data directories are several servers, and are named by their paths. */
static bool
identify_all (Load *load, char *const *names, bool as_cluster, GError **error)
{
  load->n = g_strv_length ((char **)names);
  load->sources = g_new0 (Source, load->n);
  load->snapshots = g_new0 (Snapshot *, load->n);
  guint n_standard_inputs = 0, n_data_dirs = 0;
  for (guint i = 0; i < load->n; i++)
    {
      if (!identify (names[i], &load->sources[i], error))
        return false;
      n_standard_inputs += g_str_equal (names[i], STANDARD_INPUT_NAME);
      n_data_dirs += load->sources[i].kind == &data_dir_source;
    }
  if (n_standard_inputs > 1)
    return fail (error, SEGSTAT_ERROR_USAGE, "standard input can be only one of the sources");
  if (n_data_dirs > 1 && load->options->settings->state_dir != NULL)
    return fail (error, SEGSTAT_ERROR_USAGE,
                 "--state is one server's ledger, so it takes only one data directory");

  mode_t mask = umask (0077);
  umask (mask);
  for (Source *source = load->sources; source < load->sources + load->n; source++)
    {
      source->umask = mask;
      source->default_server = as_cluster && n_data_dirs > 1 ? source->path : NULL;
    }
  return true;
}

bool
sources_check (char *const *names, const Settings *settings, GError **error)
{
  g_auto (Load) load = { .options = &(LoadOptions){ .settings = settings } };
  return identify_all (&load, names, true, error);
}

static void
narrow_by_parents (Access *access, const char *path, const char *tree_dir)
{
  /* Standard input may be a file. A pipe has no real path. */
  g_autofree char *real =
      realpath (g_str_equal (path, STANDARD_INPUT_NAME) ? "/proc/self/fd/0" : path, NULL);
  if (real != NULL)
    access_narrow_by_parents (access, real, tree_dir);
}

/* A failure cancels the other sources, which may be long scans or pipes that never end. */
static bool
load_one (guint i, gpointer user_data, GError **error)
{
  const Load *load = user_data;
  const Source *source = &load->sources[i];
  Snapshot *snapshot = load->snapshots[i] = source->kind->load (source, load->options, error);
  bool loaded = snapshot != NULL
                && (load->options->settings->server == NULL || snapshot->servers->len == 1
                    || fail (error, SEGSTAT_ERROR_USAGE, "--server names one server, but %s has %u",
                             source->name, snapshot->servers->len));
  if (!loaded)
    load->options->progress->cancelled = true;
  else if (load->options->tree_dir != NULL)
    narrow_by_parents (&snapshot->access, source->path, load->options->tree_dir);
  return loaded;
}

static bool
load_all (Load *load, char *const *names, bool as_cluster, GError **error)
{
  return identify_all (load, names, as_cluster, error)
         && parallel_for (load->n, MAX_SOURCES_AT_ONCE, load_one, load, error);
}

static bool
check_servers_differ (const Load *load, GError **error)
{
  g_autoptr (GHashTable) source_by_server = g_hash_table_new (NULL, NULL);
  for (guint i = 0; i < load->n; i++)
    for (guint j = 0; j < load->snapshots[i]->servers->len; j++)
      {
        char *server = load->snapshots[i]->servers->pdata[j];
        const char *earlier = g_hash_table_lookup (source_by_server, server);
        if (earlier != NULL)
          return fail (error, SEGSTAT_ERROR_FAILED,
                       "server %s is given twice, in %s and in %s; if they are two servers, "
                       "name each with `segstat inventory --server=NAME SOURCE`",
                       server, earlier, load->sources[i].name);
        g_hash_table_insert (source_by_server, server, (gpointer)load->sources[i].name);
      }
  return true;
}

/* @tables has the names of all tables. */
static bool
fail_not_found (const Query *query, GTree *tables, GError **error)
{
  g_autoptr (GString) list = g_string_new (NULL);
  int n = 0;
  for (GTreeNode *node = g_tree_node_first (tables); node != NULL; node = g_tree_node_next (node))
    if (query->segment != NULL && table_name_covers (query->table, g_tree_node_key (node)))
      return fail (error, SEGSTAT_ERROR_FAILED,
                   "%s has no segment %s; %s/segments.tsv lists those it has", query->table,
                   query->segment, query->table);
    else if (++n <= MAX_TABLES_NAMED)
      g_string_append_printf (list, "%s%s", n > 1 ? ", " : "", (char *)g_tree_node_key (node));
  if (n > MAX_TABLES_NAMED)
    g_string_append_printf (list, " and %d more, which summary.json lists", n - MAX_TABLES_NAMED);
  return fail (error, SEGSTAT_ERROR_FAILED, "there is no table %s; there are %s", query->table,
               n > 0 ? list->str : "no tables at all");
}

/* Removes the tables that have nothing that is needed. Fails if none remains. */
static bool
select_tables (Snapshot *const *snapshots, guint n, const Query *query, GError **error)
{
  g_autoptr (GTree) removed = g_tree_new ((GCompareFunc)strcmp);
  bool found = false;
  for (guint i = 0; i < n; i++)
    for (guint j = snapshots[i]->tables->len; j-- > 0;)
      {
        const Table *table = snapshots[i]->tables->pdata[j];
        bool needed = table_name_covers (query->table, table->name)
                      && (query->segment == NULL || table->segments->len > 0);
        found |= needed;
        if (needed)
          continue;
        g_tree_insert (removed, (gpointer)table->name, NULL);
        g_ptr_array_remove_index (snapshots[i]->tables, j);
      }
  return found || query->table == NULL || fail_not_found (query, removed, error);
}

static Snapshot *
merge (Snapshot *const *snapshots, guint n, const LoadOptions *options, GError **error)
{
  if (!select_tables (snapshots, n, &options->query, error))
    return NULL;

  /* A cluster shows only the compression stats that all of its sources have. */
  CompressionMode mode = options->settings->compression;
  for (guint i = 0; i < n; i++)
    mode = MAX (mode, snapshots[i]->mode);
  for (guint i = 0; i < n; i++)
    snapshot_override (snapshots[i], mode, options->settings->server);
  return snapshot_merge (snapshots, n);
}

Snapshot *
sources_load (char *const *names, const LoadOptions *options, GError **error)
{
  g_auto (Load) load = { .options = options };
  if (options->settings->server != NULL && names[1] != NULL)
    fail (error, SEGSTAT_ERROR_USAGE, "--server names one server, so it takes only one source");
  else if (load_all (&load, names, true, error) && check_servers_differ (&load, error))
    return merge (load.snapshots, load.n, options, error);
  return NULL;
}

GPtrArray *
sources_load_each (char *const *names, const LoadOptions *options, GError **error)
{
  g_auto (Load) load = { .options = options };
  if (!load_all (&load, names, false, error))
    return NULL;
  g_autoptr (GPtrArray) all = g_ptr_array_new_with_free_func ((GDestroyNotify)snapshot_unref);
  for (guint i = 0; i < load.n; i++)
    {
      Snapshot *snapshot = merge (&load.snapshots[i], 1, options, error);
      if (snapshot == NULL)
        return NULL;
      g_ptr_array_add (all, snapshot);
    }
  return g_steal_pointer (&all);
}
