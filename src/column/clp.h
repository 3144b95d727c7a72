/* CLP forward indexes, which split each log message into a template and its variables
 * (CLPForwardIndexCreatorV1 and V2). */
#pragma once

#include "format/byte-source.h"

typedef enum
{
  CLP_NONE, /* some other raw index */
  CLP_V1,
  CLP_V2_ENCODED,
  CLP_V2_PLAIN, /* its only part is a raw index of the messages */
} ClpFormat;

typedef enum
{
  CLP_PART_TEMPLATES,
  CLP_PART_VARIABLES,
  CLP_PART_TEMPLATE_IDS,
  CLP_PART_VARIABLE_IDS,
  CLP_PART_ENCODED_VARIABLES,
  N_CLP_PARTS
} ClpPart;

typedef struct
{
  ClpFormat format;
  guint32 variable_ids; /* the number of variable ids in all rows; only for CLP_V1 */
  ByteRange parts[N_CLP_PARTS];
} ClpHeader;

bool clp_read_header (const ByteRange *index, ClpHeader *out_header, GError **error);

/* Computes the total length of the original messages, for CLP_V1 and CLP_V2_ENCODED. */
bool clp_measure (const ClpHeader *header, guint32 rows, guint64 *out_size, GError **error);
