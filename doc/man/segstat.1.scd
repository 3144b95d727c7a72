segstat(1)

# NAME

segstat - show where an Apache Pinot server's disk goes

# SYNOPSIS

*segstat report* [_OPTION_...] [*--table* _TABLE_] _SOURCE_...++
*segstat cat* [_OPTION_...] _PATH_ _SOURCE_...++
*segstat export* [_OPTION_...] [*--watch*] [*--no-segments*] *--to* _DIR_ _SOURCE_...++
*segstat inventory* [_OPTION_...] [*--rows*] _SOURCE_...++
*segstat diff* [_OPTION_...] [*--json*] [*--all*] _OLD_ _NEW_++
*segstat check* [*--timeout* _SECONDS_] [*--max-age* _SECONDS_] _DIR_++
*segstat stamp* [*--dry-run*] [*--reset*] _SEGMENT_DIR_...++
*segstat forget* [_OPTION_...] _DATA_DIR_ _TABLE_ _COLUMN_ _INDEX_++
*segstat* [_COMMAND_] *--help*++
*segstat --version*

# DESCRIPTION

*segstat* reads a Pinot server's segment directories and gives their sizes by
table, tier, column and index, with compression ratios. It needs no JVM and no
running server. *segstat*(5) describes the figures, and *segstatfs*(1) mounts
them as files.

A command does only the work that its answer needs: one table's index sizes wait
neither for other tables nor for value sizes. Work that takes more than half a
second shows its progress, if standard error is a terminal.

# SOURCES

A _SOURCE_ is one of these:

A data directory
	The server's *pinot.server.instance.dataDir*. Tier directories are found
	through its _.tier_ files. Do not give them too: each would count as a server.

An inventory
	The output of *segstat inventory*: a file, a pipe, or *-* for standard
	input.

A _tables_ directory
	From a mount, an export or a backup of either. The directory above it will
	do, unless that is a data directory itself.

Several sources are several servers, and give the cluster's figures, whatever
their order. A server given twice is an error. The cluster has the narrowest
compression mode of its sources. _diskUsage.json_ and _changes.jsonl_ are not
carried by inventories or read from trees.

A daemon's tree may change while it is read, and a segment that leaves meanwhile
is left out. Any other tree must have all the segments that its _summary.json_
counts.

# COMMANDS

## report

Prints one screen: tables, tiers, index types, the costliest columns, the worst
ratios and the problems. It fits the terminal, and shows more in a larger one.
In a pipe it is plain, prints ten rows of each chart and cuts no name.

*≥* marks a size of which a part is unknown, and *~* a ratio that leaves segments
out. The worst ratios are chosen among the 24 largest columns, since a small
column's ratio costs little.

*-t*, *--table* _TABLE_
	Show one table, by its raw or typed name, and add its costliest indexes, codecs
	and segments.

## cat

Prints one file of the tree. _PATH_ is, for example, _summary.json_,
_events\_OFFLINE/size.json_ or _/tables/events\_OFFLINE/size.json_. A raw table
name will do.

## export

Writes the tree as plain files, with the same bytes as a mount has.

*--to* _DIR_
	Write _DIR/tables_. _DIR_ is made if it is missing.

*--watch*
	Keep following one data directory, as *segstatfs* does, until SIGTERM, SIGINT
	or SIGHUP. This is for places that cannot mount. It keeps the ledger, adds the
	status files, and tells systemd when the first tree is complete. If a write
	fails, as on a full disk, it says so once and tries again every second; the
	heartbeat stands still meanwhile.

*--no-segments*
	Leave out each table's _segments_ directory. Such a tree cannot be a source.

A changed file is replaced by rename, and dated at least a second later than
before. Unchanged files are not touched, and what has gone is removed. Files
whose names no tree has are left alone. No symlink inside _DIR/tables_ is
followed.

_DIR/.segstat-export_ holds a lock, the files being written, and a marker that
shows that export made _DIR/tables_. Without the marker export refuses a
_DIR/tables_ that is not empty, and it always refuses a mount point, a symlink
and a second exporter. To move an export, copy both directories.

The tree gets the data directory's owner and group where the user may give them,
and lets group and others read only if the data does. If the group cannot be
given, the tree is for its owner alone unless everyone may read the data. A tree
made from another has that one's owner and mode. One made from an inventory is
no more readable than that file and the umask allow.

## inventory

Prints everything known of the segments, as described under *INVENTORIES*.

*--rows*
	Print flat rows for SQL engines instead, as described under *ROWS*.

## diff

Shows what grew, shrank, came and went between two sources: the tiers, and for
each table its tiers, indexes and segments, the largest change first. Sizes are
per replica. Segments are matched by table and name, whichever server has them.
To compare clusters, give an inventory or an export of each.

*--all*
	List every row, where ten of each kind are shown otherwise.

*--json*
	Print every difference as one JSON object, with *oldServers*, *newServers*,
	the sizes, *tiers* and *tables*. A table has *tableName*, the sizes, *tiers*,
	*indexes* (by *column* and *index*) and *segments* (with *segmentName*,
	*oldTier*, *newTier*, and *replaced* for a new CRC).

The sizes are *oldSizeInBytes*, *newSizeInBytes* and *deltaInBytes*. What is not
there weighs 0. A segment without index stats has an unknown size here, and so
has any sum that it is part of: the size and the delta are *null*. A sum's
*knownDeltaInBytes* covers the segments that are known on both sides. *change* is
*added*, *removed*, *grew*, *shrank*, or *changed* where none of these can be
said.

## check

A Nagios plugin: tells in one line, with performance data, whether _DIR/tables_
is alive, fresh and free of damage. _DIR_ may also be the tree itself.

*-t*, *--timeout* _SECONDS_
	How long to wait for an answer. The default is 5.

*--max-age* _SECONDS_
	How old the daemon's heartbeat may be. The default is 300. A one-shot export
	has no heartbeat, which is a warning only if this option is given.

It answers in time even if the daemon is stopped. The exit status is:

*0*, OK
	None of the below.

*1*, WARNING
	A problem of severity *warning*, or a ledger that is not being written.

*2*, CRITICAL
	A critical problem; nothing is mounted or exported, or the mount is dead; no
	answer in time; or a heartbeat that is too old.

*3*, UNKNOWN
	A wrong command line, or a tree that the user may not read.

## stamp

Writes each index's size and each column's value size into a segment's
_metadata.properties_. Run it on built segments before they are pushed, and the
sizes reach the deep store and the servers that never hold the bytes.

It sets *column.*_C_*.indexSizeInBytes.*_ID_, Pinot 1.6's compression keys, and
*segment.indexSizeInBytes.*_ID_ for an index with no column. It clears the keys
that the metadata rules out, and leaves every other byte alone, the CRC
included. The file is replaced atomically, with the same owner and mode. A
segment is refused if it is being changed or is damaged, or if a process has it
open or mapped; the other segments are still stamped, and the exit status is 1.
Telling that takes a file lease, so run it as the files' owner or as root, on a
local filesystem. On an overlay, such as a container's root, mappings show only
for the processes that it can see in _/proc_. No other command writes inside a
table directory.

*-n*, *--dry-run*
	Say what would change, and write nothing.

*--reset*
	Also clear the keys of indexes that are absent. A partial copy is refused.

## forget

An index that was dropped from a partial copy looks like one that was evicted,
so its size stays remembered. This tells the ledger that it is gone, whether or
not a daemon runs. _TABLE_ is a raw or a typed name, and _INDEX_ an id as in
_indexes.tsv_. For an index with no column (*star_tree*, or a multi-column
*text_index*), give *''* or *-* as _COLUMN_. It fails if nothing was remembered.

# OPTIONS

All commands but *check* and *stamp* take these. A value follows *=* or a space,
and *--* ends the options.

*--state* _DIR_
	Where the ledger lives. The default is _DATA_DIR/.segstat_. Daemons write the
	ledger; other commands only read it, unless this option is given. It takes
	only one data directory.

*--no-state*
	Use no ledger.

*--path-map* _FROM_=_TO_
	_.tier_ files hold paths as Pinot sees them. Look for those under _FROM_ at
	_TO_, as in a sidecar or a restored backup. It may be repeated.

*--compression* *full*|*recorded*|*off*
	Work out the value sizes that Pinot did not record, which is the default; use
	only Pinot's keys; or leave out all compression files and fields. It also
	narrows what an inventory or a tree has.

*--server* _NAME_
	The server's name in the output. It takes only one source, and also renames
	the server of an inventory or a tree. The default is the host name or, when
	several data directories are given, each one's real path.

*--default-tier* _NAME_
	The tier of a data directory's segments that have no _.tier_ file. The default
	is *default*.

These three apply only to *export --watch*:

*--read-rate* _BYTES_
	How much index data to read each second for value sizes. It takes K, M or G
	(powers of 1024), and 0 for no limit. The default is 16M.

*--max-watches* _N_
	How many inotify watches to spend on segments. The default is 8192.

*--sweep-rate* _N_
	How many segments to check each second for changes that no watch reports. The
	default is 150. With more segments than five seconds cover, it is lowered, to
	a tenth at worst, while a check takes over 20 microseconds of processor time.

# INVENTORIES

An inventory is JSON Lines in UTF-8. Each server is one block: a header, a line
for each segment with its _stats.json_, and a closing count.

```
{"formatVersion":1,"server":"a","compression":"full","tables":["t_OFFLINE"],"problems":[]}
{"server":"a","tableName":"t_OFFLINE","segmentName":"t_0",...}
{"segmentCount":1}
```

The header lists the tables, empty ones included, and the problems that no
segment holds, such as leftovers. Inventories joined by *cat*(1) are an
inventory.

CRLF, a byte order mark, blank lines, spaces, the order of members and unknown
members make no difference, so an inventory survives *jq -c*. These are errors
that name the source and the line: a missing header or count, a wrong count, a
server or a segment that is there twice, and a newer format version. So is an
empty inventory, which is what a failed *ssh* leaves.

# ROWS

*inventory --rows* prints one JSON object a line for each index of each replica.
A replica with no known index has one row, whose *index* is *null*. Every row has
every field, and unknown is *null*.

*server*, *tableName*, *segmentName*, *tier*, *version*, *creationTimeMillis*, *partialCopy*
	As in the segment's _stats.json_.

*largestReplica*
	True for one replica of each segment among the sources given. Filter on it for
	figures per replica.

*column*, *dataType*, *index*
	The column is *null* for a star-tree and a multi-column text index.

*sizeInBytes*, *remoteSizeInBytes*, *provenance*
	The index's size, the part of it that is not on this disk, and how it is known.

*totalDocs*, *segmentSizeInBytes*
	Only on a replica's first row, so that they can be summed. The size is disk
	plus remote, and includes the bytes that belong to no index.

*codec*, *rawIngestSizeInBytes*, *onDiskSizeInBytes*
	Only on a column's *forward_index* row, and left out with *--compression=off*.
	The two sizes are known together or not at all, so the ratio of their sums is
	a compression ratio.

# EXIT STATUS

*0*
	Success. Damaged segments are part of the answer, not a failure, and *diff*
	gives 0 whether or not the sources differ.

*1*
	Failure, with the cause on standard error.

*2*
	A wrong command line.

*check* has its own, given above.

# ENVIRONMENT

*NO_COLOR*
	If set and not empty, *report* uses no colours. So does *TERM=dumb*, which
	also hides the progress bar.

*NOTIFY_SOCKET*, *WATCHDOG_USEC*
	Set by systemd, for *export --watch*.

The locale is ignored. Output is UTF-8, and in messages the bytes that a terminal
would act on are shown as *\\xNN*.

# EXAMPLES

A cluster on one screen:

```
segstat report <(ssh a segstat inventory /data) <(ssh b segstat inventory /data)
```

What grew since last week:

```
segstat inventory /data | gzip > week-12.jsonl.gz
segstat diff <(zcat week-12.jsonl.gz) /data
```

Metrics for node_exporter, where nothing can be mounted:

```
segstat export --watch --no-segments --to /stats /data
```

# SEE ALSO

*segstat*(5), *segstatfs*(1), *jq*(1), and _limits.md_ in the manual
