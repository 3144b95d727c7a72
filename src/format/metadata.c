#include "metadata-cache.h"

#include "base/error.h"

/* The cache is cleared when it has this many columns more than twice those of the largest segment,
 * or too many keys for that number of columns. */
#define SPARE_COLUMNS 1000
#define KEYS_PER_COLUMN 64

/* The most that the cache keeps from earlier segments. This does not count towards the limits,
 * which apply to one segment. */
#define MAX_CACHED_COLUMNS (METADATA_MAX_COLUMNS / 4)
#define MAX_CACHED_IDS (METADATA_MAX_IDS_PER_COLUMN / 2)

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
clear_cache (Metadata *metadata)
{
  MetadataCache *cache = metadata->cache;
  for (KeyTableKind kind = 0; kind < N_KEY_TABLES; kind++)
    g_clear_pointer (&cache->key_tables[kind], key_table_free);
  for (int i = 0; i < N_COLUMN_LISTS; i++)
    {
      g_string_truncate (cache->lists[i].text, 0);
      g_ptr_array_set_size (cache->lists[i].columns, 0);
    }
  g_ptr_array_set_size (cache->last_order, 0);
  g_hash_table_remove_all (cache->by_name);
  g_clear_pointer (&metadata->whole, column_free);
  cache->over_limit = cache->has_many_ids = false;
  cache->most_columns = 0;
}

Metadata *
metadata_new (void)
{
  Metadata *metadata = g_new0 (Metadata, 1);
  MetadataCache *cache = metadata->cache = g_new0 (MetadataCache, 1);
  metadata->columns = g_ptr_array_new ();
  metadata->indexes = g_ptr_array_new ();
  metadata->damage = g_string_new (NULL);
  cache->by_name =
      g_hash_table_new_full (g_str_hash, g_str_equal, NULL, (GDestroyNotify)column_free);
  cache->last_order = g_ptr_array_new ();
  for (int i = 0; i < N_COLUMN_LISTS; i++)
    cache->lists[i] = (ColumnList){ g_string_new (NULL), g_ptr_array_new () };
  cache->scratch = g_string_new (NULL);
  cache->blank_column = (ColumnFields){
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
  MetadataCache *cache = metadata->cache;
  clear_cache (metadata);
  g_ptr_array_unref (metadata->columns);
  g_ptr_array_unref (metadata->indexes);
  g_string_free (metadata->damage, true);
  g_hash_table_unref (cache->by_name);
  g_ptr_array_unref (cache->last_order);
  for (int i = 0; i < N_COLUMN_LISTS; i++)
    {
      g_string_free (cache->lists[i].text, true);
      g_ptr_array_unref (cache->lists[i].columns);
    }
  g_string_free (cache->scratch, true);
  g_free (cache);
  g_free (metadata);
}

/* Whether the cached data could bring the next segment near a limit, or is mostly unused. */
static bool
cache_is_too_large (const MetadataCache *cache)
{
  guint max_columns = MIN (2 * cache->most_columns + SPARE_COLUMNS, MAX_CACHED_COLUMNS);
  guint keys = 0;
  for (KeyTableKind kind = 0; kind < N_KEY_TABLES; kind++)
    keys += cache->key_tables[kind] != NULL ? key_table_count_keys (cache->key_tables[kind]) : 0;
  return cache->over_limit || cache->has_many_ids
         || g_hash_table_size (cache->by_name) > max_columns
         || keys > MIN (max_columns * KEYS_PER_COLUMN, PROPERTIES_MAX_KEYS / 4);
}

void
metadata_begin (Metadata *metadata)
{
  metadata->cache->most_columns = MAX (metadata->cache->most_columns, metadata->columns->len);
  if (++metadata->generation == 0 || cache_is_too_large (metadata->cache))
    clear_cache (metadata);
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
  column->fields = metadata->cache->blank_column;
  g_ptr_array_add (metadata->columns, column);
}

void
metadata_start_index (Metadata *metadata, IndexMetadata *index)
{
  metadata_mention_column (metadata, index->column);
  index->generation = metadata->generation;
  index->fields = (IndexFields){
    .key = UNKNOWN, .offset = UNKNOWN, .entry_size = UNKNOWN, .local_size = UNKNOWN
  };
}

ColumnMetadata *
metadata_find_column (const Metadata *metadata, const char *name)
{
  ColumnMetadata *column = g_hash_table_lookup (metadata->cache->by_name, name);
  return column != NULL && column->generation == metadata->generation ? column : NULL;
}

ColumnMetadata *
metadata_ensure_column (Metadata *metadata, const char *name)
{
  ColumnMetadata *column = g_hash_table_lookup (metadata->cache->by_name, name);
  if (column != NULL)
    return column;
  if (g_hash_table_size (metadata->cache->by_name) >= METADATA_MAX_COLUMNS + MAX_CACHED_COLUMNS)
    {
      metadata->cache->over_limit = true;
      return metadata->whole;
    }
  column = column_new (name);
  g_hash_table_insert (metadata->cache->by_name, column->text, column);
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

  /* This allows more than the limit, because indexes in separate files are added after parsing. */
  metadata->cache->has_many_ids |= column->n_ids >= MAX_CACHED_IDS;
  if (column->n_ids == 2 * METADATA_MAX_IDS_PER_COLUMN)
    {
      metadata->cache->over_limit = true;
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
  MetadataCache *cache = metadata->cache;
  bool same = cache->last_order->len == metadata->columns->len;
  for (guint i = 0; same && i < cache->last_order->len; i++)
    same = ((ColumnMetadata *)cache->last_order->pdata[i])->generation == metadata->generation;
  if (same)
    return;
  g_ptr_array_set_size (cache->last_order, 0);
  g_ptr_array_extend (cache->last_order, metadata->columns, NULL, NULL);
  g_ptr_array_sort (cache->last_order, compare_columns);
}

/* Names are interned only after parsing, so that an invalid file does not use memory forever. */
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
  for (guint i = 0; i < metadata->cache->last_order->len; i++)
    {
      ColumnMetadata *column = metadata->cache->last_order->pdata[i];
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
  if (metadata->cache->key_tables[kind] == NULL)
    metadata->cache->key_tables[kind] = key_table_new (classify, metadata);
  return properties_open (metadata->cache->key_tables[kind], text, length);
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
  for (guint i = 0; metadata->cache->has_many_ids && i < metadata->columns->len; i++)
    most_ids = MAX (most_ids, count_ids (metadata, metadata->columns->pdata[i]));
  return !metadata->cache->over_limit && metadata->columns->len <= METADATA_MAX_COLUMNS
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
