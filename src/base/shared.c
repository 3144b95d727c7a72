#include "base/shared.h"

#include "base/digest.h"

/* This lock protects the table. A thread must also hold it to drop a value's last reference. */
static GMutex lock;
static GHashTable *values;

static guint
hash_value (gconstpointer value)
{
  return (guint)((const Shared *)value)->hash;
}

static gboolean
values_equal (gconstpointer a, gconstpointer b)
{
  const Shared *x = a, *y = b;
  return x->hash == y->hash && x->type == y->type && x->length == y->length
         && memcmp (x->bytes, y->bytes, x->length) == 0;
}

gpointer
shared_get (const SharedType *type, const guint8 *bytes, gsize length)
{
  Shared wanted = { type, 1, length, digest_bytes (0, bytes, length), bytes };

  g_autoptr (GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new (&lock);
  if (values == NULL)
    values = g_hash_table_new (hash_value, values_equal);
  Shared *value = g_hash_table_lookup (values, &wanted);
  if (value != NULL)
    return shared_ref (value);

  value = g_malloc0 (type->struct_size + length);
  *value = wanted;
  value->bytes = memcpy ((guint8 *)value + type->struct_size, bytes, length);
  if (!type->decode (value))
    {
      type->clear (value);
      g_free (value);
      return NULL;
    }
  g_hash_table_add (values, value);
  return value;
}

gpointer
shared_ref (gpointer value)
{
  g_atomic_int_inc (&((Shared *)value)->references);
  return value;
}

void
shared_unref (gpointer shared)
{
  Shared *value = shared;
  for (int count; (count = g_atomic_int_get (&value->references)) > 1;)
    if (g_atomic_int_compare_and_exchange (&value->references, count, count - 1))
      return;

  g_autoptr (GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new (&lock);
  if (!g_atomic_int_dec_and_test (&value->references))
    return;
  g_hash_table_remove (values, value);
  value->type->clear (value);
  g_free (value);
}
