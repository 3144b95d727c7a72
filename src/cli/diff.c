/* segstat diff */
#include "command.h"
#include "comparison.h"
#include "output.h"
#include "tree/chart.h"
#include "tree/json-members.h"
#include "tree/segment-json.h"

#define ROWS_SHOWN 10

#define DETAILS                                                                                    \
  "OLD and NEW are each a data directory, an inventory or a `tables` directory. Sizes are per\n"   \
  "replica, and segments are matched by name, whichever server has them. The exit status is 0\n"   \
  "whether or not they differ."

static gint64
known_amount (const Delta *delta)
{
  gint64 magnitude = sum_to_size (ABS (delta->known_delta));
  return magnitude == UNKNOWN ? NOT_STATED : delta->known_delta < 0 ? -magnitude : magnitude;
}

static void
put_sizes (JsonWriter *json, const Delta *delta)
{
  json_put_size (json, "oldSizeInBytes", delta_size (delta, OLD));
  json_put_size (json, "newSizeInBytes", delta_size (delta, NEW));
  json_put_stated (json, "deltaInBytes", delta_amount (delta));
}

/* For a sum over segments. */
static void
put_total (JsonWriter *json, const Delta *delta)
{
  put_sizes (json, delta);
  json_put_stated (json, "knownDeltaInBytes", known_amount (delta));
}

static void
put_tier (JsonWriter *json, const Delta *tier)
{
  json_put_string (json, "tier", tier->name);
  put_total (json, tier);
}

static void
put_index (JsonWriter *json, const Delta *index)
{
  json_put_string (json, "column", index->column);
  json_put_string (json, "index", index->name);
  put_total (json, index);
}

static void
put_segment (JsonWriter *json, const Delta *segment)
{
  json_put_string (json, "segmentName", segment->name);
  json_put_string (json, "oldTier", segment->tier[OLD]);
  json_put_string (json, "newTier", segment->tier[NEW]);
  json_put_bool (json, "replaced", segment->replaced);
  put_sizes (json, segment);
}

static void
put_rows (JsonWriter *json, const char *key, const GPtrArray *deltas,
          void (*put_members) (JsonWriter *, const Delta *))
{
  json_open_array (json, key);
  for (guint i = 0; i < deltas->len; i++)
    {
      json_open_row (json, NULL);
      json_put_string (json, "change", delta_verb (deltas->pdata[i]));
      put_members (json, deltas->pdata[i]);
      json_close_object (json);
    }
  json_close_array (json);
}

static void
render_json (GString *out, const Comparison *comparison)
{
  JsonWriter json = json_writer (out, JSON_INDENTED);
  json_open_object (&json, NULL);
  json_put_servers (&json, "oldServers", comparison->snapshots[OLD]->servers);
  json_put_servers (&json, "newServers", comparison->snapshots[NEW]->servers);
  put_total (&json, &comparison->total);
  put_rows (&json, "tiers", comparison->tiers, put_tier);

  json_open_array (&json, "tables");
  for (guint i = 0; i < comparison->tables->len; i++)
    {
      const TableComparison *table = comparison->tables->pdata[i];
      json_open_object (&json, NULL);
      json_put_string (&json, "change", delta_verb (&table->total));
      json_put_string (&json, "tableName", table->total.name);
      put_total (&json, &table->total);
      put_rows (&json, "tiers", table->tiers, put_tier);
      put_rows (&json, "indexes", table->indexes, put_index);
      put_rows (&json, "segments", table->segments, put_segment);
      json_close_object (&json);
    }
  json_close_array (&json);
  json_close_object (&json);
}

static char *
describe_amount (gint64 amount)
{
  g_autofree char *size = describe_size (amount == NOT_STATED ? UNKNOWN : ABS (amount), false);
  return g_strconcat (amount == NOT_STATED || amount == 0 ? ""
                      : amount > 0                        ? "+"
                                                          : "-",
                      size, NULL);
}

static char *
describe_side (const Delta *delta, guint side)
{
  return delta->present[side] ? describe_size (delta_size (delta, side), false) : g_strdup ("-");
}

/* Names come last, so that long names and wide characters cannot shift the columns. */
static void
append_row (GString *out, const char *label, const Delta *delta)
{
  g_autoptr (GString) name = g_string_new (label);
  if (delta->column != NULL)
    g_string_append_printf (name, "%s ", delta->column);
  g_string_append (name, delta->name ?: "");
  if (delta->tier[OLD] != NULL && delta->tier[NEW] != NULL && delta->tier[OLD] != delta->tier[NEW])
    g_string_append_printf (name, " (moved from %s to %s)", delta->tier[OLD], delta->tier[NEW]);
  if (delta->replaced)
    g_string_append (name, " (replaced)");
  if (delta_amount (delta) == NOT_STATED && delta->known_delta != 0)
    {
      g_autofree char *known = describe_amount (known_amount (delta));
      g_string_append_printf (name, " (%s where known)", known);
    }

  g_autofree char *amount = describe_amount (delta_amount (delta));
  g_autofree char *older = describe_side (delta, OLD), *newer = describe_side (delta, NEW);
  g_autofree char *safe_name = text_for_terminal (name->str);
  g_string_append_printf (out, "%-7s %11s %11s %11s  %s\n", delta_verb (delta), amount, older,
                          newer, safe_name);
}

static void
append_rows (GString *out, const char *label, const GPtrArray *deltas, guint limit)
{
  for (guint i = 0; i < MIN (deltas->len, limit); i++)
    append_row (out, label, deltas->pdata[i]);
  if (deltas->len > limit)
    g_string_append_printf (out, "%45s%s... and %u more; --all lists them\n", "", label,
                            deltas->len - limit);
}

static void
render_text (GString *out, const Comparison *comparison, guint limit)
{
  if (comparison->tables->len == 0)
    {
      const Delta *total = &comparison->total;
      g_string_append (out, total->unknown[OLD] || total->unknown[NEW]
                                ? "No differences in what is known; some sizes are unknown.\n"
                                : "No differences.\n");
      return;
    }

  g_string_append_printf (out, "%-7s %11s %11s %11s\n", "", "CHANGE", "OLD", "NEW");
  append_row (out, "all tables", &comparison->total);
  append_rows (out, "  tier ", comparison->tiers, limit);
  for (guint i = 0; i < comparison->tables->len; i++)
    {
      const TableComparison *table = comparison->tables->pdata[i];
      g_string_append_c (out, '\n');
      append_row (out, "table ", &table->total);
      append_rows (out, "  tier ", table->tiers, limit);
      append_rows (out, "  index ", table->indexes, limit);
      append_rows (out, "  segment ", table->segments, limit);
    }
}

bool
command_diff (Invocation *call, GError **error)
{
  gboolean as_json = false, all = false;
  const GOptionEntry entries[] = {
    { "json", 0, 0, G_OPTION_ARG_NONE, &as_json, "Print every difference as JSON", NULL },
    { "all", 0, 0, G_OPTION_ARG_NONE, &all, "List every index and segment, not just ten a table",
      NULL },
    G_OPTION_ENTRY_NULL,
  };
  if (!command_parse (call, entries, DETAILS, error))
    return false;

  Progress progress = progress_begin (READING_LABEL);
  LoadOptions options = { .settings = call->settings, .progress = &progress };
  g_autoptr (GPtrArray) sides = sources_load_each (call->arguments, &options, error);
  progress_end (&progress);
  if (sides == NULL)
    return false;

  g_autoptr (Comparison) comparison = comparison_new (sides->pdata[OLD], sides->pdata[NEW]);
  g_autoptr (GString) out = g_string_new (NULL);
  if (as_json)
    render_json (out, comparison);
  else
    render_text (out, comparison, all ? G_MAXUINT : ROWS_SHOWN);
  return output_write (out->str, out->len, error);
}
