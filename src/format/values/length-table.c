#include "length-table.h"

#include "base/error.h"

gboolean
length_table_init (LengthTable *table, guint32 count, guint32 longest, GError **error)
{
  bool narrow = longest <= G_MAXUINT8;
  guint64 bytes = count * (guint64)(narrow ? sizeof (guint8) : sizeof (guint32));
  if (bytes > LENGTH_TABLE_MAX_BYTES)
    return fail (error, SEGSTAT_ERROR_LIMIT, "the lengths of %u entries need more than %d MiB",
                 count, LENGTH_TABLE_MAX_BYTES >> 20);
  *table = (LengthTable){ count, narrow, g_malloc (bytes) };
  return TRUE;
}

void
length_table_clear (LengthTable *table)
{
  g_clear_pointer (&table->lengths, g_free);
}

bool
length_table_is_uniform (const LengthTable *table)
{
  for (guint32 id = 1; id < table->count; id++)
    if (length_table_get (table, id) != length_table_get (table, 0))
      return false;
  return table->count > 0;
}
