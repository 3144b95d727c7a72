#include "server-dirs-private.h"

#include "base/digest.h"
#include "base/error.h"
#include "base/path.h"
#include "model/table-name.h"
#include "scan/data-dir.h"

#include <stdlib.h>
#include <sys/stat.h>

struct PathMap
{
  char *from; /* both are absolute and have no trailing slash, so "" is the root */
  char *to;
};

typedef struct
{
  ServerDirs dirs;
  GMutex lock; /* guards the three tables, and is never held during a call to the disk */
  GHashTable *excluded;
  GHashTable *tiers;
  GHashTable *mount_points;
  _Atomic bool excludes_in_tables;
} Private;

#define PRIVATE(dirs) ((Private *)(dirs))

static const char *const suffixes[N_SUFFIXES] = { "", ".segment.bak", ".segment.tmp", ".tier" };

int
table_dirs_find (const TableDirs *table_dirs, const char *root)
{
  for (guint dir = 0; dir < table_dirs->n; dir++)
    if (g_str_equal (table_dirs->roots[dir], root))
      return dir;
  return -1;
}

int
table_dirs_add (TableDirs *table_dirs, const char *root)
{
  int dir = table_dirs_find (table_dirs, root);
  if (dir >= 0 || table_dirs->n == MAX_TABLE_DIRS)
    return dir;
  table_dirs->roots[table_dirs->n] = root;
  return table_dirs->n++;
}

Suffix
suffix_of_entry (const char *entry, bool is_directory, gsize *out_name_length)
{
  gsize length = strlen (entry);
  /* A segment may itself be called something.tier. */
  for (Suffix suffix = SUFFIX_BACKUP; suffix < (is_directory ? SUFFIX_TIER : N_SUFFIXES); suffix++)
    {
      gsize suffix_length = strlen (suffixes[suffix]);
      if (length <= suffix_length
          || !g_str_equal (entry + length - suffix_length, suffixes[suffix]))
        continue;
      *out_name_length = length - suffix_length;
      if (*out_name_length > 2 || strncmp (entry, "..", *out_name_length) != 0)
        return suffix;
    }
  *out_name_length = length;
  return SUFFIX_NONE;
}

char *
entry_path (const char *root, const char *table, const char *name, Suffix suffix)
{
  return g_strconcat (root[1] != '\0' ? root : "", "/", table ?: "", table != NULL ? "/" : "", name,
                      suffixes[suffix], NULL);
}

bool
name_is_ours (const char *name)
{
  return g_str_equal (name, TREE_DIR_NAME) || g_str_equal (name, STATE_DIR_NAME)
         || g_str_equal (name, EXPORT_DIR_NAME);
}

static char *
as_prefix (const char *path)
{
  char *prefix = path_normalize (path, NULL);
  if (g_str_equal (prefix, "/"))
    prefix[0] = '\0';
  return prefix;
}

PathMap *
path_map_parse (const char *text, GError **error)
{
  g_auto (GStrv) parts = g_strsplit (text, "=", 2);
  if (g_strv_length (parts) != 2 || parts[0][0] != '/' || parts[1][0] == '\0')
    {
      fail (error, SEGSTAT_ERROR_USAGE,
            "expected FROM=TO, where FROM is an absolute path as Pinot sees it");
      return NULL;
    }
  PathMap *map = g_new (PathMap, 1);
  *map = (PathMap){ as_prefix (parts[0]), as_prefix (parts[1]) };
  return map;
}

void
path_map_free (PathMap *map)
{
  g_free (map->from);
  g_free (map->to);
  g_free (map);
}

static const PathMap *
find_map (const GPtrArray *maps, const char *path)
{
  static const PathMap none = { "", "" };
  const PathMap *best = &none;
  for (guint i = 0; i < maps->len; i++)
    {
      const PathMap *map = maps->pdata[i];
      if (path_is_within (path, map->from) && strlen (map->from) >= strlen (best->from))
        best = map;
    }
  return best;
}

char *
path_maps_apply (const GPtrArray *maps, const char *path)
{
  const PathMap *map = find_map (maps, path);
  return g_strconcat (map->to, path + strlen (map->from), NULL);
}

const char *
path_maps_target (const GPtrArray *maps, const char *path)
{
  return find_map (maps, path)->to;
}

ServerDirs *
server_dirs_new (const char *data_dir, const char *server, const char *default_tier,
                 GPtrArray *path_maps)
{
  ServerDirs *dirs = g_malloc0 (sizeof (Private));
  dirs->data_dir = intern (data_dir);
  dirs->server = intern (server);
  dirs->default_tier = intern (default_tier);
  dirs->path_maps = g_ptr_array_ref (path_maps);
  dirs->paths_digest = digest_string (0, data_dir);
  for (guint i = 0; i < path_maps->len; i++)
    {
      const PathMap *map = path_maps->pdata[i];
      dirs->paths_digest = digest_string (digest_string (dirs->paths_digest, map->from), map->to);
    }
  g_mutex_init (&PRIVATE (dirs)->lock);
  PRIVATE (dirs)->excluded = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  PRIVATE (dirs)->tiers = g_hash_table_new_full (NULL, NULL, NULL, g_free);
  PRIVATE (dirs)->mount_points = g_hash_table_new_full (g_int64_hash, g_int64_equal, g_free, NULL);
  return dirs;
}

void
server_dirs_free (ServerDirs *dirs)
{
  g_ptr_array_unref (dirs->path_maps);
  g_mutex_clear (&PRIVATE (dirs)->lock);
  g_hash_table_unref (PRIVATE (dirs)->excluded);
  g_hash_table_unref (PRIVATE (dirs)->tiers);
  g_hash_table_unref (PRIVATE (dirs)->mount_points);
  g_free (dirs);
}

const char *
server_dirs_root (const ServerDirs *dirs, const char *pinot_path)
{
  g_autofree char *mapped = path_maps_apply (dirs->path_maps, pinot_path);
  g_autofree char *root = path_normalize (mapped, "/");
  return intern (root);
}

static bool
path_is_in_a_table (const char *path)
{
  g_autofree char *parent = g_path_get_dirname (path);
  g_auto (GStrv) names = g_strsplit (parent, "/", -1);
  for (char **name = names; *name != NULL; name++)
    if (table_name_is_typed (*name, NULL))
      return true;
  return false;
}

void
server_dirs_exclude (ServerDirs *dirs, const char *path)
{
  if (path_is_in_a_table (path))
    PRIVATE (dirs)->excludes_in_tables = true;
  g_autoptr (GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new (&PRIVATE (dirs)->lock);
  g_hash_table_add (PRIVATE (dirs)->excluded, g_strdup (path));
}

void
server_dirs_exclude_resolved (ServerDirs *dirs, const char *path)
{
  /* The last name is not resolved, because it may not exist yet, or may be a hung mount. */
  g_autofree char *absolute = path_normalize (path, NULL);
  g_autofree char *parent = g_path_get_dirname (absolute);
  g_autofree char *real_parent = realpath (parent, NULL);
  g_autofree char *resolved =
      g_build_filename (real_parent ?: parent, strrchr (absolute, '/'), NULL);
  server_dirs_exclude (dirs, resolved);
}

bool
server_dirs_excludes (ServerDirs *dirs, const char *path)
{
  g_autoptr (GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new (&PRIVATE (dirs)->lock);
  return g_hash_table_contains (PRIVATE (dirs)->excluded, path);
}

bool
server_dirs_excludes_in_tables (ServerDirs *dirs)
{
  return PRIVATE (dirs)->excludes_in_tables;
}

void
server_dirs_note_tier (ServerDirs *dirs, const char *root, Tier tier)
{
  g_autoptr (GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new (&PRIVATE (dirs)->lock);
  g_hash_table_insert (PRIVATE (dirs)->tiers, (gpointer)root, g_memdup2 (&tier, sizeof tier));
}

Tier
server_dirs_guess_tier (ServerDirs *dirs, const char *root)
{
  g_autoptr (GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new (&PRIVATE (dirs)->lock);
  const Tier *tier =
      root != dirs->data_dir ? g_hash_table_lookup (PRIVATE (dirs)->tiers, root) : NULL;
  return tier != NULL ? *tier : (Tier){ dirs->default_tier, NULL };
}

static const char *
find_mount_point (dev_t device, const char *path)
{
  g_autofree char *point = realpath (path, NULL);
  while (point != NULL && !g_str_equal (point, "/"))
    {
      g_autofree char *parent = g_path_get_dirname (point);
      struct stat status;
      if (stat (parent, &status) < 0 || status.st_dev != device)
        break;
      g_free (point);
      point = g_steal_pointer (&parent);
    }
  return intern (point);
}

static const char *
cached_mount_point (ServerDirs *dirs, gint64 device)
{
  g_autoptr (GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new (&PRIVATE (dirs)->lock);
  return g_hash_table_lookup (PRIVATE (dirs)->mount_points, &device);
}

static void
cache_mount_point (ServerDirs *dirs, gint64 device, const char *point)
{
  g_autoptr (GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new (&PRIVATE (dirs)->lock);
  g_hash_table_insert (PRIVATE (dirs)->mount_points, g_memdup2 (&device, sizeof device),
                       (gpointer)point);
}

const char *
server_dirs_mount_point (ServerDirs *dirs, dev_t device, const char *path)
{
  const char *point = cached_mount_point (dirs, device);
  if (point == NULL && (point = find_mount_point (device, path)) != NULL)
    cache_mount_point (dirs, device, point);
  return point ?: dirs->data_dir;
}

void
server_dirs_check_mount_point (ServerDirs *dirs, dev_t device)
{
  const char *point = cached_mount_point (dirs, device);
  struct stat status;
  if (point != NULL && (stat (point, &status) < 0 || status.st_dev != device))
    cache_mount_point (dirs, device, NULL);
}
