"""What is really on a disk, as the system's own tools tell it."""

import hashlib
import os
import time

from harness.programs import run


def find_usage(*roots):
    """The apparent and allocated bytes of the files under `roots`, our tree and ledger aside."""
    ours = ["(", "-name", "tables", "-o", "-name", ".segstat", ")", "-prune"]
    listed = run("find", *roots, *ours, "-o", "-type", "f", "-printf", "%s %b\n").stdout.split()
    return sum(map(int, listed[::2])), 512 * sum(map(int, listed[1::2]))


def usage_pair(entry):
    return entry["apparentBytes"], entry["allocatedBytes"]


def assert_usage_adds_up(usage, *roots):
    """A parsed diskUsage.json has every byte under `roots` once, however it is divided."""
    tables = [table for filesystem in usage["filesystems"] for table in filesystem["tables"]]
    expected = find_usage(*roots)
    for parts in ([usage], usage["buckets"].values(), usage["filesystems"], tables):
        assert tuple(map(sum, zip((0, 0), *map(usage_pair, parts), strict=True))) == expected


def files_under(path):
    return [path] if path.is_file() else [file for file in path.rglob("*") if file.is_file()]


def length_of(path):
    """A file's length, a directory's recursive sum, or 0 for what is absent."""
    return sum(file.stat().st_size for file in files_under(path))


def fingerprints(directory):
    """Each file's mtime and a digest of its bytes, by relative path."""
    return {
        str(file.relative_to(directory)): (
            file.stat().st_mtime_ns,
            hashlib.sha1(file.read_bytes()).hexdigest(),
        )
        for file in files_under(directory)
    }


def backdate(path, minutes):
    """Makes all at or under `path` look untouched for so long."""
    then = time.time() - 60 * minutes
    for entry in [path, *(path.rglob("*") if path.is_dir() else [])]:
        os.utime(entry, (then, then))
