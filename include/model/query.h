/* What an answer needs. Its snapshot may lack everything else. */
#pragma once

#include <stdbool.h>

typedef struct
{
  const char *table;   /* a raw or typed name, or NULL for all tables */
  const char *segment; /* with a table: only this segment; or NULL */
  bool value_sizes;
  bool changes;
} Query;
