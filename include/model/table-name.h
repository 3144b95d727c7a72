/* Pinot's table names (TableNameBuilder). */
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef enum
{
  TABLE_OFFLINE,
  TABLE_REALTIME,
  N_TABLE_TYPES
} TableType;

/* "OFFLINE" or "REALTIME". */
const char *table_type_name (TableType type);

/* Whether @name is a typed name. @out_type may be NULL. */
bool table_name_is_typed (const char *name, TableType *out_type);

/* Returns: (transfer full): @name without its type, if it has one. */
char *table_name_raw (const char *name);

/* Returns: (transfer full) */
char *table_name_typed (const char *raw_name, TableType type);

/* Whether asking for @asked, a raw or a typed name, takes in the table @typed_name. A NULL
 * @asked takes in everything; nothing else takes in a NULL @typed_name. */
bool table_name_covers (const char *asked, const char *typed_name);
