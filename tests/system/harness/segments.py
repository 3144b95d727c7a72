"""Builds small valid segments, and changes them the way Pinot does.

segment = Segment("t_0", [Column("city", ["Oslo", "Rome"], indexes={"bloom_filter": 100})])
path = segment.write(server.data / "t_OFFLINE")
with reloading(path):
    add_index(path, "city", "inverted_index", 500)
"""

import contextlib
import re
import shutil
import struct
from dataclasses import dataclass, field

MARKER = bytes.fromhex("DEADBEEFDEAFBEAD")

_V1_SUFFIXES = {
    "dictionary": ".dict",
    "inverted_index": ".bitmap.inv",
    "range_index": ".bitmap.range",
    "nullvalue_vector": ".bitmap.nullvalue",
    "bloom_filter": ".bloom",
    "json_index": ".json.idx",
    "h3_index": ".h3.idx",
    "fst_index": ".lucene.v912.fst",
}
_DIRECTORY_SUFFIXES = {
    "text_index": ".lucene.v912.index",
    "vector_index": ".vector.v912.hnsw.index",
}
_SMALL_LUCENE_FILES = ["_0.cfe", "_0.si", "segments_1"]


def _escape_key(text):
    return re.sub(r"([ :=\\])", r"\\\1", text)


def _escape_value(text):
    return "".join(c if " " <= c <= "~" and c != "\\" else f"\\u{ord(c):04X}" for c in text)


def _properties(pairs):
    return "".join(f"{_escape_key(k)} = {_escape_value(str(v))}\n" for k, v in pairs).encode()


@dataclass
class Column:
    """A single-value INT or STRING column. `indexes` gives optional indexes their lengths.

    `keys` are further column.NAME.* metadata keys. A raw column is not compressed.
    """

    name: str
    values: list
    raw: bool = False
    indexes: dict = field(default_factory=dict)
    keys: dict = field(default_factory=dict)

    @property
    def value_bytes(self):
        """The right answer for rawIngestSizeInBytes."""
        return sum(len(self._encode(value)) for value in self.values)

    @property
    def forward_suffix(self):
        return ".sv.raw.fwd" if self.raw else ".sv.unsorted.fwd"

    @property
    def _is_string(self):
        return isinstance(self.values[0], str)

    @property
    def _distinct(self):
        return sorted(set(self.values))

    @property
    def _bits(self):
        return max(1, (len(self._distinct) - 1).bit_length())

    @property
    def _longest(self):
        return max(len(self._encode(value)) for value in self.values)

    def _encode(self, value):
        return value.encode() if self._is_string else struct.pack(">i", value)

    def _raw_forward_index(self):
        """Format 2, in one PASS_THROUGH chunk."""
        rows = [self._encode(value) for value in self.values]
        header = struct.pack(">8i", 2, 1, len(rows), self._longest, len(rows), 0, 28, 32)
        offsets, position = b"", 4 * len(rows)
        for row in rows if self._is_string else []:
            offsets += struct.pack(">i", position)
            position += len(row)
        return header + offsets + b"".join(rows)

    def _packed_ids(self):
        ids, width = {value: i for i, value in enumerate(self._distinct)}, self._bits
        bits = "".join(f"{ids[value]:0{width}b}" for value in self.values)
        bits += "0" * (-len(bits) % 8)
        return int(bits, 2).to_bytes(len(bits) // 8, "big")

    def contents(self):
        """The bytes of each index, by id."""
        optional = {index: bytes(length) for index, length in self.indexes.items()}
        if self.raw:
            return {"forward_index": self._raw_forward_index(), **optional}
        width = self._longest
        dictionary = b"".join(self._encode(v).ljust(width, b"\0") for v in self._distinct)
        return {"dictionary": dictionary, "forward_index": self._packed_ids(), **optional}

    def metadata(self):
        return {
            "columnType": "DIMENSION",
            "dataType": "STRING" if self._is_string else "INT",
            "cardinality": len(self._distinct),
            "totalDocs": len(self.values),
            "bitsPerElement": self._bits,
            "lengthOfEachEntry": self._longest if self._is_string and not self.raw else 0,
            "isSorted": "false",
            "hasDictionary": "false" if self.raw else "true",
            "isSingleValues": "true",
            "maxNumberOfMultiValues": 0,
            "totalNumberOfEntries": len(self.values),
            **self.keys,
        }


def default_columns(rows=100):
    return [
        Column("id", list(range(rows, 0, -1)), indexes={"bloom_filter": 120}),
        Column("city", ["x" * (1 + i % 7) for i in range(rows)], indexes={"inverted_index": 300}),
        Column("url", [f"/page/{i}" for i in range(rows)], raw=True, indexes={"text_index": 700}),
    ]


@dataclass
class Segment:
    """`star_tree` is that index's length. `size_keys` adds the indexSizeInBytes keys.

    `stamped` marks those keys as segstat's. `mappings` gives each text index its mapping file.
    """

    name: str
    columns: list = field(default_factory=default_columns)
    version: str = "v3"
    crc: int = 1
    created_millis: int = 1_700_000_000_000
    star_tree: int = 0
    size_keys: bool = False
    stamped: bool = False
    mappings: bool = False

    def sizes(self):
        """The right answer for each (column, index), to compare with index_sizes()."""
        sizes = {(None, "star_tree"): self.star_tree} if self.star_tree else {}
        for column in self.columns:
            for index, data in column.contents().items():
                is_packed = self.version == "v3" and index not in _DIRECTORY_SUFFIXES
                sizes[column.name, index] = len(data) + (len(MARKER) if is_packed else 0)
        return sizes

    def _metadata(self, table):
        yield "segment.padding.character", "\0"
        yield "segment.name", self.name
        yield "segment.table.name", table
        yield "segment.dimension.column.names", ",".join(column.name for column in self.columns)
        yield "segment.total.docs", len(self.columns[0].values)
        yield "segment.index.version", self.version
        for column in self.columns:
            for key, value in column.metadata().items():
                yield f"column.{column.name}.{key}", value
        if self.star_tree:
            yield "startree.v2.count", 1
        if self.stamped:
            yield "segstat.stamped", 1
        for (column, index), size in self.sizes().items() if self.size_keys else []:
            owner = "segment" if column is None else f"column.{column}"
            yield f"{owner}.indexSizeInBytes.{index}", size

    def write(self, table_dir):
        """Writes the segment in place, metadata last, and returns its directory."""
        path = table_dir / self.name
        content = path / "v3" if self.version == "v3" else path
        content.mkdir(parents=True)
        for column in self.columns:
            for index, data in column.contents().items():
                _write_index(content, column.name, index, data, column.forward_suffix)
            if self.mappings and "text_index" in column.indexes:
                mapping_path(path, column.name).write_bytes(bytes(4 * len(column.values)))
        if self.star_tree:
            (content / "star_tree_index").write_bytes(bytes(self.star_tree))
            entry = [("0.null.STAR_TREE.OFFSET", 0), ("0.null.STAR_TREE.SIZE", self.star_tree)]
            (content / "star_tree_index_map").write_bytes(_properties(entry))
        (content / "creation.meta").write_bytes(struct.pack(">qq", self.crc, self.created_millis))
        table = table_dir.name.rpartition("_")[0]
        (content / "metadata.properties").write_bytes(_properties(self._metadata(table)))
        return path

    def write_on_tier(self, server, table, tier):
        """Writes the segment under server.root/TIER, and its .tier file."""
        path = self.write(server.root / tier / table)
        pinot_path = f"{server.pinot_root}/{tier}/{table}/{self.name}"
        write_tier_file(server.data / table / f"{self.name}.tier", tier, pinot_path)
        return path


def index_sizes(stats):
    """The sizes in a parsed stats.json, by (column, index)."""
    return {(row["column"], row["index"]): row["sizeInBytes"] for row in stats["indexes"]}


def content_dir(segment_dir):
    return segment_dir / "v3" if (segment_dir / "v3").is_dir() else segment_dir


def write_tier_file(path, tier, segment_dir):
    fields = [text.encode() for text in (tier, str(segment_dir))]
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(struct.pack(">i", 1) + b"".join(struct.pack(">i", len(f)) + f for f in fields))


def _write_index(content, column, index, data, forward_suffix=None):
    if index in _DIRECTORY_SUFFIXES:
        directory = content / (column + _DIRECTORY_SUFFIXES[index])
        directory.mkdir()
        for name in _SMALL_LUCENE_FILES:
            (directory / name).write_bytes(data[:1])
        (directory / "_0.cfs").write_bytes(data[len(_SMALL_LUCENE_FILES) :])
    elif content.name == "v3":
        with open(content / "columns.psf", "ab") as psf, open(content / "index_map", "ab") as lines:
            key = f"{column}.{index}"
            size = len(MARKER + data)
            lines.write(_properties([(f"{key}.startOffset", psf.tell()), (f"{key}.size", size)]))
            psf.write(MARKER + data)
    else:
        suffix = forward_suffix if index == "forward_index" else _V1_SUFFIXES[index]
        (content / (column + suffix)).write_bytes(data)


def add_index(segment_dir, column, index, length):
    """Adds an optional index. As in Pinot, missing packed files are started afresh."""
    _write_index(content_dir(segment_dir), column, index, bytes(length))


def index_path(segment_dir, column, index):
    """Where an index has a file or directory of its own; None if it is packed."""
    content = content_dir(segment_dir)
    if column is None:
        return content / "star_tree_index"
    if index in _DIRECTORY_SUFFIXES:
        return content / (column + _DIRECTORY_SUFFIXES[index])
    if content.name == "v3":
        return None
    if index == "forward_index":
        raw = content / f"{column}.sv.raw.fwd"
        return raw if raw.exists() else content / f"{column}.sv.unsorted.fwd"
    return content / (column + _V1_SUFFIXES[index])


def mapping_path(segment_dir, column):
    return content_dir(segment_dir) / f"{column}.lucene.mapping"


def remove(path):
    """Removes a file or a directory, if it is there."""
    if path.is_dir():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)


def drop_index(segment_dir, column, index):
    """Removes an optional index, and compacts the packed files if it was in them."""
    if path := index_path(segment_dir, column, index):
        assert path.exists()
        if index == "text_index":
            remove(mapping_path(segment_dir, column))
        remove(path)
    else:
        _compact(content_dir(segment_dir), _escape_key(f"{column}.{index}"))


def set_property(path, key, value):
    """Replaces or adds a key of metadata.properties or index_map. None clears it."""
    prefix = f"{_escape_key(key)} = ".encode()
    lines = [line for line in path.read_bytes().splitlines(True) if not line.startswith(prefix)]
    path.write_bytes(b"".join(lines) + _properties([] if value is None else [(key, value)]))


def _compact(content, dropped_key):
    old = (content / "columns.psf").read_bytes()
    pattern = r"(?m)^(.*)\.startOffset = (\d+)\n\1\.size = (\d+)$"
    entries = re.findall(pattern, (content / "index_map").read_text())
    assert dropped_key in [key for key, _, _ in entries]
    packed, lines = b"", ""
    for key, start, size in entries:
        if key != dropped_key:
            lines += f"{key}.startOffset = {len(packed)}\n{key}.size = {size}\n"
            packed += old[int(start) : int(start) + int(size)]
    for name, data in (("columns.psf", packed), ("index_map", lines.encode())):
        (content / name).unlink()
        (content / name).write_bytes(data)


@contextlib.contextmanager
def reloading(segment_dir):
    """Pinot's reload: the body changes a fresh copy, while the backup is the one to believe."""
    backup = segment_dir.rename(f"{segment_dir}.segment.bak")
    shutil.copytree(backup, segment_dir)
    yield segment_dir
    shutil.rmtree(backup.rename(f"{segment_dir}.segment.tmp"))


@contextlib.contextmanager
def loading_in_place(table_dir, name, restart):
    """A server restart or a segment reset: the body changes the copy itself, with no backup."""
    tier_file = table_dir / f"{name}.tier"

    def rewrite_tier_file():
        if tier_file.exists():
            tier_file.write_bytes(tier_file.read_bytes())

    if restart:
        remove(table_dir / "tmp")
        (table_dir / "tmp").mkdir()
    rewrite_tier_file()
    yield
    rewrite_tier_file()
