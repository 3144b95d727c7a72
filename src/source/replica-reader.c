#include "replica-reader.h"

#include "base/path.h"
#include "base/text.h"
#include "tree/segment-json.h"

struct ReplicaReader
{
  SegmentStats *stats;
  char *segment_name;
  bool has_indexes;
  bool has_columns;
  GHashTable *names; /* a cache for intern(), which takes one lock for all threads */
};

ReplicaReader *
replica_reader_new (void)
{
  ReplicaReader *reader = g_new0 (ReplicaReader, 1);
  reader->stats = segment_stats_new ();
  reader->names = g_hash_table_new (g_str_hash, g_str_equal);
  return reader;
}

void
replica_reader_free (ReplicaReader *reader)
{
  segment_stats_free (reader->stats);
  g_free (reader->segment_name);
  g_hash_table_unref (reader->names);
  g_free (reader);
}

bool
is_directory_name (const char *name)
{
  return path_is_name (name) && strlen (name) <= NAME_MAX;
}

static const char *
read_name (ReplicaReader *reader, JsonReader *json)
{
  const char *text = json_read_string (json);
  if (text == NULL)
    return NULL;
  const char *name = g_hash_table_lookup (reader->names, text);
  if (name == NULL)
    g_hash_table_add (reader->names, (gpointer)(name = intern (text)));
  return name;
}

static void
replace_string (char **field, JsonReader *json)
{
  g_free (*field);
  *field = g_strdup (json_read_string (json));
}

static gint64
read_size (JsonReader *json)
{
  return json_read_integer (json, 0, SIZE_LIMIT, UNKNOWN);
}

static gint64
read_java_int (JsonReader *json, gint64 if_null)
{
  return json_read_integer (json, G_MININT32, G_MAXINT32, if_null);
}

static gint64
read_time (JsonReader *json)
{
  return json_read_integer (json, G_MININT64, G_MAXINT64, NOT_STATED);
}

static void
refuse_word (JsonReader *json, const char *what, const char *word)
{
  json_reader_fail (json, "\"%.40s\" is no %s that this release knows", word ?: "null", what);
}

static Provenance
read_provenance (JsonReader *json)
{
  const char *word = json_read_string (json);
  for (Provenance provenance = 0; word != NULL && provenance < N_PROVENANCES; provenance++)
    if (g_str_equal (word, provenance_name (provenance)))
      return provenance;
  refuse_word (json, "provenance", word);
  return PROVENANCE_UNKNOWN;
}

static Codec
read_codec (JsonReader *json)
{
  const char *word = json_read_string (json);
  Codec codec = word != NULL ? codec_from_name (word, strlen (word)) : CODEC_UNKNOWN;
  if (word != NULL && codec == CODEC_UNKNOWN)
    refuse_word (json, "codec", word);
  return codec;
}

static guint8
read_version (JsonReader *json)
{
  const char *word = json_read_string (json);
  for (guint version = 0; version <= 3; version++)
    if (g_strcmp0 (word, segment_version_name (version)) == 0)
      return version;
  refuse_word (json, "segment version", word);
  return 0;
}

static CompressionMode
read_mode (JsonReader *json)
{
  const char *word = json_read_string (json);
  CompressionMode mode;
  if (!compression_mode_from_name (word, &mode))
    refuse_word (json, "compression mode", word);
  return mode;
}

static gint64
read_crc (JsonReader *json)
{
  const char *digits = json_read_string (json);
  gint64 crc = UNKNOWN;
  if (digits != NULL && !text_to_integer (digits, &crc))
    json_reader_fail (json, "crc is not a string of digits");
  return crc;
}

static void
read_problem (JsonReader *json, GPtrArray *problems)
{
  g_autofree char *kind = NULL, *server = NULL, *table = NULL, *segment = NULL;
  g_autofree char *path = NULL, *detail = NULL;
  gint64 size = UNKNOWN;
  for (json_enter_object (json); json_next_member (json);)
    if (json_key_is (json, "kind"))
      replace_string (&kind, json);
    else if (json_key_is (json, "server"))
      replace_string (&server, json);
    else if (json_key_is (json, "tableName"))
      replace_string (&table, json);
    else if (json_key_is (json, "segmentName"))
      replace_string (&segment, json);
    else if (json_key_is (json, "path"))
      replace_string (&path, json);
    else if (json_key_is (json, "sizeInBytes"))
      size = json_read_integer (json, 0, G_MAXINT64, UNKNOWN);
    else if (json_key_is (json, "detail"))
      replace_string (&detail, json);
    else
      json_skip (json);

  Problem fields = { 0, false, server, table, segment, path, size, detail ?: "" };
  if (kind != NULL && problem_kind_from_name (kind, &fields.kind))
    g_ptr_array_add (problems, problem_new (&fields));
  else
    refuse_word (json, "kind of problem", kind);
}

void
json_read_problems (JsonReader *json, GPtrArray *problems)
{
  for (json_enter_array (json); json_next_element (json);)
    read_problem (json, problems);
}

static void
read_index (ReplicaReader *reader, JsonReader *json)
{
  IndexStats index = INDEX_STATS_INIT;
  index.packed = true;
  for (json_enter_object (json); json_next_member (json);)
    if (json_key_is (json, "column"))
      index.column = read_name (reader, json);
    else if (json_key_is (json, "index"))
      index.id = read_name (reader, json);
    else if (json_key_is (json, "sizeInBytes"))
      index.size = read_size (json);
    else if (json_key_is (json, "provenance"))
      index.provenance = read_provenance (json);
    else if (json_key_is (json, "remoteSizeInBytes"))
      index.remote_size = json_read_integer (json, 0, SIZE_LIMIT, 0);
    else if (json_key_is (json, "packed"))
      index.packed = json_read_bool (json);
    else
      json_skip (json);

  if (index.id == NULL)
    json_reader_fail (json, "an entry of indexes lacks its index");
  if (index.remote_size > size_or_zero (index.size))
    json_reader_fail (json, "an index's remoteSizeInBytes is more than its sizeInBytes");
  g_array_append_val (reader->stats->indexes, index);
}

static void
read_column (ReplicaReader *reader, JsonReader *json)
{
  ColumnStats column = { .listed = true, .cardinality = NOT_STATED, .known.size = UNKNOWN };
  bool has_encoding = false, has_key_codec = false;
  for (json_enter_object (json); json_next_member (json);)
    if (json_key_is (json, "column"))
      column.name = read_name (reader, json);
    else if (json_key_is (json, "dataType"))
      column.data_type = read_name (reader, json);
    else if (json_key_is (json, "codec"))
      column.known.codec = read_codec (json);
    else if (json_key_is (json, "rawIngestSizeInBytes"))
      column.known.size = read_size (json);
    else if (json_key_is (json, "provenance"))
      column.known.provenance = read_provenance (json);
    else if (json_key_is (json, "cardinality"))
      column.cardinality = read_java_int (json, NOT_STATED);
    else if (json_key_is (json, "length"))
      column.length = read_java_int (json, 0);
    else if (json_key_is (json, "maxValues"))
      column.max_values = read_java_int (json, 0);
    else if (json_key_is (json, "multiValue"))
      column.multi_value = json_read_bool (json);
    else if (json_key_is (json, "sorted"))
      column.sorted = json_read_bool (json);
    else if (json_key_is (json, "listed"))
      column.listed = json_read_bool (json);
    else if (json_key_is (json, "forwardIndexLost"))
      column.forward_index_lost = json_read_bool (json);
    else if (json_key_is (json, "recordedCodec"))
      {
        column.key_codec = read_codec (json);
        has_key_codec = true;
      }
    else if (json_key_is (json, "dictionaryEncoded"))
      {
        column.dictionary_encoded = json_read_bool (json);
        has_encoding = true;
      }
    else
      json_skip (json);

  if (column.name == NULL)
    json_reader_fail (json, "an entry of columns lacks its column");
  if (!has_encoding)
    column.dictionary_encoded = column.known.codec == CODEC_DICT_ENCODED;
  if (!has_key_codec && column.known.provenance == PROVENANCE_RECORDED)
    column.key_codec = column.known.codec;
  g_array_append_val (reader->stats->columns, column);
}

void
replica_reader_begin (ReplicaReader *reader)
{
  segment_stats_reset (reader->stats);
  reader->stats->info.mode = COMPRESSION_OFF;
  g_clear_pointer (&reader->segment_name, g_free);
  reader->has_indexes = reader->has_columns = false;
}

void
replica_reader_member (ReplicaReader *reader, JsonReader *json)
{
  SegmentInfo *info = &reader->stats->info;
  if (json_key_is (json, "server"))
    info->server = read_name (reader, json);
  else if (json_key_is (json, "tableName"))
    info->table = read_name (reader, json);
  else if (json_key_is (json, "segmentName"))
    replace_string (&reader->segment_name, json);
  else if (json_key_is (json, "crc"))
    info->crc = read_crc (json);
  else if (json_key_is (json, "version"))
    info->version = read_version (json);
  else if (json_key_is (json, "tier"))
    info->tier = read_name (reader, json);
  else if (json_key_is (json, "totalDocs"))
    info->rows = json_read_integer (json, 0, G_MAXINT64, UNKNOWN);
  else if (json_key_is (json, "creationTimeMillis"))
    info->created_ms = read_time (json);
  else if (json_key_is (json, "startTimeMillis"))
    info->start_ms = read_time (json);
  else if (json_key_is (json, "endTimeMillis"))
    info->end_ms = read_time (json);
  else if (json_key_is (json, "diskSizeInBytes"))
    info->disk_size = json_read_integer (json, 0, G_MAXINT64, UNKNOWN);
  else if (json_key_is (json, "partialCopy"))
    info->partial = json_read_bool (json);
  else if (json_key_is (json, "compression"))
    info->mode = read_mode (json);
  else if (json_key_is (json, "problems"))
    json_read_problems (json, reader->stats->problems);
  else if (json_key_is (json, "indexes"))
    for (reader->has_indexes = true, json_enter_array (json); json_next_element (json);)
      read_index (reader, json);
  else if (json_key_is (json, "columns"))
    for (reader->has_columns = true, json_enter_array (json); json_next_element (json);)
      read_column (reader, json);
  else
    json_skip (json);
}

Segment *
replica_reader_finish (ReplicaReader *reader, JsonReader *json)
{
  SegmentInfo *info = &reader->stats->info;
  info->name = reader->segment_name;
  const char *missing = info->name == NULL     ? "segmentName"
                        : info->server == NULL ? "server"
                        : info->table == NULL  ? "tableName"
                        : info->tier == NULL   ? "tier"
                        : !reader->has_indexes ? "indexes"
                        : !reader->has_columns ? "columns"
                                               : NULL;
  g_autoptr (GError) error = NULL;
  if (missing != NULL)
    json_reader_fail (json, "the segment has no %s", missing);
  else if (!is_directory_name (info->name))
    json_reader_fail (json, "\"%.300s\" cannot be a segment's name", info->name);
  else if (json->error == NULL && !segment_stats_sort (reader->stats, &error))
    json_reader_fail (json, "%s", error->message);
  return json->error == NULL ? segment_new (reader->stats) : NULL;
}
