"""A running segstatfs, and what the kernel knows about it."""

import json
import os
import socket
import subprocess
import tempfile
import time
from pathlib import Path
from typing import Self

from benchmark.timing import Argument, wait_until
from benchmark.trees import TABLE


class Mount:
    """A context manager that mounts, by default on a new directory, and waits for "ready"."""

    def __init__(self, program: Path, *arguments: Argument, at: Path | None = None) -> None:
        self._directory = Path(tempfile.mkdtemp(prefix="segstat-bench-"))
        self._command = [program, "-f", *arguments]
        self.root = at or self._directory / "mount"
        self.tables = self.root / "tables"

    def __enter__(self) -> Self:
        (self._directory / "mount").mkdir()
        address = self._directory / "notify"
        with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as notify:
            notify.bind(str(address))
            notify.settimeout(1)
            start = time.perf_counter()
            self._process = subprocess.Popen(
                [*self._command, self.root], env=os.environ | {"NOTIFY_SOCKET": str(address)}
            )
            try:
                wait_until(lambda: self._hears_ready(notify), interval=0)
            except BaseException:
                self.__exit__()
                raise
            self.ready_seconds = time.perf_counter() - start
        return self

    def __exit__(self, *_: object) -> None:
        self._process.terminate()
        self._process.wait()
        (self._directory / "mount").rmdir()
        (self._directory / "notify").unlink()
        self._directory.rmdir()

    def _hears_ready(self, notify: socket.socket) -> bool:
        if self._process.poll() is not None:
            raise subprocess.CalledProcessError(self._process.returncode, self._command)
        try:
            return b"READY=1" in notify.recv(4096)
        except TimeoutError:
            return False

    def wait_idle(self) -> None:
        def is_idle() -> bool:
            status = json.loads((self.tables / "status.json").read_bytes())
            return not status["pendingSegments"] and not status["pendingValueSizes"]

        wait_until(is_idle, interval=0.1)

    def files(self, *directories: str) -> list[str]:
        """The files at the top of the tree, in TABLE, and in any further directories."""
        return [
            os.path.join(directory, entry.name)
            for directory in ("", TABLE, *directories)
            for entry in sorted(os.scandir(self.tables / directory), key=lambda entry: entry.name)
            if entry.is_file()
        ]

    def index_bytes(self, index: str, directory: str = TABLE) -> int:
        text = (self.tables / directory / "indexSizeBreakdown.json").read_bytes()
        sizes = json.loads(text)["indexSizeBreakdown"]
        return int(sizes[index]["sizePerReplicaInBytes"]) if index in sizes else 0

    def _counter(self, file: str, name: str) -> int:
        words = Path(f"/proc/{self._process.pid}/{file}").read_text().split()
        return int(words[words.index(f"{name}:") + 1])

    def resident_bytes(self) -> int:
        return self._counter("status", "VmRSS") * 1024

    def peak_bytes(self) -> int:
        return self._counter("status", "VmHWM") * 1024

    def written_bytes(self) -> int:
        return self._counter("io", "write_bytes")

    def cpu_seconds(self) -> float:
        fields = Path(f"/proc/{self._process.pid}/stat").read_text().rpartition(")")[2].split()
        user_ticks, system_ticks = fields[11:13]
        return (int(user_ticks) + int(system_ticks)) / os.sysconf("SC_CLK_TCK")


def directory_of(segment: Path) -> str:
    """Where the tree has a segment's files."""
    return f"{segment.parent.name}/segments/{segment.name}"
