#include "clp-templates.h"

#include "base/error.h"
#include "cursor.h"
#include "dictionary.h"

/* This text comes from CLPForwardIndexCreatorV2. */
#define FAILURE_TEXT "Failed to encode message"

/* Counts the parts of the template @text, and writes the kind of each encoded variable from @kinds
 * + @first_kind. That position may be in the same buffer as @text, but not after its start. */
static ClpTemplate
reduce_template (const guint8 *text, guint32 length, guint8 *kinds, guint32 first_kind)
{
  ClpTemplate template = {
    .first_kind = first_kind,
    .is_failure = length == strlen (FAILURE_TEXT) && memcmp (text, FAILURE_TEXT, length) == 0,
  };
  for (guint32 i = 0; i < length; i++)
    if (text[i] == CLP_INTEGER || text[i] == CLP_FRACTION)
      kinds[first_kind + template.encoded_variables++] = text[i];
    else if (text[i] == CLP_DICTIONARY_VARIABLE)
      template.dictionary_variables++;
    else
      template.text_length++;
  return template;
}

bool
clp_templates_read (ClpTemplates *templates, const ByteRange *dictionary, GError **error)
{
  if (dictionary->length > CLP_TEMPLATES_MAX_BYTES)
    return fail (error, SEGSTAT_ERROR_LIMIT, "its CLP templates take more than %d MiB",
                 CLP_TEMPLATES_MAX_BYTES >> 20);

  g_auto (LengthTable) lengths = { 0 };
  ByteRange values;
  if (!dictionary_read_variable_length (dictionary, &lengths, &values, error))
    return false;
  templates->count = lengths.count;
  templates->templates = g_new (ClpTemplate, lengths.count);
  templates->kinds = g_malloc (values.length + 1);
  if (!range_read (&values, 0, templates->kinds, values.length, error))
    return false;

  const guint8 *text = templates->kinds;
  guint32 kinds = 0;
  for (guint32 id = 0; id < lengths.count; id++)
    {
      guint32 length = length_table_get (&lengths, id);
      templates->templates[id] = reduce_template (text, length, templates->kinds, kinds);
      kinds += templates->templates[id].encoded_variables;
      text += length;
    }
  return true;
}

void
clp_templates_clear (ClpTemplates *templates)
{
  g_clear_pointer (&templates->templates, g_free);
  g_clear_pointer (&templates->kinds, g_free);
}

guint
clp_variable_length (guint8 kind, guint64 variable)
{
  bool negative = variable >> 63;

  /* A fraction stores its number of digits minus one. Its text also has a decimal point. */
  if (kind == CLP_FRACTION)
    return negative + (variable >> 4 & 15) + 2;

  guint digits = 1;
  for (guint64 magnitude = negative ? -variable : variable; magnitude >= 10; magnitude /= 10)
    digits++;
  return negative + digits;
}
