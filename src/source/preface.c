#include "preface.h"

#include "base/error.h"
#include "base/text.h"

static bool
holds (JsonNode *node, GType type, const char *what, GError **error)
{
  return (node != NULL && json_node_get_value_type (node) == type)
         || fail (error, SEGSTAT_ERROR_MALFORMED, "%s is missing or of the wrong type", what);
}

char *
preface_string (JsonNode *node, const char *what, GError **error)
{
  if (!holds (node, G_TYPE_STRING, what, error))
    return NULL;
  char *text = json_node_dup_string (node);
  text_restore (text);
  return text;
}

JsonArray *
preface_array (JsonNode *node, const char *what, GError **error)
{
  return holds (node, JSON_TYPE_ARRAY, what, error) ? json_node_get_array (node) : NULL;
}

gint64
preface_count (JsonNode *node, const char *what, GError **error)
{
  /* Some tools write every number with a fraction. */
  if (!holds (node, G_TYPE_DOUBLE, what, NULL) && !holds (node, G_TYPE_INT64, what, error))
    return UNKNOWN;
  double count = json_node_get_double (node);
  if (count >= 0 && count <= G_MAXINT32 && count == (gint32)count)
    return (gint32)count;
  fail (error, SEGSTAT_ERROR_MALFORMED, "%s is not a count", what);
  return UNKNOWN;
}

static bool
check_version (JsonObject *preface, gint64 newest_version, GError **error)
{
  gint64 version =
      preface_count (json_object_get_member (preface, "formatVersion"), "formatVersion", error);
  if (version == 0)
    return fail (error, SEGSTAT_ERROR_MALFORMED, "there is no format version 0");
  if (version > newest_version)
    return fail (error, SEGSTAT_ERROR_UNSUPPORTED,
                 "format version %" G_GINT64_FORMAT
                 " is from a newer segstat; this one reads version %" G_GINT64_FORMAT,
                 version, newest_version);
  return version != UNKNOWN;
}

static bool
narrow_mode (JsonObject *preface, Snapshot *snapshot, GError **error)
{
  g_autofree char *name =
      preface_string (json_object_get_member (preface, "compression"), "compression", error);
  if (name == NULL)
    return false;
  CompressionMode mode;
  if (!compression_mode_from_name (name, &mode))
    return fail (error, SEGSTAT_ERROR_MALFORMED, "compression is not full, recorded or off");
  snapshot->mode = MAX (snapshot->mode, mode);
  return true;
}

JsonObject *
preface_read (Pull *pull, gint64 newest_version, Snapshot *snapshot, GError **error)
{
  const char *start = pull->at;
  for (pull_object (pull); pull_member (pull);)
    pull_skip (pull);

  g_autoptr (JsonParser) parser = json_parser_new_immutable ();
  if (!pull_check (pull, error)
      || !json_parser_load_from_data (parser, start, pull->at - start, error))
    return NULL;

  JsonObject *preface = json_node_get_object (json_parser_get_root (parser));
  if (!check_version (preface, newest_version, error) || !narrow_mode (preface, snapshot, error))
    return NULL;
  return json_object_ref (preface);
}
