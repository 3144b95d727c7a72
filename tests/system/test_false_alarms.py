"""Segments that look damaged and are not."""

import re
import shutil

import pytest

from harness.disk import length_of
from harness.mounting import TABLE
from harness.programs import cat_json, inventory, run, segstat
from harness.replica import Replica, problem_kinds, provenances
from harness.segments import Column, Segment, content_dir, index_path, index_sizes, set_property


def values(stats):
    fields = ("codec", "rawIngestSizeInBytes", "onDiskSizeInBytes")
    return {row["column"]: [row[field] for field in fields] for row in stats["columns"]}


def state_the_other_encoding(segment_dir):
    """What is left when a release before 1.6 re-encodes each column of a segment that 1.6 built."""
    path = content_dir(segment_dir) / "metadata.properties"
    text = re.sub(r"(?m)^.*\.forwardIndex(Encoding|\.).*\n", "", path.read_text())
    for column, has_dictionary in re.findall(r"(?m)^(.*)\.hasDictionary = (\w+)$", text):
        stale = ["forwardIndexEncoding = DICTIONARY", "forwardIndex.dictionaryEncoded{} = 1"]
        if has_dictionary == "true":
            stale = ["forwardIndexEncoding = RAW", "forwardIndex.raw{} = 1"]
            stale.append("forwardIndex.rawChunkCompressionType = GZIP")
        text += "".join(f"{column}.{key.format('UncompressedValueSizeInBytes')}\n" for key in stale)
    path.write_text(text)


@pytest.mark.parametrize("table", ["events_OFFLINE", "events_v1_OFFLINE"])
def test_a_stale_encoding_key_is_overruled(table, server, tmp_path):
    source = [f"--state={tmp_path}/state", *server.source]
    paths = [p for p in server.root.glob(f"*/{table}/events*") if p.is_dir()]
    for path in paths:
        metadata = content_dir(path) / "metadata.properties"
        metadata.write_text(re.sub(r"(?m)^.*\.forwardIndex\..*\n", "", metadata.read_text()))
    before = inventory("--no-state", *server.source)
    for path in paths:
        state_the_other_encoding(path)

    for evicted in ("nothing", "columns.psf", "index_map"):
        for path in paths:
            (content_dir(path) / evicted).unlink(missing_ok=True)
        after = inventory(*source)
        for path in paths:
            assert values(after[path.name]) == values(before[path.name])
            assert problem_kinds(after[path.name]) <= (
                {"partialCopy"} if evicted != "nothing" else set()
            )


def test_a_raw_index_may_have_a_dictionary_beside_it(empty_server):
    raw = Column("c", [f"v{i % 3}" for i in range(40)], raw=True, indexes={"dictionary": 6})
    raw.keys = {"hasDictionary": "true", "forwardIndexEncoding": "RAW"}
    segment = Segment("s", [raw])
    segment.write(empty_server.data / TABLE)
    stats = inventory(*empty_server.source)["s"]
    forward = segment.sizes()["c", "forward_index"]
    assert (values(stats), stats["problems"]) == ({"c": ["PASS_THROUGH", 80, forward]}, [])


@pytest.mark.parametrize("length", [40_000, 4500, 100], ids=["large", "no whole block", "small"])
@pytest.mark.parametrize("seen_by", ["command", "daemon"])
def test_an_index_that_was_punched_out_is_remote(seen_by, length, empty_server, mount):
    punched = ("b", "bloom_filter")
    columns = [Column(name, [3, 1, 2], indexes={"bloom_filter": length}) for name in "abc"]
    replica = Replica(empty_server, TABLE, Segment("s", columns))
    packed, size = replica.content / "columns.psf", replica.segment.sizes()[punched]
    daemon = mount(*empty_server.source).wait_idle() if seen_by == "daemon" else None
    (offset,) = re.findall(
        r"b.bloom_filter.startOffset = (\d+)", (replica.content / "index_map").read_text()
    )
    if run("fallocate", "-p", "-o", offset, "-l", str(size), packed, status=None).returncode != 0:
        pytest.skip("this filesystem cannot punch holes")

    def assert_remote():
        stats = daemon.stats(TABLE, "s") if daemon else inventory(*empty_server.source)["s"]
        assert index_sizes(stats) == replica.segment.sizes()
        assert [key for key, how in provenances(stats).items() if how != "measured"] == [punched]
        assert (stats["remoteSizeInBytes"], problem_kinds(stats)) == (size, {"partialCopy"})
        assert stats["diskSizeInBytes"] + size == length_of(replica.path)

    if daemon is None:
        return assert_remote()
    daemon.wait_for(assert_remote)
    (replica.content / "validdocids.bitmap.snapshot").write_bytes(b"read it again")
    daemon.wait_for(assert_remote)


@pytest.mark.parametrize("past_the_end", [0, 4096])
@pytest.mark.parametrize("punched", [("a", "forward_index"), ("a", "bloom_filter")])
def test_a_file_that_was_punched_out_is_remote(punched, past_the_end, empty_server):
    column = Column("a", [f"v{i % 999}" for i in range(9000)], indexes={"bloom_filter": 9000})
    replica = Replica(empty_server, TABLE, Segment("s", [column], "v1"))
    path, size = index_path(replica.path, *punched), replica.segment.sizes()[punched]
    if run("fallocate", "-p", "-l", str(size + past_the_end), path, status=None).returncode != 0:
        pytest.skip("this filesystem cannot punch holes")
    stats = inventory(*empty_server.source)["s"]
    assert index_sizes(stats) == replica.segment.sizes()
    assert (stats["remoteSizeInBytes"], problem_kinds(stats)) == (size, {"partialCopy"})
    assert stats["diskSizeInBytes"] + size == length_of(replica.path)
    values = None if punched[1] == "forward_index" else column.value_bytes
    assert stats["rawIngestSizeInBytes"] == values


def test_an_index_whose_own_zeros_became_a_hole_is_local(empty_server):
    column = Column("a", [3, 1, 2], indexes={"bloom_filter": 40_000})
    replica = Replica(empty_server, TABLE, Segment("s", [column]))
    run("fallocate", "--dig-holes", replica.content / "columns.psf", status=None)
    stats = inventory(*empty_server.source)["s"]
    replica.assert_true(stats)
    assert stats["problems"] == []


@pytest.mark.parametrize("known_by", ["its width", "a key"])
def test_a_column_in_an_unknown_format_lacks_only_its_codec(known_by, empty_server, tmp_path):
    rows = list(range(50)) if known_by == "its width" else [f"/page/{i}" for i in range(50)]
    new, plain = Column("new", rows, raw=True), Column("plain", list(range(50)))
    path = Segment("s", [new, plain], "v1").write(empty_server.data / TABLE)
    if known_by == "a key":
        key = "column.new.forwardIndex.rawUncompressedValueSizeInBytes"
        set_property(path / "metadata.properties", key, new.value_bytes)
    shutil.copytree(path, path.with_name("old"))
    with open(path / "new.sv.raw.fwd", "r+b") as file:
        file.write(b"\0\0\0\x63")

    segstat_inventory = tmp_path / "inventory.jsonl"
    segstat_inventory.write_text(segstat("inventory", *empty_server.source).stdout)
    for source in (empty_server.data, segstat_inventory):
        stats = cat_json(f"{TABLE}/segments/s/stats.json", source)
        assert values(stats)["new"][:2] == [None, new.value_bytes]
        assert (stats["rawIngestSizeInBytes"], stats["problems"]) == (new.value_bytes + 200, [])
        table = cat_json(f"{TABLE}/columnCompressionStats.json", source)
        row = table["columnCompressionStats"][0]
        assert (row["codec"], row["rawIngestSizeInBytes"]) == (None, 2 * new.value_bytes)
        assert not table["isPartialCoverage"]
    segstat("export", "--to", tmp_path / "out", *empty_server.source)
    segstat("report", "--table", TABLE, *empty_server.source)
