#include "scan/site.h"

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

Site *
site_new (const char *data_dir, const char *server, const char *default_tier, GPtrArray *path_maps)
{
  Site *site = g_new0 (Site, 1);
  site->data_dir = intern (data_dir);
  site->server = intern (server);
  site->default_tier = intern (default_tier);
  site->path_maps = g_ptr_array_ref (path_maps);
  site->paths_digest = digest_string (0, data_dir);
  for (guint i = 0; i < path_maps->len; i++)
    {
      const PathMap *map = path_maps->pdata[i];
      site->paths_digest = digest_string (digest_string (site->paths_digest, map->from), map->to);
    }
  g_mutex_init (&site->lock);
  site->excluded = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  site->tiers = g_hash_table_new_full (NULL, NULL, NULL, g_free);
  site->mount_points = g_hash_table_new_full (g_int64_hash, g_int64_equal, g_free, NULL);
  return site;
}

void
site_free (Site *site)
{
  g_ptr_array_unref (site->path_maps);
  g_mutex_clear (&site->lock);
  g_hash_table_unref (site->excluded);
  g_hash_table_unref (site->tiers);
  g_hash_table_unref (site->mount_points);
  g_free (site);
}

const char *
site_root (const Site *site, const char *spelled)
{
  g_autofree char *mapped = path_maps_apply (site->path_maps, spelled);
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
site_exclude (Site *site, const char *path)
{
  if (path_is_in_a_table (path))
    g_atomic_int_set (&site->excludes_in_tables, TRUE);
  g_autoptr (GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new (&site->lock);
  g_hash_table_add (site->excluded, g_strdup (path));
}

void
site_exclude_resolved (Site *site, const char *path)
{
  /* The last name is left alone: it may not exist yet, or be a mount that does not answer. */
  g_autofree char *absolute = path_normalize (path, NULL);
  g_autofree char *parent = g_path_get_dirname (absolute);
  g_autofree char *real_parent = realpath (parent, NULL);
  g_autofree char *resolved =
      g_build_filename (real_parent ?: parent, strrchr (absolute, '/'), NULL);
  site_exclude (site, resolved);
}

bool
site_excludes (Site *site, const char *path)
{
  g_autoptr (GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new (&site->lock);
  return g_hash_table_contains (site->excluded, path);
}

void
site_note_tier (Site *site, const char *root, Tier tier)
{
  g_autoptr (GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new (&site->lock);
  g_hash_table_insert (site->tiers, (gpointer)root, g_memdup2 (&tier, sizeof tier));
}

Tier
site_guess_tier (Site *site, const char *root)
{
  g_autoptr (GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new (&site->lock);
  const Tier *tier = root != site->data_dir ? g_hash_table_lookup (site->tiers, root) : NULL;
  return tier != NULL ? *tier : (Tier){ site->default_tier, NULL };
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
site_mount_point (Site *site, dev_t device, const char *path)
{
  gint64 key = device;
  g_mutex_lock (&site->lock);
  const char *point = g_hash_table_lookup (site->mount_points, &key);
  g_mutex_unlock (&site->lock);
  if (point != NULL)
    return point;

  /* Without the lock, since the disk may hang. */
  if ((point = find_mount_point (device, path)) == NULL)
    return site->data_dir;
  g_autoptr (GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new (&site->lock);
  g_hash_table_insert (site->mount_points, g_memdup2 (&key, sizeof key), (gpointer)point);
  return point;
}
