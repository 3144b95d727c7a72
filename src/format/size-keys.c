#include "format/size-keys.h"

#include "properties.h"
#include "size-key-lines.h"

typedef struct
{
  char *key;   /* the key as it will be written to the file */
  char *value; /* NULL to remove the key */
  bool written;
} Edit;

struct SizeKeys
{
  Metadata *metadata;
  GPtrArray *edits;
  GHashTable *by_key;

  /* These fields are used only during size_keys_apply(). */
  GString *out;
  const char *copied; /* the text before this is in @out */
  const char *line_end;
  KeyCounts counts;
};

static void
edit_free (Edit *edit)
{
  g_free (edit->key);
  g_free (edit->value);
  g_free (edit);
}

SizeKeys *
size_keys_new (Metadata *metadata)
{
  SizeKeys *keys = g_new0 (SizeKeys, 1);
  keys->metadata = metadata;
  keys->edits = g_ptr_array_new_with_free_func ((GDestroyNotify)edit_free);
  keys->by_key = g_hash_table_new (g_str_hash, g_str_equal);
  return keys;
}

void
size_keys_free (SizeKeys *keys)
{
  g_hash_table_unref (keys->by_key);
  g_ptr_array_unref (keys->edits);
  g_free (keys);
}

static char *
spell_key (const SizeKeys *keys, const char *column, const char *name, const char *id)
{
  GString *key = g_string_new (NULL);
  if (column != NULL)
    metadata_append_column_prefix (keys->metadata, column, key);
  else if (!g_str_equal (name, KEY_STAMPED))
    g_string_append (key, "segment.");
  g_string_append (key, name);
  if (id != NULL)
    properties_append_key (g_string_append_c (key, '.'), id);
  return g_string_free (key, false);
}

void
size_keys_set (SizeKeys *keys, const char *column, const char *name, const char *id,
               const char *value)
{
  Edit *edit = g_new (Edit, 1);
  *edit = (Edit){ spell_key (keys, column, name, id), g_strdup (value), false };
  g_ptr_array_add (keys->edits, edit);
  g_hash_table_insert (keys->by_key, edit->key, edit);
}

static void
write_edit (SizeKeys *keys, Edit *edit)
{
  g_string_append_printf (keys->out, "%s = %s%s", edit->key, edit->value, keys->line_end);
  edit->written = true;
}

static void
edit_line (const SizeKeyLine *line, gpointer user_data)
{
  SizeKeys *keys = user_data;
  g_autofree char *key = spell_key (keys, line->column, line->name, line->id);
  Edit *edit = g_hash_table_lookup (keys->by_key, key);
  if (edit == NULL
      && (line->column == NULL
          || metadata_find_column (keys->metadata, line->column)->fields.described))
    return;

  /* If a key appears more than once, Pinot uses the first value. */
  bool wanted = edit != NULL && edit->value != NULL && !edit->written;
  if (wanted && g_str_equal (edit->value, line->value))
    {
      edit->written = true;
      return;
    }
  g_string_append_len (keys->out, keys->copied, line->start - keys->copied);
  keys->copied = line->end;
  if (wanted)
    write_edit (keys, edit);
  *(wanted ? &keys->counts.updated : &keys->counts.cleared) += 1;
}

GString *
size_keys_apply (SizeKeys *keys, const char *text, gsize length, KeyCounts *out_counts)
{
  bool crlf = length > 1 && text[length - 2] == '\r' && text[length - 1] == '\n';
  keys->line_end = crlf ? "\r\n" : text[length - 1] == '\r' ? "\r" : "\n";
  keys->out = g_string_sized_new (length);
  keys->copied = text;
  metadata_foreach_size_key (keys->metadata, text, length, edit_line, keys);
  g_string_append_len (keys->out, keys->copied, text + length - keys->copied);

  for (guint i = 0; i < keys->edits->len; i++)
    {
      Edit *edit = keys->edits->pdata[i];
      if (edit->value == NULL || edit->written)
        continue;
      write_edit (keys, edit);
      keys->counts.added++;
    }
  *out_counts = keys->counts;
  return g_steal_pointer (&keys->out);
}
