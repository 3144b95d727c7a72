#include "format/tier-file.h"

#include "base/error.h"
#include "base/path.h"

static bool
take_number (const guint8 **at, const guint8 *end, guint32 *out)
{
  if (end - *at < (gssize)sizeof *out)
    return false;
  memcpy (out, *at, sizeof *out);
  *out = GUINT32_FROM_BE (*out);
  *at += sizeof *out;
  return true;
}

static char *
take_text (const guint8 **at, const guint8 *end)
{
  guint32 length;
  if (!take_number (at, end, &length) || length == 0 || length > (gsize)(end - *at)
      || memchr (*at, 0, length) != NULL)
    return NULL;
  *at += length;
  return g_strndup ((const char *)*at - length, length);
}

bool
tier_file_read (const guint8 *bytes, gsize length, const char *table, const char *segment,
                char **out_tier, char **out_directory, GError **error)
{
  const guint8 *end = bytes + length;
  guint32 version;
  if (!take_number (&bytes, end, &version) || version != 1)
    return fail (error, SEGSTAT_ERROR_MALFORMED, "it is not a tier file of version 1");

  g_autofree char *tier = take_text (&bytes, end);
  g_autofree char *stated = tier != NULL ? take_text (&bytes, end) : NULL;
  if (stated == NULL)
    return fail (error, SEGSTAT_ERROR_MALFORMED, "its tier name or path is cut short");

  g_autofree char *path = path_normalize (stated, "/");
  g_autofree char *ending = g_strconcat ("/", table, "/", segment, NULL);
  if (stated[0] != '/' || !g_str_has_suffix (path, ending))
    return fail (error, SEGSTAT_ERROR_MALFORMED, "its path is not absolute or does not end in %s",
                 ending);

  *out_tier = g_steal_pointer (&tier);
  *out_directory = g_strndup (path, MAX (strlen (path) - strlen (ending), 1));
  return true;
}
