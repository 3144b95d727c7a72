"""Replays the file operations of a real Pinot server, which was paused after each one."""

import os
import subprocess

from harness.disk import backdate
from harness.programs import read_json
from harness.segments import index_sizes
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

# Loads that leave no backup, or leave one behind. No byte is remote in any of them.
LOADS = [
    "download-drops-text",
    "forced-download-on-tier",
    "reload-nothing-on-tier",
    "reset-drops-text",
    "restart-drops-text",
]


class Recording:
    """`server` starts as Pinot's did. `before` and `after` are Pinot's answers, by segment."""

    def __init__(self, directory, root):
        self.server = Server(directory / "start").copy_to(root)
        # The server had been up for a while, whatever today's date is.
        for downloads in self.server.data.glob("*/tmp"):
            backdate(downloads, minutes=60)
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


def assert_matches_pinot(segments, answers, with_disk_size=True):
    """Pinot gives the sizes of packed indexes only."""
    assert segments.keys() == answers.keys()
    for name, answer in answers.items():
        stats = segments[name]
        assert stats["diskSizeInBytes"] == answer["diskSizeInBytes"] or not with_disk_size
        assert stats["tier"] == (answer["tier"] or "default")
        assert (stats["partialCopy"], stats["problems"]) == (False, [])
        packed = {
            key: size
            for key, size in index_sizes(stats).items()
            if stats["version"] == "v3" and key[1] not in ("text_index", "star_tree")
        }
        assert packed == {
            (column, index): size
            for column, sizes in answer["indexSizeMap"].items()
            for index, size in sizes.items()
        }


def served_segments(daemon):
    directory = daemon.tables / TABLE / "segments"
    return {path.name: daemon.stats(TABLE, path.name) for path in directory.iterdir()}
