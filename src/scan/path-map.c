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

char *
path_maps_apply (const GPtrArray *maps, const char *path)
{
  const PathMap *best = NULL;
  for (guint i = 0; i < maps->len; i++)
    {
      const PathMap *map = maps->pdata[i];
      gsize length = strlen (map->from);
      if (g_str_has_prefix (path, map->from) && (path[length] == '/' || path[length] == '\0')
          && (best == NULL || length >= strlen (best->from)))
        best = map;
    }
  return best != NULL ? g_strconcat (best->to, path + strlen (best->from), NULL) : g_strdup (path);
}
