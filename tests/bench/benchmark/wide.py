"""Every command and file on unusual shapes: cost must grow no faster than the input."""

import subprocess
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from benchmark.bench import Bench
from benchmark.following import PROBE_INDEX
from benchmark.mount import directory_of
from benchmark.results import Row, Rows, megabytes
from benchmark.timing import Argument, time_and_peak, time_read, wait_until
from benchmark.trees import TABLE, Tree, reload_segment

ABOUT_TEN = 12

# Below this, a ratio is mostly noise.
NEGLIGIBLE_SECONDS = 0.005

# The larger size of each shape: tables, columns, or else segments.
SIZES = {"tables": 2_000, "columns": 5_000, "v1": 2_000, "distinct": 10_000, "tiers": 10_000}


@dataclass
class Costs:
    seconds: dict[str, float] = field(default_factory=dict)
    memory: dict[str, int] = field(default_factory=dict)

    def run(self, work: str, *command: Argument) -> None:
        self.seconds[work], self.memory[work] = time_and_peak(*command)


def _time_commands(bench: Bench, tree: Tree, directory: Path, costs: Costs) -> None:
    inventory, export = directory / "inventory.jsonl", directory / "export"
    with inventory.open("wb") as file:
        subprocess.run([bench.segstat, "inventory", tree.data], stdout=file, check=True)
    commands: dict[str, list[Argument]] = {
        "report": [tree.data],
        "report --table": [TABLE, tree.data],
        "cat": [f"{TABLE}/indexSizeBreakdown.json", tree.data],
        "export": ["--to", export, tree.data],
        "export --no-segments": ["--to", directory / "summaries", tree.data],
        "inventory": [tree.data],
        "inventory --rows": [tree.data],
        "diff": [inventory, tree.data],
        "stamp --dry-run": [*tree.segments()],
    }
    for command, arguments in commands.items():
        costs.run(f"`{command}`", bench.segstat, *command.split(), *arguments)
    costs.run("`report` of an inventory", bench.segstat, "report", inventory)
    costs.run("`report` of an export", bench.segstat, "report", export / "tables")


def _time_mount(bench: Bench, tree: Tree, state: Path, costs: Costs) -> None:
    with bench.mount(f"--state={state}", "--read-rate=0", tree.data) as mount:
        start = time.perf_counter()
        mount.wait_idle()
        costs.seconds["first mount"] = mount.ready_seconds
        costs.seconds["value sizes"] = time.perf_counter() - start
        costs.memory["first mount"] = mount.peak_bytes()
    with bench.mount(f"--state={state}", tree.data) as mount:
        costs.seconds["restart"] = mount.ready_seconds
        segment = directory_of(tree.segments()[0])
        for name in mount.files(segment):
            work = f"first read of `{name.replace(segment, 'SEGMENT')}`"
            costs.seconds[work] = time_read(mount.tables / name)
        costs.run("`check`", bench.segstat, "check", mount.root)
        costs.memory["restart and reads"] = mount.peak_bytes()


def _time_everything(bench: Bench, tree: Tree) -> Costs:
    costs = Costs()
    with bench.directory() as directory, bench.directory() as state:
        _time_commands(bench, tree, directory, costs)
        _time_mount(bench, tree, state, costs)
    return costs


def _compare(bench: Bench, shape: str, size: int, measure: Callable[[Bench, Tree], Costs]) -> Rows:
    small, large = (measure(bench, bench.tree(n, shape)) for n in (size // 10, size))
    for work, elapsed in large.seconds.items():
        target = ABOUT_TEN if elapsed > NEGLIGIBLE_SECONDS else None
        yield Row(f"{shape}: {work}", size, elapsed, "a tenth", small.seconds[work], target)
    for work, peak in large.memory.items():
        yield Row(
            f"{shape}: {work}, memory",
            size,
            peak,
            "a tenth",
            small.memory[work],
            ABOUT_TEN,
            megabytes,
        )


def _measure_shape(shape: str, bench: Bench) -> Rows:
    for size in bench.sizes_or(SIZES[shape]):
        yield from _compare(bench, shape, size, _time_everything)


def _time_mass_reload(bench: Bench, tree: Tree) -> Costs:
    segments = tree.segments()
    with bench.idle_mount(tree) as mount:
        cpu, start = mount.cpu_seconds(), time.perf_counter()
        committed = max(reload_segment(segment, PROBE_INDEX) for segment in segments)
        last = directory_of(segments[-1])
        wait_until(
            lambda: (
                0
                < len(segments) * mount.index_bytes(PROBE_INDEX, last)
                == mount.index_bytes(PROBE_INDEX)
            )
        )
        end = time.perf_counter()
        seconds = {
            "reload of every segment": end - start,
            "delay after the last reload": end - committed,
            "the daemon's processor time": mount.cpu_seconds() - cpu,
        }
        costs = Costs(seconds, {"reload of every segment": mount.peak_bytes()})
    for segment in segments:
        reload_segment(segment, PROBE_INDEX)
    return costs


def mass_reload(bench: Bench) -> Rows:
    for size in bench.sizes_or(10_000):
        yield from _compare(bench, "plain", size, _time_mass_reload)


MEASUREMENTS: dict[str, Callable[[Bench], Rows]] = {
    **{f"wide-{shape}": partial(_measure_shape, shape) for shape in SIZES},
    "wide-reload": mass_reload,
}
