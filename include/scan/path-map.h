/* From a path as Pinot sees it to the same place as we do. */
#pragma once

#include <glib.h>

typedef struct
{
  char *from; /* both absolute, with no trailing slash: "" is the root */
  char *to;
} PathMap;

/* Reads FROM=TO. A relative TO starts at the working directory. */
PathMap *path_map_parse (const char *text, GError **error);
void path_map_free (PathMap *map);

/* Returns: (transfer full): @path under the longest of @maps that fits it, or as it is. */
char *path_maps_apply (const GPtrArray *maps, const char *path);

/* Returns the TO of that map, or "" if none fits. */
const char *path_maps_target (const GPtrArray *maps, const char *path);
