#include "model/table-name.h"

static const char *const suffixes[N_TABLE_TYPES] = { "_OFFLINE", "_REALTIME" };

const char *
table_type_name (TableType type)
{
  return suffixes[type] + 1;
}

bool
table_name_is_typed (const char *name, TableType *out_type)
{
  for (TableType type = 0; type < N_TABLE_TYPES; type++)
    if (g_str_has_suffix (name, suffixes[type]))
      {
        if (out_type != NULL)
          *out_type = type;
        return true;
      }
  return false;
}

static gsize
raw_length (const char *name)
{
  TableType type;
  return strlen (name) - (table_name_is_typed (name, &type) ? strlen (suffixes[type]) : 0);
}

char *
table_name_raw (const char *name)
{
  return g_strndup (name, raw_length (name));
}

char *
table_name_typed (const char *raw_name, TableType type)
{
  return g_strconcat (raw_name, suffixes[type], NULL);
}

bool
table_name_covers (const char *asked, const char *typed_name)
{
  if (asked == NULL || typed_name == NULL)
    return asked == NULL;
  if (table_name_is_typed (asked, NULL))
    return g_str_equal (asked, typed_name);
  return strlen (asked) == raw_length (typed_name) && g_str_has_prefix (typed_name, asked);
}
