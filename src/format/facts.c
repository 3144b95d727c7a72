#include "format/facts.h"

#include "base/error.h"

/* What is kept for columns that recent segments did not have, before all is dropped. */
#define SPARE_COLUMNS 1000
#define KEYS_PER_COLUMN 64

/* What earlier segments may leave. It comes on top of the limits, which hold for one segment. */
#define MAX_LEFT_COLUMNS (FACTS_MAX_COLUMNS / 4)
#define MAX_LEFT_IDS (FACTS_MAX_IDS_PER_COLUMN / 2)

static ColumnFacts *
column_new (const char *name)
{
  ColumnFacts *column = g_malloc0 (sizeof *column + strlen (name) + 1);
  memcpy (column->text, name, strlen (name) + 1);
  return column;
}

static void
column_free (ColumnFacts *column)
{
  for (IndexFacts *index = column->indexes, *next; index != NULL; index = next)
    {
      next = index->next;
      g_free (index);
    }
  g_free (column);
}

static void
forget_places (Facts *facts)
{
  for (DialectKind kind = 0; kind < N_DIALECTS; kind++)
    g_clear_pointer (&facts->dialects[kind], dialect_free);
  for (int i = 0; i < N_COLUMN_LISTS; i++)
    {
      g_string_truncate (facts->lists[i].text, 0);
      g_ptr_array_set_size (facts->lists[i].columns, 0);
    }
  g_ptr_array_set_size (facts->last_order, 0);
  g_hash_table_remove_all (facts->by_name);
  g_clear_pointer (&facts->whole, column_free);
  facts->overfull = facts->crowded = false;
  facts->largest_use = 0;
}

Facts *
facts_new (void)
{
  Facts *facts = g_new0 (Facts, 1);
  facts->columns = g_ptr_array_new ();
  facts->indexes = g_ptr_array_new ();
  facts->damage = g_string_new (NULL);
  facts->by_name =
      g_hash_table_new_full (g_str_hash, g_str_equal, NULL, (GDestroyNotify)column_free);
  facts->last_order = g_ptr_array_new ();
  for (int i = 0; i < N_COLUMN_LISTS; i++)
    facts->lists[i] = (ColumnList){ g_string_new (NULL), g_ptr_array_new () };
  facts->scratch = g_string_new (NULL);
  facts->blank_column = (ColumnState){
    .has_dictionary = true,
    .stated_cardinality = G_MININT64,
    .entry_length = UNKNOWN,
    .max_value_length = UNKNOWN,
    .raw_value_key = UNKNOWN,
    .dictionary_value_key = UNKNOWN,
    .layout = { UNKNOWN, UNKNOWN, UNKNOWN, UNKNOWN, UNKNOWN, UNKNOWN, .single_value = true },
  };
  facts_begin (facts);
  return facts;
}

void
facts_free (Facts *facts)
{
  forget_places (facts);
  g_ptr_array_unref (facts->columns);
  g_ptr_array_unref (facts->indexes);
  g_string_free (facts->damage, TRUE);
  g_hash_table_unref (facts->by_name);
  g_ptr_array_unref (facts->last_order);
  for (int i = 0; i < N_COLUMN_LISTS; i++)
    {
      g_string_free (facts->lists[i].text, TRUE);
      g_ptr_array_unref (facts->lists[i].columns);
    }
  g_string_free (facts->scratch, TRUE);
  g_free (facts);
}

/* Whether what earlier segments left could bring the next one near a limit, or is mostly waste. */
static bool
is_cluttered (const Facts *facts)
{
  guint room = MIN (2 * facts->largest_use + SPARE_COLUMNS, MAX_LEFT_COLUMNS);
  guint keys = 0;
  for (DialectKind kind = 0; kind < N_DIALECTS; kind++)
    keys += facts->dialects[kind] != NULL ? dialect_count_keys (facts->dialects[kind]) : 0;
  return facts->overfull || facts->crowded || g_hash_table_size (facts->by_name) > room
         || keys > MIN (room * KEYS_PER_COLUMN, PROPERTIES_MAX_KEYS / 4);
}

void
facts_begin (Facts *facts)
{
  facts->largest_use = MAX (facts->largest_use, facts->columns->len);
  if (++facts->generation == 0 || is_cluttered (facts))
    forget_places (facts);
  facts->generation = MAX (facts->generation, 1);

  if (facts->whole == NULL)
    facts->whole = column_new ("");
  facts->whole->generation = facts->generation;
  facts->segment =
      (SegmentState){ .version = 1, .rows = UNKNOWN, .start_ms = G_MININT64, .end_ms = G_MININT64 };
  g_ptr_array_set_size (facts->columns, 0);
  g_ptr_array_set_size (facts->indexes, 0);
  g_string_truncate (facts->damage, 0);
}

void
facts_start_column (Facts *facts, ColumnFacts *column)
{
  column->generation = facts->generation;
  column->now = facts->blank_column;
  g_ptr_array_add (facts->columns, column);
}

ColumnFacts *
facts_find_column (const Facts *facts, const char *name)
{
  ColumnFacts *column = g_hash_table_lookup (facts->by_name, name);
  return column != NULL && column->generation == facts->generation ? column : NULL;
}

ColumnFacts *
facts_place_column (Facts *facts, const char *name)
{
  ColumnFacts *column = g_hash_table_lookup (facts->by_name, name);
  if (column != NULL)
    return column;
  if (g_hash_table_size (facts->by_name) >= FACTS_MAX_COLUMNS + MAX_LEFT_COLUMNS)
    {
      facts->overfull = true;
      return facts->whole;
    }
  column = column_new (name);
  g_hash_table_insert (facts->by_name, column->text, column);
  return column;
}

IndexFacts *
facts_place_index (Facts *facts, ColumnFacts *column, const char *id)
{
  IndexFacts **link = &column->indexes;
  for (int order; *link != NULL; link = &(*link)->next)
    if ((*link)->id == id || (order = strcmp ((*link)->id, id)) == 0)
      return *link;
    else if (order > 0)
      break;

  /* There is room to spare for the indexes that are found as files, once the reading is over. */
  facts->crowded |= column->n_ids >= MAX_LEFT_IDS;
  if (column->n_ids == 2 * FACTS_MAX_IDS_PER_COLUMN)
    {
      facts->overfull = true;
      return column->indexes;
    }
  IndexFacts *index = g_malloc0 (sizeof *index + strlen (id) + 1);
  index->column = column;
  index->id = memcpy (index + 1, id, strlen (id) + 1);
  index->next = *link;
  column->n_ids++;
  return *link = index;
}

static int
compare_columns (gconstpointer a, gconstpointer b)
{
  return strcmp ((*(ColumnFacts *const *)a)->text, (*(ColumnFacts *const *)b)->text);
}

static void
sort_columns (Facts *facts)
{
  bool same = facts->last_order->len == facts->columns->len;
  for (guint i = 0; same && i < facts->last_order->len; i++)
    same = ((ColumnFacts *)facts->last_order->pdata[i])->generation == facts->generation;
  if (same)
    return;
  g_ptr_array_set_size (facts->last_order, 0);
  g_ptr_array_extend (facts->last_order, facts->columns, NULL, NULL);
  g_ptr_array_sort (facts->last_order, compare_columns);
}

/* Names are interned only here, so that a file of garbage leaves nothing behind. */
static bool
gather_indexes (Facts *facts, const ColumnFacts *column)
{
  guint before = facts->indexes->len;
  for (IndexFacts *index = column->indexes; index != NULL; index = index->next)
    if (index->generation == facts->generation)
      {
        if (!index->id_interned)
          index->id = intern (index->id);
        index->id_interned = true;
        g_ptr_array_add (facts->indexes, index);
      }
  return facts->indexes->len > before;
}

void
facts_order (Facts *facts)
{
  sort_columns (facts);
  guint kept = 0;
  for (guint i = 0; i < facts->last_order->len; i++)
    {
      ColumnFacts *column = facts->last_order->pdata[i];
      if (!gather_indexes (facts, column) && !column->now.listed)
        continue;
      if (column->name == NULL)
        column->name = intern (column->text);
      facts->columns->pdata[kept++] = column;
    }
  g_ptr_array_set_size (facts->columns, kept);
  gather_indexes (facts, facts->whole);
}

PropertyReader
facts_open (Facts *facts, DialectKind kind, KeyClassifier classify, const char *text, gsize length)
{
  if (facts->dialects[kind] == NULL)
    facts->dialects[kind] = dialect_new (classify, facts);
  return properties_open (facts->dialects[kind], text, length);
}

static guint
count_ids (const Facts *facts, const ColumnFacts *column)
{
  guint n = 0;
  for (const IndexFacts *index = column->indexes; index != NULL; index = index->next)
    n += index->generation == facts->generation;
  return n;
}

static bool
is_within_limits (const Facts *facts)
{
  guint most_ids = count_ids (facts, facts->whole);
  for (guint i = 0; facts->crowded && i < facts->columns->len; i++)
    most_ids = MAX (most_ids, count_ids (facts, facts->columns->pdata[i]));
  return !facts->overfull && facts->columns->len <= FACTS_MAX_COLUMNS
         && most_ids <= FACTS_MAX_IDS_PER_COLUMN;
}

gboolean
facts_close (Facts *facts, PropertyReader *reader, GError **error)
{
  if (reader->error != NULL)
    {
      g_propagate_error (error, g_steal_pointer (&reader->error));
      return FALSE;
    }
  return is_within_limits (facts)
         || fail (error, SEGSTAT_ERROR_LIMIT, "more than %d columns, or %d indexes on one column",
                  FACTS_MAX_COLUMNS, FACTS_MAX_IDS_PER_COLUMN);
}

gint64
facts_read_bad_size (Facts *facts, const char *file_name, const Property *property)
{
  if (facts->damage->len == 0)
    g_string_printf (facts->damage, "%s: %.*s is not a size from 0 to 1 PiB", file_name,
                     (int)MIN (property->key->length - strlen (" ="), 500), property->key->text);
  return UNKNOWN;
}
