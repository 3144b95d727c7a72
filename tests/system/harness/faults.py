"""Caps on what a process may use, and a disk that can be made to hang."""

import contextlib
import itertools
import resource
import signal
import subprocess

from harness.mount import mounts_under
from harness.programs import DEADLINE_SECONDS, freeze, is_sanitized, run, wait_until

MEMORY_CAP = 1 << 30


def capped(descriptors=None):
    """Options for a command or a daemon. The stacks of its threads count as memory too."""
    limits = {resource.RLIMIT_CPU: DEADLINE_SECONDS}
    if not is_sanitized():
        limits[resource.RLIMIT_DATA] = MEMORY_CAP
    if descriptors is not None:
        limits[resource.RLIMIT_NOFILE] = descriptors

    def apply():
        for kind, limit in limits.items():
            resource.setrlimit(kind, (limit, limit))

    return {"preexec_fn": apply}


@contextlib.contextmanager
def without_descriptors(pid):
    """The process keeps what it has open, and can open nothing more."""
    before = resource.prlimit(pid, resource.RLIMIT_NOFILE)
    resource.prlimit(pid, resource.RLIMIT_NOFILE, (3, before[1]))
    try:
        yield
    finally:
        resource.prlimit(pid, resource.RLIMIT_NOFILE, before)


class Disk:
    """Moves `directory` to `backing`, and serves it in its old place through bindfs.

    Unless `killable`, a second bindfs takes each request first, so not even SIGKILL ends a wait.
    """

    def __init__(self, directory, killable=True):
        self.backing = directory.rename(f"{directory}-backing")
        between = [] if killable else [directory.with_name(f"{directory.name}-inner")]
        self._layers = {}
        for source, point in itertools.pairwise([self.backing, *between, directory]):
            point.mkdir()
            command = ["bindfs", "-f", "--no-allow-other", source, point]
            self._layers[point] = subprocess.Popen(command)
            wait_until(lambda point=point: mounts_under(point), "bindfs to mount")

    def hang(self):
        stopped, *_ = self._layers.values()
        freeze(stopped)

    def recover(self):
        for bindfs in self._layers.values():
            bindfs.send_signal(signal.SIGCONT)

    def close(self):
        self.recover()
        for point, bindfs in reversed(self._layers.items()):
            run("fusermount3", "-uz", point, status=None)
            bindfs.kill()
            bindfs.wait()
