"""One server's copy of a segment, beside a model of what Pinot really holds.

The model is `segment`: only a reload or a refresh changes it, whatever becomes of the local bytes.
"""

import re
import shutil

from harness.disk import files_under, length_of
from harness.segments import (
    add_index,
    content_dir,
    drop_index,
    index_path,
    index_sizes,
    reloading,
    remove,
    set_property,
    write_tier_file,
)

BOOKKEEPING = ["metadata.properties", "creation.meta", "index_map", "star_tree_index_map"]


class Replica:
    """`keys` is None, "kept" (reloads maintain the size keys) or "stale" (they leave them be)."""

    def __init__(self, server, table, segment, keys=None):
        self.server, self.table, self.segment, self.keys = server, table, segment, keys
        self.name = segment.name
        self.tier = "default"
        self.history = []
        # Indexes whose drop left no trace on this disk, with the sizes that they had.
        self.unseen_drops = {}
        segment.size_keys = keys is not None
        self.path = segment.write(server.data / table)

    def __repr__(self):
        return f"<{self.name} {self.segment.version} keys={self.keys}: {'; '.join(self.history)}>"

    @property
    def content(self):
        return content_dir(self.path)

    @property
    def metadata(self):
        return self.content / "metadata.properties"

    @property
    def entries(self):
        """The sizes in index_map, by (column, index)."""
        path = self.content / "index_map"
        found = re.findall(
            r"(?m)^(.*)\.(\w+)\.size = (\d+)$", path.read_text() if path.exists() else ""
        )
        return {(column, index): int(size) for column, index, size in found}

    @property
    def uncovered(self):
        """The bytes of columns.psf that have no entry."""
        return max(0, length_of(self.content / "columns.psf") - sum(self.entries.values()))

    def is_local(self, key):
        if path := index_path(self.path, *key):
            return length_of(path) == self.segment.sizes()[key]
        return self.entries.get(key, 0) > 0 and (self.content / "columns.psf").exists()

    @property
    def index_files(self):
        """Those that must exist come first, so that the loss of any prefix can be proved."""
        files = [file for file in files_under(self.content) if file.name not in BOOKKEEPING[:2]]
        must_exist = ("index_map", ".psf", ".dict", "star_tree_index")
        return sorted(files, key=lambda file: (not file.name.endswith(must_exist), file))

    # What a remote tier does to the local copy.

    def evict(self, *paths):
        for path in paths:
            self.history.append(f"evict {path.name}")
            remove(path)
            if path.parent != self.content and not any(path.parent.iterdir()):
                path.parent.rmdir()

    def lose_map(self):
        self.evict(self.content / "index_map")

    def lose_everything(self):
        self.history.append("lose everything")
        for path in list(self.content.iterdir()):
            if path.name not in BOOKKEEPING[:2]:
                remove(path)

    def become_stub(self):
        """Every packed index gets an entry of size 0, and the others go."""
        self.lose_everything()
        self.history.append("stub")
        packed = [key for key in self.segment.sizes() if index_path(self.path, *key) is None]
        lines = (f"{c}.{i}.startOffset = 0\n{c}.{i}.size = 0\n" for c, i in packed)
        (self.content / "columns.psf").touch()
        (self.content / "index_map").write_text("".join(lines))

    def become_whole(self):
        self.history.append("become whole")
        metadata = self.metadata.read_bytes()
        with reloading(self.path):
            shutil.rmtree(self.path)
            self.segment.write(self.path.parent)
            self.metadata.write_bytes(metadata)
        if self.keys != "stale":
            self.unseen_drops.clear()

    # What Pinot does to the segment.

    def _column(self, name):
        return next(column for column in self.segment.columns if column.name == name)

    def _keep_key(self, column, index):
        if self.keys == "kept":
            size = self.segment.sizes().get((column, index))
            set_property(self.metadata, f"column.{column}.indexSizeInBytes.{index}", size)

    def add(self, column, index, length):
        self.history.append(f"add {column}.{index} {length}")
        self._column(column).indexes[index] = length
        self.unseen_drops.pop((column, index), None)
        with reloading(self.path):
            add_index(self.path, column, index, length)
            self._keep_key(column, index)

    def drop(self, column, index):
        self.history.append(f"drop {column}.{index}")
        key, path = (column, index), index_path(self.path, column, index)
        sizes = self.segment.sizes()
        looks_whole = all(map(self.is_local, sizes)) and self.keys is None
        if not (self.keys == "kept" or key in self.entries or looks_whole):
            self.unseen_drops[key] = sizes[key]
        del self._column(column).indexes[index]
        with reloading(self.path):
            if key in self.entries or (path and path.exists()):
                drop_index(self.path, column, index)
            self._keep_key(column, index)

    def move(self, tier):
        """A reload that ends on another tier, in a directory of that name."""
        self.history.append(f"move to {tier}")
        tier_file = self.server.data / self.table / f"{self.name}.tier"
        root = self.server.data if tier == "default" else self.server.root / tier
        with reloading(self.path):
            (root / self.table).mkdir(parents=True, exist_ok=True)
            self.path = self.path.rename(root / self.table / self.name)
            if tier == "default":
                tier_file.unlink()
            else:
                spelled = f"{self.server.pinot_root}/{tier}/{self.table}/{self.name}"
                write_tier_file(tier_file, tier, spelled)
        self.tier = tier

    def refresh(self, segment):
        """A new push under the same name."""
        self.history.append(f"refresh to {segment.crc}")
        segment.size_keys = self.keys is not None
        self.segment, self.unseen_drops = segment, {}
        shutil.rmtree(self.path)
        segment.write(self.path.parent)

    # The right answers.

    def assert_true(self, stats, with_values=True):
        """A parsed stats.json has the model's sizes, and counts each byte once."""
        truth = self.segment.sizes()
        shown = index_sizes(stats)
        lingering = {key: size for key, size in self.unseen_drops.items() if key in shown}
        assert shown == truth | lingering, self
        assert (stats["tier"], stats["crc"]) == (self.tier, str(self.segment.crc)), self

        measured = {
            (row["column"], row["index"])
            for row in stats["indexes"]
            if row["provenance"] == "measured"
        }
        assert measured == set(filter(self.is_local, truth)), self
        bookkeeping = sum(length_of(self.content / name) for name in BOOKKEEPING)
        assert stats["diskSizeInBytes"] == length_of(self.content), self
        whole_size = stats["diskSizeInBytes"] + stats["remoteSizeInBytes"]
        assert whole_size == sum(shown.values()) + bookkeeping, self
        if with_values:
            raw = {row["column"]: row["rawIngestSizeInBytes"] for row in stats["columns"]}
            assert raw == {c.name: c.value_bytes for c in self.segment.columns}, self


def provenances(stats):
    """Those of a parsed stats.json, by (column, index)."""
    return {(row["column"], row["index"]): row["provenance"] for row in stats["indexes"]}


def problem_kinds(parsed):
    """Those of a parsed stats.json or problems.json."""
    return {problem["kind"] for problem in parsed["problems"]}


def assert_table_balances(read_json, table):
    """Index sizes and the rest add up to the sum over tiers. Returns that sum."""
    indexes = read_json(f"{table}/indexSizeBreakdown.json")
    tiers = read_json(f"{table}/storageBreakdown.json")["storageBreakdown"]["tiers"]
    in_indexes = sum(
        i["sizePerReplicaInBytes"] or 0 for i in indexes["indexSizeBreakdown"].values()
    )
    in_tiers = sum(tier["sizePerReplicaInBytes"] for tier in tiers.values())
    assert indexes["nonIndexSizePerReplicaInBytes"] >= 0
    assert in_indexes + indexes["nonIndexSizePerReplicaInBytes"] == in_tiers
    return in_tiers
