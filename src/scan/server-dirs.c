#include "scan/server-dirs.h"

#include "base/digest.h"
#include "base/path.h"
#include "model/table-name.h"
#include "scan/data-dir.h"
#include "scan/path-map.h"

#include <stdlib.h>
#include <sys/stat.h>

static const char *const suffixes[N_PARTS] = { "", ".segment.bak", ".segment.tmp", ".tier" };

int
places_find (const Places *places, const char *root)
{
  for (guint place = 0; place < places->n; place++)
    if (places->roots[place] == root)
      return place;
  return -1;
}

int
places_add (Places *places, const char *root)
{
  int place = places_find (places, root);
  if (place >= 0 || places->n == MAX_PLACES)
    return place;
  places->roots[places->n] = root;
  return places->n++;
}

Part
part_of_entry (const char *entry, bool is_directory, gsize *out_name_length)
{
  gsize length = strlen (entry);
  /* A segment may itself be called something.tier. */
  for (Part part = PART_BACKUP; part < (is_directory ? PART_TIER_FILE : N_PARTS); part++)
    {
      gsize suffix_length = strlen (suffixes[part]);
      if (length <= suffix_length || !g_str_equal (entry + length - suffix_length, suffixes[part]))
        continue;
      *out_name_length = length - suffix_length;
      if (*out_name_length > 2 || strncmp (entry, "..", *out_name_length) != 0)
        return part;
    }
  *out_name_length = length;
  return PART_COPY;
}

const char *
part_path (GString *out, const char *root, const char *table, const char *name, Part part)
{
  g_string_assign (out, root[1] != '\0' ? root : "");
  if (table != NULL)
    g_string_append (g_string_append_c (out, '/'), table);
  g_string_append (g_string_append_c (out, '/'), name);
  return g_string_append (out, suffixes[part])->str;
}

bool
name_is_ours (const char *name)
{
  return g_str_equal (name, TREE_DIR_NAME) || g_str_equal (name, STATE_DIR_NAME)
         || g_str_equal (name, EXPORT_DIR_NAME);
}

ServerDirs *
server_dirs_new (const char *data_dir, const char *server, const char *default_tier,
                 GPtrArray *path_maps)
{
  ServerDirs *dirs = g_new0 (ServerDirs, 1);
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
  g_mutex_init (&dirs->lock);
  dirs->excluded = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  dirs->tiers = g_hash_table_new_full (NULL, NULL, NULL, g_free);
  dirs->mount_points = g_hash_table_new_full (g_int64_hash, g_int64_equal, g_free, NULL);
  return dirs;
}

void
server_dirs_free (ServerDirs *dirs)
{
  g_ptr_array_unref (dirs->path_maps);
  g_mutex_clear (&dirs->lock);
  g_hash_table_unref (dirs->excluded);
  g_hash_table_unref (dirs->tiers);
  g_hash_table_unref (dirs->mount_points);
  g_free (dirs);
}

const char *
server_dirs_root (const ServerDirs *dirs, const char *spelled)
{
  g_autofree char *mapped = path_maps_apply (dirs->path_maps, spelled);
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
    g_atomic_int_set (&dirs->excludes_in_tables, TRUE);
  g_autoptr (GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new (&dirs->lock);
  g_hash_table_add (dirs->excluded, g_strdup (path));
}

void
server_dirs_exclude_resolved (ServerDirs *dirs, const char *path)
{
  /* The last name is left alone: it may not exist yet, or be a mount that does not answer. */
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
  g_autoptr (GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new (&dirs->lock);
  return g_hash_table_contains (dirs->excluded, path);
}

void
server_dirs_note_tier (ServerDirs *dirs, const char *root, Tier tier)
{
  g_autoptr (GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new (&dirs->lock);
  g_hash_table_insert (dirs->tiers, (gpointer)root, g_memdup2 (&tier, sizeof tier));
}

Tier
server_dirs_guess_tier (ServerDirs *dirs, const char *root)
{
  g_autoptr (GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new (&dirs->lock);
  const Tier *tier = root != dirs->data_dir ? g_hash_table_lookup (dirs->tiers, root) : NULL;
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

const char *
server_dirs_mount_point (ServerDirs *dirs, dev_t device, const char *path)
{
  gint64 key = device;
  g_mutex_lock (&dirs->lock);
  const char *point = g_hash_table_lookup (dirs->mount_points, &key);
  g_mutex_unlock (&dirs->lock);
  if (point != NULL)
    return point;

  /* Without the lock, since the disk may hang. */
  if ((point = find_mount_point (device, path)) == NULL)
    return dirs->data_dir;
  g_autoptr (GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new (&dirs->lock);
  g_hash_table_insert (dirs->mount_points, g_memdup2 (&key, sizeof key), (gpointer)point);
  return point;
}
