#include "format/metadata.h"

#include "base/error.h"

/* What is kept for columns that recent segments did not have, before all is dropped. */
#define SPARE_COLUMNS 1000
#define KEYS_PER_COLUMN 64

/* What earlier segments may leave. It comes on top of the limits, which hold for one segment. */
#define MAX_LEFT_COLUMNS (METADATA_MAX_COLUMNS / 4)
#define MAX_LEFT_IDS (METADATA_MAX_IDS_PER_COLUMN / 2)

static ColumnMetadata *
column_new (const char *name)
{
  ColumnMetadata *column = g_malloc0 (sizeof *column + strlen (name) + 1);
  memcpy (column->text, name, strlen (name) + 1);
  return column;
}

static void
column_free (ColumnMetadata *column)
{
  for (IndexMetadata *index = column->indexes, *next; index != NULL; index = next)
    {
      next = index->next;
      g_free (index);
    }
  g_free (column);
}

static void
forget_places (Metadata *metadata)
{
  for (KeyTableKind kind = 0; kind < N_KEY_TABLES; kind++)
    g_clear_pointer (&metadata->key_tables[kind], key_table_free);
  for (int i = 0; i < N_COLUMN_LISTS; i++)
    {
      g_string_truncate (metadata->lists[i].text, 0);
      g_ptr_array_set_size (metadata->lists[i].columns, 0);
    }
  g_ptr_array_set_size (metadata->last_order, 0);
  g_hash_table_remove_all (metadata->by_name);
  g_clear_pointer (&metadata->whole, column_free);
  metadata->overfull = metadata->crowded = false;
  metadata->largest_use = 0;
}

Metadata *
metadata_new (void)
{
  Metadata *metadata = g_new0 (Metadata, 1);
  metadata->columns = g_ptr_array_new ();
  metadata->indexes = g_ptr_array_new ();
  metadata->damage = g_string_new (NULL);
  metadata->by_name =
      g_hash_table_new_full (g_str_hash, g_str_equal, NULL, (GDestroyNotify)column_free);
  metadata->last_order = g_ptr_array_new ();
  for (int i = 0; i < N_COLUMN_LISTS; i++)
    metadata->lists[i] = (ColumnList){ g_string_new (NULL), g_ptr_array_new () };
  metadata->scratch = g_string_new (NULL);
  metadata->blank_column = (ColumnFields){
    .has_dictionary = true,
    .stated_cardinality = G_MININT64,
    .entry_length = UNKNOWN,
    .max_value_length = UNKNOWN,
    .raw_value_key = UNKNOWN,
    .dictionary_value_key = UNKNOWN,
    .layout = { UNKNOWN, UNKNOWN, UNKNOWN, UNKNOWN, UNKNOWN, UNKNOWN, .single_value = true },
  };
  metadata_begin (metadata);
  return metadata;
}

void
metadata_free (Metadata *metadata)
{
  forget_places (metadata);
  g_ptr_array_unref (metadata->columns);
  g_ptr_array_unref (metadata->indexes);
  g_string_free (metadata->damage, true);
  g_hash_table_unref (metadata->by_name);
  g_ptr_array_unref (metadata->last_order);
  for (int i = 0; i < N_COLUMN_LISTS; i++)
    {
      g_string_free (metadata->lists[i].text, true);
      g_ptr_array_unref (metadata->lists[i].columns);
    }
  g_string_free (metadata->scratch, true);
  g_free (metadata);
}

/* Whether what earlier segments left could bring the next one near a limit, or is mostly waste. */
static bool
is_cluttered (const Metadata *metadata)
{
  guint room = MIN (2 * metadata->largest_use + SPARE_COLUMNS, MAX_LEFT_COLUMNS);
  guint keys = 0;
  for (KeyTableKind kind = 0; kind < N_KEY_TABLES; kind++)
    keys +=
        metadata->key_tables[kind] != NULL ? key_table_count_keys (metadata->key_tables[kind]) : 0;
  return metadata->overfull || metadata->crowded || g_hash_table_size (metadata->by_name) > room
         || keys > MIN (room * KEYS_PER_COLUMN, PROPERTIES_MAX_KEYS / 4);
}

void
metadata_begin (Metadata *metadata)
{
  metadata->largest_use = MAX (metadata->largest_use, metadata->columns->len);
  if (++metadata->generation == 0 || is_cluttered (metadata))
    forget_places (metadata);
  metadata->generation = MAX (metadata->generation, 1);

  if (metadata->whole == NULL)
    metadata->whole = column_new ("");
  metadata->whole->generation = metadata->generation;
  metadata->segment = (SegmentFields){
    .version = 1, .rows = UNKNOWN, .start_ms = G_MININT64, .end_ms = G_MININT64
  };
  g_ptr_array_set_size (metadata->columns, 0);
  g_ptr_array_set_size (metadata->indexes, 0);
  g_string_truncate (metadata->damage, 0);
}

void
metadata_start_column (Metadata *metadata, ColumnMetadata *column)
{
  column->generation = metadata->generation;
  column->fields = metadata->blank_column;
  g_ptr_array_add (metadata->columns, column);
}

ColumnMetadata *
metadata_find_column (const Metadata *metadata, const char *name)
{
  ColumnMetadata *column = g_hash_table_lookup (metadata->by_name, name);
  return column != NULL && column->generation == metadata->generation ? column : NULL;
}

ColumnMetadata *
metadata_ensure_column (Metadata *metadata, const char *name)
{
  ColumnMetadata *column = g_hash_table_lookup (metadata->by_name, name);
  if (column != NULL)
    return column;
  if (g_hash_table_size (metadata->by_name) >= METADATA_MAX_COLUMNS + MAX_LEFT_COLUMNS)
    {
      metadata->overfull = true;
      return metadata->whole;
    }
  column = column_new (name);
  g_hash_table_insert (metadata->by_name, column->text, column);
  return column;
}

IndexMetadata *
metadata_ensure_index (Metadata *metadata, ColumnMetadata *column, const char *id)
{
  IndexMetadata **link = &column->indexes;
  for (int order; *link != NULL; link = &(*link)->next)
    if ((*link)->id == id || (order = strcmp ((*link)->id, id)) == 0)
      return *link;
    else if (order > 0)
      break;

  /* There is room to spare for the indexes that are found as files, once the reading is over. */
  metadata->crowded |= column->n_ids >= MAX_LEFT_IDS;
  if (column->n_ids == 2 * METADATA_MAX_IDS_PER_COLUMN)
    {
      metadata->overfull = true;
      return column->indexes;
    }
  IndexMetadata *index = g_malloc0 (sizeof *index + strlen (id) + 1);
  index->column = column;
  index->id = memcpy (index + 1, id, strlen (id) + 1);
  index->next = *link;
  column->n_ids++;
  return *link = index;
}

static int
compare_columns (gconstpointer a, gconstpointer b)
{
  return strcmp ((*(ColumnMetadata *const *)a)->text, (*(ColumnMetadata *const *)b)->text);
}

static void
sort_columns (Metadata *metadata)
{
  bool same = metadata->last_order->len == metadata->columns->len;
  for (guint i = 0; same && i < metadata->last_order->len; i++)
    same = ((ColumnMetadata *)metadata->last_order->pdata[i])->generation == metadata->generation;
  if (same)
    return;
  g_ptr_array_set_size (metadata->last_order, 0);
  g_ptr_array_extend (metadata->last_order, metadata->columns, NULL, NULL);
  g_ptr_array_sort (metadata->last_order, compare_columns);
}

/* Names are interned only here, so that a file of garbage leaves nothing behind. */
static bool
gather_indexes (Metadata *metadata, const ColumnMetadata *column)
{
  guint before = metadata->indexes->len;
  for (IndexMetadata *index = column->indexes; index != NULL; index = index->next)
    if (index->generation == metadata->generation)
      {
        if (!index->id_interned)
          index->id = intern (index->id);
        index->id_interned = true;
        g_ptr_array_add (metadata->indexes, index);
      }
  return metadata->indexes->len > before;
}

void
metadata_order (Metadata *metadata)
{
  sort_columns (metadata);
  guint kept = 0;
  for (guint i = 0; i < metadata->last_order->len; i++)
    {
      ColumnMetadata *column = metadata->last_order->pdata[i];
      if (!gather_indexes (metadata, column) && !column->fields.listed)
        continue;
      if (column->name == NULL)
        column->name = intern (column->text);
      metadata->columns->pdata[kept++] = column;
    }
  g_ptr_array_set_size (metadata->columns, kept);
  gather_indexes (metadata, metadata->whole);
}

PropertyReader
metadata_open (Metadata *metadata, KeyTableKind kind, KeyClassifier classify, const char *text,
               gsize length)
{
  if (metadata->key_tables[kind] == NULL)
    metadata->key_tables[kind] = key_table_new (classify, metadata);
  return properties_open (metadata->key_tables[kind], text, length);
}

static guint
count_ids (const Metadata *metadata, const ColumnMetadata *column)
{
  guint n = 0;
  for (const IndexMetadata *index = column->indexes; index != NULL; index = index->next)
    n += index->generation == metadata->generation;
  return n;
}

static bool
is_within_limits (const Metadata *metadata)
{
  guint most_ids = count_ids (metadata, metadata->whole);
  for (guint i = 0; metadata->crowded && i < metadata->columns->len; i++)
    most_ids = MAX (most_ids, count_ids (metadata, metadata->columns->pdata[i]));
  return !metadata->overfull && metadata->columns->len <= METADATA_MAX_COLUMNS
         && most_ids <= METADATA_MAX_IDS_PER_COLUMN;
}

bool
metadata_close (Metadata *metadata, PropertyReader *reader, GError **error)
{
  if (reader->error != NULL)
    {
      g_propagate_error (error, g_steal_pointer (&reader->error));
      return false;
    }
  return is_within_limits (metadata)
         || fail (error, SEGSTAT_ERROR_LIMIT, "more than %d columns, or %d indexes on one column",
                  METADATA_MAX_COLUMNS, METADATA_MAX_IDS_PER_COLUMN);
}

gint64
metadata_read_bad_size (Metadata *metadata, const char *file_name, const Property *property)
{
  if (metadata->damage->len == 0)
    g_string_printf (metadata->damage, "%s: %.*s is not a size from 0 to 1 PiB", file_name,
                     (int)MIN (property->key->length - strlen (" ="), 500), property->key->text);
  return UNKNOWN;
}
