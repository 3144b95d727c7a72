/* Pinot's table names (TableNameBuilder). A typed name ends in _OFFLINE or _REALTIME, and a raw
 * name does not. */
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef enum
{
  TABLE_OFFLINE,
  TABLE_REALTIME,
  N_TABLE_TYPES
} TableType;

/* Returns "OFFLINE" or "REALTIME". */
const char *table_type_name (TableType type);

/* Whether @name is a typed name. @out_type may be NULL. */
bool table_name_is_typed (const char *name, TableType *out_type);

/* Returns: (transfer full): @name without its type, if it has one. */
char *table_name_raw (const char *name);

/* Returns: (transfer full) */
char *table_name_typed (const char *raw_name, TableType type);

/* Whether a request for @asked, which is a raw or a typed name, includes the table @typed_name. A
 * NULL @asked includes everything. A NULL @typed_name is included only by a NULL @asked. */
bool table_name_covers (const char *asked, const char *typed_name);
