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

A command does only the work that its answer needs. For example, it reads no
other table and no index data to give one table's index sizes. Work that takes more than half a
second shows its progress, if standard error is a terminal.

# SOURCES

A _SOURCE_ is one of these:

A data directory
	The server's *pinot.server.instance.dataDir*. segstat finds the tier
	directories through the _.tier_ files. Do not give them as sources too,
	because each would count as another server.

An inventory
	The output of *segstat inventory*: a file, a pipe, or *-* for standard
	input.

A _tables_ directory
	It may be from a mount, an export, or a backup of either. You can also give
	the directory above it, unless that is a data directory.

If you give several sources, each is one server, and the result describes the
cluster. Their order does not matter, but it is an error to give a server twice.
They are read at the same time, and the first one that fails stops the others.

If the sources were read in different compression modes, the cluster gets the
mode with the fewest figures. _diskUsage.json_ and _changes.jsonl_ are available
only from data directories.

A daemon's tree may change while it is read. A segment that leaves it in that
time is left out. Any other tree must have all the segments that its
_summary.json_ counts.

# COMMANDS

## report

Prints one screen: tables, tiers, index types, the costliest columns, the worst
ratios and the problems. It fits the terminal, and shows more in a larger one.
In a pipe it prints plain text, with ten rows of each chart and whole names.

*≥* marks a size of which a part is unknown, and *~* a ratio that leaves segments
out. The worst ratios are chosen among the 24 largest columns, because a bad ratio in
a small column costs little.

*-t*, *--table* _TABLE_
	Show one table, by its raw or typed name, and add its costliest indexes, codecs
	and segments.

## cat

Prints one file of the tree. _PATH_ is, for example, _summary.json_,
_events\_OFFLINE/size.json_ or _/tables/events\_OFFLINE/size.json_. You can also
use a table's raw name.

## export

Writes the tree as plain files, with the same bytes as a mount has.

*--to* _DIR_
	Write _DIR/tables_. _DIR_ is made if it is missing. It must not be a table
	or segment directory, or be inside one.

*--watch*
	Keep following one data directory, as *segstatfs* does, until SIGTERM, SIGINT
	or SIGHUP. Use this where you cannot mount. It keeps the ledger, adds the
	status files, and tells systemd when the first tree is complete. If a write
	fails, as on a full disk, it says so once and tries again every second. The
	heartbeat is not updated until a write succeeds.

*--no-segments*
	Leave out each table's _segments_ directory. Such a tree cannot be a source.

A file that has changed is replaced by a rename, and its new mtime is at least a
second later than the old one. Files that have not changed are not touched. The
files of tables and segments that have gone are removed. Export leaves alone any
file whose name is not one of a tree's, and follows no symbolic link inside
_DIR/tables_.

_DIR/.segstat-export_ holds a lock, the files that are being written, and a
marker that shows that export made _DIR/tables_. Without the marker, export
refuses a _DIR/tables_ that is not empty. It always refuses a mount point, a
symbolic link, and a directory that another export is writing. To move an
export, copy both directories.

The tree is as private as its source. It gets the data directory's owner and
group, if the user is allowed to set them. The group and other users can read it
only if they can read the data, and can also pass through the directories above
the data. If the group cannot be set, only the owner can read the tree, unless
everyone can read the data. A tree that is made from another tree gets its owner
and mode. A tree that is made from an inventory is no more readable than that
file and the umask allow.

## inventory

Prints everything that is known about the segments, as described under *INVENTORIES*.

*--rows*
	Print flat rows for SQL engines instead, as described under *ROWS*.

## diff

Shows what grew, shrank, came and went between two sources: the tiers, and for
each table its tiers, indexes and segments, the largest change first. Sizes are
per replica. Segments are matched by table and name, whichever server has them.
To compare clusters, give an inventory or an export of each.

*--all*
	List every row. Without this option, ten rows of each kind are shown.

*--json*
	Print every difference as one JSON object, with *oldServers*, *newServers*,
	the sizes, *tiers* and *tables*. A table has *tableName*, the sizes, *tiers*,
	*indexes* (by *column* and *index*) and *segments* (with *segmentName*,
	*oldTier*, *newTier*, and *replaced* for a new CRC).

The sizes are *oldSizeInBytes*, *newSizeInBytes* and *deltaInBytes*. Something
that does not exist on one side has size 0 there. If a segment's index sizes are
not all known, its size and delta are *null*, and so are those of each sum that
includes it. A sum's *knownDeltaInBytes* covers the segments that are known on
both sides. *change* is *added*, *removed*, *grew* or *shrank*. It is *changed*
if segstat cannot tell which.

## check

This is a Nagios plugin. It tells in one line, with performance data, whether _DIR/tables_
is alive, fresh and free of damage. _DIR_ may also be the tree itself.

*-t*, *--timeout* _SECONDS_
	How long to wait for an answer. The default is 5.

*--max-age* _SECONDS_
	How old the daemon's heartbeat may be. The default is 300. A one-shot export
	has no heartbeat, which is a warning only if this option is given.

It answers in time even if the daemon is stopped. The exit status is:

*0*, OK
	Nothing below applies.

*1*, WARNING
	There is a problem of severity *warning*, or the ledger is not being written.

*2*, CRITICAL
	There is a critical problem, such as a disk that is not mounted. Or nothing is
	mounted or exported, the mount is dead or does not answer in time, or the
	heartbeat is too old.

*3*, UNKNOWN
	The command line is wrong, or the user may not read the tree.

## stamp

Writes each index's size and each column's value size into a segment's
_metadata.properties_. Run it on built segments before you push them. The sizes
then reach the deep store, and also the servers that never hold the index data.

It sets *column.*_C_*.indexSizeInBytes.*_ID_ and Pinot 1.6's compression keys.
For an index with no column it sets *segment.indexSizeInBytes.*_ID_. It clears
the keys of indexes that the metadata no longer allows. It changes nothing else,
and the CRC stays the same. The file is replaced atomically, with the same owner
and mode. No other command writes inside a table directory.

It also sets *segstat.stamped = 1*. Pinot does not clear a key when it drops an
index, so a stamped key does not prove that its index still exists. Under this
mark, segstat uses a key only if the copy is partial or the index was evicted.

A segment is refused if it is being changed, if it is damaged, or if a process
has it open or mapped. The other segments are still stamped, and the exit status
is 1. To see whether a file is in use, stamp takes a lease on it. So run it on a
local filesystem, as the files' owner or as root. On an overlay filesystem, such
as a container's root, it sees only the mappings of the processes in _/proc_.

*-n*, *--dry-run*
	Say what would change, and write nothing.

*--reset*
	Also clear the keys of indexes that are absent. A partial copy is refused.

## forget

An index that was dropped from a partial copy looks like one that was evicted,
so segstat keeps its size. This command tells the ledger that the index is gone.
It works whether or not a daemon runs. _TABLE_ is a raw or a typed name, and _INDEX_ an id as in
_indexes.tsv_. For an index with no column (*star_tree*, or a multi-column
*text_index*), give *''* or *-* as _COLUMN_. It fails if nothing was remembered.

# OPTIONS

All commands but *check* and *stamp* take these. A value follows *=* or a space,
and *--* ends the options.

*--state* _DIR_
	Where the ledger lives. The default is _DATA_DIR/.segstat_. Daemons write the
	ledger; other commands only read it, unless this option is given. With it,
	you can give only one data directory. _DIR_ must not be a table or segment
	directory, or be inside one.

*--no-state*
	Use no ledger.

*--path-map* _FROM_=_TO_
	_.tier_ files hold paths as Pinot sees them. If segstat sees the directory
	_FROM_ as _TO_, as in a sidecar or a restored backup, give this option. You
	can give it several times.

*--compression* *full*|*recorded*|*off*
	*full*, the default, works out the value sizes that Pinot did not record.
	*recorded* uses only Pinot's keys. *off* leaves out all compression files and
	fields. The option also applies to what an inventory or a tree has.

*--server* _NAME_
	The server's name in the output. With it, you can give only one source. It
	also renames the server of an inventory or a tree. The default is the host name or, when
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
	default is 150. The sweep may use 20 microseconds of processor time for each
	of these checks. If checks cost more than that, it makes fewer of them.

# INVENTORIES

An inventory is JSON Lines in UTF-8. Each server is one block: a header, a line
for each segment with its _stats.json_, and a closing count.

```
{"formatVersion":1,"server":"a","compression":"full","tables":["t_OFFLINE"],"problems":[]}
{"server":"a","tableName":"t_OFFLINE","segmentName":"t_0",...}
{"segmentCount":1}
```

The header lists the tables, empty ones included, and the problems that belong
to no segment, such as leftovers. You can join inventories with *cat*(1), and
the result is an inventory too.

CRLF, a byte order mark, blank lines, spaces, the order of members and unknown
members make no difference, so you can pass an inventory through *jq -c*. It is
an error if a header or count is missing, a count is wrong, a server or segment
is there twice, or the format version is newer. The message names the source and
the line. An empty inventory, which a failed *ssh* leaves, is also an error.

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
	Success. A damaged segment is reported in the answer, and is not a failure.
	*diff* gives 0 whether or not the sources differ.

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
