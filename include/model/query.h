/* Says which data an answer needs. The snapshot for that answer may leave out everything else. */
#pragma once

#include "model/table-name.h"

typedef struct
{
  const char *table;   /* a raw or typed name, or NULL for all tables */
  const char *segment; /* the only segment of @table that is needed, or NULL for all */
  bool value_sizes;
  bool changes;
} Query;

static inline bool
query_covers (const Query *query, const char *table, const char *segment)
{
  return table_name_covers (query->table, table)
         && (query->segment == NULL || g_str_equal (query->segment, segment));
}
