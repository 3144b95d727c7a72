/* The length that each id stands for. */
#pragma once

#include <glib.h>
#include <stdbool.h>

#define LENGTH_TABLE_MAX_BYTES (256 << 20)

typedef struct
{
  guint32 count;
  guint entry_size; /* 1, 2 or 4: a smaller table stays in a nearer cache of the processor */
  void *lengths;
} LengthTable;

/* Makes room for @count lengths of at most @longest (G_MAXINT32 or less), and leaves them unset. */
bool length_table_init (LengthTable *table, guint32 count, guint32 longest, GError **error);
void length_table_clear (LengthTable *table);

/* Makes every id below @limit safe to look up. Those beyond the count give the filler. */
void length_table_pad (LengthTable *table, gsize limit);

/* True if there are lengths, and they are all the same. */
bool length_table_is_uniform (const LengthTable *table);

/* More than any two lengths together. */
static inline guint64
length_table_filler (const LengthTable *table)
{
  return G_MAXUINT64 >> (64 - 8 * table->entry_size);
}

static inline guint32
length_table_get (const LengthTable *table, gsize id)
{
  if (table->entry_size == 1)
    return ((const guint8 *)table->lengths)[id];
  if (table->entry_size == 2)
    return ((const guint16 *)table->lengths)[id];
  return ((const guint32 *)table->lengths)[id];
}

static inline void
length_table_set (const LengthTable *table, gsize id, guint32 length)
{
  if (table->entry_size == 1)
    ((guint8 *)table->lengths)[id] = length;
  else if (table->entry_size == 2)
    ((guint16 *)table->lengths)[id] = length;
  else
    ((guint32 *)table->lengths)[id] = length;
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (LengthTable, length_table_clear)
