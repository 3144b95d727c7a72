#include "base/intern.h"

#include <stdbool.h>

static GMutex lock;
static GHashTable *names;

static const char *
find_or_add (const char *name, bool copy)
{
  g_mutex_lock (&lock);
  if (names == NULL)
    names = g_hash_table_new (g_str_hash, g_str_equal);
  char *found = g_hash_table_lookup (names, name);
  if (found == NULL)
    g_hash_table_add (names, found = copy ? g_strdup (name) : (char *)name);
  g_mutex_unlock (&lock);
  return found;
}

const char *
intern (const char *name)
{
  return name != NULL ? find_or_add (name, true) : NULL;
}

void
intern_static (const char *name)
{
  find_or_add (name, false);
}
