/* The stats of one replica of one segment, in the full form that is easy to work with. A Segment
 * has the same data in a packed form for storage.
 *
 * An "interned" string comes from intern(). It is never freed, and can be compared by address. */
#pragma once

#include "format/codec.h"
#include "model/problem.h"

/* The index ids that the code treats specially. They are interned. */
extern const char ID_DICTIONARY[], ID_FORWARD_INDEX[], ID_INVERTED_INDEX[], ID_NULLVALUE_VECTOR[],
    ID_TEXT_INDEX[], ID_VECTOR_INDEX[], ID_STAR_TREE[];

/* Marks a missing time or cardinality. UNKNOWN cannot do that, because these may be negative. */
#define NOT_STATED G_MININT64

typedef enum
{
  COMPRESSION_FULL,
  COMPRESSION_RECORDED,
  COMPRESSION_OFF,
} CompressionMode;

/* Returns the mode as it is written in the compression option. */
const char *compression_mode_name (CompressionMode mode);

/* Returns false if @name is NULL or is not the name of a mode. */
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
  ABSENCE_LOAD_BEGUN,      /* it counts as evicted, unless the load that had begun finishes */
  ABSENCE_REMOVED_FOR_NOW, /* it counts as removed, unless the copy soon becomes partial */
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

  /* Only the refresh rule needs these. Other code sets them with INDEX_STATS_INIT. */
  guint8 absence;    /* an Absence */
  bool in_fresh_map; /* it is in an index_map that has no original column's forward index */
  bool unfamiliar;   /* its directory did not look like a complete Lucene index when measured */
  gint64 key;        /* the value of its indexSizeInBytes key at the last scan, or UNKNOWN */
  gint64 built_at;   /* for a directory, its newest file's mtime in nanoseconds; otherwise 0 */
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
  bool forward_index_lost; /* no forward index is known, but there are signs that one exists */
  gint64 cardinality;      /* the value in the metadata, which may be negative, or NOT_STATED */
  gint64 length;           /* what it adds to Pinot's columnLengthMap */
  gint64 max_values;       /* what it adds to Pinot's maxNumMultiValuesMap; 0 if single-value */
  Values known;            /* everything that is known, in any compression mode */
  Codec key_codec;         /* the codec as Pinot's keys state it */

  /* Derived. */
  guint first_index; /* the position of its first index in SegmentStats.indexes */
  guint n_indexes;
  bool has_forward_index;
  Values shown;        /* @known without what the compression mode leaves out */
  gint64 on_disk_size; /* forward index, plus dictionary if dictionary-encoded; or UNKNOWN */
  bool usable;         /* shown.size and on_disk_size are both known */
} ColumnStats;

/* What the refresh rule remembers about a copy, so that it can later distinguish a load from an
 * eviction. Times are in nanoseconds. All fields are zero if nothing is known. */
typedef struct
{
  guint64 directory_id;    /* differs for each new directory */
  const char *mount_point; /* interned; of the filesystem that has the segment's name */
  gint64 downloaded_ns;    /* the mtime of creation.meta */
  gint64 modified_ns;      /* the newest mtime in the copy */
  gint64 tier_written_ns;  /* the mtime of its .tier file */
  gint64 lost_ns;          /* when an index last disappeared for a reason that is not decided yet */
  guint32 metadata_size;
  guint32 last_key : 30;       /* a digest of the last key of metadata.properties */
  guint32 tier_write_seen : 1; /* the .tier file was rewritten while this directory was known */
  guint32 had_creation : 1;    /* it had a creation.meta */
} CopyHistory;

typedef struct
{
  const char *server; /* this and the next two are interned */
  const char *table;
  const char *tier;
  const char *name;
  gint64 crc;        /* or UNKNOWN */
  gint64 rows;       /* or UNKNOWN */
  gint64 created_ms; /* this and the next two may be NOT_STATED */
  gint64 start_ms;
  gint64 end_ms;
  gint64 disk_size; /* Pinot's size for the segment, or UNKNOWN */
  guint8 version;   /* 1, 2 or 3, or 0 if unknown */
  guint8 mode;      /* a CompressionMode */
  bool partial;

  /* Only scans and the refresh rule need these. Other code leaves them zero. */
  bool provisional; /* it was read before the copy settled, so later scans must not rely on it */
  bool inspected;   /* the index data has been read for its value sizes */
  bool has_zeroed_entries; /* only the markers show which entries of columns.psf are local */
  const char *tier_root; /* interned; the tier's directory as Pinot writes it; NULL if not tiered */
  guint64 data_fingerprint; /* changes when a file with index data changes */
  CopyHistory history;

  /* Derived. */
  bool has_index_stats;
  gint64 index_size;  /* the sum of the known index sizes */
  gint64 remote_size; /* the sum of the indexes' remote sizes */
  gint64 raw_size;    /* this and the next are UNKNOWN unless the compression stats are complete */
  gint64 on_disk_size;
} SegmentInfo;

/* The initial value, for a segment about which nothing is known. */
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

/* Returns the segment's full size in its tier, which is its disk size plus its remote size. Returns
 * UNKNOWN if either is unknown. */
gint64 segment_info_size (const SegmentInfo *info);

typedef struct
{
  SegmentInfo info; /* the name is borrowed */
  GArray *columns;  /* of ColumnStats, by name */
  GArray *indexes;  /* of IndexStats, by column and id; those with no column come last */
  GArray *removed;  /* of IndexStats: removed indexes, which no key or older record may restore */
  GPtrArray *problems; /* owned */

  /* Derived. These are info.index_size and info.remote_size without the limit of 64 bits. */
  Sum index_sum;
  Sum remote_sum;
} SegmentStats;

/* Reuse one SegmentStats for many segments. Only one thread at a time may use it. */
SegmentStats *segment_stats_new (void);
void segment_stats_free (SegmentStats *stats);

/* Empties the arrays, and makes every field of the info unknown. */
void segment_stats_reset (SegmentStats *stats);

/* Sorts the columns and indexes. Fails if one appears twice, or if the column of an index is
 * missing. */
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

/* These two functions return NULL if they find nothing. */
ColumnStats *segment_stats_find_column (const SegmentStats *stats, const char *name);
const IndexStats *segment_stats_column_index (const SegmentStats *stats, const ColumnStats *column,
                                              const char *id);

/* These two functions define the order of SegmentStats.indexes. */
int index_order (const char *column_a, const char *id_a, const char *column_b, const char *id_b);
int index_stats_compare (gconstpointer a, gconstpointer b);

/* The same index in two segments. */
typedef struct
{
  const IndexStats *a; /* this and the next are NULL if that segment lacks the index */
  const IndexStats *b;
  const IndexStats *either;
  guint next_a;
  guint next_b;
} IndexPair;

/* Visits each index of either segment in order. Start with a zeroed @pair, and call this until it
 * returns false. */
bool segment_stats_next_pair (const SegmentStats *a, const SegmentStats *b, IndexPair *pair);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (SegmentStats, segment_stats_free)
