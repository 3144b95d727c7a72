"""The tree of real clusters, against what Pinot said of the same bytes."""

import collections
import functools
import re
import shutil

import pytest

from harness.programs import cat_json, read_json, run
from harness.segments import index_sizes
from harness.servers import Cluster
from harness.sources import export
from harness.trees import all_stats, parse_tsv, table_dirs

RECORDED = "--compression=recorded"
OUR_ADDITIONS = ("servers", "indexSizeBreakdown", "storageBreakdown")
COLUMN_MAPS = ("columnLengthMap", "columnCardinalityMap", "maxNumMultiValuesMap")
VIRTUAL_COLUMN = re.compile(r"\$[A-Za-z]+")
COMPRESSION_KEY = re.compile(rb"(?m)^.*\.forwardIndex\.(raw|dictionaryEncoded)\w+ = .*\n")

WITH_KEYS = ["sample", "pinot-1.6"]
every_release = pytest.mark.parametrize("release", [*WITH_KEYS, "pinot-1.5", "pinot-0.11"])
releases_with_keys = pytest.mark.parametrize("release", WITH_KEYS)
every_server = pytest.mark.parametrize("number", range(3))


@pytest.fixture
def real(release, sample, shared):
    """The Cluster of `release`, to read only."""
    return sample if release == "sample" else Cluster(shared(release))


@pytest.fixture(scope="module")
def exported(tmp_path_factory):
    """Like export(), but each tree is made once, to read only."""
    return functools.cache(lambda *arguments: export(tmp_path_factory.mktemp("tree"), *arguments))


def comparable(value):
    """Leaves out what Pinot's answers and ours differ in by design, at any depth."""
    if isinstance(value, list):
        return [comparable(item) for item in value]
    if not isinstance(value, dict):
        return value
    return {
        re.sub(r".*/server-(\d)/index/?$", r"Server_\1", key): (
            sorted(item) if key == "observedIndexes" else comparable(item)
        )
        for key, item in value.items()
        if key not in OUR_ADDITIONS
        and not VIRTUAL_COLUMN.fullmatch(key)
        and not (key == "columnCompressionStats" and isinstance(item, dict))
    }


def without(value, pattern):
    if not isinstance(value, dict):
        return value
    return {k: without(v, pattern) for k, v in value.items() if not re.search(pattern, k)}


def drop_consuming_segments(half):
    consuming = [name for name, s in half["segments"].items() if s["reportedSizeInBytes"] == -1]
    for name in consuming:
        del half["segments"][name]
    half["missingSegments"] -= len(consuming)
    if stats := half.get("compressionStats"):
        stats["totalSegments"] -= len(consuming)
        stats["partialCoverage"] = stats["segmentsWithCompleteStats"] < stats["totalSegments"]


def values_of(tables):
    """Each column's value size and codec, by (table, segment, column)."""
    return {
        (*segment, column["column"]): (column["rawIngestSizeInBytes"], column["codec"])
        for segment, stats in all_stats(tables).items()
        for column in stats["columns"]
        if column["rawIngestSizeInBytes"] is not None
    }


def pinots_values(answers):
    """As values_of(), from one server's answers."""
    return {
        (path.parent.name, segment["segmentName"], name): (
            column["uncompressedValueSizeInBytes"],
            column["encodingBreakdown"][0].get("chunkCompressionType", "DICT_ENCODED"),
        )
        for path in answers.glob("*/size.json")
        for segment in read_json(path)["segments"]
        for name, column in segment.get("columnCompressionStats", {}).items()
    }


@every_release
@every_server
def test_each_segment_is_as_its_server_says(real, release, number, exported):
    server = real.servers[number]
    ours = all_stats(exported(*server.source))
    for answers in (real.answers / server.name).iterdir():
        tiers = read_json(answers / "tiers.json")["segmentTiers"]
        for segment in read_json(answers / "size.json")["segments"]:
            name = segment["segmentName"]
            stats = ours.pop((answers.name, name))
            assert stats["diskSizeInBytes"] == segment["diskSizeInBytes"]
            assert stats["tier"] == (tiers[name] or "default")
            assert stats["problems"] == []
            assert (stats["partialCopy"], stats["remoteSizeInBytes"]) == (False, 0)

            pinot = read_json(answers / "segments" / f"{name}.json")
            assert (stats["crc"], stats["version"]) == (str(pinot["crc"]), pinot["segmentVersion"])
            for field in ("totalDocs", "creationTimeMillis", "startTimeMillis", "endTimeMillis"):
                assert stats[field] == pinot[field], (name, field)
            if release != "pinot-0.11":
                packed = [row for row in stats["indexes"] if row.get("packed", True)]
                assert index_sizes({"indexes": packed}) == {
                    (column["columnName"], index): size
                    for column in pinot["columns"]
                    for index, size in column["indexSizeMap"].items()
                }
    assert ours == {}


@every_release
def test_size_json_is_the_controllers(real, release):
    newer = {"pinot-1.5": "ompressionStats", "pinot-0.11": "ompressionStats|PerReplica"}
    paths = list(real.answers.glob("controller/*/size.json"))
    assert paths
    for path in paths:
        pinot = comparable(read_json(path))
        if pinot["realtimeSegments"]:
            drop_consuming_segments(pinot["realtimeSegments"])
        ours = comparable(cat_json(f"{path.parent.name}/size.json", RECORDED, *real.sources))
        assert (without(ours, newer[release]) if release in newer else ours) == pinot


@pytest.mark.parametrize("release", [*WITH_KEYS, "pinot-1.5"])
def test_metadata_json_is_the_controllers(real, release):
    answers = {path.parent.name: read_json(path) for path in real.answers.glob("con*/*/meta*")}
    failed = {table for table, answer in answers.items() if answer["numSegments"] == 0}
    assert failed == ({"events", "events_v1"} if release == "pinot-1.5" else set())
    for table in answers.keys() - failed:
        ours = comparable(cat_json(f"{table}/metadata.json", RECORDED, *real.sources))
        pinot = comparable(answers[table])
        assert (ours if release in WITH_KEYS else without(ours, "ompressionStats")) == pinot


@releases_with_keys
@every_server
def test_column_maps_average_what_a_server_sums(real, number, exported):
    server = real.servers[number]
    for table in table_dirs(exported(*server.source)):
        ours = read_json(table / "metadata.json")
        pinot = comparable(read_json(real.answers / server.name / table.name / "metadata.json"))
        assert (ours["diskSizeInBytes"], ours["numRows"]) == (
            pinot["diskSizeInBytes"],
            pinot["numRows"],
        )
        for name in COLUMN_MAPS:
            assert ours[name] == {k: v / ours["numSegments"] for k, v in pinot[name].items()}


@pytest.mark.parametrize("release", [*WITH_KEYS, "pinot-1.5"])
@pytest.mark.parametrize("table", ["events_OFFLINE", "events_v1_OFFLINE"])
def test_every_index_type_is_listed(real, table, exported):
    breakdown = read_json(exported(*real.sources) / table / "indexSizeBreakdown.json")
    expected = {"dictionary", "forward_index", "inverted_index", "range_index", "bloom_filter"}
    expected |= {"nullvalue_vector", "json_index", "h3_index", "fst_index", "ifst_index"}
    expected |= {"text_index", "vector_index"}
    expected |= {"star_tree"} if table == "events_OFFLINE" else set()
    assert breakdown["indexSizeBreakdown"].keys() == expected
    assert min(sizes_in(breakdown).values()) > 0


def test_indexes_in_their_own_files_have_those_files_sizes(sample, exported):
    def length(path):
        return sum(file.stat().st_size for file in [path, *path.rglob("*")] if file.is_file())

    server = sample.servers[0]
    stats = all_stats(exported(*server.source))
    v3 = server.data / "events_OFFLINE/events_3/v3"
    sizes = index_sizes(stats["events_OFFLINE", "events_3"])
    assert sizes[None, "star_tree"] == length(v3 / "star_tree_index")
    assert sizes[None, "text_index"] == length(v3 / "multi_col_text_idx.lucene.v912.index")
    assert sizes["message", "text_index"] == length(v3 / "message.lucene.v912.index")
    assert sizes["embedding", "vector_index"] == length(v3 / "embedding.vector.v912.hnsw.index")

    v1 = server.data / "events_v1_OFFLINE/events_v1_1"
    files = [p for p in v1.iterdir() if p.suffix not in (".mapping", ".meta", ".properties")]
    sizes = index_sizes(stats["events_v1_OFFLINE", "events_v1_1"])
    assert sorted((column, size) for (column, _), size in sizes.items()) == sorted(
        (file.name.partition(".")[0], length(file)) for file in files
    )


def sizes_in(holder):
    return {k: v["sizePerReplicaInBytes"] for k, v in holder["indexSizeBreakdown"].items()}


def add_up(pairs):
    sums = collections.Counter()
    for key, size in pairs:
        sums[key] += int(size)
    return dict(sums)


def assert_table_balances(table):
    """Returns the table's size."""
    breakdown = read_json(table / "indexSizeBreakdown.json")
    tiers = read_json(table / "storageBreakdown.json")["storageBreakdown"]["tiers"]
    size = sum(tier["sizePerReplicaInBytes"] for tier in tiers.values())
    by_type = sizes_in(breakdown)
    assert sum(by_type.values()) + breakdown["nonIndexSizePerReplicaInBytes"] == size
    assert add_up(pair for tier in tiers.values() for pair in sizes_in(tier).items()) == by_type
    pinot = read_json(table / "size.json")
    assert pinot["reportedSizePerReplicaInBytes"] == size
    assert pinot["reportedSizeInBytes"] == sum(t["allReplicasSizeInBytes"] for t in tiers.values())

    segments = [read_json(path) for path in table.glob("segments/*/indexSizeBreakdown.json")]
    assert add_up(pair for segment in segments for pair in sizes_in(segment).items()) == by_type
    non_index = sum(segment["nonIndexSizePerReplicaInBytes"] for segment in segments)
    assert non_index == breakdown["nonIndexSizePerReplicaInBytes"]
    assert len(segments) == breakdown["totalSegments"] == breakdown["segmentsWithStats"]
    assert len(segments) == sum(tier["count"] for tier in tiers.values())

    rows = parse_tsv((table / "segments.tsv").read_text())
    assert add_up((row["tier"], row["disk_bytes"]) for row in rows) == {
        name: tier["sizePerReplicaInBytes"] for name, tier in tiers.items()
    }
    rows = parse_tsv((table / "indexes.tsv").read_text())
    assert add_up((row["index"], row["bytes"]) for row in rows) == by_type
    by_column = read_json(table / "columnIndexSizes.json")["columnIndexSizes"]
    assert add_up(((r["column"], r["index"]), r["bytes"]) for r in rows if r["column"]) == {
        (column, index): size for column in by_column for index, size in by_column[column].items()
    }

    whole = read_json(table / "compressionStats.json")["compressionStats"]
    columns = read_json(table / "columnCompressionStats.json")["columnCompressionStats"]
    for figure, cell in (("rawIngest", "raw_ingest_bytes"), ("onDisk", "on_disk_bytes")):
        expected = whole[f"{figure}SizePerReplicaInBytes"]
        assert sum(column[f"{figure}SizeInBytes"] for column in columns) == expected
        for name in ("columns.tsv", "segments.tsv"):
            assert sum(int(row[cell]) for row in parse_tsv((table / name).read_text())) == expected
    return size


@every_release
@pytest.mark.parametrize("number", [0, 1, 2, None])
def test_the_sums_balance(real, number, exported):
    tables = exported(*(real.sources if number is None else real.servers[number].source))
    sizes = {table.name: assert_table_balances(table) for table in table_dirs(tables)}
    summary = read_json(tables / "summary.json")
    assert {row["tableName"]: row["sizePerReplicaInBytes"] for row in summary["tables"]} == sizes
    tiers = summary["storageBreakdown"]["tiers"].values()
    assert (
        sum(sizes.values())
        == summary["sizePerReplicaInBytes"]
        == sum(tier["sizePerReplicaInBytes"] for tier in tiers)
        == sum(sizes_in(summary).values()) + summary["nonIndexSizePerReplicaInBytes"]
    )


@every_release
def test_every_json_file_is_strict_json(real, exported):
    paths = list(exported(*real.sources).rglob("*.json"))
    assert all(isinstance(read_json(path), dict) for path in paths)
    assert run("jq", "-r", "type", *paths).stdout.split() == ["object"] * len(paths)


@releases_with_keys
@every_server
def test_recorded_figures_are_a_servers_own(real, number, exported):
    server = real.servers[number]
    tables = exported(RECORDED, *server.source)
    assert values_of(tables) == pinots_values(real.answers / server.name)
    ours = all_stats(tables)
    for path in (real.answers / server.name).glob("*/size.json"):
        for segment in read_json(path)["segments"]:
            stats = ours[path.parent.name, segment["segmentName"]]
            assert (stats["rawIngestSizeInBytes"], stats["onDiskSizeInBytes"]) == (
                segment.get("compressionStatsUncompressedValueSizeInBytes"),
                segment.get("compressionStatsForwardIndexAndDictionaryStorageSizeInBytes"),
            )


def renamed(pinot):
    """A column or an encoding of Pinot's, under the tree's names."""
    return {
        "rawIngestSizeInBytes": pinot["uncompressedValueSizeInBytes"],
        "onDiskSizeInBytes": pinot["forwardIndexAndDictionaryStorageSizeInBytes"],
    }


def expected_column(pinot):
    codecs = {
        e.get("chunkCompressionType", "DICT_ENCODED"): {"segments": e["numSegments"], **renamed(e)}
        for e in pinot["encodingBreakdown"]
    }
    ratio = pytest.approx(pinot["compressionRatio"], abs=0.00501)
    column = {"column": pinot["column"], **renamed(pinot), "compressionRatio": ratio}
    if len(codecs) > 1:
        return {**column, "codec": "MIXED", "codecBreakdown": codecs}
    return {**column, "codec": next(iter(codecs))}


@releases_with_keys
def test_recorded_figures_are_the_controllers(real, exported):
    mixed = set()
    for table in table_dirs(exported(RECORDED, *real.sources)):
        raw_name, _, kind = table.name.rpartition("_")
        answer = read_json(real.answers / "controller" / raw_name / "size.json")
        half = answer[f"{kind.lower()}Segments"]
        drop_consuming_segments(half)
        pinot = half["compressionStats"]
        assert read_json(table / "compressionStats.json")["compressionStats"] == {
            "rawIngestSizePerReplicaInBytes": pinot["uncompressedValueSizePerReplicaInBytes"],
            "onDiskSizePerReplicaInBytes": pinot[
                "forwardIndexAndDictionaryStorageSizePerReplicaInBytes"
            ],
            "compressionRatio": pytest.approx(pinot["compressionRatio"], abs=0.00501),
            "segmentsWithStats": pinot["segmentsWithCompleteStats"],
            "totalSegments": pinot["totalSegments"],
            "isPartialCoverage": pinot["partialCoverage"],
        }

        columns = read_json(table / "columnCompressionStats.json")["columnCompressionStats"]
        for ours, theirs in zip(columns, half["columnCompressionStats"], strict=True):
            assert set(ours.pop("indexes")) >= {"forward_index", *theirs.get("observedIndexes", [])}
            assert ours == expected_column(theirs)
        mixed |= {(table.name, c["column"]) for c in columns if c["codec"] == "MIXED"}
    assert ("events_OFFLINE", "url") in mixed


@releases_with_keys
@every_server
def test_measured_values_equal_the_stripped_keys(real, number, tmp_path):
    server = real.servers[number].copy_to(tmp_path / "server")
    for path in server.root.rglob("metadata.properties"):
        path.write_bytes(COMPRESSION_KEY.sub(b"", path.read_bytes()))
    assert values_of(export(tmp_path / "recorded", RECORDED, *server.source)) == {}

    ours = values_of(export(tmp_path / "full", *server.source))
    keys = pinots_values(real.answers / server.name)
    assert keys
    assert {key: ours.get(key) for key in keys} == keys


@every_release
def test_every_segment_has_compression_figures(real, exported):
    for table in table_dirs(exported(*real.sources)):
        stats = read_json(table / "compressionStats.json")["compressionStats"]
        assert stats["segmentsWithStats"] == stats["totalSegments"] > 0, table.name
        assert stats["isPartialCoverage"] is False


def test_release_1_5_has_the_value_sizes_that_1_6_recorded(shared, exported):
    ours = values_of(exported(*Cluster(shared("pinot-1.5")).sources))
    keys = {}
    for answers in shared("pinot-1.6").glob("answers/server-?"):
        keys |= {k: v for k, v in pinots_values(answers).items() if k[0].endswith("_OFFLINE")}
    assert len(keys) > 2000
    assert {key: ours.get(key) for key in keys} == keys


def read_old_segment(archive, server):
    table = server.data / "old_OFFLINE"
    table.mkdir()
    run("tar", "--no-same-owner", "-xf", archive, "-C", table)
    (segment,) = table.iterdir()
    stats = cat_json(f"old/segments/{segment.name}/stats.json", *server.source)
    files = [path for path in segment.rglob("*") if path.is_file()]
    assert stats["diskSizeInBytes"] == sum(path.stat().st_size for path in files)
    assert stats["problems"] == []
    return stats


@pytest.mark.parametrize("padding", ["Null", "Old", "Percent"])
def test_segments_of_2016(padding, shared, empty_server):
    stats = read_old_segment(shared("upstream") / f"padding{padding}.tar.gz", empty_server)
    assert (stats["version"], stats["totalDocs"]) == ("v1", 5)
    assert {
        column["column"]: (column["rawIngestSizeInBytes"], column["onDiskSizeInBytes"])
        for column in stats["columns"]
    } == {"age": (20, 22), "name": (37, 19), "outgoingName1": (40, 42), "percent": (20, 22)}


@pytest.mark.parametrize(("infix", "marker"), [("", 0), ("_v3", 8)])
def test_inverted_index_on_a_raw_column(infix, marker, shared, empty_server):
    archive = shared("upstream") / f"legacyRawInverted{infix}_OFFLINE_0.tar.gz"
    stats = read_old_segment(archive, empty_server)
    assert index_sizes(stats) == {
        ("category", "forward_index"): 2569 + marker,
        ("category", "inverted_index"): 1383 + marker,
    }
    assert (stats["rawIngestSizeInBytes"], stats["onDiskSizeInBytes"]) == (2900, 2569 + marker)


def test_star_tree_segment_that_lacks_its_columns_psf(shared, empty_server):
    source = shared("upstream") / "startree-segment"
    shutil.copytree(source, empty_server.data / "old_OFFLINE/s/v3")
    stats = cat_json("old/segments/s/stats.json", *empty_server.source)
    entries = re.findall(r"(?m)^(.*)\.(\w+)\.size = (\d+)$", (source / "index_map").read_text())
    packed = {(column, index): int(size) for column, index, size in entries}
    assert index_sizes(stats) == {**packed, (None, "star_tree"): 37111}
    assert (stats["partialCopy"], stats["remoteSizeInBytes"]) == (True, sum(packed.values()))
    assert stats["startTimeMillis"] == 16085 * 86_400_000
