"""What one run's measurements share: programs, trees, ledgers and scratch space."""

import contextlib
import os
import shutil
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from benchmark.mount import Mount
from benchmark.timing import Argument, output_of, time_command
from benchmark.trees import SHAPES, Tree


def announce(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


@dataclass(frozen=True)
class Bench:
    build: Path
    trees: Path
    scratch: Path
    sizes: list[int] | None
    rounds: int
    quick: bool

    @property
    def segstat(self) -> Path:
        return self.build / "src/cli/segstat"

    def helper(self, name: str) -> Path:
        return self.build / "tests/bench" / name

    def scaled(self, count: int) -> int:
        return max(2, count // 100) if self.quick else count

    def sizes_or(self, *defaults: int) -> list[int]:
        return self.sizes or [self.scaled(size) for size in defaults]

    def tree(self, size: int, shape: str = "plain") -> Tree:
        """Generates the tree unless an earlier run did, and brings it into the page cache."""
        root = self.trees / f"{shape}-{size}"
        if not (root / "complete").exists():
            announce(f"Generating {root}")
            shutil.rmtree(root, ignore_errors=True)
            output_of(self.helper("bench-generate"), *SHAPES[shape](size), root)
            (root / "complete").touch()
            os.sync()
        time_command("find", root, "-type", "f", "-exec", "cat", "{}", "+")
        return Tree(root, size)

    @contextlib.contextmanager
    def directory(self) -> Iterator[Path]:
        with tempfile.TemporaryDirectory(dir=self.scratch) as path:
            yield Path(path)

    def mount(self, *arguments: Argument, at: Path | None = None) -> Mount:
        return Mount(self.build / "src/fuse/segstatfs", *arguments, at=at)

    @contextlib.contextmanager
    def first_mount(self, tree: Tree) -> Iterator[Mount]:
        """A mount with no ledger to start from."""
        with self.directory() as state, self.mount(f"--state={state}", tree.data) as mount:
            yield mount

    def ledger(self, tree: Tree) -> str:
        """The option for a ledger that knows all about the tree, value sizes included."""
        state = self.scratch / f"ledger-{tree.root.name}"
        state.mkdir(exist_ok=True)
        with self.mount(f"--state={state}", "--read-rate=0", tree.data) as mount:
            mount.wait_idle()
        return f"--state={state}"

    @contextlib.contextmanager
    def idle_mount(self, tree: Tree, at: Path | None = None) -> Iterator[Mount]:
        with self.mount(self.ledger(tree), tree.data, at=at) as mount:
            mount.wait_idle()
            yield mount
