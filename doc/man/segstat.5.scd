segstat(5)

# NAME

segstat - the files that show where an Apache Pinot server's disk goes

# SYNOPSIS

```
tables/
  README  summary.json  diskUsage.json  problems.json  changes.jsonl
  metrics.prom  report.html  status.json  status.prom
  TABLE/
    indexSizeBreakdown.json  storageBreakdown.json  columnIndexSizes.json
    compressionStats.json  columnCompressionStats.json
    size.json  metadata.json  indexes.tsv  columns.tsv  segments.tsv
    segments/SEGMENT/
      stats.json  indexSizeBreakdown.json
```

# DESCRIPTION

*segstatfs* mounts this tree, *segstat export* writes it, and *segstat cat*
prints one file of it. The same figures always give the same bytes.

Tables are listed under their typed names, such as _events\_OFFLINE_. A mount
and *segstat cat* also take the raw name, _events_, which adds the offline and
realtime halves. It is not listed, so copies of the tree lack it.

Some files are not always there. _diskUsage.json_ needs data directories as
sources. _changes.jsonl_ needs the ledger of a single server. The two status
files need a daemon.
*compression=off* leaves out the files and fields marked (c).

A file's mtime moves to a later second with each new version. Only the status
files change while the data does not.

## Values

Sizes are integers, in bytes. An unknown value is *null*, never 0. A sum adds the
terms that are known, and is *null* if none is known. Ratios have two decimals.
No file shows a column's minimum or maximum value.

Output is UTF-8. In a name, a byte that is not UTF-8 is written as the four
characters *\\xNN*, and a backslash that could be taken for the start of such
an escape as *\\x5C*.

## Arithmetic

Index size
	The size in _index\_map_, with its 8-byte marker, or the length of the
	index's file, or the sum over its directory. Index types have Pinot's ids.
	*star_tree* and a multi-column *text_index* have no column.

Disk size
	Pinot's size for a segment: the lengths of all files under _v3_, or under
	the segment in older layouts. It is 0 for a segment with no rows. An index
	that was punched out of its file is not counted, because it is remote.

Remote size
	The indexes whose size is known but whose bytes are not on this disk. A
	segment's size is its disk size plus its remote size.

Raw ingest size
	The uncompressed bytes of a column's values.

On-disk size
	A column's forward index, plus its dictionary if the forward index holds
	dictionary ids. The compression ratio is raw ingest size over on-disk size.

Per replica
	Across servers, each segment name counts once. Its size, tier and indexes come
	from its largest replica. Its compression figures come from the largest
	replica that has all of them. If replicas are equal, the server whose name
	sorts first is used.

Consuming segments count only in _diskUsage.json_.

## Common fields

*tableName*
	The table, as it was asked for.

*servers*
	The servers covered. One server's share of a table is not the whole table.

*totalSegments*, *segmentsWithStats*, *isPartialCoverage*
	How many segments there are, how many have all the figures that the file is
	about, and whether any lacks some.

*sizePerReplicaInBytes*, *remoteSizePerReplicaInBytes*, *allReplicasSizeInBytes*
	The size per replica, the remote part of it, and the size of every replica.

# TABLE FILES

Each JSON file starts with *tableName* and *servers*.

## indexSizeBreakdown.json

*indexSizeBreakdown*
	For each index type, *sizePerReplicaInBytes*.

*nonIndexSizePerReplicaInBytes*
	Everything else, such as metadata, row-id mappings and upsert snapshots. This
	and the index sizes add up to the sum over the tiers.

A segment does not count in *segmentsWithStats* if one of its indexes has an
unknown size, or if it has rows but no known forward index. The sizes that are
known are still added to the totals.

## storageBreakdown.json

*storageBreakdown.tiers*
	For each tier: *count*, its number of segments; the three size fields; and
	its *indexSizeBreakdown*.

## columnIndexSizes.json

*columnIndexSizes*
	For each column and index type, the total per replica.

## compressionStats.json (c)

*compressionStats*
	*rawIngestSizePerReplicaInBytes*, *onDiskSizePerReplicaInBytes*,
	*compressionRatio* and the coverage fields. A segment counts only if every
	column with a forward index has both sizes.

## columnCompressionStats.json (c)

It has the table's coverage fields, and the list *columnCompressionStats*, which
is sorted by name. Each column is summed over the segments in which both of its
sizes are known. The table's figures need every column of a segment, so the
columns may add up to more than the table.

*column*, *rawIngestSizeInBytes*, *onDiskSizeInBytes*, *compressionRatio*
	The column and its sums.

*codec*
	A chunk codec such as *LZ4*, or *DICT_ENCODED*, or *MIXED*. As in Pinot, a CLP
	column shows *PASS_THROUGH*, or in CLP's version 2 the codec of its chunks.
	It is *null* if the sizes are known but the forward index's format is not.

*indexes*
	The index types that it has in any segment.

*codecBreakdown*
	Only if *MIXED*: for each codec, *segments* and the two sizes.

## size.json, metadata.json

What Pinot 1.6's controller answers at _/tables/T/size_ and
_/tables/T/metadata?columns=\*_, with its unrounded ratios and its -1 for an
unknown size. _pinot-api.md_ in the manual has the fields, the additions and the
differences. Under a raw name, _metadata.json_ is about the offline table if
there is one.

## indexes.tsv, columns.tsv (c), segments.tsv

Each has a header and then its rows, with the largest first. Unknown is *\\N*, and "no column" is an empty
cell. Tab, newline, carriage return and backslash are *\\t*, *\\n*, *\\r* and
*\\\\*; the bytes of other control characters are *\\xNN*. A name that a
spreadsheet would run as a formula gets a backslash in front.

_indexes.tsv_
	*table*, *tier*, *column*, *index*; *segments* that have it; *bytes*, of
	which *remote_bytes* are not on this disk; *unknown_segments*, in which its
	size is unknown.

_columns.tsv_
	*table*, *tier*, *column*, *type*, *codec*; the *segments* and their *rows*;
	the highest cardinality among them, *max_cardinality*; *raw_ingest_bytes*,
	*on_disk_bytes*, *ratio*. Segments that lack a size have a row of their own.

_segments.tsv_
	*table*, *segment*, *tier*, *version*; *created*, in milliseconds since 1970;
	*rows*, *disk_bytes*, *remote_bytes*; *raw_ingest_bytes* (c) and
	*on_disk_bytes* (c).

# SEGMENT FILES

_indexSizeBreakdown.json_ is like the table's, plus *segmentName*.

## stats.json

It describes the segment's largest replica. All table files can be worked out
from these files. A field in brackets is left out when it has the value shown.

*server*, *tableName*, *segmentName*, *tier*, *totalDocs*
	Where it is, and its number of rows.

*crc*, *version*
	The CRC, as a string, and the layout: *v1*, *v2* or *v3*.

*creationTimeMillis*, *startTimeMillis*, *endTimeMillis*
	When it was built, and the range of its time column.

*diskSizeInBytes*, *remoteSizeInBytes*, *partialCopy*
	Its sizes, and whether the local copy lacks anything.

*compression* (c)
	The mode that it was read in: *full* or *recorded*.

*rawIngestSizeInBytes*, *onDiskSizeInBytes*, *compressionRatio* (c)
	Over its columns; *null* unless all are known.

*problems*
	As in _problems.json_.

*indexes*
	Each has *column*, *index*, *sizeInBytes*, *provenance*,
	\[*remoteSizeInBytes* 0], and [*packed* true]: whether it belongs in
	_columns.psf_.

*columns*
	Each has *column*, *dataType*, and (c) *codec*, *rawIngestSizeInBytes*,
	*onDiskSizeInBytes*, *compressionRatio* and the raw ingest size's
	*provenance*. The rest appear where they apply:

	- *recordedCodec* (c): the codec that Pinot recorded, if *codec* and
	  *provenance* do not already say
	- *dictionaryEncoded*: if *codec* does not already say
	- *cardinality*: as the metadata states it, which for a raw column may be an
	  estimate, or negative
	- [*length* 0], [*maxValues* 0]: its terms in *columnLengthMap* and
	  *maxNumMultiValuesMap* of _metadata.json_
	- [*multiValue* false], [*sorted* false]
	- [*listed* true]: whether the metadata lists the column
	- [*forwardIndexLost* false]: there are signs of a forward index, but none is
	  known

*otherReplicas*
	With several servers: the same object for each other replica.

A *provenance* is *measured* (from local bytes), *recorded* (Pinot's files state
it), *remembered* (from the ledger) or *unknown*.

# FILES AT THE TOP

_README_ says what each file is.

## summary.json

*formatVersion*, *servers*, *compression*
	The version of the tree's format, 1; and the compression mode.

It also has, as sums over all tables, the three size fields, the fields of
_indexSizeBreakdown.json_, and *storageBreakdown*.

*tables*
	Every table, by name: *tableName*, the three size fields and the coverage of
	its index sizes.

## diskUsage.json

Every file under the data directory and its tier directories, apart from this
tree and the ledger, is in exactly one bucket.

*apparentBytes*, *allocatedBytes*
	The sum of the files' lengths, and of the blocks that they take.

*buckets*
	The same pair for each of:

	- *indexes*
	- *segmentMetadata*
	- *rowIdMappings*: of text and vector indexes
	- *upsertState*: snapshots of valid rows
	- *consuming*: the buffers of consuming segments
	- *reloading*: the second copy that a reload keeps
	- *leftovers*: download areas, archives and scratch files, of any age
	- *other*

*filesystems*
	Each has *server*, *mountPoint*, the pair, *buckets* and *tables*. A table has
	*tableName*, the pair and its *buckets* that are not empty. Files outside
	every table have a *tableName* of *null*.

## problems.json

The list *problems* has the worst first. Each problem has *kind*, *severity* and *detail*, and where
they apply *server*, *tableName*, *segmentName*, *path* and *sizeInBytes*.

Severity *critical*:

- *damaged*: a file contradicts its format
- *unreadable*: a file or directory cannot be read
- *tierUnreachable*: the directory of a tier or a table cannot be reached. Its
  disk is not mounted or does not answer, a link to it leads nowhere, or a
  *path-map* is needed. Its segments keep their last sizes

Severity *warning*:

- *leftover*: scratch data that has not changed for an hour, such as the backup
  that a forced download left behind
- *stuck*: an unfinished operation that has not changed for ten minutes
- *duplicate*: a second copy of a segment on one server
- *unknownSize*: an index exists, but nothing states its size
- *replicaMismatch*: replicas on one tier have different indexes or codecs

Severity *info*:

- *partialCopy*: some of a segment's bytes are not on this disk
- *unconfirmed*: a size key names an index that has no bytes, on a copy that
  looks whole. This does not apply to keys that *segstat stamp* has marked
- *drift*: only some of a tier's segments have an index or codec. Null vectors
  and the inverted indexes of sorted columns are not counted

## changes.jsonl

The latest changes, oldest first, one JSON object a line. The segments that a
new ledger finds at its first scan are not changes.

*timeMillis*, *tableName*, *segmentName*, *tier*
	When it was seen, and where.

*kind*
	*segmentAdded*, *segmentRemoved*, *segmentReplaced* (a new CRC),
	*tierChanged*, *indexAdded*, *indexRemoved*, *indexResized*, *becamePartial*
	or *becameWhole*.

*oldTier*; *column*, *index*
	Only if the tier changed; only for a change to an index.

*oldSizeInBytes*, *newSizeInBytes*, *deltaInBytes*
	The size of the index or segment, and the bytes gained (or, if negative,
	freed). For *becamePartial* and *becameWhole* these are disk sizes.

## status.json

*server*, *dataDir*, *version*, *pid*, *startTimestampSeconds*
	The daemon.

*lastCheckTimestampSeconds*
	The heartbeat: when the data directory last answered.

*segments*, *pendingSegments*, *pendingValueSizes*
	The number of all segments, of those that changed and are not yet published,
	and of those whose raw ingest sizes are not yet measured.

*segmentsRead*, *indexBytesRead*
	Work done since the start: readings of a segment's metadata, and bytes of
	index data.

*watches*, *watchFailures*, *eventOverflows*
	How many inotify watches the daemon has, how many the kernel refused, and how
	often the queue of events overflowed.

*ledger*
	Its *state* (*ok*, *off* or *notWriting*), its *path*, and a *detail* if it
	cannot be written or was set aside.

## report.html

What *segstat report* shows, as charts in one page that has no script and
fetches nothing. It follows the browser's light or dark setting.

# GAUGES

_metrics.prom_ and _status.prom_ are in Prometheus' text format. The number of
series does not depend on the number of segments or columns. A series whose
value is unknown is left out.

## metrics.prom

Every series has the labels *table*, *tableType* and *database*, with the
values that Pinot's own gauges have: *table* is the raw name, database included.
All three are empty for what belongs to no table. In a label, the bytes of a
character that is not printable are written as *\\xNN*, and so is a backslash
that could be mistaken for such an escape.

*segstat_tier_bytes*, *segstat_tier_remote_bytes* {*tier*}
	Size per replica, and its remote part.

*segstat_index_bytes* {*tier*, *index*}
	Size of an index type per replica.

*segstat_segments*, *segstat_segments_with_index_stats* {*tier*}
	Segments, and those whose index sizes are all known. While the two differ,
	the sizes above are lower bounds.

*segstat_raw_ingest_bytes*, *segstat_on_disk_bytes*, *segstat_compression_ratio* (c)
	As in _compressionStats.json_.

*segstat_segments_with_compression_stats* (c)
	The segments that those three cover.

*segstat_recent_compression_ratio* (c)
	The ratio of the segments created within a day of the table's newest.

*segstat_disk_bytes* {*bucket*}
	The allocated bytes of _diskUsage.json_, and absent when that is.

*segstat_problems* {*kind*, *severity*}
	Entries in _problems.json_. A table has a series only for the kinds that it
	has. The series with an empty *table* label are always there, so a sum by
	kind is never empty.

## status.prom

These have no labels, and repeat _status.json_.

*segstat_last_check_timestamp_seconds*
	The heartbeat. It moves at least once a minute, so alert on its age.

*segstat_start_timestamp_seconds*
	When the daemon started.

*segstat_pending_segments*, *segstat_pending_value_sizes*
	The segments that wait to be published, and that wait for their value sizes.

*segstat_ledger_writing*
	1, or 0 if the ledger should be written and is not. Absent under *no-state*.

*segstat_segment_reads_total*, *segstat_index_read_bytes_total*
	Counters of the work done.

# SEE ALSO

*segstat*(1), *segstatfs*(1), *jq*(1), and _limits.md_ in the manual
