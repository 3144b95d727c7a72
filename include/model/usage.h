/* Disk usage, divided by what the bytes are used for. */
#pragma once

#include "base/size.h"

/* The ledger stores these numbers. */
typedef enum
{
  BUCKET_INDEXES,
  BUCKET_SEGMENT_METADATA,
  BUCKET_ROW_ID_MAPPINGS,
  BUCKET_UPSERT_STATE,
  BUCKET_CONSUMING,
  BUCKET_RELOADING,
  BUCKET_LEFTOVERS,
  BUCKET_OTHER,
  N_BUCKETS
} Bucket;

/* Returns the name that diskUsage.json uses. */
const char *bucket_name (Bucket bucket);

typedef struct
{
  Sum apparent;
  Sum allocated;
} Usage;

static inline void
usage_add (Usage *sum, const Usage *term)
{
  sum->apparent += term->apparent;
  sum->allocated += term->allocated;
}

/* The disk usage of one table on one filesystem of one server. */
typedef struct
{
  const char *server;      /* this and the next two are interned */
  const char *mount_point; /* identifies the filesystem */
  const char *table;       /* NULL for files outside every table directory */
  Usage buckets[N_BUCKETS];
} TableUsage;
