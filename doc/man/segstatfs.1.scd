segstatfs(1)

# NAME

segstatfs - mount an Apache Pinot server's storage statistics as files

# SYNOPSIS

*segstatfs* [*-f*] [_OPTION_...] _DATA_DIR_ [_MOUNTPOINT_]++
*mount -t fuse.segstatfs* [*-o* _OPTION_,...] _DATA_DIR_ _MOUNTPOINT_++
*fusermount3 -u* _DATA_DIR_/tables|_MOUNTPOINT_

# DESCRIPTION

*segstatfs* follows a Pinot server's data directory, and serves the read-only
tree of *segstat*(5) through FUSE. None of Pinot's own I/O passes through it.

[[ *Call*
:[ *What is mounted*
|  segstatfs /data
:  In place: only _/data/tables_, which is made if absent
|  segstatfs /data /mnt/x
:  _/mnt/x_, holding just _tables_
|  segstatfs -o data /data /mnt/x
:  The same, plus a view of everything in _/data_

A _MOUNTPOINT_ of _/data_ or _/data/tables_ also means in place. Any other must
be an empty directory that is neither above nor inside _DATA_DIR_. In place, the
mount covers a copy of the tree that a restored backup or an export left, but no
other files. A symbolic link is never mounted on.

The mount appears when the first scan is done, and the command then returns and
logs to syslog. It replaces a dead *segstatfs* mount, and refuses to cover a live
or a stopped one. It exits when it is unmounted. On SIGTERM, SIGINT or SIGHUP it
unmounts and exits, even if files are open.

An open file keeps its version, whole and with its own size and mtime, so open it
again for new figures. A path keeps its inode number, also across mounts, and
directories' times stand still.

# OPTIONS

Each can be written *--name=value* or *-o name=value*. After *-o*, commas separate
options, a backslash makes the next character literal, and neither letter case
nor *\_* for *-* matters in a name.

*-f*, *--foreground*
	Stay in the foreground, and log to standard error.

*--data*
	Show the data as well; see *THE DATA VIEW*.

*--allow-other*, *--no-allow-other*
	Whether users other than the one who mounts may enter, as far as the modes
	permit. The default is yes only when root mounts in place. Other users need
	*user_allow_other* in _/etc/fuse.conf_ to say yes.

*--uid* _USER_, *--gid* _GROUP_
	The tree's owner and group, by number or name. The defaults are _DATA_DIR_'s.

*--umask* _OCTAL_
	The permissions to take from 0555 for the tree's directories, and from 0444 for
	its files. By default, group and others may read only if they may read
	_DATA_DIR_ and all its table directories. All three defaults follow a later
	*chmod* or *chown*.

*--state*, *--no-state*, *--path-map*, *--compression*, *--server*, *--default-tier*, *--read-rate*, *--max-watches*, *--sweep-rate*
	As for *export --watch* in *segstat*(1). Only one daemon can use a ledger.

*-d*, *--debug*
	Print each request. It implies *-f*.

*-s*
	Ignore unknown options after *-o*.

*-h*, *--help*, *-V*, *--version*
	Print the options, or the version.

The mount is always *ro*, *nosuid*, *nodev*, *default_permissions* and
*auto_unmount*, and *-o noexec* adds that flag. The other generic options of
*mount*(8) and *fstab*(5), such as *rw*, *nofail*, *x-systemd.\** and *-n*, are
accepted and ignored.

# THE DATA VIEW

With *-o data*, a backup tool sees data and statistics as one filesystem. Never
point Pinot at the view: if the daemon died, so would the server.

The view keeps modes, owners, times, links and holes, and shows changes within a
second. *uid*, *gid* and *umask* apply only to _tables_. It shows symbolic links
without following them, so tier directories outside _DATA_DIR_ are not in it. It
leaves out _DATA_DIR_'s own _tables_ and any *segstatfs* mounted below _DATA_DIR_.
It neither shows nor enforces ACLs and extended attributes, so do not combine
*allow_other* with data that ACLs protect.

It needs Linux 5.6. With Linux 6.9 and CAP_SYS_ADMIN, the kernel reads the files
itself, at their native speed. Otherwise the bytes pass through the daemon, and
are cached twice. If the data's disk hangs, _tables_ still answers.

# EXIT STATUS

*0*
	Mounted; or with *-f*, unmounted.

*1*
	Failure, with the cause on standard error.

*2*
	A wrong command line.

# ENVIRONMENT

*NOTIFY_SOCKET*, *WATCHDOG_USEC*
	Set by systemd. With *-f*, the daemon says that it is ready once it has mounted,
	and feeds the watchdog until its scanner has been silent for a minute.

# EXAMPLES

```
segstatfs /var/pinot/index
jq . /var/pinot/index/tables/events_OFFLINE/indexSizeBreakdown.json
fusermount3 -u /var/pinot/index/tables
```

In _/etc/fstab_:

```
/data /data/tables fuse.segstatfs nofail,x-systemd.mount-timeout=30min 0 0
```

# SEE ALSO

*segstat*(1), *segstat*(5), *fusermount3*(1), *mount.fuse3*(8)
