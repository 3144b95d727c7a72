#include "memory-files.h"

#include "base/path.h"
#include "memory-source.h"

typedef struct
{
  GString *bytes; /* NULL for a directory */
  gint64 modified_ns;
} Node;

struct MemoryFiles
{
  SegmentFiles files;
  GHashTable *nodes; /* by path; the top is "." */
  GArray *entries;
  guint renewals;
};

static void
node_free (Node *node)
{
  if (node->bytes != NULL)
    g_string_free (node->bytes, true);
  g_free (node);
}

const GString *
memory_files_get (MemoryFiles *memory, const char *path)
{
  const Node *node = g_hash_table_lookup (memory->nodes, path);
  return node != NULL ? node->bytes : NULL;
}

static gssize
read_file (SegmentFiles *files, const FileEntry *file, char *buffer, GError **error G_GNUC_UNUSED)
{
  const GString *bytes = memory_files_get ((MemoryFiles *)files, file->path);
  memcpy (buffer, bytes->str, bytes->len);
  return bytes->len;
}

static ByteSource *
open_file (SegmentFiles *files, const FileEntry *file, GError **error G_GNUC_UNUSED)
{
  const GString *bytes = memory_files_get ((MemoryFiles *)files, file->path);
  ByteSource *source =
      memory_source_init (g_new (MemorySource, 1), (guint8 *)bytes->str, bytes->len).source;
  source->close = (void (*) (ByteSource *))g_free;
  return source;
}

static bool
is_unchanged (SegmentFiles *files G_GNUC_UNUSED, const FileEntry *file G_GNUC_UNUSED)
{
  return true;
}

MemoryFiles *
memory_files_new (void)
{
  MemoryFiles *memory = g_new (MemoryFiles, 1);
  *memory = (MemoryFiles){ { NULL, "/memory", read_file, open_file, is_unchanged },
                           g_hash_table_new_full (g_str_hash, g_str_equal, g_free,
                                                  (GDestroyNotify)node_free),
                           g_array_new (false, true, sizeof (FileEntry)),
                           0 };
  return memory;
}

void
memory_files_free (MemoryFiles *memory)
{
  g_hash_table_unref (memory->nodes);
  g_array_unref (memory->entries);
  g_free (memory);
}

/* As on a disk, a directory's mtime changes when a name is added to it or removed from it. */
static void
put_node (MemoryFiles *memory, const char *path, GString *bytes, gint64 now_ns)
{
  g_autofree char *parent = g_path_get_dirname (path);
  if (!g_hash_table_contains (memory->nodes, path) && !g_str_equal (path, "."))
    put_node (memory, parent, NULL, now_ns);
  g_hash_table_insert (memory->nodes, g_strdup (path),
                       g_memdup2 (&(Node){ bytes, now_ns }, sizeof (Node)));
}

void
memory_files_put (MemoryFiles *memory, const char *path, const void *bytes, gsize length,
                  gint64 now_ns)
{
  g_autofree char *zeros = g_malloc0 (length + 1);
  put_node (memory, path, g_string_new_len (bytes ?: zeros, length), now_ns);
}

static gboolean
is_within (gpointer path, gpointer node G_GNUC_UNUSED, gpointer directory)
{
  return path_is_within (path, directory);
}

void
memory_files_remove (MemoryFiles *memory, const char *path, gint64 now_ns)
{
  g_autofree char *parent = g_path_get_dirname (path);
  guint removed = g_hash_table_foreach_remove (memory->nodes, is_within, (gpointer)path);
  g_assert_cmpuint (removed, >, 0);
  put_node (memory, parent, NULL, now_ns);
}

void
memory_files_renew (MemoryFiles *memory)
{
  memory->renewals++;
}

static FileEntry
list_node (MemoryFiles *memory, const char *path, guint depth)
{
  const Node *node = g_hash_table_lookup (memory->nodes, path);
  const char *slash = strrchr (path, '/');
  FileEntry entry = file_entry_at_depth (depth);
  entry.path = path;
  entry.name = slash != NULL ? slash + 1 : path;
  entry.role = depth <= 2 ? file_role (entry.name, &entry.kind) : ROLE_OTHER;
  entry.directory = node->bytes == NULL;
  entry.regular = !entry.directory;
  entry.fingerprint = node->modified_ns + memory->renewals;
  entry.usage.apparent = entry.usage.allocated = entry.regular ? node->bytes->len : 0;
  *(entry.regular ? &entry.modified_ns : &entry.directory_modified_ns) = node->modified_ns;

  guint position = memory->entries->len;
  g_array_set_size (memory->entries, position + 1);
  g_autofree const char **paths =
      (const char **)g_hash_table_get_keys_as_array (memory->nodes, NULL);
  for (const char **other = paths; *other != NULL; other++)
    {
      g_autofree char *parent = g_path_get_dirname (*other);
      if (!g_str_equal (parent, path) || g_str_equal (*other, path))
        continue;
      FileEntry child = list_node (memory, *other, depth + 1);
      file_entry_add_child (&entry, &child);
    }
  entry.span = memory->entries->len - position;
  return g_array_index (memory->entries, FileEntry, position) = entry;
}

SegmentFiles *
memory_files_list (MemoryFiles *memory)
{
  g_array_set_size (memory->entries, 0);
  list_node (memory, ".", 0);
  memory->files.top = (FileEntry *)memory->entries->data;
  return &memory->files;
}
