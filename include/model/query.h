/* Says which data an answer needs. The snapshot for that answer may leave out everything else. */
#pragma once

#include <stdbool.h>

typedef struct
{
  const char *table;   /* a raw or typed name, or NULL for all tables */
  const char *segment; /* the only segment of @table that is needed, or NULL for all */
  bool value_sizes;
  bool changes;
} Query;
