"""Times commands and reads."""

import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

Argument = str | Path

TIMEOUT_SECONDS = 1800


def output_of(*command: Argument) -> str:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def time_command(*command: Argument) -> float:
    start = time.perf_counter()
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    return time.perf_counter() - start


def time_and_peak(*command: Argument) -> tuple[float, int]:
    """Seconds and peak resident bytes. A direct child would report this process's own peak."""
    with tempfile.NamedTemporaryFile("r") as report:
        elapsed = time_command("/usr/bin/time", "-f", "%M", "-o", report.name, *command)
        return elapsed, int(report.read()) * 1024


def time_read(path: Path) -> float:
    start = time.perf_counter()
    path.read_bytes()
    return time.perf_counter() - start


def medians(rounds: int, *timers: Callable[[], float]) -> list[float]:
    """Each timer's median. They take turns, so that noise hits them alike."""
    samples = [[timer() for timer in timers] for _ in range(rounds)]
    return [statistics.median(column) for column in zip(*samples, strict=True)]


def wait_until(predicate: Callable[[], bool], interval: float = 0.002) -> None:
    deadline = time.monotonic() + TIMEOUT_SECONDS
    while not predicate():
        if time.monotonic() > deadline:
            raise TimeoutError(f"waited {TIMEOUT_SECONDS} s for {predicate}")
        time.sleep(interval)
