"""segstat diff."""

import re
import shutil

import pytest

from harness.programs import cat_json, parse_json, segstat
from harness.segments import Segment, add_index, drop_index
from harness.sources import export, take_inventory


def diff(*arguments):
    return parse_json(segstat("diff", "--json", *arguments).stdout)


def changes(rows, *keys):
    return [(*(row[key] for key in keys), row["change"], row["deltaInBytes"]) for row in rows]


@pytest.fixture
def table(empty_server):
    for name in ["s0", "s1", "s2"]:
        Segment(name, version="v1").write(empty_server.data / "t_OFFLINE")
    return empty_server.data / "t_OFFLINE"


@pytest.fixture
def before(table, tmp_path):
    return take_inventory(tmp_path / "before", "--server=last-week", table.parent)


def test_names_and_kinds_of_sources_make_no_difference(sample, tmp_path):
    server = sample.servers[0]
    inventory = take_inventory(tmp_path / "a", "--server=a", *server.source)
    tables = export(tmp_path / "b", "--server=b", "--compression=off", *server.source)
    assert segstat("diff", inventory, *server.source).stdout == "No differences.\n"
    result = diff(inventory, tables)
    size = cat_json("summary.json", inventory)["sizePerReplicaInBytes"]
    assert result == {
        "oldServers": ["a"],
        "newServers": ["b"],
        "oldSizeInBytes": size,
        "newSizeInBytes": size,
        "deltaInBytes": 0,
        "knownDeltaInBytes": 0,
        "tiers": [],
        "tables": [],
    }


def test_another_replica_is_no_growth(before, tmp_path):
    twin = take_inventory(tmp_path / "twin", "--server=twin", before)
    assert diff(before, take_inventory(tmp_path / "both", before, twin))["tables"] == []


def test_indexes_that_came_and_went(table, before):
    add_index(table / "s0", "id", "range_index", 5000)
    drop_index(table / "s1", "city", "inverted_index")
    result = diff(before, table.parent)
    assert result["deltaInBytes"] == 4700
    assert changes(result["tiers"], "tier") == [("default", "grew", 4700)]
    (entry,) = result["tables"]
    assert changes(entry["indexes"], "column", "index") == [
        ("id", "range_index", "added", 5000),
        ("city", "inverted_index", "shrank", -300),
    ]
    assert changes(entry["segments"], "segmentName") == [
        ("s0", "grew", 5000),
        ("s1", "shrank", -300),
    ]
    assert diff(table.parent, before)["tables"][0]["indexes"][0]["change"] == "removed"

    text = segstat("diff", before, table.parent).stdout
    assert re.search(r"(?m)^added +\+4\.9 KiB +- +4\.9 KiB +index id range_index$", text)
    assert re.search(r"(?m)^shrank +-300 bytes .* segment s1$", text)


def test_segments_and_tables_that_came_and_went(table, before):
    gone = cat_json("t/segments/s0/stats.json", before)["diskSizeInBytes"]
    shutil.rmtree(table / "s0")
    Segment("u0", version="v1", star_tree=9000).write(table.parent / "u_REALTIME")
    (table.parent / "empty_OFFLINE").mkdir()
    came = cat_json("u/segments/u0/stats.json", table.parent)["diskSizeInBytes"]
    tables = diff(before, table.parent)["tables"]
    assert changes(tables, "tableName") == [
        ("u_REALTIME", "added", came),
        ("t_OFFLINE", "shrank", -gone),
        ("empty_OFFLINE", "added", 0),
    ]
    assert changes(tables[0]["indexes"], "column", "index")[0] == (None, "star_tree", "added", 9000)
    assert changes(tables[1]["segments"], "segmentName", "newTier") == [
        ("s0", None, "removed", -gone)
    ]


def test_a_move_and_a_replacement_show_though_no_size_changes(table, before, empty_server):
    size = cat_json("t/segments/s0/stats.json", before)["diskSizeInBytes"]
    shutil.rmtree(table / "s0")
    shutil.rmtree(table / "s1")
    Segment("s0", version="v1").write_on_tier(empty_server, table.name, "cold")
    Segment("s1", version="v1", crc=2).write(table)
    (entry,) = diff(before, *empty_server.source)["tables"]
    assert (entry["change"], entry["deltaInBytes"], entry["indexes"]) == ("changed", 0, [])
    assert changes(entry["tiers"], "tier") == [
        ("cold", "added", size),
        ("default", "shrank", -size),
    ]
    assert changes(entry["segments"], "segmentName", "newTier", "replaced") == [
        ("s0", "cold", False, "changed", 0),
        ("s1", "default", True, "changed", 0),
    ]
    text = segstat("diff", before, *empty_server.source).stdout
    assert "s0 (moved from default to cold)" in text and "s1 (replaced)" in text


def test_unknown_is_not_zero(table, before):
    for name in ["id.dict", "city.bitmap.inv"]:
        (table / "s0" / name).unlink()
    add_index(table / "s1", "id", "range_index", 5000)
    result = diff(before, table.parent)
    (entry,) = result["tables"]
    for total in [result, entry, entry["tiers"][0]]:
        assert total["oldSizeInBytes"] > 0 and total["knownDeltaInBytes"] == 5000
        assert (total["newSizeInBytes"], total["deltaInBytes"]) == (None, None)
    assert changes(entry["indexes"], "column", "index") == [
        ("id", "range_index", "added", 5000),
        ("city", "inverted_index", "changed", None),
        ("id", "dictionary", "changed", None),
    ]
    assert changes(entry["segments"], "segmentName") == [
        ("s1", "grew", 5000),
        ("s0", "changed", None),
    ]
    assert "t_OFFLINE (+4.9 KiB where known)" in segstat("diff", before, table.parent).stdout
    assert "some sizes are unknown" in segstat("diff", table.parent, table.parent).stdout


def test_long_lists_are_cut_unless_all_are_asked_for(table, before):
    for i in range(13):
        Segment(f"new{i}").write(table)
    short, whole = (segstat("diff", *all, before, table.parent).stdout for all in [[], ["--all"]])
    assert short.count("segment new") == 10 and "and 3 more" in short
    assert whole.count("segment new") == 13
