"""Generated servers, and Pinot's reload of their segments."""

import os
import shutil
import time
from dataclasses import dataclass
from pathlib import Path

TABLE = "trips_OFFLINE"

# What bench-generate is told for a tree of each shape and size.
SHAPES = {
    "plain": lambda size: [f"--segments={size}"],
    "tables": lambda size: [f"--tables={size}", f"--segments={5 * size}"],
    "columns": lambda size: [f"--columns={size}", "--segments=100"],
    "v1": lambda size: [f"--segments={size}", "--v1"],
    "distinct": lambda size: [f"--segments={size}", "--distinct-columns"],
    "tiers": lambda size: [f"--segments={size}", "--tiers"],
}

_FILLER = bytes.fromhex("DEADBEEFDEAFBEAD") + bytes(92)


@dataclass(frozen=True)
class Tree:
    root: Path
    size: int

    @property
    def data(self) -> Path:
        return self.root / "index"

    def segments(self, table: str = TABLE) -> list[Path]:
        return sorted(self.root.glob(f"*/{table}/*_*[0-9]"))


def reload_segment(segment: Path, index: str) -> float:
    """Adds an index, or drops the one that the last call added. Returns when that was committed.

    A second call restores the bytes, so trees can be reused.
    """
    backup = segment.rename(f"{segment}.segment.bak")
    shutil.copytree(backup, segment)

    index_map, packed = segment / "v3/index_map", segment / "v3/columns.psf"
    lines = index_map.read_text().splitlines(keepends=True)
    key = f"{lines[0].partition('.')[0]}.{index}"
    length = packed.stat().st_size
    if lines[-1].startswith(f"{key}."):
        del lines[-2:]
        os.truncate(packed, length - len(_FILLER))
    else:
        lines += [f"{key}.startOffset = {length}\n", f"{key}.size = {len(_FILLER)}\n"]
        with packed.open("ab") as file:
            file.write(_FILLER)
    index_map.write_text("".join(lines))

    committed = time.perf_counter()
    shutil.rmtree(backup.rename(f"{segment}.segment.tmp"))
    return committed
