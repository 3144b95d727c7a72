#include "segment/files.h"

#include "base/error.h"
#include "base/fd.h"
#include "format/metadata-file.h"

FileEntry
file_entry_at_depth (guint depth)
{
  return (FileEntry){ .path = "",
                      .name = "",
                      .depth = depth,
                      .role = ROLE_OTHER,
                      .changed_ns = NO_TIME,
                      .modified_ns = NO_TIME,
                      .directory_modified_ns = NO_TIME };
}

void
file_entry_fail (FileEntry *entry, int error)
{
  if (entry->error == 0 || errno_is_transient (error))
    entry->error = error;
}

void
file_entry_add_child (FileEntry *parent, const FileEntry *child)
{
  usage_add (&parent->usage, &child->usage);
  parent->changed_ns = MAX (parent->changed_ns, child->changed_ns);
  parent->modified_ns = MAX (parent->modified_ns, child->modified_ns);
  parent->directory_modified_ns = MAX (parent->directory_modified_ns, child->directory_modified_ns);
  if (child->error != 0)
    file_entry_fail (parent, child->error);
}

const FileEntry *
file_find_child (const FileEntry *parent, const char *name)
{
  FOREACH_CHILD (child, parent)
    if (g_str_equal (child->name, name))
      return child;
  return NULL;
}

bool
file_is_segment (const FileEntry *top)
{
  const FileEntry *v3 = file_find_child (top, V3_DIRECTORY);
  return (v3 != NULL && file_find_child (v3, METADATA_FILE) != NULL)
         || file_find_child (top, METADATA_FILE) != NULL;
}

const char *
file_describe_error (int error)
{
  if (error == FILE_ERROR_TOO_DEEP)
    return "it has directories nested more than " G_STRINGIFY (FILES_MAX_DEPTH) " deep";
  return g_strerror (error);
}

char *
files_path (const SegmentFiles *files, const FileEntry *entry)
{
  return g_strconcat (files->path, entry->depth > 0 ? "/" : "", entry->path, NULL);
}

bool
files_read_text (SegmentFiles *files, const FileEntry *file, gsize max_bytes, GString *text,
                 GError **error)
{
  g_string_truncate (text, 0);
  if (file->error != 0)
    {
      g_set_error_literal (error, G_FILE_ERROR, G_FILE_ERROR_FAILED,
                           file_describe_error (file->error));
      return false;
    }
  if (!file->regular)
    return fail (error, SEGSTAT_ERROR_MALFORMED, "it is not a regular file");
  if (file->usage.apparent > (Sum)max_bytes)
    {
      g_autofree char *limit = g_format_size_full (max_bytes, G_FORMAT_SIZE_IEC_UNITS);
      return fail (error, SEGSTAT_ERROR_LIMIT, "it is larger than the limit of %s", limit);
    }

  g_string_set_size (text, file->usage.apparent + 1 + PROPERTIES_PADDING);
  gssize length = files->read (files, file, text->str, error);
  text->len = MAX (length, 0);
  memset (text->str + text->len, 0, PROPERTIES_PADDING);
  return length >= 0;
}
