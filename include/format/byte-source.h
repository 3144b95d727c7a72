/* Random access to bytes that may be far too many to hold, and may vanish while they are read. */
#pragma once

#include <glib.h>

typedef struct ByteSource ByteSource;

struct ByteSource
{
  /* Fills all of @buffer or fails. */
  gboolean (*read) (ByteSource *source, guint64 offset, void *buffer, gsize length, GError **error);
};

/* One index: a whole V1 file, or an entry of columns.psf after its marker. */
typedef struct
{
  ByteSource *source;
  guint64 offset;
  guint64 length;
} ByteRange;
