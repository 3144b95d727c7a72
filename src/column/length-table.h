/* A table from each dictionary id to the length of its value. */
#pragma once

#include <glib.h>
#include <stdbool.h>

#define LENGTH_TABLE_MAX_BYTES (256 << 20)

typedef struct
{
  guint32 count;
  guint entry_size; /* 1, 2 or 4 bytes; a smaller table fits in a faster CPU cache */
  void *lengths;
} LengthTable;

/* Allocates @count lengths, and does not initialize them. No length may exceed @longest, which must
 * not exceed G_MAXINT32. */
bool length_table_init (LengthTable *table, guint32 count, guint32 longest, GError **error);
void length_table_clear (LengthTable *table);

/* Makes it safe to look up every id below @limit. New ids get length_table_filler(). */
void length_table_pad (LengthTable *table, gsize limit);

/* Whether the table is not empty and all its lengths are equal. */
bool length_table_is_uniform (const LengthTable *table);

/* Returns the length of an invalid id. It is greater than the sum of any two valid lengths. */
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
