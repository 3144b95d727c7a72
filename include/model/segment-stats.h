/* One replica of one segment, spelled out for working on. A Segment is the same, packed to keep.
 *
 * Names called "interned" come from intern(), live for good, and compare by address. */
#pragma once

#include "format/codec.h"
#include "model/problem.h"

/* The ids that the arithmetic knows. Each is the interned string of its name. */
extern const char ID_DICTIONARY[], ID_FORWARD_INDEX[], ID_INVERTED_INDEX[], ID_NULLVALUE_VECTOR[],
    ID_TEXT_INDEX[], ID_VECTOR_INDEX[], ID_STAR_TREE[];

/* For times and cardinalities, which may be negative. */
#define NOT_STATED G_MININT64

typedef enum
{
  COMPRESSION_FULL,
  COMPRESSION_RECORDED,
  COMPRESSION_OFF,
} CompressionMode;

/* As the option spells it. */
const char *compression_mode_name (CompressionMode mode);

/* false if @name, which may be NULL, is no mode's. */
bool compression_mode_from_name (const char *name, CompressionMode *out_mode);

typedef enum
{
  PROVENANCE_UNKNOWN,
  PROVENANCE_MEASURED,
  PROVENANCE_RECORDED,
  PROVENANCE_REMEMBERED,
  N_PROVENANCES
} Provenance;

const char *provenance_name (Provenance provenance);

/* Why the bytes of an index are not here. The ledger stores these numbers. */
typedef enum
{
  ABSENCE_NONE,            /* they are here, or nothing has been decided */
  ABSENCE_STUB,            /* the copy was provably partial */
  ABSENCE_EVICTED,         /* it was evicted from a copy that otherwise looked whole */
  ABSENCE_LOAD_BEGUN,      /* it counts as evicted, unless a load that had begun now ends */
  ABSENCE_REMOVED_FOR_NOW, /* it comes back if the copy soon turns partial */
  ABSENCE_REMOVED,
  N_ABSENCES
} Absence;

typedef struct
{
  const char *column; /* interned; NULL for a star-tree or a multi-column text index */
  const char *id;     /* interned */
  gint64 size;        /* or UNKNOWN */
  gint64 remote_size; /* the part of a known size whose bytes are not here */
  Provenance provenance;
  bool packed; /* it has, or has had, an entry in index_map */

  /* What only the refresh rule needs. Other makers of stats use INDEX_STATS_INIT. */
  guint8 absence; /* an Absence */
  bool in_fresh_map;
  bool unfamiliar; /* a directory that did not look like a whole Lucene index when measured */
  gint64 key;      /* the indexSizeInBytes key at the last look, or UNKNOWN */
  gint64 built_at; /* for a directory, its newest file's mtime in nanoseconds; else 0 */
} IndexStats;

#define INDEX_STATS_INIT ((IndexStats){ .size = UNKNOWN, .key = UNKNOWN })

/* A column's value size and codec. */
typedef struct
{
  gint64 size;           /* or UNKNOWN */
  Provenance provenance; /* RECORDED exactly when @size is from Pinot's key */
  Codec codec;
} Values;

typedef struct
{
  const char *name;      /* interned */
  const char *data_type; /* interned, or NULL */
  bool listed;           /* in the metadata's column lists; Pinot serves no other column */
  bool multi_value;
  bool dictionary_encoded; /* the forward index holds dictionary ids */
  bool sorted;
  bool forward_index_lost; /* no forward index is known, though there are signs of one */
  gint64 cardinality;      /* as the metadata states it, negative or not, or NOT_STATED */
  gint64 length;           /* its term in Pinot's columnLengthMap */
  gint64 max_values;       /* its term in Pinot's maxNumMultiValuesMap; 0 if single-value */
  Values known;            /* all that is known, whatever the compression mode */
  Codec key_codec;         /* the codec as Pinot's keys state it */

  /* Derived. */
  guint first_index; /* its run in SegmentStats.indexes */
  guint n_indexes;
  bool has_forward_index;
  Values shown;        /* @known, less what the compression mode leaves out */
  gint64 on_disk_size; /* forward index, plus dictionary if dictionary-encoded; or UNKNOWN */
  bool usable;         /* shown.size and on_disk_size are both known */
} ColumnStats;

/* What the refresh rule remembers of a copy, to tell a load from an eviction later. Times are in
 * nanoseconds, and all is zero if nothing is known. */
typedef struct
{
  guint64 directory_id;    /* differs for each new directory */
  const char *mount_point; /* interned: of the filesystem that holds its name */
  gint64 downloaded_ns;    /* the mtime of creation.meta */
  gint64 modified_ns;      /* the newest mtime in the copy */
  gint64 tier_written_ns;  /* the mtime of its .tier file */
  gint64 lost_ns;          /* when an index last went whose fate is still open */
  guint32 metadata_size;
  guint32 last_key : 31;       /* a digest of the last key of metadata.properties */
  guint32 tier_write_seen : 1; /* the .tier file was rewritten while this directory was known */
} CopyHistory;

typedef struct
{
  const char *server; /* interned, as are the next two */
  const char *table;
  const char *tier;
  const char *name;
  gint64 crc;        /* or UNKNOWN */
  gint64 rows;       /* or UNKNOWN */
  gint64 created_ms; /* or NOT_STATED, as are the next two */
  gint64 start_ms;
  gint64 end_ms;
  gint64 disk_size; /* Pinot's size for the segment, or UNKNOWN */
  guint8 version;   /* 1, 2 or 3, or 0 if unknown */
  guint8 mode;      /* a CompressionMode */
  bool partial;

  /* What only the scanner and the refresh rule need. Other makers of stats leave them zero. */
  bool provisional;        /* read while unsettled, so not to be relied on as memory */
  bool inspected;          /* the index data has been read for its value sizes */
  bool has_zeroed_entries; /* only the markers show which entries of columns.psf are local */
  const char *tier_root;   /* interned: its tier's directory as Pinot spells it; NULL if untiered */
  guint64 data_fingerprint; /* changes when the files that hold index data do */
  CopyHistory history;

  /* Derived. */
  bool has_index_stats;
  gint64 index_size;  /* the sum of the known index sizes */
  gint64 remote_size; /* the sum of the indexes' */
  gint64 raw_size;    /* both UNKNOWN unless its compression stats are complete */
  gint64 on_disk_size;
} SegmentInfo;

/* The info of a segment of which nothing is known. */
#define SEGMENT_INFO_INIT                                                                          \
  ((SegmentInfo){ .crc = UNKNOWN,                                                                  \
                  .rows = UNKNOWN,                                                                 \
                  .created_ms = NOT_STATED,                                                        \
                  .start_ms = NOT_STATED,                                                          \
                  .end_ms = NOT_STATED,                                                            \
                  .disk_size = UNKNOWN })

/* Returns: (transfer full): a problem of the segment @info. */
Problem *problem_of_segment (const SegmentInfo *info, ProblemKind kind, const char *path,
                             gint64 size, const char *format, ...) G_GNUC_PRINTF (5, 6);

/* Disk size plus remote size: what the segment weighs in its tier. UNKNOWN without a disk size. */
gint64 segment_info_size (const SegmentInfo *info);

typedef struct
{
  SegmentInfo info; /* the name is borrowed */
  GArray *columns;  /* of ColumnStats, by name */
  GArray *indexes;  /* of IndexStats, by column and id; those with no column come last */
  GArray *removed; /* of IndexStats: dropped indexes, which no key or older record may bring back */
  GPtrArray *problems; /* owned */

  /* Derived: the info's index_size and remote_size, even where 64 bits cannot hold them. */
  Sum index_sum;
  Sum remote_sum;
} SegmentStats;

/* SegmentStats are meant to be reused from one segment to the next, by one thread at a time. */
SegmentStats *segment_stats_new (void);
void segment_stats_free (SegmentStats *stats);

/* Empties the arrays, and makes every field of the info unknown. */
void segment_stats_reset (SegmentStats *stats);

/* Puts columns and indexes in order, for a maker who may not have. Fails if one is there twice, or
 * if an index names a column that is not there. */
bool segment_stats_sort (SegmentStats *stats, GError **error);

/* Fills in every field marked "Derived". */
void segment_stats_derive (SegmentStats *stats);

/* Adds a problem of this segment. The arguments are those of problem_of_segment(). */
#define segment_stats_add_problem(stats, ...)                                                      \
  g_ptr_array_add ((stats)->problems, problem_of_segment (&(stats)->info, __VA_ARGS__))

static inline ColumnStats *
segment_stats_column (const SegmentStats *stats, guint position)
{
  return &g_array_index (stats->columns, ColumnStats, position);
}

static inline IndexStats *
segment_stats_index (const SegmentStats *stats, guint position)
{
  return &g_array_index (stats->indexes, IndexStats, position);
}

/* NULL if there is none. */
ColumnStats *segment_stats_find_column (const SegmentStats *stats, const char *name);
const IndexStats *segment_stats_column_index (const SegmentStats *stats, const ColumnStats *column,
                                              const char *id);

/* The order of SegmentStats.indexes. */
int index_order (const char *column_a, const char *id_a, const char *column_b, const char *id_b);
int index_stats_compare (gconstpointer a, gconstpointer b);

/* One index as two segments have it. */
typedef struct
{
  const IndexStats *a; /* NULL if that segment lacks it, as is the next */
  const IndexStats *b;
  const IndexStats *either;
  guint next_a;
  guint next_b;
} IndexPair;

/* for (IndexPair pair = { 0 }; segment_stats_next_pair (a, b, &pair);) visits each index in order.
 */
bool segment_stats_next_pair (const SegmentStats *a, const SegmentStats *b, IndexPair *pair);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (SegmentStats, segment_stats_free)
