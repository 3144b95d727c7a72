/* CLP's message templates ("logtypes"). Only the data that affects a message's length is kept. */
#pragma once

#include "format/byte-source.h"

#define CLP_TEMPLATES_MAX_BYTES (64 << 20)

/* These bytes mark a variable in a template. clp-ffi 0.4.7 has no way to escape them. */
enum
{
  CLP_INTEGER = 0x11,
  CLP_DICTIONARY_VARIABLE = 0x12,
  CLP_FRACTION = 0x13,
};

typedef struct
{
  guint32 text_length; /* without the variables */
  guint32 dictionary_variables;
  guint32 encoded_variables;
  guint first_kind : 31; /* a position in ClpTemplates.kinds */
  guint is_failure : 1;  /* it is the text that v2 stores for a message that it cannot encode */
} ClpTemplate;

typedef struct
{
  guint32 count;
  ClpTemplate *templates;
  guint8 *kinds; /* CLP_INTEGER or CLP_FRACTION, for each encoded variable */
} ClpTemplates;

/* The caller must clear @templates, even on failure. */
bool clp_templates_read (ClpTemplates *templates, const ByteRange *dictionary, GError **error);
void clp_templates_clear (ClpTemplates *templates);

/* Returns the length of the original text of an encoded variable. */
guint clp_variable_length (guint8 kind, guint64 variable);
