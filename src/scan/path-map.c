#include "scan/path-map.h"

#include "base/error.h"
#include "base/path.h"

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
