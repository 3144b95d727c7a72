segstatfs(1)

# NAME

segstatfs - mount an Apache Pinot server's storage statistics as files

# SYNOPSIS

*segstatfs* [*-f*] [_OPTION_...] _DATA_DIR_ [_MOUNTPOINT_]++
*mount -t fuse.segstatfs* [*-o* _OPTION_,...] _DATA_DIR_ _MOUNTPOINT_++
*fusermount3 -u* _DATA_DIR_/tables|_MOUNTPOINT_

# DESCRIPTION

*segstatfs* follows a Pinot server's data directory, and shows its statistics as
the read-only tree of files that *segstat*(5) describes. It uses FUSE. None of
Pinot's own I/O passes through it.

[[ *Call*
:[ *What is mounted*
|  segstatfs /data
:  In place: only _/data/tables_, which is made if absent
|  segstatfs /data /mnt/x
:  Elsewhere: _/mnt/x_, which holds only _tables_
|  segstatfs -o data /data /mnt/x
:  The same, plus a view of everything in _/data_

A _MOUNTPOINT_ of _/data_ or _/data/tables_ also means in place. Any other mount
point must be an empty directory that is neither above nor inside _DATA_DIR_. A
mount in place may cover a copy of the tree from a restored backup or an export,
but no other files. The mount point must not be a symbolic link.

The mount appears when the first scan is done. The command then returns, and the
daemon logs to syslog. It replaces a *segstatfs* mount whose daemon has died, but
refuses to cover one whose daemon is running or stopped. A mount that is hidden
under another filesystem is ignored.

The daemon exits when the tree is unmounted. On SIGTERM, SIGINT or SIGHUP it
unmounts the tree and exits, even if files are open.

If a disk is mounted over _DATA_DIR_ or one of its parents, or if _DATA_DIR_ is
replaced, a mount in place moves to the new _DATA_DIR/tables_.

An open file keeps the version that it had when it was opened, with that
version's size and mtime. Open it again to get new figures. A path always has
the same inode number, even after a remount. The times of directories do not
change.

Nobody can write to the tree, not even root. On a mount in place, *chown*,
*chgrp* and *chmod* succeed for root and for the tree's owner, but change
nothing. So they can be run recursively on _DATA_DIR_.

# OPTIONS

Each option can be written as *--name=value* or as *-o name=value*. After *-o*,
commas separate the options, and a backslash makes the next character literal.
There, letter case does not matter in a name, and *\_* is the same as *-*.

*-f*, *--foreground*
	Stay in the foreground, and log to standard error.

*--data*
	Show the data as well; see *THE DATA VIEW*.

*--allow-other*, *--no-allow-other*
	Whether other users than the one who mounts may enter, as far as the modes
	permit. By default they may only when root mounts in place. A user who is not
	root can allow it only if _/etc/fuse.conf_ has *user_allow_other*.

*--uid* _USER_, *--gid* _GROUP_
	The tree's owner and group, by number or name. The defaults are _DATA_DIR_'s.

*--umask* _OCTAL_
	The permissions to remove from 0555 for the tree's directories, and from 0444
	for its files. By default, the group and others may read the tree only if they
	may reach and read _DATA_DIR_ and all its table directories. The defaults of
	*uid*, *gid* and *umask* follow a later *chmod* or *chown* of the data.

*-r*, *--read-only*, *-o ro*
	Make *chown*, *chgrp* and *chmod* fail on a mount in place too. Repeated reads
	are then faster, because the kernel need not ask the daemon. A later *-o rw*
	cancels this option. A mount elsewhere is always *ro*.

*--state*, *--no-state*, *--path-map*, *--compression*, *--server*, *--default-tier*, *--read-rate*, *--max-watches*, *--sweep-rate*
	As for *export --watch* in *segstat*(1). Only one daemon can use a ledger.
	The ledger must not be inside a table directory.

*-d*, *--debug*
	Print each request. It implies *-f*.

*-s*
	Ignore unknown options after *-o*.

*-h*, *--help*, *-V*, *--version*
	Print the options, or the version.

The mount always has the flags *nosuid*, *nodev*, *default_permissions* and
*auto_unmount*. You can add *-o noexec*. The other generic options of *mount*(8)
and *fstab*(5), such as *nofail*, *x-systemd.\** and *-n*, are accepted and
ignored.

# THE DATA VIEW

With *-o data*, a backup tool sees the data and the statistics as one filesystem.
Never let Pinot use the view, because the server would fail if the daemon died.

The view keeps modes, owners, times, links and holes, and it shows changes within
a second. *uid*, *gid* and *umask* apply only to _tables_. With *allow_other*, the
mode of the view's top directory keeps out the users who cannot reach _DATA_DIR_.

The view shows symbolic links but does not follow them, so it does not include
tier directories outside _DATA_DIR_. It leaves out _DATA_DIR_'s own _tables_, and
any *segstatfs* mount below _DATA_DIR_. It neither shows nor enforces ACLs and
extended attributes, so do not use *allow_other* if ACLs protect the data.

The view needs Linux 5.6. With Linux 6.9 and CAP_SYS_ADMIN, the kernel reads the
files directly, at their normal speed. Otherwise the bytes pass through the
daemon, and are cached twice. If the data's disk hangs, _tables_ still answers.

# EXIT STATUS

*0*
	The tree was mounted. With *-f*, it has also been unmounted again.

*1*
	Something failed. The cause is on standard error.

*2*
	The command line is wrong.

# ENVIRONMENT

*NOTIFY_SOCKET*, *WATCHDOG_USEC*
	systemd sets these. With *-f*, the daemon reports that it is ready once it has
	mounted. It then notifies the watchdog regularly, and stops doing so if its
	scanner has been silent for a minute.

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
