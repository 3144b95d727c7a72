"""Reading files through a mount."""

import os
import statistics
from functools import partial
from pathlib import Path

from benchmark.bench import Bench
from benchmark.following import reload_and_wait
from benchmark.mount import directory_of
from benchmark.results import Row, Rows, megabytes
from benchmark.scanning import SIZES, time_du
from benchmark.timing import medians, output_of, time_command, time_read
from benchmark.trees import Tree

ROW_PER_SEGMENT = ("segments.tsv", "size.json", "changes.jsonl")
SUMMARY_TARGET_SIZE = 20_000
LARGE_FILE_MEBIBYTES = 512


def _time_rereads(bench: Bench, *paths: Path) -> list[float]:
    return [float(line) for line in output_of(bench.helper("bench-reread"), *paths).split()]


def repeated(bench: Bench) -> Rows:
    """opening, reading and closing each file again and again"""
    for tree in map(bench.tree, bench.sizes_or(*SIZES)):
        with bench.idle_mount(tree) as mount, bench.directory() as directory:
            for name in mount.files(directory_of(tree.segments()[0])):
                copy = directory / "tables" / name
                copy.parent.mkdir(parents=True, exist_ok=True)
                copy.write_bytes((mount.tables / name).read_bytes())
                ours, local = _time_rereads(bench, mount.tables / name, copy)
                yield Row(f"Repeated read of `{name}`", tree.size, ours, "local file", local, 1.3)


def in_place(bench: Bench) -> Rows:
    """repeated reads and tar through a mount in place, which sees each open"""
    for tree in map(bench.tree, bench.sizes_or(20_000)):
        with bench.idle_mount(tree, at=tree.data) as mount, bench.directory() as directory:
            copy = directory / "summary.json"
            copy.write_bytes((mount.tables / copy.name).read_bytes())
            ours, local = _time_rereads(bench, mount.tables / copy.name, copy)
        yield Row(
            f"Repeated read of `{copy.name}`, in place", tree.size, ours, "local file", local, None
        )

        def time_fresh_tar(at: Path | None, tree: Tree = tree) -> float:
            with bench.idle_mount(tree, at) as mount:
                return _time_tar(mount.root)

        timers = partial(time_fresh_tar, tree.data), partial(time_fresh_tar, None)
        ours, elsewhere = medians(bench.rounds, *timers)
        yield Row(
            "`tar` of segment files, in place",
            tree.size,
            ours,
            "a mount elsewhere",
            elsewhere,
            None,
        )
        (tree.data / "tables").rmdir()


def _time_first_reads(bench: Bench, tree: Tree) -> dict[str, float]:
    segment = tree.segments()[0]
    with bench.idle_mount(tree) as mount:
        samples: dict[str, list[float]] = {name: [] for name in mount.files()}
        for _ in range(2 * bench.rounds):
            reload_and_wait(mount, segment)
            mount.wait_idle()
            for name, times in samples.items():
                times.append(time_read(mount.tables / name))
    return {name: statistics.median(times) for name, times in samples.items()}


def first(bench: Bench) -> Rows:
    """the first read of each file after one segment changed"""
    allowance = None
    for tree in map(bench.tree, sorted(bench.sizes_or(SUMMARY_TARGET_SIZE, 100_000))):
        (du,) = medians(bench.rounds, partial(time_du, tree.data))
        # A summary may take no longer on a larger tree, so the smallest one sets its limit.
        allowance = allowance or (f"`du -sb` of {tree.size:,}", du)
        for name, ours in _time_first_reads(bench, tree).items():
            work = f"First read of `{name}`"
            if name.endswith(ROW_PER_SEGMENT):
                yield Row(work, tree.size, ours, "`du -sb`", du, 0.1)
            else:
                yield Row(work, tree.size, ours, *allowance, 0.01)


def data_view(bench: Bench) -> Rows:
    """a large file through -o data and through bindfs (passthrough needs root)"""
    with bench.directory() as root, bench.directory() as bound:
        output_of(bench.helper("bench-generate"), "--segments=1", root)
        data = root / "index"
        with (data / "large").open("wb") as file:
            file.writelines([os.urandom(1 << 20)] * bench.scaled(LARGE_FILE_MEBIBYTES))
            os.fsync(file)
        output_of("bindfs", "--no-allow-other", data, bound)
        try:
            with bench.mount("--no-state", "-o", "data", data) as mount:
                paths = [directory / "large" for directory in (mount.root, bound, data)]
                ours, bindfs, native = _time_rereads(bench, *paths)
        finally:
            output_of("fusermount3", "-u", bound)
    yield Row("Large file through `-o data`", None, ours, "native read", native, 1.15)
    yield Row("Large file through bindfs", None, bindfs, "native read", native, None)


def _time_tar(root: Path) -> float:
    """Through a pipe, since tar reads no file if the archive is /dev/null."""
    script = 'cd "$0" && tar -cf - tables/*/segments | cat'
    return time_command("bash", "-o", "pipefail", "-c", script, root)


def backup(bench: Bench) -> Rows:
    """tar of every segment's files, on a fresh mount"""
    for tree in map(bench.tree, bench.sizes_or(20_000)):
        ours, before, after = [], [], []
        for _ in range(bench.rounds):
            with bench.idle_mount(tree) as mount:
                before.append(mount.resident_bytes())
                ours.append(_time_tar(mount.root))
                after.append(mount.resident_bytes())
        with bench.directory() as export:
            output_of(bench.segstat, "export", "--no-state", "--to", export, tree.data)
            os.sync()
            (plain,) = medians(bench.rounds, partial(_time_tar, export))
        median = statistics.median
        yield Row("`tar` of segment files", tree.size, median(ours), "their export", plain, 4)
        yield Row(
            "Memory after `tar`", tree.size, median(after), "before", median(before), 1.5, megabytes
        )
