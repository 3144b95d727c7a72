/* The length that each id stands for. */
#pragma once

#include <glib.h>
#include <stdbool.h>

#define LENGTH_TABLE_MAX_BYTES (256 << 20)

typedef struct
{
  guint32 count;
  bool narrow; /* guint8 lengths, not guint32: four times as many fit the processor's caches */
  void *lengths;
} LengthTable;

/* Makes room for @count lengths of at most @longest, and leaves them unset. */
gboolean length_table_init (LengthTable *table, guint32 count, guint32 longest, GError **error);
void length_table_clear (LengthTable *table);

/* True if there are lengths, and they are all the same. */
bool length_table_is_uniform (const LengthTable *table);

static inline guint32
length_table_get (const LengthTable *table, gsize id)
{
  return table->narrow ? ((const guint8 *)table->lengths)[id]
                       : ((const guint32 *)table->lengths)[id];
}

static inline void
length_table_set (const LengthTable *table, gsize id, guint32 length)
{
  if (table->narrow)
    ((guint8 *)table->lengths)[id] = length;
  else
    ((guint32 *)table->lengths)[id] = length;
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (LengthTable, length_table_clear)
