/* Random access to data that may be too large for memory, and may disappear while it is read. */
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef struct ByteSource ByteSource;

struct ByteSource
{
  /* Fills all of @buffer or fails. */
  bool (*read) (ByteSource *source, guint64 offset, void *buffer, gsize length, GError **error);

  /* Returns the first offset at or after @offset that is in a hole of a sparse file, or G_MAXINT64
   * if there is none. The pointer is NULL if the source cannot have holes. */
  gint64 (*next_hole) (ByteSource *source, gint64 offset);

  void (*close) (ByteSource *source);
};

static inline gint64
byte_source_next_hole (ByteSource *source, gint64 offset)
{
  return source->next_hole != NULL ? source->next_hole (source, offset) : G_MAXINT64;
}

static inline void
byte_source_close (ByteSource *source)
{
  source->close (source);
}

G_DEFINE_AUTOPTR_CLEANUP_FUNC (ByteSource, byte_source_close)

/* The bytes of one index: a whole V1 file, or an entry of columns.psf without its marker. */
typedef struct
{
  ByteSource *source;
  guint64 offset;
  guint64 length;
} ByteRange;
