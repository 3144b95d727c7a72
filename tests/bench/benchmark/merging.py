"""A cluster's figures from its servers' inventories."""

import subprocess
from pathlib import Path

from benchmark.bench import Bench, announce
from benchmark.results import Row, Rows, megabytes
from benchmark.timing import Argument, output_of, time_and_peak, time_command
from benchmark.trees import TABLE

SERVERS = 20
SEGMENTS_PER_SERVER = 5_000


def _take_inventory(bench: Bench, server: int, segments: int, directory: Path) -> Path:
    """No two servers share a segment, which is the most that a merge has to hold."""
    path = directory / f"server-{server}.jsonl"
    with bench.directory() as root, path.open("wb") as file:
        numbers = [f"--segments={segments}", f"--first={server * segments}"]
        output_of(bench.helper("bench-generate"), *numbers, root)
        command: list[Argument] = [bench.segstat, "inventory", f"--server={path.stem}"]
        subprocess.run([*command, root / "index"], stdout=file, check=True)
    return path


def merge(bench: Bench) -> Rows:
    """merging the inventories of 20 servers (a size is that of the whole cluster)"""
    for size in bench.sizes_or(SERVERS * SEGMENTS_PER_SERVER):
        announce(f"Taking inventories of {SERVERS} servers")
        with bench.directory() as directory:
            files = [_take_inventory(bench, i, size // SERVERS, directory) for i in range(SERVERS)]
            total = "reduce inputs as $line (0; . + $line.diskSizeInBytes)"
            # One round, since jq takes minutes.
            jq = time_command("jq", "-n", total, *files)
            for name in ("summary.json", f"{TABLE}/columnCompressionStats.json"):
                ours, peak = time_and_peak(bench.segstat, "cat", name, *files)
                work = f"`{name}` from {SERVERS} inventories"
                yield Row(work, size, ours, "`jq` summing a field", jq, 0.5)
                yield Row(f"{work}: memory", size, peak, "limit", 500e6, 1, megabytes)
