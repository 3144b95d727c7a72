"""What the tests of segstatfs share: other users, a private namespace, and changing segments."""

import contextlib
import os
import shutil
import stat
import subprocess
import threading
from pathlib import Path

import pytest

from harness.programs import SEGSTATFS, run, wait_until
from harness.segments import Column, Segment, index_sizes

TABLE = "t_OFFLINE"
NOBODY = 65534

needs_root = pytest.mark.skipif(os.geteuid() != 0, reason="needs root")


def as_user(uid=NOBODY, gid=NOBODY):
    """A prefix for a command."""
    return ["setpriv", f"--reuid={uid}", f"--regid={gid}", "--clear-groups"]


def unmount(path):
    """A daemon's auto_unmount helper outlives it for a moment, and may keep the disk busy."""
    wait_until(lambda: run("umount", path, status=None).returncode == 0, f"{path} to unmount")


def fill(data, count):
    return [Segment(f"t_{i}").write(data / TABLE) for i in range(count)]


def replace(segment_dir, bloom_size):
    """Swaps in a segment whose bloom filter has that size, as Pinot's refresh does."""
    column = Column("id", [3, 2, 1], indexes={"bloom_filter": bloom_size - 8})
    staging = segment_dir.parents[2] / "staging"
    new = Segment(segment_dir.name, [column], crc=bloom_size).write(staging / TABLE)
    old = segment_dir.rename(staging / "old")
    new.rename(segment_dir)
    shutil.rmtree(old)


def bloom_size(daemon, segment_dir):
    return index_sizes(daemon.stats(TABLE, segment_dir.name))["id", "bloom_filter"]


def replace_and_wait(daemon, segment_dir, size):
    replace(segment_dir, size)
    daemon.wait_until(lambda: bloom_size(daemon, segment_dir) == size)
    # The table's files follow up to a second later, and status.json may not have said so yet.
    disk_size = f"\t{daemon.stats(TABLE, segment_dir.name)['diskSizeInBytes']}\t".encode()
    daemon.wait_until(lambda: disk_size in daemon.read(f"{TABLE}/segments.tsv"))
    daemon.wait_idle()


@contextlib.contextmanager
def repeating(step, pause=0.01):
    """Calls step(0), step(1) and so on in a thread, and raises what it raises."""
    stop, failures = threading.Event(), []

    def loop():
        try:
            number = 0
            while not stop.wait(pause):
                step(number)
                number += 1
        except Exception as error:
            failures.append(error)

    thread = threading.Thread(target=loop)
    thread.start()
    try:
        yield
    finally:
        stop.set()
        thread.join()
    if failures:
        raise failures[0]


def contents(directory):
    """Every file's bytes by relative path, but for the status files, which never hold still."""
    return {
        str(path.relative_to(directory)): path.read_bytes()
        for path in directory.rglob("*")
        if path.is_file() and path.stem != "status"
    }


class Namespace:
    """A private mount namespace in which anyone may open /dev/fuse and run `segstatfs`."""

    def __init__(self, directory):
        # A copy of another test's mount would keep its daemon alive.
        script = (
            "findmnt -rno TARGET -t fuse,fuse.segstatfs | sort -r |"
            ' while read -r point; do umount -lc "$(printf %b "$point")"; done; echo; exec cat'
        )
        self._holder = subprocess.Popen(
            ["unshare", "--mount", "--propagation=private", "bash", "-c", script],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
        )
        self._holder.stdout.readline()
        self.enter = ["nsenter", "--mount", f"--target={self._holder.pid}"]

        self._own = f"{directory.parent}/"
        directory.mkdir()
        self.run("mount", "-t", "tmpfs", "-o", "mode=755", "tmpfs", directory)
        device = os.stat("/dev/fuse").st_rdev
        os.mknod(self.path(directory / "fuse"), stat.S_IFCHR, device)
        self.path(directory / "fuse").chmod(0o666)
        self.run("mount", "--bind", directory / "fuse", "/dev/fuse")
        self.run("mount", "-t", "tmpfs", "-o", "mode=755", "tmpfs", "/usr/local/bin")
        shutil.copy(SEGSTATFS, self.path("/usr/local/bin"))

    def path(self, inside):
        """How this process reaches a path of the namespace."""
        return Path(f"/proc/{self._holder.pid}/root{inside}")

    def run(self, *command, **options):
        return run(*self.enter, *command, **options)

    def mounts(self):
        """This test's own. The copy of another test's covered mount cannot be removed."""
        listed = self.run("findmnt", "-rno", "TARGET", "-t", "fuse.segstatfs", status=None)
        return [point for point in listed.stdout.split() if point.startswith(self._own)]

    def close(self):
        for point in self.mounts():
            self.run("umount", "-lc", point, status=None)
        self._holder.communicate()
