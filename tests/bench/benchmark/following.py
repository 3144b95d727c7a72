"""A daemon beside a live server: how soon it shows a reload, and what it costs at rest."""

import contextlib
import multiprocessing
import random
import statistics
import time
from collections.abc import Iterator
from multiprocessing.synchronize import Event
from pathlib import Path

from benchmark.bench import Bench
from benchmark.mount import Mount, directory_of
from benchmark.results import Row, Rows, byte_count, megabytes
from benchmark.scanning import SIZES, drop_caches
from benchmark.timing import wait_until
from benchmark.trees import reload_segment

# Timed reloads and background ones change different indexes, so a table's total tells them apart.
PROBE_INDEX = "bloom_filter"
CHURN_INDEX = "range_index"
CHURN_PER_SECOND = 50
IDLE_SECONDS = 120


def reload_and_wait(mount: Mount, segment: Path) -> dict[str, float]:
    """Seconds from a reload's commit until its segment's file, and its table's, show it."""
    directories = {"segment": directory_of(segment), "table": segment.parent.name}
    before = {file: mount.index_bytes(PROBE_INDEX, path) for file, path in directories.items()}
    committed = reload_segment(segment, PROBE_INDEX)
    delays: dict[str, float] = {}

    def both_changed() -> bool:
        for file, path in directories.items():
            if file not in delays and mount.index_bytes(PROBE_INDEX, path) != before[file]:
                delays[file] = time.perf_counter() - committed
        return len(delays) == len(directories)

    wait_until(both_changed)
    return delays


def _churn(segments: list[Path], stop: Event) -> None:
    changed: set[Path] = set()
    pick = random.Random(1)
    while not stop.wait(1 / CHURN_PER_SECOND):
        segment = pick.choice(segments)
        reload_segment(segment, CHURN_INDEX)
        changed ^= {segment}
    for segment in changed:
        reload_segment(segment, CHURN_INDEX)


@contextlib.contextmanager
def _constant_change(segments: list[Path]) -> Iterator[None]:
    stop = multiprocessing.Event()
    process = multiprocessing.Process(target=_churn, args=(segments, stop))
    process.start()
    try:
        yield
    finally:
        stop.set()
        process.join()
    if process.exitcode != 0:
        raise ChildProcessError("the background reloads failed")


def _sample_delays(
    mount: Mount, segments: list[Path], count: int, pause: float
) -> dict[str, list[float]]:
    pick = random.Random(2)
    samples = []
    for segment in pick.choices(segments, k=count // 2) * 2:
        # A random wait keeps the reloads out of step with the daemon's one version a second.
        time.sleep(pause + pick.random())
        samples.append(reload_and_wait(mount, segment))
    return {file: [sample[file] for sample in samples] for file in ("segment", "table")}


def reloads(bench: Bench) -> Rows:
    """from a reload's commit until the new figure can be read"""
    for tree in map(bench.tree, bench.sizes_or(1_000, 100_000)):
        segments = tree.segments()
        with bench.idle_mount(tree) as mount:
            isolated = _sample_delays(mount, segments[::2], bench.scaled(20), pause=2)
            with _constant_change(segments[1::2]):
                busy = _sample_delays(mount, segments[::2], bench.scaled(200), pause=0)
        for file, delays in busy.items():
            work = f"Reload shows in the {file}'s file"
            slowest = statistics.quantiles(delays, n=100, method="inclusive")[-1]
            for case, delay, limit in (
                ("isolated, median", statistics.median(isolated[file]), 0.3),
                ("constant change, median", statistics.median(delays), 0.3),
                ("constant change, 99th percentile", slowest, 1.5),
            ):
                yield Row(f"{work}: {case}", tree.size, delay, "limit", limit, 1)


def memory(bench: Bench) -> Rows:
    """resident memory once idle, after a first scan and after a restart"""
    for tree in map(bench.tree, bench.sizes_or(*SIZES)):
        limit = 20e6 + 2e3 * tree.size
        for case, start in (("first scan", bench.first_mount), ("restart", bench.idle_mount)):
            with start(tree) as mount:
                mount.wait_idle()
                used = mount.resident_bytes()
            yield Row(
                f"Memory after a {case}", tree.size, used, "20 MB + 2 KB each", limit, 1, megabytes
            )


def _idle(bench: Bench, cold: bool) -> Rows:
    work = "Idle and cold" if cold else "Idle"
    period = bench.scaled(IDLE_SECONDS)
    for tree in map(bench.tree, bench.sizes_or(100_000)):
        with bench.idle_mount(tree) as mount:
            if cold:
                drop_caches()
            time.sleep(period / 10)
            cpu, written = mount.cpu_seconds(), mount.written_bytes()
            time.sleep(period)
            cpu, written = mount.cpu_seconds() - cpu, mount.written_bytes() - written
        yield Row(f"{work}: processor time", tree.size, cpu, "time passed", period, 0.005)
        yield Row(f"{work}: writes", tree.size, written, "limit", 0, 1, byte_count)


def idle(bench: Bench) -> Rows:
    """processor time and disk writes while nothing changes"""
    return _idle(bench, cold=False)


def cold_idle(bench: Bench) -> Rows:
    """the same as idle, after dropping the whole machine's caches (likewise)"""
    return _idle(bench, cold=True)
