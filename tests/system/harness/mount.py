"""Daemons in the foreground, and the trees that they serve."""

import contextlib
import functools
import os
import re
import signal
import subprocess
import tempfile
import time
from pathlib import Path

from harness import programs
from harness.programs import DEADLINE_SECONDS, SEGSTAT, SEGSTATFS, read_json, run


@functools.cache
def why_fuse_is_unavailable():
    """None if FUSE works. Tries bindfs, so that a fault in segstatfs cannot cause a skip."""
    with tempfile.TemporaryDirectory() as source, tempfile.TemporaryDirectory() as target:
        trial = run("bindfs", "--no-allow-other", source, target, status=None)
        if trial.returncode != 0:
            return f"FUSE is unavailable: {trial.stderr.strip()}"
        run("fusermount3", "-uz", target)
    return None


def mounts_under(directory):
    """The mount points at or below `directory`, found without touching a dead or hung one."""
    points = []
    for line in Path("/proc/self/mountinfo").read_bytes().splitlines():
        point = re.sub(rb"\\(\d{3})", lambda m: bytes([int(m[1], 8)]), line.split(b" ")[4])
        points.append(Path(os.fsdecode(point)))
    return [point for point in points if point.is_relative_to(directory)]


def unmount_under(directory):
    for point in reversed(mounts_under(directory)):
        # The auto_unmount helper may get there first.
        run("fusermount3", "-uz", point, status=None)


class Daemon:
    """A process that keeps a `tables` directory fresh. Paths are relative to that directory."""

    def __init__(self, command, tables, env=None, **popen_options):
        self.command = command
        self.tables = tables
        self.process = None
        self._env = env or {}
        self._popen_options = popen_options
        self._log = tempfile.NamedTemporaryFile("ab", prefix="segstat-log-")

    @property
    def pid(self):
        return self.process.pid

    @property
    def log(self):
        """All that it has printed, over all its starts."""
        return Path(self._log.name).read_text(errors="replace")

    def start(self):
        """Returns once the first scan is being served."""
        before = self._identify_status()
        self.process = subprocess.Popen(
            self.command,
            stdin=subprocess.DEVNULL,
            stdout=self._log,
            stderr=self._log,
            env=os.environ | self._env,
            **self._popen_options,
        )
        self.wait_until(lambda: self._is_ready(before), "the first scan")
        return self

    def _identify_status(self):
        try:
            status = (self.tables / "status.json").stat()
        except OSError:
            return None
        return status.st_ino, status.st_ctime_ns

    def _is_ready(self, status_before):
        return self._identify_status() not in (None, status_before)

    def stop(self):
        """Sends SIGTERM, and asserts a clean exit."""
        status = self._end(signal.SIGTERM)
        assert status == 0, f"the daemon exited with {status}\n{self.log}"

    def kill(self):
        """Sends SIGKILL, and cleans up nothing."""
        self._end(signal.SIGKILL)

    def _end(self, signal_number):
        process, self.process = self.process, None
        process.send_signal(signal_number)
        process.send_signal(signal.SIGCONT)
        try:
            return process.wait(DEADLINE_SECONDS)
        finally:
            process.kill()

    def restart(self, kill=False):
        if kill:
            self.kill()
        else:
            self.stop()
        return self.start()

    def close(self):
        """A test that expects the process to end by itself waits for `process` first."""
        with self._log:
            if self.process is not None and self.process.returncode is None:
                self.stop()
            programs.assert_no_sanitizer_report(self.log)

    def read(self, path):
        return (self.tables / path).read_bytes()

    def json(self, path):
        return read_json(self.tables / path)

    def stats(self, table, segment):
        return self.json(f"{table}/segments/{segment}/stats.json")

    def wait_until(self, predicate, what=None, timeout=DEADLINE_SECONDS):
        """Like programs.wait_until, but fails at once if the daemon dies."""

        def holds():
            assert self.process.poll() is None, (
                f"the daemon exited with {self.process.returncode}\n{self.log}"
            )
            return predicate()

        return programs.wait_until(holds, what or predicate, timeout)

    def wait_for(self, check):
        """Waits until check() passes its assertions, or else raises the last one that failed."""
        deadline = time.monotonic() + DEADLINE_SECONDS
        while True:
            try:
                return check()
            except (AssertionError, FileNotFoundError):
                if self.process.poll() is not None or time.monotonic() > deadline:
                    print(self.log)
                    raise
            time.sleep(0.05)

    def status(self, field):
        return self.json("status.json")[field]

    @contextlib.contextmanager
    def paused(self):
        """It sees the body's changes only once they are all made."""
        programs.freeze(self.process)
        try:
            yield
        finally:
            self.process.send_signal(signal.SIGCONT)

    def wait_idle(self):
        """Waits until nothing is pending.

        A change that the daemon has yet to notice is not pending, so after making one, first
        wait_until() its effect shows.
        """

        def is_idle():
            status = self.json("status.json")
            return status["pendingSegments"] == 0 and status["pendingValueSizes"] == 0

        self.wait_until(is_idle, "nothing to be pending")
        return self


class Mount(Daemon):
    """segstatfs -f ARGUMENTS... [AT], where the last argument is the data directory."""

    def __init__(self, *arguments, at=None, program=SEGSTATFS, **options):
        data = Path(arguments[-1])
        in_place = at is None or Path(at) in (data, data / "tables")
        self.root = data if in_place else Path(at)
        self.mount_point = self.root / "tables" if in_place else self.root
        command = [program, "-f", *arguments, *([at] if at else [])]
        super().__init__(command, self.root / "tables", **options)

    def _is_ready(self, status_before):
        if self.mount_point.resolve() not in mounts_under(self.mount_point.resolve()):
            return False
        try:
            # A dead mount still answers stat() from its cache, but not statfs().
            os.statvfs(self.mount_point)
        except OSError:
            return False
        return self._identify_status() is not None

    def close(self):
        try:
            super().close()
        finally:
            unmount_under(self.mount_point)


class WatchedExport(Daemon):
    """segstat export --watch --to TO ARGUMENTS..."""

    def __init__(self, *arguments, to, **options):
        command = [SEGSTAT, "export", "--watch", "--to", to, *arguments]
        super().__init__(command, Path(to) / "tables", **options)
