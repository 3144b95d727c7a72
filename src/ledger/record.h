/* Encodes a segment and its stat cache as the bytes that one row of the ledger stores. */
#pragma once

#include "model/segment.h"
#include "scan/stat-cache.h"

/* Replaces @out by the record. @stat_cache may be NULL. Shapes and path lists are not included. */
void record_encode (GString *out, const Segment *segment, const StatCache *stat_cache);

/* Whether the bytes are as record_encode() wrote them. */
bool record_is_intact (const guint8 *bytes, gsize length);

/* What a row has besides its record. */
typedef struct
{
  const ServerDirs *dirs;
  CompressionMode mode;
  const char *table; /* interned */
  const char *name;
  Shape *shape;
  PathList *path_list; /* NULL to leave the stat cache out */
} RecordContext;

/* Returns: (transfer full) (nullable): NULL if the bytes are malformed. *@out_stat_cache may be
 * NULL. */
Segment *record_decode (const guint8 *bytes, gsize length, const RecordContext *context,
                        StatCache **out_stat_cache);
