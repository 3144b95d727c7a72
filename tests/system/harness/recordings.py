"""Replays the file operations of a real Pinot server, which was paused after each one."""

import os
import subprocess

from harness.programs import read_json
from harness.servers import Server

TABLE = "visits_OFFLINE"

# At every step of these, the segment has exactly its old figures or its new ones.
RELOADS = [
    "add-column",
    "add-indexes",
    "convert-v1-to-v3",
    "drop-index",
    "recode-text-star-tree",
    "reload-on-tier",
    "swap-indexes-v1",
    "tier-move",
]
RECORDINGS = [*RELOADS, "delete", "download", "refresh"]


class Recording:
    """`server` starts as Pinot's did. `before` and `after` are Pinot's answers, by segment."""

    def __init__(self, directory, root):
        self.server = Server(directory / "start").copy_to(root)
        self.steps = (directory / "steps").read_text().splitlines()
        self.before = read_json(directory / "before.json")
        self.after = read_json(directory / "after.json")
        self._shell = subprocess.Popen(
            ["sh"],
            cwd=root,
            env=os.environ | {"BLOBS": str(directory / "blobs")},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        )

    def apply(self, step):
        print(f"{step}\necho $?", file=self._shell.stdin, flush=True)
        assert self._shell.stdout.readline() == "0\n", f"failed: {step}"

    def play(self):
        """Yields each step once it has been applied."""
        for step in self.steps:
            self.apply(step)
            yield step

    def play_all(self):
        for step in self.steps:
            self.apply(step)

    def close(self):
        self._shell.communicate()
