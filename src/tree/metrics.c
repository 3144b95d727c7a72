/* metrics.prom and status.prom, in Prometheus' text format. No sample has a timestamp, and no
 * family is in both files, because node_exporter's textfile collector refuses both. */
#include "base/text.h"
#include "render.h"

/* The family that is being written. */
typedef struct
{
  GString *out;
  const char *name;
  const char *help; /* NULL once written; a family with no samples is left out */
} Family;

#define LABELS(...) ((const char *const[]){ __VA_ARGS__, NULL })

/* Writes all but the value. */
static void
begin_sample (Family *family, const char *const *labels)
{
  if (family->help != NULL)
    g_string_append_printf (family->out, "# HELP %s %s\n# TYPE %s %s\n", family->name, family->help,
                            family->name,
                            g_str_has_suffix (family->name, "_total") ? "counter" : "gauge");
  family->help = NULL;

  text_append (family->out, family->name, strlen (family->name));
  for (guint i = 0; labels[i] != NULL; i++)
    {
      g_string_append_c (family->out, i == 0 ? '{' : ',');
      text_append (family->out, labels[i], strlen (labels[i]));
    }
  if (labels[0] != NULL)
    g_string_append_c (family->out, '}');
  g_string_append_c (family->out, ' ');
}

static void
put_size (Family *family, const char *const *labels, Sum size)
{
  if (sum_to_size (size) == UNKNOWN)
    return;
  begin_sample (family, labels);
  text_append_integer (family->out, (gint64)size);
  g_string_append_c (family->out, '\n');
}

static void
put_ratio (Family *family, const char *const *labels, Sum raw_size, Sum on_disk_size)
{
  if (!ratio_is_known (raw_size, on_disk_size))
    return;
  begin_sample (family, labels);
  text_append_ratio (family->out, raw_size, on_disk_size);
  g_string_append_c (family->out, '\n');
}

/* Whether @text starts with what text_for_terminal() writes for an ASCII control character. */
static bool
spells_control (const char *text)
{
  return g_str_has_prefix (text, "\\x") && strspn (text + 2, "0123456789ABCDEF") >= 2
         && g_ascii_iscntrl (g_ascii_xdigit_value (text[2]) * 16 + g_ascii_xdigit_value (text[3]));
}

/* As text_for_terminal(), but a newline and the four characters \x0A come out differently. */
static GString *
escape_name (const char *name)
{
  GString *out = g_string_new (NULL);
  for (const char *start = name, *end = name;; end++)
    if (*end == '\0' || spells_control (end))
      {
        g_autofree char *piece = g_strndup (start, end - start);
        g_autofree char *text = text_for_terminal (piece);
        g_string_append (out, text);
        if (*end == '\0')
          return out;
        g_string_append (out, "\\x5C");
        start = end + 1;
      }
}

/* No two names give the same label, so no two series collide. */
static char *
format_label (const char *key, const char *name)
{
  if (name[text_plain_length (name)] == '\0')
    return g_strconcat (key, "=\"", name, "\"", NULL);

  g_autoptr (GString) value = escape_name (name);
  g_string_replace (value, "\\", "\\\\", 0);
  g_string_replace (value, "\"", "\\\"", 0);
  return g_strconcat (key, "=\"", value->str, "\"", NULL);
}

/* The values are those of Pinot's own gauges, whose `table` includes the database. */
static char *
format_table_labels (const char *typed_name)
{
  TableType type;
  bool typed = table_name_is_typed (typed_name, &type);
  g_autofree char *name = table_name_raw (typed_name);
  const char *dot = strchr (name, '.');
  g_autofree char *prefix = g_strndup (name, dot != NULL ? dot - name : 0);

  g_autofree char *table = format_label ("table", name);
  g_autofree char *database = format_label ("database", prefix);
  return g_strconcat (table, ",tableType=\"", typed ? table_type_name (type) : "", "\",", database,
                      NULL);
}

/* The stats that get one table's labels. */
typedef struct
{
  char *labels;
  const Table *table; /* NULL for a directory with no segments, and for what is in no table */
  gint64 problems[N_PROBLEM_KINDS];
  bool has_usage;
  Sum buckets[N_BUCKETS];
} LabelledTable;

typedef struct
{
  GPtrArray *all; /* the first is for what belongs to no table */
  GHashTable *by_name;
} LabelledTables;

static void
labelled_table_free (LabelledTable *entry)
{
  g_free (entry->labels);
  g_free (entry);
}

static LabelledTable *
find_or_add_table (LabelledTables *tables, const char *table_name)
{
  const char *name = table_name != NULL ? table_name : "";
  LabelledTable *entry = g_hash_table_lookup (tables->by_name, name);
  if (entry == NULL)
    {
      entry = g_new0 (LabelledTable, 1);
      entry->labels = format_table_labels (name);
      g_ptr_array_add (tables->all, entry);
      g_hash_table_insert (tables->by_name, (gpointer)name, entry);
    }
  return entry;
}

/* Returns: (transfer full): an array of LabelledTable. */
static GPtrArray *
gather_by_table (const Snapshot *snapshot)
{
  g_autoptr (GHashTable) by_name = g_hash_table_new (g_str_hash, g_str_equal);
  LabelledTables tables = { g_ptr_array_new_with_free_func ((GDestroyNotify)labelled_table_free),
                            by_name };
  find_or_add_table (&tables, NULL)->has_usage = snapshot->usage != NULL;

  for (guint i = 0; i < snapshot->tables->len; i++)
    {
      const Table *table = snapshot->tables->pdata[i];
      LabelledTable *entry = find_or_add_table (&tables, table->name);
      entry->table = table;
      for (ProblemKind kind = 0; kind < N_PROBLEM_KINDS; kind++)
        entry->problems[kind] = table->problem_counts[kind];
    }
  for (guint i = 0; i < snapshot->problems->len; i++)
    {
      const Problem *problem = snapshot->problems->pdata[i];
      find_or_add_table (&tables, problem->table)->problems[problem->kind]++;
    }
  for (guint i = 0; snapshot->usage != NULL && i < snapshot->usage->len; i++)
    {
      const TableUsage *usage = &g_array_index (snapshot->usage, TableUsage, i);
      LabelledTable *entry = find_or_add_table (&tables, usage->table);
      entry->has_usage = true;
      for (Bucket bucket = 0; bucket < N_BUCKETS; bucket++)
        entry->buckets[bucket] += usage->buckets[bucket].allocated;
    }
  return tables.all;
}

/* `segstat check` expects these lines first, with `kind` as their first label. Every kind has a
 * series with no table, so that a sum by kind is 0 and not empty when all is well. */
static void
put_problems (GString *out, const GPtrArray *tables)
{
  Family family = { out, "segstat_problems", "Entries in problems.json." };
  for (ProblemKind kind = 0; kind < N_PROBLEM_KINDS; kind++)
    {
      g_autofree char *name = format_label ("kind", problem_kind_name (kind));
      g_autofree char *severity =
          format_label ("severity", severity_name (problem_kind_severity (kind)));
      for (guint i = 0; i < tables->len; i++)
        {
          const LabelledTable *entry = tables->pdata[i];
          if (i == 0 || entry->problems[kind] > 0)
            put_size (&family, LABELS (name, severity, entry->labels), entry->problems[kind]);
        }
    }
}

static void
put_buckets (GString *out, const GPtrArray *tables)
{
  Family family = { out, "segstat_disk_bytes", "Bytes allocated on disk, by what they are for." };
  for (Bucket bucket = 0; bucket < N_BUCKETS; bucket++)
    {
      g_autofree char *label = format_label ("bucket", bucket_name (bucket));
      for (guint i = 0; i < tables->len; i++)
        {
          const LabelledTable *entry = tables->pdata[i];
          if (entry->has_usage)
            put_size (&family, LABELS (entry->labels, label), entry->buckets[bucket]);
        }
    }
}

typedef enum
{
  SEGMENTS,
  SEGMENTS_WITH_INDEX_STATS,
  TIER_BYTES,
  TIER_REMOTE_BYTES,
  INDEX_BYTES,
  SEGMENTS_WITH_COMPRESSION_STATS,
  RAW_INGEST_BYTES,
  ON_DISK_BYTES,
  COMPRESSION_RATIO,
  RECENT_COMPRESSION_RATIO,
  N_TABLE_FAMILIES
} TableFamily;

static const Family table_families[N_TABLE_FAMILIES] = {
  { NULL, "segstat_segments", "Segments on the tier." },
  { NULL, "segstat_segments_with_index_stats", "Segments whose index sizes are all known." },
  { NULL, "segstat_tier_bytes", "Size of the tier's segments per replica, local and remote." },
  { NULL, "segstat_tier_remote_bytes", "The part of segstat_tier_bytes that is not on this disk." },
  { NULL, "segstat_index_bytes", "Size of an index type per replica, local and remote." },
  { NULL, "segstat_segments_with_compression_stats", "Segments that count in the ratio." },
  { NULL, "segstat_raw_ingest_bytes", "Size of the values before encoding and compression." },
  { NULL, "segstat_on_disk_bytes", "Size of the forward indexes and dictionaries that hold them." },
  { NULL, "segstat_compression_ratio", "Raw ingest bytes over on-disk bytes." },
  { NULL, "segstat_recent_compression_ratio",
    "The same for the segments created within a day of the table's newest." },
};

static void
put_tier (Family *families, const char *table, const TierTotals *totals)
{
  const Counts *counts = &totals->counts;
  g_autofree char *tier = format_label ("tier", totals->tier);
  const char *const *labels = LABELS (table, tier);
  put_size (&families[SEGMENTS], labels, counts->segments);
  put_size (&families[SEGMENTS_WITH_INDEX_STATS], labels, counts->segments_with_index_stats);
  put_size (&families[TIER_BYTES], labels, counts_size (counts));
  put_size (&families[TIER_REMOTE_BYTES], labels, counts->remote_size);

  for (guint i = 0; i < totals->index_types->len; i++)
    {
      const IndexTotal *type = &g_array_index (totals->index_types, IndexTotal, i);
      g_autofree char *index = format_label ("index", type->id);
      if (type->segments > 0)
        put_size (&families[INDEX_BYTES], LABELS (table, tier, index), index_total_size (type));
    }
}

static void
put_compression (Family *families, const char *const *labels, const Table *table)
{
  const Counts *counts = &table->counts;
  put_size (&families[SEGMENTS_WITH_COMPRESSION_STATS], labels, counts->segments_with_compression);
  if (counts->segments_with_compression == 0)
    return;
  put_size (&families[RAW_INGEST_BYTES], labels, counts->raw_size);
  put_size (&families[ON_DISK_BYTES], labels, counts->on_disk_size);
  put_ratio (&families[COMPRESSION_RATIO], labels, counts->raw_size, counts->on_disk_size);
  put_ratio (&families[RECENT_COMPRESSION_RATIO], labels, table->recent_raw_size,
             table->recent_on_disk_size);
}

/* A family's samples must be adjacent, so each family is collected separately. */
static void
put_tables (GString *out, const GPtrArray *tables, CompressionMode mode)
{
  Family families[N_TABLE_FAMILIES];
  for (TableFamily i = 0; i < N_TABLE_FAMILIES; i++)
    families[i] = (Family){ g_string_new (NULL), table_families[i].name, table_families[i].help };

  for (guint i = 0; i < tables->len; i++)
    {
      const LabelledTable *entry = tables->pdata[i];
      if (entry->table == NULL)
        continue;
      for (guint j = 0; j < entry->table->tiers->len; j++)
        {
          const TierTotals *tier = entry->table->tiers->pdata[j];
          if (tier->counts.segments > 0)
            put_tier (families, entry->labels, tier);
        }
      if (mode != COMPRESSION_OFF)
        put_compression (families, LABELS (entry->labels), entry->table);
    }

  for (TableFamily i = 0; i < N_TABLE_FAMILIES; i++)
    {
      text_append (out, families[i].out->str, families[i].out->len);
      g_string_free (families[i].out, true);
    }
}

void
render_metrics (GString *out, const Subject *subject)
{
  g_autoptr (GPtrArray) tables = gather_by_table (subject->snapshot);
  put_problems (out, tables);
  put_buckets (out, tables);
  put_tables (out, tables, subject->mode);
}

void
render_status_metrics (GString *out, const Subject *subject)
{
  const Status *status = subject->status;
  const struct
  {
    const char *name;
    const char *help;
    gint64 value;
  } samples[] = {
    { "segstat_last_check_timestamp_seconds",
      "The heartbeat: when the daemon last found the data directory answering.",
      status->checked_at },
    { "segstat_start_timestamp_seconds", "When the daemon started.", status->started_at },
    { "segstat_pending_segments", "Segments seen to change and not yet published.",
      status->pending_segments },
    { "segstat_pending_value_sizes", "Segments waiting for their value sizes.",
      status->pending_value_sizes },
    { "segstat_ledger_writing", "1 if the ledger is being written, 0 if it should be and is not.",
      status->ledger_state == LEDGER_OFF ? UNKNOWN : status->ledger_state == LEDGER_OK },
    { "segstat_segment_reads_total", "Times that a segment's metadata was read.",
      status->segments_read },
    { "segstat_index_read_bytes_total", "Index data read to work out value sizes.",
      status->index_bytes_read },
  };

  for (gsize i = 0; i < G_N_ELEMENTS (samples); i++)
    put_size (&(Family){ out, samples[i].name, samples[i].help }, LABELS (NULL), samples[i].value);
}
