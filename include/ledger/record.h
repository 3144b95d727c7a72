/* A segment and its trace as the bytes of one row of the ledger, in format version 1. */
#pragma once

#include "model/segment.h"
#include "scan/trace.h"

/* Replaces @out by the record. @trace may be NULL. Shapes and layouts are stored apart. */
void record_encode (GString *out, const Segment *segment, const Trace *trace);

/* Whether the bytes are as record_encode() wrote them. */
bool record_is_intact (const guint8 *bytes, gsize length);

/* What a row has besides its record. */
typedef struct
{
  const Site *site;
  CompressionMode mode;
  const char *table; /* interned */
  const char *name;
  Shape *shape;
  Layout *layout; /* NULL to leave the trace out */
} RecordContext;

/* Returns: (transfer full) (nullable): NULL if the bytes are malformed. *@out_trace may be NULL. */
Segment *record_decode (const guint8 *bytes, gsize length, const RecordContext *context,
                        Trace **out_trace);
