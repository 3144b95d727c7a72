"""One server's copy of a segment, beside a model of what Pinot really holds.

The model is `segment`: only a reload or a refresh changes it, whatever becomes of the local bytes.
"""

import contextlib
import re
import shutil
import tempfile
from pathlib import Path

from harness.disk import backdate, files_under, length_of
from harness.programs import segstat
from harness.segments import (
    add_index,
    content_dir,
    drop_index,
    index_path,
    index_sizes,
    loading_in_place,
    mapping_path,
    reloading,
    remove,
    set_property,
    write_tier_file,
)

BOOKKEEPING = ["metadata.properties", "creation.meta", "index_map", "star_tree_index_map"]


class Replica:
    """`keys` is None, "kept" (reloads maintain the size keys), "stale" (they leave them be) or
    "stamped" (stale too, but marked as segstat's).

    The model also says where the disk cannot tell. Everywhere else, the answer must be exact.
    """

    def __init__(self, server, table, segment, keys=None):
        self.server, self.table, self.segment, self.keys = server, table, segment, keys
        self.name = segment.name
        self.tier = "default"
        self.history = []
        # Indexes whose drop left no trace on this disk, with the sizes that they had.
        self.unseen_drops = {}
        # Drops that left no trace, and so look like evictions once other files are evicted.
        self.doubtful_drops = {}
        # Evictions that look like drops: until the copy is provably partial, or for good.
        self.doubtful_evictions, self.unseen_evictions = set(), set()
        self.was_loaded_in_place = False
        # Undoes a download that was cut short; None if there is none.
        self.clean_up = None
        segment.size_keys, segment.stamped = keys is not None, keys == "stamped"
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
    def is_provably_partial(self):
        required = [
            key
            for key in self.segment.sizes()
            if key[1] in ("dictionary", "forward_index", "star_tree")
        ]
        lacks_map = self.segment.star_tree and not (self.content / "star_tree_index_map").exists()
        return lacks_map or not all(map(self.is_local, required))

    @property
    def index_files(self):
        """Those that must exist come first, so that the loss of any prefix can be proved."""
        files = [file for file in files_under(self.content) if file.name not in BOOKKEEPING[:2]]
        must_exist = ("index_map", ".psf", ".dict", ".fwd", "star_tree_index")
        return sorted(files, key=lambda file: (not file.name.endswith(must_exist), file))

    # What a remote tier does to the local copy.

    def evict(self, *paths):
        for path in paths:
            self.history.append(f"evict {path.name}")
            self.unseen_drops |= self.doubtful_drops
            remove(path)
            if path.parent != self.content and not any(path.parent.iterdir()):
                path.parent.rmdir()

    def evict_any(self, path, was_seen=True):
        """Evicts a file that need not prove anything. `was_seen` says that the copy's present
        directory has been scanned."""
        self._let_time_pass()
        before = set(filter(self._has_remains, self.segment.sizes()))
        self.evict(path)
        gone = before - set(filter(self._has_remains, before))
        if self.is_provably_partial or self.keys == "kept":
            return
        if not was_seen or (self.tier != "default" and self.was_loaded_in_place):
            self.unseen_evictions |= gone
        elif self.tier == "default":
            self.doubtful_evictions |= gone

    def _let_time_pass(self):
        with contextlib.suppress(FileNotFoundError):
            backdate(self.server.data / self.table / "tmp", minutes=20)

    def _has_remains(self, key):
        path = index_path(self.path, *key)
        has_mapping = key[1] == "text_index" and mapping_path(self.path, key[0]).exists()
        return path is None or path.exists() or has_mapping

    def begin_download(self, rng):
        """Brings back the first part of one file, until clean_up() is called."""
        with tempfile.TemporaryDirectory() as directory:
            whole = content_dir(self.segment.write(Path(directory) / self.table))
            packed = ["index_map", "columns.psf"]
            skipped = packed if any((self.content / name).exists() for name in packed) else []
            absent = {
                self.content / file.relative_to(whole): file.read_bytes()
                for file in sorted(files_under(whole))
                if not (self.content / file.relative_to(whole)).exists()
                and file.name not in skipped
                and file.suffix != ".mapping"
                and (file.parent == whole or not self._is_in_doubt(file.parent))
                and not self._is_in_doubt(file)
            }
        path = rng.choice([self.metadata, *absent])
        content = absent.get(path) or self.metadata.read_bytes()
        length = rng.randrange(len(content))
        if path == self.metadata:
            # Just after a restart, or within the last key, a cut looks like Pinot's own edit.
            self._let_time_pass()
            length = min(length, len(content) - 128)
        if rng.random() < 0.5:
            length = content.rfind(b"\n", 0, length) + 1
        self.history.append(f"download {length} bytes of {path.name}")
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(content[:length])

        def clean_up():
            self.clean_up = None
            self.history.append("clean up")
            if path == self.metadata:
                path.write_bytes(content)
            else:
                self.evict(path)

        self.clean_up = clean_up

    def _is_in_doubt(self, file):
        return any(index_path(self.path, *key).name == file.name for key in self.unseen_evictions)

    def lose_map(self):
        self.evict(self.content / "index_map")

    def lose_everything(self):
        self.history.append("lose everything")
        self.unseen_drops |= self.doubtful_drops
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
        self._note_load()
        self.unseen_evictions.clear()
        if self.keys != "stale":
            self.unseen_drops.clear()

    # What Pinot does to the segment.

    def _note_load(self, in_place=False):
        """Call it before the load changes anything."""
        if not self.is_provably_partial:
            self.unseen_evictions |= self.doubtful_evictions
        self.doubtful_evictions, self.was_loaded_in_place = set(), in_place
        if not in_place:
            self.doubtful_drops = {}

    def stamp(self):
        self.history.append("stamp")
        # A daemon may have a file open just now, and the stamp is then refused.
        if segstat("stamp", self.path, status=None).returncode == 0:
            self.keys = "stamped"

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
        self._note_load()
        with reloading(self.path):
            add_index(self.path, column, index, length)
            self._keep_key(column, index)

    def drop(self, column, index, by="reload"):
        """`by` is "reload", or one of the loads in place: "restart" or "reset"."""
        self.history.append(f"drop {column}.{index} by {by}")
        key, path = (column, index), index_path(self.path, column, index)
        sizes = self.segment.sizes()
        looks_whole = all(map(self.is_local, sizes)) and self.keys in (None, "stamped")
        looks_whole &= not self.is_provably_partial and not self.unseen_drops
        looks_whole &= not (by == "reset" and self.tier != "default")
        self._note_load(in_place=by != "reload")
        if not (self.keys == "kept" or key in self.entries or looks_whole):
            self.unseen_drops[key] = sizes[key]
        elif by == "reset" and key not in self.entries:
            self.doubtful_drops[key] = sizes[key]
        self.unseen_evictions.discard(key)
        del self._column(column).indexes[index]
        with self._loading(by):
            if key in self.entries or (path and path.exists()):
                drop_index(self.path, column, index)
            elif index == "text_index":
                remove(mapping_path(self.path, column))
            self._keep_key(column, index)

    def _loading(self, by):
        if by == "reload":
            return reloading(self.path)
        return loading_in_place(self.server.data / self.table, self.name, restart=by == "restart")

    def load(self, by):
        """A load that has nothing to change."""
        self.history.append(by)
        self._note_load(in_place=by != "reload")
        with self._loading(by):
            pass

    def move(self, tier):
        """A reload that ends on another tier, in a directory of that name."""
        self.history.append(f"move to {tier}")
        self._note_load()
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
        segment.size_keys, segment.stamped = self.keys is not None, self.keys == "stamped"
        self._note_load()
        self.segment, self.unseen_drops, self.unseen_evictions = segment, {}, set()
        shutil.rmtree(self.path)
        segment.write(self.path.parent)

    # The right answers.

    def assert_true(self, stats, with_values=True):
        """A parsed stats.json has the model's sizes, and counts each byte once."""
        truth = self.segment.sizes()
        shown = index_sizes(stats)
        lingering = {key: size for key, size in self.unseen_drops.items() if key in shown}
        hidden = self.unseen_evictions | (
            set() if self.is_provably_partial else self.doubtful_evictions
        )
        expected = {key: size for key, size in truth.items() if key in shown or key not in hidden}
        assert shown == expected | lingering, str(self)
        assert (stats["tier"], stats["crc"]) == (self.tier, str(self.segment.crc)), self

        measured = {
            (row["column"], row["index"])
            for row in stats["indexes"]
            if row["provenance"] == "measured"
        }
        assert measured == set(filter(self.is_local, truth)), self
        bookkeeping = sum(length_of(self.content / name) for name in BOOKKEEPING)
        bookkeeping += sum(map(length_of, self.content.glob("*.mapping")))
        if self.clean_up is None:
            assert stats["diskSizeInBytes"] == length_of(self.content), self
            whole_size = stats["diskSizeInBytes"] + stats["remoteSizeInBytes"]
            assert whole_size == sum(shown.values()) + bookkeeping, self
        else:
            assert "damaged" not in problem_kinds(stats), self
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
