#include "length-table.h"

#include "base/error.h"

bool
length_table_init (LengthTable *table, guint32 count, guint32 longest, GError **error)
{
  guint entry_size = longest <= G_MAXINT8 ? 1 : longest <= G_MAXINT16 ? 2 : 4;
  guint64 bytes = (guint64)count * entry_size;
  if (bytes > LENGTH_TABLE_MAX_BYTES)
    return fail (error, SEGSTAT_ERROR_LIMIT, "the lengths of %u entries need more than %d MiB",
                 count, LENGTH_TABLE_MAX_BYTES >> 20);
  *table = (LengthTable){ count, entry_size, g_malloc (bytes) };
  return true;
}

void
length_table_clear (LengthTable *table)
{
  g_clear_pointer (&table->lengths, g_free);
}

void
length_table_pad (LengthTable *table, gsize limit)
{
  if (limit <= table->count)
    return;
  gsize used = (gsize)table->count * table->entry_size;
  table->lengths = g_realloc_n (table->lengths, limit, table->entry_size);
  memset ((guint8 *)table->lengths + used, 0xFF, limit * table->entry_size - used);
}

bool
length_table_is_uniform (const LengthTable *table)
{
  for (guint32 id = 1; id < table->count; id++)
    if (length_table_get (table, id) != length_table_get (table, 0))
      return false;
  return table->count > 0;
}
