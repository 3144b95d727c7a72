/* Values that many segments have in common, stored once. A shared value is a struct that begins
 * with a Shared and is made from a string of bytes; equal bytes give the same object. Any thread
 * may call these. */
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef struct Shared Shared;

typedef struct
{
  gsize struct_size;
  /* Fills in the rest of the zeroed struct from its bytes, or false on malformed ones. */
  bool (*decode) (Shared *value);
  void (*clear) (Shared *value);
} SharedType;

struct Shared
{
  const SharedType *type;
  gint references;
  guint32 length;
  guint64 hash; /* of the bytes, and the same in every release: the ledger's key for them */
  const guint8 *bytes;
};

/* Returns: (transfer full) (nullable) */
gpointer shared_get (const SharedType *type, const guint8 *bytes, gsize length);
gpointer shared_ref (gpointer value);
void shared_unref (gpointer shared);
