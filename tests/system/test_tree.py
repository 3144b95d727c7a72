"""What the files of the tree hold: names, modes, replicas and damage."""

import os
import random
import re

import pytest

from harness.programs import CHECKOUT, cat_json, parse_json, read_json, run, segstat
from harness.segments import Column, Segment, index_sizes
from harness.servers import Server
from harness.sources import export
from harness.trees import all_stats, parse_tsv, table_dirs

COMPRESSION_FILES = {"compressionStats.json", "columnCompressionStats.json", "columns.tsv"}


def cat_tsv(path, *arguments):
    return parse_tsv(segstat("cat", path, *arguments).stdout)


def contents(tables):
    files = (path for path in tables.rglob("*") if path.is_file())
    return {str(path.relative_to(tables)): path.read_bytes() for path in files}


def test_readme_names_every_file(sample, tmp_path):
    tables = export(tmp_path, *sample.servers[0].source)
    readme = (tables / "README").read_text()
    names = {path.name for path in tables.rglob("[!.]*") if path.is_file()}
    assert names <= set(readme.split())
    assert max(map(len, readme.splitlines())) <= 80


def keys_of(value):
    if isinstance(value, dict):
        yield from value
        value = list(value.values())
    for item in value if isinstance(value, list) else []:
        yield from keys_of(item)


def test_manual_names_every_field(sample, tmp_path):
    manual = set(re.findall(r"\w+", (CHECKOUT / "doc/man/segstat.5.scd").read_text()))
    tables = export(tmp_path, *sample.sources)
    fields = set()
    for path in tables.rglob("*.tsv"):
        fields |= set(path.read_text().partition("\n")[0].split("\t"))
    for path in tables.rglob("*.json"):
        if path.name not in ("size.json", "metadata.json"):
            fields |= set(keys_of(read_json(path)))
    for stats in all_stats(tables).values():
        fields -= {stats["tier"], *(row["index"] for row in stats["indexes"])}
        fields -= {row[key] for row in stats["columns"] for key in ("column", "codec")}
    assert fields - manual == set()


def test_order_of_sources_changes_no_byte(sample, tmp_path):
    forward = export(tmp_path / "forward", *sample.sources)
    backward = export(tmp_path / "backward", *reversed(sample.sources))
    assert contents(forward) == contents(backward)


def test_minima_and_maxima_appear_nowhere(empty_server, tmp_path):
    keys = {"minValue": "secretLow", "maxValue": "secretHigh"}
    columns = [Column("a", ["x", "y"], keys=keys), Column("b", ["x", "y"], raw=True, keys=keys)]
    Segment("s", columns).write(empty_server.data / "t_OFFLINE")
    files = contents(export(tmp_path, *empty_server.source))
    assert "t_OFFLINE/metadata.json" in files
    assert [name for name, data in files.items() if b"secret" in data] == []


def test_table_with_no_segments(empty_server, tmp_path):
    (empty_server.data / "t_OFFLINE").mkdir()
    tables = export(tmp_path, "--server=a", *empty_server.source)
    summary = read_json(tables / "summary.json")
    assert (summary["formatVersion"], summary["servers"]) == (1, ["a"])
    assert [(t["tableName"], t["sizePerReplicaInBytes"]) for t in summary["tables"]] == [
        ("t_OFFLINE", 0)
    ]
    size = read_json(tables / "t_OFFLINE/size.json")
    assert size["reportedSizeInBytes"] == -1
    assert size["offlineSegments"]["reportedSizeInBytes"] == 0
    assert size["offlineSegments"]["compressionStats"]["compressionRatio"] == 0
    stats = read_json(tables / "t_OFFLINE/compressionStats.json")["compressionStats"]
    assert (stats["compressionRatio"], stats["isPartialCoverage"]) == (None, False)
    assert parse_tsv((tables / "t_OFFLINE/segments.tsv").read_text()) == []


def test_raw_name_adds_the_halves(sample):
    source = sample.servers[0].source

    def whole_and_halves(name, read=cat_json):
        return [read(f"clicks{end}/{name}", *source) for end in ("", "_OFFLINE", "_REALTIME")]

    def assert_adds_up(name, *keys):
        values = whole_and_halves(name)
        for key in keys:
            values = [value[key] for value in values]
        assert values[0] == values[1] + values[2] and min(values) > 0

    assert_adds_up("indexSizeBreakdown.json", "totalSegments")
    assert_adds_up("indexSizeBreakdown.json", "nonIndexSizePerReplicaInBytes")
    assert_adds_up("storageBreakdown.json", "storageBreakdown", "tiers", "default", "count")
    assert_adds_up("columnIndexSizes.json", "columnIndexSizes", "page", "dictionary")
    assert_adds_up("compressionStats.json", "compressionStats", "rawIngestSizePerReplicaInBytes")
    assert_adds_up("columnCompressionStats.json", "columnCompressionStats", 0, "onDiskSizeInBytes")
    assert_adds_up("size.json", "reportedSizeInBytes")

    whole, offline, realtime = whole_and_halves("size.json")
    assert whole["tableName"] == "clicks"
    assert whole["offlineSegments"] == offline["offlineSegments"]
    assert whole["realtimeSegments"] == realtime["realtimeSegments"]
    assert offline["realtimeSegments"] is realtime["offlineSegments"] is None

    whole, offline, _ = whole_and_halves("metadata.json")
    assert whole == offline
    assert cat_json("logs/metadata.json", *source)["tableName"] == "logs_REALTIME"

    for name, by in (
        ("indexes", "bytes"),
        ("columns", "on_disk_bytes"),
        ("segments", "disk_bytes"),
    ):
        whole, offline, realtime = whole_and_halves(f"{name}.tsv", cat_tsv)
        assert whole == sorted(offline + realtime, key=lambda row, by=by: -int(row[by]))
    for row in offline[0], realtime[0]:
        stats = cat_json(f"clicks/segments/{row['segment']}/stats.json", *source)
        assert stats["tableName"] == row["table"]


def test_full_mode_measures_what_recorded_mode_leaves_unknown(empty_server):
    keys = {"forwardIndex.dictionaryEncodedUncompressedValueSizeInBytes": 6}
    Segment("new", [Column("c", ["a", "bb", "ccc"], keys=keys)]).write(
        empty_server.data / "t_OFFLINE"
    )
    Segment("old", [Column("c", ["a", "bbbb"])]).write(empty_server.data / "t_OFFLINE")

    def read(mode):
        source = [f"--compression={mode}", *empty_server.source]
        table = cat_json("t/compressionStats.json", *source)["compressionStats"]
        columns = [
            cat_json(f"t/segments/{name}/stats.json", *source)["columns"][0]
            for name in ("new", "old")
        ]
        return (
            (table["rawIngestSizePerReplicaInBytes"], table["isPartialCoverage"]),
            [(column["rawIngestSizeInBytes"], column["provenance"]) for column in columns],
            [row["raw_ingest_bytes"] for row in cat_tsv("t/columns.tsv", *source)],
        )

    assert read("full") == ((11, False), [(6, "recorded"), (5, "measured")], ["11"])
    assert read("recorded") == ((6, True), [(6, "recorded"), (None, "unknown")], ["6", r"\N"])


def test_nothing_covered_is_null(empty_server):
    Segment("s").write(empty_server.data / "t_OFFLINE")
    stats = cat_json("t/compressionStats.json", "--compression=recorded", *empty_server.source)
    assert stats["compressionStats"] == {
        "rawIngestSizePerReplicaInBytes": None,
        "onDiskSizePerReplicaInBytes": None,
        "compressionRatio": None,
        "segmentsWithStats": 0,
        "totalSegments": 1,
        "isPartialCoverage": True,
    }


def test_off_mode_leaves_out_every_compression_file_and_field(sample, tmp_path):
    source = sample.servers[0].source
    full = contents(export(tmp_path / "full", *source))
    off = contents(export(tmp_path / "off", "--compression=off", *source))
    assert {os.path.basename(name) for name in full.keys() - off.keys()} == COMPRESSION_FILES
    assert parse_json(off.pop("summary.json"))["compression"] == "off"
    mention = re.compile(rb"(?i)compression|raw_?ingest|on_?disk|codec")
    for name, data in off.items():
        if name.endswith((".json", ".tsv")):
            assert not mention.search(data), name
        if name.endswith(("Breakdown.json", "indexes.tsv")):
            assert data == full[name]


def test_largest_replica_speaks_for_a_segment(tmp_path):
    small, large = Server(tmp_path / "a"), Server(tmp_path / "b")
    keys = {"forwardIndex.dictionaryEncodedUncompressedValueSizeInBytes": 8}
    Segment("s", [Column("c", [2, 1], keys=keys)]).write(small.data / "t_OFFLINE")
    segment = Segment("s", [Column("c", [2, 1], indexes={"bloom_filter": 900})])
    segment.write_on_tier(large, "t_OFFLINE", "cold")
    tables = export(tmp_path, "--compression=recorded", small.data, *large.source)

    stats = read_json(tables / "t_OFFLINE/segments/s/stats.json")
    (other,) = stats["otherReplicas"]
    assert (stats["server"], other["server"]) == (str(large.data), str(small.data))
    assert index_sizes(stats) == segment.sizes()
    tiers = read_json(tables / "t_OFFLINE/storageBreakdown.json")["storageBreakdown"]["tiers"]
    assert {
        name: (tier["count"], tier["sizePerReplicaInBytes"], tier["allReplicasSizeInBytes"])
        for name, tier in tiers.items()
    } == {
        "cold": (1, stats["diskSizeInBytes"], stats["diskSizeInBytes"]),
        "default": (0, 0, other["diskSizeInBytes"]),
    }

    (row,) = parse_tsv((tables / "t_OFFLINE/segments.tsv").read_text())
    assert (row["tier"], row["raw_ingest_bytes"]) == ("cold", "8")
    half = read_json(tables / "t_OFFLINE/size.json")["offlineSegments"]
    assert half["compressionStats"]["uncompressedValueSizePerReplicaInBytes"] == 8


def test_healthy_segment_reads_the_same_wherever_it_is(sample, server):
    path = "events/segments/events_0/stats.json"
    stats = cat_json(path, *server.source)
    assert stats == cat_json(path, *sample.servers[0].source)
    assert "otherReplicas" not in stats


# A name on disk, in JSON, and in TSV.
AWKWARD_NAMES = [
    (b"tab\tline\nback\\slash", "tab\tline\nback\\slash", r"tab\tline\nback\\slash"),
    (b'<q"\x1b[2J\x7f\xc2\x9b>', '<q"\x1b[2J\x7f\x9b>', r'<q"\x1B[2J\x7F\xC2\x9B>'),
    (b"bad\xff", r"bad\xFF", r"bad\\xFF"),
    (rb"bad\xFF", r"bad\x5CxFF", r"bad\\x5CxFF"),
    (b"=1+1", "=1+1", r"\=1+1"),
    (b"@timestamp", "@timestamp", "@timestamp"),
    (rb"\N", r"\N", r"\\N"),
]


def test_awkward_names_stay_text(empty_server, tmp_path):
    for on_disk, _, _ in AWKWARD_NAMES:
        path = Segment("s").write(empty_server.data / "t_OFFLINE")
        path.rename(path.with_name(os.fsdecode(on_disk)))
    tables = export(tmp_path, *empty_server.source)

    names = {os.fsencode(name): s["segmentName"] for (_, name), s in all_stats(tables).items()}
    assert names == {on_disk: text for on_disk, text, _ in AWKWARD_NAMES}
    size = read_json(tables / "t_OFFLINE/size.json")
    assert size["offlineSegments"]["segments"].keys() == set(names.values())
    rows = parse_tsv((tables / "t_OFFLINE/segments.tsv").read_text())
    assert {row["segment"] for row in rows} == {cell for _, _, cell in AWKWARD_NAMES}

    run("jq", "empty", *tables.rglob("*.json"))
    for path in [*tables.rglob("*.json"), *tables.rglob("*.tsv")]:
        assert not re.search("[\0-\b\v-\x1f\x7f-\x9f]", path.read_bytes().decode()), path


def test_awkward_column_names(sample, tmp_path):
    table = export(tmp_path, *sample.sources) / "odd_OFFLINE"
    names = read_json(sample.answers / "controller/odd/metadata.json")["columnIndexSizeMap"].keys()
    assert {'q"uote', "größe", "k=v", "a.b.size"} <= names
    assert read_json(table / "columnIndexSizes.json")["columnIndexSizes"].keys() == names
    assert {row["column"] for row in parse_tsv((table / "columns.tsv").read_text())} == names


def write_garbage(content):
    (content / "metadata.properties").write_bytes(random.Random(1).randbytes(5000))


def empty_metadata(content):
    (content / "metadata.properties").write_bytes(b"")


def point_past_the_end(content):
    path = content / "index_map"
    text = re.sub(r"(?m)^(ts\.dictionary\.startOffset = )\d+", r"\g<1>99999999", path.read_text())
    path.write_text(text)


@pytest.mark.parametrize("damage", [write_garbage, empty_metadata, point_past_the_end])
def test_damage_shows_and_costs_no_other_segment(damage, server, tmp_path):
    before = export(tmp_path / "before", *server.source)
    content = server.data / "events_OFFLINE/events_3/v3"
    damage(content)
    for path in [content.parent, *content.parent.rglob("*")]:
        os.utime(path, (1e9, 1e9))
    after = export(tmp_path / "after", *server.source)

    old, new = all_stats(before), all_stats(after)
    del old["events_OFFLINE", "events_3"]
    problems = new.pop(("events_OFFLINE", "events_3"))["problems"]
    assert new == old
    file = "index_map" if damage is point_past_the_end else "metadata.properties"
    assert any(p["kind"] == "damaged" and file in f"{p['path']} {p['detail']}" for p in problems)
    listed = read_json(after / "problems.json")["problems"]
    assert all(problem in listed for problem in problems)
    for table in table_dirs(before):
        if table.name != "events_OFFLINE":
            assert contents(after / table.name) == contents(table)


def test_unknown_row_count_is_not_zero(empty_server):
    empty_metadata(Segment("s").write(empty_server.data / "t_OFFLINE") / "v3")
    assert cat_json("t/metadata.json", *empty_server.source)["numRows"] == -1
    assert [row["rows"] for row in cat_tsv("t/segments.tsv", *empty_server.source)] == [r"\N"]
