#include "format/index-map.h"

#include "metadata-cache.h"

#define UNEXPECTED_KEY (SEEN_OFFSET | SEEN_SIZE)

/* A key is COLUMN.ID.startOffset or COLUMN.ID.size. Only COLUMN may contain dots. */
static void
classify_entry (PropertyKey *key, char *name, gpointer metadata)
{
  key->field = UNEXPECTED_KEY;
  char *part = strrchr (name, '.');
  if (part == NULL || (!g_str_equal (part, ".startOffset") && !g_str_equal (part, ".size")))
    return;
  *part++ = '\0';
  char *id = strrchr (name, '.');
  if (id == NULL || id[1] == '\0')
    return;
  *id++ = '\0';
  key->field = g_str_equal (part, "size") ? SEEN_SIZE : SEEN_OFFSET;
  key->target = metadata_ensure_index (metadata, metadata_ensure_column (metadata, name), id);
}

bool
index_map_read (Metadata *metadata, const char *text, gsize length, bool *out_repeats,
                GError **error)
{
  *out_repeats = false;
  PropertyReader reader = metadata_open (metadata, KEYS_INDEX_MAP, classify_entry, text, length);
  for (Property property; properties_next (&reader, &property);)
    {
      guint part = property.key->field;
      if (G_UNLIKELY (part == UNEXPECTED_KEY))
        {
          properties_fail (&reader, property.line, "expected COLUMN.INDEX.startOffset or .size");
          break;
        }

      IndexFields *fields = metadata_mention_index (metadata, property.key->target);
      if (G_UNLIKELY (fields->seen & part))
        *out_repeats = true;
      else if (part == SEEN_SIZE)
        fields->entry_size = metadata_read_size (metadata, INDEX_MAP_FILE, &property);
      /* The offset of a remote entry may have any value, so a bad offset is not damage here. The
       * code that uses the offset checks it. */
      else if (!property_number (&property, &fields->offset) || fields->offset < 0)
        fields->offset = UNKNOWN;
      fields->seen |= part;
    }
  return metadata_close (metadata, &reader, error);
}

static void
classify_star_tree_key (PropertyKey *key, char *name, gpointer metadata G_GNUC_UNUSED)
{
  key->field = g_str_has_suffix (name, ".SIZE");
}

bool
star_tree_map_read (Metadata *metadata, const char *text, gsize length, gint64 *out_size,
                    GError **error)
{
  Sum total = 0;
  PropertyReader reader =
      metadata_open (metadata, KEYS_STAR_TREE_MAP, classify_star_tree_key, text, length);
  for (Property property; properties_next (&reader, &property);)
    {
      gint64 size;
      if (property_number (&property, &size) && size >= 0 && (total += size) <= SIZE_LIMIT)
        continue;
      properties_fail (&reader, property.line, "the sizes are not from 0 to 1 PiB");
    }
  *out_size = sum_to_size (total);
  return metadata_close (metadata, &reader, error);
}
