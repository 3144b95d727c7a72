#include "model/usage.h"

const char *
bucket_name (Bucket bucket)
{
  static const char *const names[N_BUCKETS] = {
    [BUCKET_INDEXES] = "indexes",
    [BUCKET_SEGMENT_METADATA] = "segmentMetadata",
    [BUCKET_ROW_ID_MAPPINGS] = "rowIdMappings",
    [BUCKET_UPSERT_STATE] = "upsertState",
    [BUCKET_CONSUMING] = "consuming",
    [BUCKET_RELOADING] = "reloading",
    [BUCKET_LEFTOVERS] = "leftovers",
    [BUCKET_OTHER] = "other",
  };
  return names[bucket];
}
