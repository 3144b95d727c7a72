/* Stores only once the values that many segments have in common. A shared value is a struct that
 * begins with a Shared, and is decoded from bytes. Equal bytes give the same object. Any thread may
 * call these functions. */
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef struct Shared Shared;

typedef struct
{
  gsize struct_size;
  /* Fills in the rest of the zeroed struct from its bytes. Returns false if they are malformed. */
  bool (*decode) (Shared *value);
  void (*clear) (Shared *value);
} SharedType;

struct Shared
{
  const SharedType *type;
  gint references;
  guint32 length;
  guint64 hash; /* of the bytes; the ledger uses it as a key, so no release may change it */
  const guint8 *bytes;
};

/* Returns: (transfer full) (nullable): the value for @bytes, or NULL if they are malformed. */
gpointer shared_get (const SharedType *type, const guint8 *bytes, gsize length);
gpointer shared_ref (gpointer value);
void shared_unref (gpointer shared);
