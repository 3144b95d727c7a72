#include "replica-reader.h"

#include "base/path.h"
#include "base/text.h"
#include "tree/segment-json.h"

struct ReplicaReader
{
  Figures *figures;
  char *segment_name;
  bool has_indexes;
  bool has_columns;
  GHashTable *names; /* those already interned: intern() takes one lock for all threads */
};

ReplicaReader *
replica_reader_new (void)
{
  ReplicaReader *reader = g_new0 (ReplicaReader, 1);
  reader->figures = figures_new ();
  reader->names = g_hash_table_new (g_str_hash, g_str_equal);
  return reader;
}

void
replica_reader_free (ReplicaReader *reader)
{
  figures_free (reader->figures);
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
pull_name (ReplicaReader *reader, Pull *pull)
{
  const char *text = pull_string (pull);
  if (text == NULL)
    return NULL;
  const char *name = g_hash_table_lookup (reader->names, text);
  if (name == NULL)
    g_hash_table_add (reader->names, (gpointer)(name = intern (text)));
  return name;
}

static void
replace_string (char **field, Pull *pull)
{
  g_free (*field);
  *field = g_strdup (pull_string (pull));
}

static gint64
pull_size (Pull *pull)
{
  return pull_integer (pull, 0, SIZE_LIMIT, UNKNOWN);
}

static gint64
pull_java_int (Pull *pull, gint64 if_null)
{
  return pull_integer (pull, G_MININT32, G_MAXINT32, if_null);
}

static gint64
pull_time (Pull *pull)
{
  return pull_integer (pull, G_MININT64, G_MAXINT64, NOT_STATED);
}

static void
refuse_word (Pull *pull, const char *what, const char *word)
{
  pull_fail (pull, "\"%.40s\" is no %s that this release knows", word ?: "null", what);
}

static Provenance
pull_provenance (Pull *pull)
{
  const char *word = pull_string (pull);
  for (Provenance provenance = 0; word != NULL && provenance < N_PROVENANCES; provenance++)
    if (g_str_equal (word, provenance_name (provenance)))
      return provenance;
  refuse_word (pull, "provenance", word);
  return PROVENANCE_UNKNOWN;
}

static Codec
pull_codec (Pull *pull)
{
  const char *word = pull_string (pull);
  Codec codec = word != NULL ? codec_from_name (word, strlen (word)) : CODEC_UNKNOWN;
  if (word != NULL && codec == CODEC_UNKNOWN)
    refuse_word (pull, "codec", word);
  return codec;
}

static guint8
pull_version (Pull *pull)
{
  const char *word = pull_string (pull);
  for (guint version = 0; version <= 3; version++)
    if (g_strcmp0 (word, segment_version_name (version)) == 0)
      return version;
  refuse_word (pull, "segment version", word);
  return 0;
}

static CompressionMode
pull_mode (Pull *pull)
{
  const char *word = pull_string (pull);
  CompressionMode mode;
  if (!compression_mode_from_name (word, &mode))
    refuse_word (pull, "compression mode", word);
  return mode;
}

static gint64
pull_crc (Pull *pull)
{
  const char *digits = pull_string (pull);
  gint64 crc = UNKNOWN;
  if (digits != NULL && !text_to_integer (digits, &crc))
    pull_fail (pull, "crc is not a string of digits");
  return crc;
}

static void
pull_problem (Pull *pull, GPtrArray *problems)
{
  g_autofree char *kind = NULL, *server = NULL, *table = NULL, *segment = NULL;
  g_autofree char *path = NULL, *detail = NULL;
  gint64 size = UNKNOWN;
  for (pull_object (pull); pull_member (pull);)
    if (pull_key_is (pull, "kind"))
      replace_string (&kind, pull);
    else if (pull_key_is (pull, "server"))
      replace_string (&server, pull);
    else if (pull_key_is (pull, "tableName"))
      replace_string (&table, pull);
    else if (pull_key_is (pull, "segmentName"))
      replace_string (&segment, pull);
    else if (pull_key_is (pull, "path"))
      replace_string (&path, pull);
    else if (pull_key_is (pull, "sizeInBytes"))
      size = pull_integer (pull, 0, G_MAXINT64, UNKNOWN);
    else if (pull_key_is (pull, "detail"))
      replace_string (&detail, pull);
    else
      pull_skip (pull);

  Problem fields = { 0, false, server, table, segment, path, size, detail ?: "" };
  if (kind != NULL && problem_kind_from_name (kind, &fields.kind))
    g_ptr_array_add (problems, problem_new (&fields));
  else
    refuse_word (pull, "kind of problem", kind);
}

static void
pull_problems (Pull *pull, GPtrArray *problems)
{
  for (pull_array (pull); pull_element (pull);)
    pull_problem (pull, problems);
}

void
pull_problem_list (Pull *pull, GPtrArray *problems)
{
  for (pull_object (pull); pull_member (pull);)
    if (pull_key_is (pull, "problems"))
      pull_problems (pull, problems);
    else
      pull_skip (pull);
}

static void
pull_index (ReplicaReader *reader, Pull *pull)
{
  IndexFigures index = INDEX_FIGURES_INIT;
  index.packed = true;
  for (pull_object (pull); pull_member (pull);)
    if (pull_key_is (pull, "column"))
      index.column = pull_name (reader, pull);
    else if (pull_key_is (pull, "index"))
      index.id = pull_name (reader, pull);
    else if (pull_key_is (pull, "sizeInBytes"))
      index.size = pull_size (pull);
    else if (pull_key_is (pull, "provenance"))
      index.provenance = pull_provenance (pull);
    else if (pull_key_is (pull, "remoteSizeInBytes"))
      index.remote_size = pull_integer (pull, 0, SIZE_LIMIT, 0);
    else if (pull_key_is (pull, "packed"))
      index.packed = pull_bool (pull);
    else
      pull_skip (pull);

  if (index.id == NULL)
    pull_fail (pull, "an entry of indexes lacks its index");
  if (index.remote_size > size_or_zero (index.size))
    pull_fail (pull, "an index's remoteSizeInBytes is more than its sizeInBytes");
  g_array_append_val (reader->figures->indexes, index);
}

static void
pull_column (ReplicaReader *reader, Pull *pull)
{
  ColumnFigures column = { .listed = true, .cardinality = NOT_STATED, .known.size = UNKNOWN };
  bool has_encoding = false, has_key_codec = false;
  for (pull_object (pull); pull_member (pull);)
    if (pull_key_is (pull, "column"))
      column.name = pull_name (reader, pull);
    else if (pull_key_is (pull, "dataType"))
      column.data_type = pull_name (reader, pull);
    else if (pull_key_is (pull, "codec"))
      column.known.codec = pull_codec (pull);
    else if (pull_key_is (pull, "rawIngestSizeInBytes"))
      column.known.size = pull_size (pull);
    else if (pull_key_is (pull, "provenance"))
      column.known.provenance = pull_provenance (pull);
    else if (pull_key_is (pull, "cardinality"))
      column.cardinality = pull_java_int (pull, NOT_STATED);
    else if (pull_key_is (pull, "length"))
      column.length = pull_java_int (pull, 0);
    else if (pull_key_is (pull, "maxValues"))
      column.max_values = pull_java_int (pull, 0);
    else if (pull_key_is (pull, "multiValue"))
      column.multi_value = pull_bool (pull);
    else if (pull_key_is (pull, "sorted"))
      column.sorted = pull_bool (pull);
    else if (pull_key_is (pull, "listed"))
      column.listed = pull_bool (pull);
    else if (pull_key_is (pull, "forwardIndexLost"))
      column.forward_index_lost = pull_bool (pull);
    else if (pull_key_is (pull, "recordedCodec"))
      {
        column.key_codec = pull_codec (pull);
        has_key_codec = true;
      }
    else if (pull_key_is (pull, "dictionaryEncoded"))
      {
        column.dictionary_encoded = pull_bool (pull);
        has_encoding = true;
      }
    else
      pull_skip (pull);

  if (column.name == NULL)
    pull_fail (pull, "an entry of columns lacks its column");
  if (!has_encoding)
    column.dictionary_encoded = column.known.codec == CODEC_DICT_ENCODED;
  if (!has_key_codec && column.known.provenance == PROVENANCE_RECORDED)
    column.key_codec = column.known.codec;
  g_array_append_val (reader->figures->columns, column);
}

void
replica_reader_begin (ReplicaReader *reader)
{
  figures_reset (reader->figures);
  reader->figures->info.mode = COMPRESSION_OFF;
  g_clear_pointer (&reader->segment_name, g_free);
  reader->has_indexes = reader->has_columns = false;
}

void
replica_reader_member (ReplicaReader *reader, Pull *pull)
{
  SegmentInfo *info = &reader->figures->info;
  if (pull_key_is (pull, "server"))
    info->server = pull_name (reader, pull);
  else if (pull_key_is (pull, "tableName"))
    info->table = pull_name (reader, pull);
  else if (pull_key_is (pull, "segmentName"))
    replace_string (&reader->segment_name, pull);
  else if (pull_key_is (pull, "crc"))
    info->crc = pull_crc (pull);
  else if (pull_key_is (pull, "version"))
    info->version = pull_version (pull);
  else if (pull_key_is (pull, "tier"))
    info->tier = pull_name (reader, pull);
  else if (pull_key_is (pull, "totalDocs"))
    info->rows = pull_integer (pull, 0, G_MAXINT64, UNKNOWN);
  else if (pull_key_is (pull, "creationTimeMillis"))
    info->created_ms = pull_time (pull);
  else if (pull_key_is (pull, "startTimeMillis"))
    info->start_ms = pull_time (pull);
  else if (pull_key_is (pull, "endTimeMillis"))
    info->end_ms = pull_time (pull);
  else if (pull_key_is (pull, "diskSizeInBytes"))
    info->disk_size = pull_integer (pull, 0, G_MAXINT64, UNKNOWN);
  else if (pull_key_is (pull, "partialCopy"))
    info->partial = pull_bool (pull);
  else if (pull_key_is (pull, "compression"))
    info->mode = pull_mode (pull);
  else if (pull_key_is (pull, "problems"))
    pull_problems (pull, reader->figures->problems);
  else if (pull_key_is (pull, "indexes"))
    for (reader->has_indexes = true, pull_array (pull); pull_element (pull);)
      pull_index (reader, pull);
  else if (pull_key_is (pull, "columns"))
    for (reader->has_columns = true, pull_array (pull); pull_element (pull);)
      pull_column (reader, pull);
  else
    pull_skip (pull);
}

Segment *
replica_reader_finish (ReplicaReader *reader, Pull *pull)
{
  SegmentInfo *info = &reader->figures->info;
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
    pull_fail (pull, "the segment has no %s", missing);
  else if (!is_directory_name (info->name))
    pull_fail (pull, "\"%.300s\" cannot be a segment's name", info->name);
  else if (pull->fault == NULL && !figures_sort (reader->figures, &error))
    pull_fail (pull, "%s", error->message);
  return pull->fault == NULL ? segment_new (reader->figures) : NULL;
}
