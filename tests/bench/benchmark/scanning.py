"""Starting up, against du and the one-liner that operators use."""

import json
import os
from collections import Counter
from collections.abc import Callable
from functools import partial
from pathlib import Path

from benchmark.bench import Bench, announce
from benchmark.results import Row, Rows
from benchmark.timing import Argument, medians, output_of, time_command
from benchmark.trees import TABLE, Tree

SIZES = (2_000, 20_000, 100_000)

_SUM_SIZES = r"""/\.size = / { n = split($1, key, "."); sum[key[n - 1]] += $3 }
                 END { for (id in sum) printf "%s %.0f\n", id, sum[id] }"""


def time_du(directory: Path) -> float:
    return time_command("du", "-sb", directory)


def _one_liner(directory: Path) -> list[Argument]:
    return ["find", directory, "-name", "index_map", "-exec", "mawk", _SUM_SIZES, "{}", "+"]


def _cat(bench: Bench, tree: Tree) -> list[Argument]:
    return [bench.segstat, "cat", "--no-state", f"{TABLE}/indexSizeBreakdown.json", tree.data]


def _check_answer(bench: Bench, tree: Tree) -> None:
    """A fast wrong answer must not count."""
    expected: Counter[str] = Counter()
    for line in output_of(*_one_liner(tree.data / TABLE)).splitlines():
        index, size = line.split()
        expected[index] += int(size)
    found = json.loads(output_of(*_cat(bench, tree)))["indexSizeBreakdown"]
    if any(found[index]["sizePerReplicaInBytes"] != size for index, size in expected.items()):
        raise ValueError(f"segstat says {found}, but mawk says {expected}")


def _first_scans(bench: Bench, tree: Tree) -> list[tuple[str, Callable[[], float], Path]]:
    """Each way to scan, with the directory that it covers."""

    def time_mount() -> float:
        with bench.first_mount(tree) as mount:
            return mount.ready_seconds

    return [
        (
            "`segstat cat` of index sizes",
            partial(time_command, *_cat(bench, tree)),
            tree.data / TABLE,
        ),
        ("First mount ready", time_mount, tree.data),
    ]


def warm(bench: Bench) -> Rows:
    """the first scan, with warm caches"""
    for tree in map(bench.tree, bench.sizes_or(*SIZES)):
        _check_answer(bench, tree)
        for work, timer, directory in _first_scans(bench, tree):
            time_one_liner = partial(time_command, *_one_liner(directory))
            ours, du, mawk = medians(
                bench.rounds, timer, partial(time_du, directory), time_one_liner
            )
            yield Row(work, tree.size, ours, "`find` and `mawk`", mawk, 0.5)
            yield Row(work, tree.size, ours, "`du -sb`", du, 2)


def drop_caches() -> None:
    os.sync()
    Path("/proc/sys/vm/drop_caches").write_text("3")


def _after_dropping_caches(timer: Callable[[], float]) -> float:
    drop_caches()
    return timer()


def cold(bench: Bench) -> Rows:
    """the first scan, dropping the whole machine's caches (needs root; runs only when named)"""
    announce("Dropping this machine's caches before each timing")
    for tree in map(bench.tree, bench.sizes_or(*SIZES)):
        for work, timer, directory in _first_scans(bench, tree):
            timers = [
                partial(_after_dropping_caches, t) for t in (timer, partial(time_du, directory))
            ]
            ours, du = medians(bench.rounds, *timers)
            yield Row(f"{work}, cold", tree.size, ours, "`du -sb`, cold", du, 1.25)


def time_restart(bench: Bench, tree: Tree, ledger: str) -> float:
    with bench.mount(ledger, tree.data) as mount:
        return mount.ready_seconds


def restart(bench: Bench) -> Rows:
    """a restart with a ledger and unchanged data"""
    for tree in map(bench.tree, bench.sizes_or(*SIZES)):
        timer = partial(time_restart, bench, tree, bench.ledger(tree))
        ours, du = medians(bench.rounds, timer, partial(time_du, tree.data))
        yield Row("Restart with a ledger", tree.size, ours, "`du -sb`", du, 0.75)
