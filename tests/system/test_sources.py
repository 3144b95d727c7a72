"""Data directories, inventories and `tables` directories as sources."""

import itertools
import json
import os
import re
import shutil
import socket
import threading
import time

import pytest

from harness.programs import SEGSTAT, cat_json, parse_json, run, segstat
from harness.segments import Column, Segment, content_dir
from harness.sources import (
    NEED_DATA_OR_DAEMON,
    export,
    join_lines,
    parse_lines,
    read_tree,
    take_inventory,
)

# These show disk usage, if the sources have it.
MAY_DIFFER = NEED_DATA_OR_DAEMON | {"metrics.prom", "report.html"}


@pytest.fixture
def lines(empty_server):
    """The parsed inventory of server a: a header, two segments and the count."""
    for name in ["s0", "s1"]:
        Segment(name).write(empty_server.data / "t_OFFLINE")
    return parse_lines(segstat("inventory", "--server=a", empty_server.data).stdout)


def assert_every_kind_agrees(cluster, tmp_path, *options):
    def tree(*sources):
        return read_tree(export(tmp_path / "out", *options, *sources), without=MAY_DIFFER)

    expected = tree(*cluster.sources)
    inventories, trees = [], []
    for server in cluster.servers:
        source = [f"--server={server.data}", *server.source]
        inventories.append(take_inventory(tmp_path / f"{server.name}.jsonl", *source))
        trees.append(export(tmp_path / server.name, *source))

    assert tree(cluster.path_map, *(server.data for server in cluster.servers[::-1])) == expected
    assert tree(*inventories) == expected
    assert tree(*trees[::-1]) == expected
    assert tree(inventories[1], trees[2].parent, inventories[0]) == expected
    assert tree(export(tmp_path / "all", *cluster.sources)) == expected
    assert tree(take_inventory(tmp_path / "all.jsonl", *trees)) == expected
    return inventories


@pytest.mark.parametrize("mode", ["full", "recorded", "off"])
def test_every_kind_of_source_gives_the_same_files(mode, sample, tmp_path):
    assert_every_kind_agrees(sample, tmp_path, f"--compression={mode}")


def test_so_do_those_of_each_pinot_release(shared_cluster, tmp_path):
    assert_every_kind_agrees(shared_cluster, tmp_path)


def test_so_do_those_of_a_cluster_with_problems(cluster, tmp_path):
    first, second, third = (server.data for server in cluster.servers)
    (first / "empty_OFFLINE").mkdir()
    (first / "events_OFFLINE/events_3/v3/columns.psf").unlink()
    (first / "events_OFFLINE/events_5/v3/metadata.properties").write_text("garbage")
    shutil.rmtree(second.parent / "cold")
    for data, size in [(second, 10), (third, 0)]:
        indexes = {"bloom_filter": size} if size else {}
        Segment("s", [Column("c", [2, 1], indexes=indexes)]).write(data / "new_OFFLINE")
    Segment("events_0").write(first / "events_OFFLINE")
    stuck = Segment("stuck.segment.bak").write(third / "new_OFFLINE")
    (third / "new_OFFLINE/s.tar.gz").write_bytes(bytes(100))
    (content_dir(third / "new_OFFLINE/s") / "columns.psf.tmp").write_bytes(bytes(100))
    for path in stuck.parent.rglob("*"):
        os.utime(path, (1e9, 1e9))

    inventories = assert_every_kind_agrees(cluster, tmp_path)
    kinds = {problem["kind"] for problem in cat_json("problems.json", *inventories)["problems"]}
    assert {"damaged", "tierUnreachable", "leftover", "replicaMismatch", "partialCopy"} <= kinds
    assert cat_json("empty/indexSizeBreakdown.json", *inventories)["totalSegments"] == 0


def test_order_pipes_and_concatenation_make_no_difference(sample, tmp_path):
    files = [
        take_inventory(tmp_path / s.name, f"--server={s.name}", *s.source) for s in sample.servers
    ]
    expected = "".join(file.read_text() for file in files)
    blocks = {segstat("inventory", *order).stdout for order in itertools.permutations(files)}
    script = 'cat "$1" | "$0" inventory <(cat "$3") - <(cat "$2")'
    blocks.add(run("bash", "-c", script, SEGSTAT, *files).stdout)
    blocks.add(segstat("inventory", "-", input=expected).stdout)
    assert len(blocks) == 1

    def segments(text):
        return [line for line in parse_lines(text) if "segmentName" in line]

    assert segments(blocks.pop()) == segments(expected)


def test_pipes_are_read_at_the_same_time(lines, tmp_path):
    (tmp_path / "a").write_text(join_lines(lines))
    take_inventory(tmp_path / "b", "--server=b", tmp_path / "a")
    script = """mkfifo first second; (cat b >second; cat a >first) &
                exec "$0" cat summary.json first second"""
    assert parse_json(run("sh", "-c", script, SEGSTAT, cwd=tmp_path).stdout)["servers"] == [
        "a",
        "b",
    ]


def test_a_bad_source_does_not_wait_for_a_silent_one(tmp_path):
    os.mkfifo(tmp_path / "silent")
    (tmp_path / "empty").touch()
    result = segstat("inventory", tmp_path / "silent", tmp_path / "empty", status=1)
    assert f"{tmp_path}/empty: the inventory is empty" in result.stderr


@pytest.mark.parametrize("command", ["report", "diff"])
@pytest.mark.parametrize("kind", ["directory", "tree"])
def test_a_bad_source_stops_the_reading_of_another(command, kind, empty_server, tmp_path):
    count = 400
    for i in range(count):
        Segment(f"s{i}", [Column("c", [1])]).write(empty_server.data / "t_OFFLINE")
    source = export(tmp_path / "out", empty_server.data) if kind == "tree" else empty_server.data
    (tmp_path / "broken").write_text("{")

    # Reading a segment takes an open, so the whole source would take many seconds.
    trace = ["strace", "-fy", "-o", tmp_path / "trace", "-E", "ASAN_OPTIONS=detect_leaks=0"]
    slow_disk = ["-e", "trace=openat", "-e", "inject=openat:delay_exit=20000"]
    result = run(*trace, *slow_disk, SEGSTAT, command, source, tmp_path / "broken", status=1)
    assert result.stderr.startswith(f"segstat: {tmp_path}/broken: line 1: not the header")
    assert len(set(re.findall(r"\bs\d+\b", (tmp_path / "trace").read_text()))) < count / 2


def test_default_server_names(sample):
    first, second, _ = sample.servers
    assert cat_json("summary.json", *first.source)["servers"] == [socket.gethostname()]
    both = cat_json("summary.json", f"{second.data}/", first.data)
    assert both["servers"] == [str(first.data), str(second.data)]
    assert "given twice" in segstat("inventory", first.data, f"{first.data}/.", status=1).stderr


def test_a_server_given_twice_names_both_sources(lines, tmp_path):
    (tmp_path / "one").write_text(join_lines(lines))
    tables = export(tmp_path / "two", tmp_path / "one")
    result = segstat("inventory", tmp_path / "one", tables, status=1)
    assert f"server a is given twice, in {tmp_path}/one and in {tables}" in result.stderr


def test_server_renames_only_one(lines, sample, tmp_path):
    renamed = segstat("inventory", "--server=b", "-", input=join_lines(lines)).stdout
    assert parse_lines(renamed) == parse_lines(join_lines(lines).replace('"a"', '"b"'))
    several = take_inventory(tmp_path / "all", *sample.sources)
    assert "has 3" in segstat("inventory", "--server=b", several, status=2).stderr


def test_the_narrowest_mode_applies_to_all(lines, tmp_path):
    full = tmp_path / "full"
    full.write_text(join_lines(lines))
    off = take_inventory(tmp_path / "off", "--server=b", "--compression=off", full)
    merged = segstat("inventory", full, off).stdout
    assert "rawIngest" not in merged
    assert merged == segstat("inventory", "--compression=off", full, off).stdout


@pytest.mark.parametrize(
    "resave",
    [
        lambda text: text.replace("\n", "\r\n"),
        lambda text: text.replace("\n", "\r"),
        lambda text: "\ufeff" + text,
        lambda text: "\n" + text.replace("\n", " \t\n\n  "),
        lambda text: text.rstrip("\n"),
        lambda text: text.replace("{", '{"later":[{"a":-1.5e+300},null,"\\ud83d\\ude00"],'),
        lambda text: re.sub(r'(":\d+)([,}])', r"\1.0\2", text),
        lambda text: run("jq", "-cS", ".", input=text).stdout,
        lambda text: run("jq", "-c", "del(..|nulls)", input=text).stdout,
    ],
)
def test_a_resaved_inventory_reads_the_same(resave, lines):
    text = segstat("inventory", "-", input=join_lines(lines)).stdout
    assert parse_lines(text) == lines
    assert segstat("inventory", "-", input=resave(text)).stdout == text


def test_joined_files_may_lack_a_final_newline_and_have_a_bom(lines):
    second = "\ufeff" + join_lines(lines).replace('"a"', '"b"')
    summary = segstat("cat", "summary.json", "-", input=join_lines(lines).rstrip() + second).stdout
    assert parse_json(summary)["servers"] == ["a", "b"]


def edit(position, **members):
    return lambda v: join_lines([*v[:position], v[position] | members, *v[position + 1 :]])


def edit_index(**members):
    return lambda v: edit(1, indexes=[v[1]["indexes"][0] | members])(v)


@pytest.mark.parametrize(
    ("spoil", "complaint"),
    [
        (lambda v: "", "the inventory is empty"),
        (lambda v: " \n\n", "the inventory is empty"),
        (lambda v: "ssh: connect refused\n", "line 1: not the header"),
        (lambda v: join_lines(v[1:]), "line 1: not the header"),
        (lambda v: json.dumps(v[0], indent=2), "line 1: not the header"),
        (lambda v: join_lines(v[:3]), "line 3: the inventory of a is cut short"),
        (lambda v: join_lines(v[:3])[:-50], "line 3: the JSON is cut short"),
        (lambda v: join_lines(v[:2] + v), "line 3: the inventory of a is cut short"),
        (lambda v: join_lines(v[:2] + v[3:]), "line 3: the inventory of a has 1 segments, but"),
        (lambda v: join_lines(v + v), "line 5: server a is there twice"),
        (lambda v: join_lines(v[:2] + v[1:]), "line 3: segment s0 of t_OFFLINE is there twice"),
        (edit(0, formatVersion=2, tables=None), "line 1: format version 2 is from a newer"),
        (edit(0, server=None), "line 1: a name is null"),
        (edit(0, compression="some"), "line 1: compression is not full, recorded or off"),
        (lambda v: '{"formatVersion":1,"server":"a"}', "line 1: tables is missing"),
        (lambda v: '{"formatVersion":1,"tables":[]}', "line 1: it names no server"),
        (lambda v: '{"compression":"new","formatVersion":2}', "format version 2 is from a newer"),
        (edit(0, tables=["../t_OFFLINE"]), 'line 1: "../t_OFFLINE" cannot be a table\'s'),
        (edit(1, segmentName=".."), 'line 2: ".." cannot be a segment\'s name'),
        (edit(1, segmentName="a/b"), "cannot be a segment's name"),
        (edit(1, segmentName="x" * 256), "cannot be a segment's name"),
        (edit(1, tableName="u_OFFLINE"), "line 2: table u_OFFLINE is not among those listed"),
        (edit(2, server="b"), "line 3: a segment of server b is in the inventory of a"),
        (edit(1, tier=None), "line 2: the segment has no tier"),
        (edit(1, columns=[]), "line 2: index dictionary belongs to no known column"),
        (edit(1, diskSizeInBytes=-1), "line 2: diskSizeInBytes is not a whole number"),
        (edit_index(sizeInBytes=2**50 + 1), "line 2: sizeInBytes is not a whole number"),
        (edit_index(remoteSizeInBytes=10**6), "is more than its sizeInBytes"),
        (edit_index(provenance="guessed"), '"guessed" is no provenance'),
        (lambda v: join_lines(v[:1]) + " " * (2**26 + 1), "line 2: longer than 64 MiB"),
    ],
)
def test_a_bad_inventory_is_refused_by_name_and_line(spoil, complaint, lines, tmp_path):
    path = tmp_path / "bad.jsonl"
    path.write_text(spoil(lines))
    result = segstat("cat", "summary.json", path, status=1)
    path.unlink()
    assert result.stdout == ""
    assert result.stderr.startswith(f"segstat: {path}: ") and complaint in result.stderr


def test_an_empty_pipe_is_refused():
    assert "empty" in run("bash", "-c", '"$0" inventory <(false)', SEGSTAT, status=1).stderr
    assert "standard input: the inventory is empty" in segstat("inventory", "-", status=1).stderr


@pytest.mark.parametrize(
    ("spoil", "complaint"),
    [
        ("rm summary.json", "cannot open summary.json"),
        ("rm -r *", "cannot open summary.json"),
        ("rm problems.json", "cannot open problems.json"),
        ('sed -i \'s/"formatVersion": 1/"formatVersion": 2/\' summary.json', "from a newer"),
        ("sed -i /tableName/s/totalSeg/x/ summary.json", "lacks its tableName or totalSegments"),
        ("rm -r t_OFFLINE", "cannot list t_OFFLINE/segments"),
        ("rm -r t_OFFLINE/segments/s1", "has 1 segments, but summary.json counts 2"),
        ("cd t_OFFLINE/segments; rm s1/*", "cannot open t_OFFLINE/segments/s1/stats.json"),
        ("cd t_OFFLINE/segments; mv s1 s2", "it belongs in t_OFFLINE/segments/s1"),
        ("cd t_OFFLINE/segments/s1; sed -i 4q stats.json", "stats.json: line 5: the JSON is cut"),
        ("cd t_OFFLINE/segments/s1; rm stats.json; mkfifo stats.json", "not a regular file"),
        ("rm problems.json; truncate -s 10G problems.json", "larger than 256 MiB"),
    ],
)
def test_a_bad_tree_is_refused_by_name(spoil, complaint, lines, tmp_path):
    tables = export(tmp_path / "out", "-", input=join_lines(lines))
    run("sh", "-c", spoil, cwd=tables)
    for source in [tables, tables.parent]:
        result = segstat("inventory", source, status=1)
        assert result.stderr.startswith(f"segstat: {tables}: ") and complaint in result.stderr


def test_a_tree_without_segments_is_refused(lines, tmp_path):
    tables = export(tmp_path / "out", "--no-segments", "-", input=join_lines(lines))
    assert "--no-segments" in segstat("inventory", tables, status=1).stderr


def test_a_tree_may_be_renamed_and_littered(lines, tmp_path):
    tables = export(tmp_path / "out", "-", input=join_lines(lines)).rename(tmp_path / "monday")
    (tables / "t_OFFLINE/segments/.DS_Store").touch()
    assert parse_lines(segstat("inventory", f"{tables}/").stdout) == lines


def test_a_data_directory_outranks_the_tree_in_it(lines, empty_server):
    data = empty_server.data
    export(data, data)
    Segment("s2").write(data / "t_OFFLINE")
    assert cat_json("summary.json", data)["totalSegments"] == 3
    assert cat_json("summary.json", data / "tables")["totalSegments"] == 2


def test_a_mount_is_a_source(mount, server, tmp_path):
    (tmp_path / "at").mkdir()
    tree = mount(*server.source, at=tmp_path / "at").wait_idle()
    expected = segstat("inventory", *server.source).stdout
    tree.wait_until(lambda: segstat("inventory", tree.tables).stdout == expected)
    assert segstat("inventory", tree.root).stdout == expected


@pytest.mark.parametrize("daemon", ["mount", "watched_export"])
def test_a_daemons_tree_may_change_while_it_is_read(daemon, request, empty_server, tmp_path):
    data, aside = empty_server.data, tmp_path / "aside"
    for i in range(40):
        Segment(f"s{i}").write(data / "steady_OFFLINE")
        Segment(f"s{i}").write(aside / "t_OFFLINE")
    options = {} if daemon == "mount" else {"to": tmp_path / "out"}
    tree = request.getfixturevalue(daemon)(data, **options)

    def come_and_go():
        for source, target in [(aside, data), (data, aside)] * 2:
            (source / "t_OFFLINE").rename(target / "t_OFFLINE")
            time.sleep(0.7)

    changer = threading.Thread(target=come_and_go)
    changer.start()
    try:
        while changer.is_alive():
            steady = cat_json("summary.json", tree.tables)["tables"][0]
            assert (steady["tableName"], steady["totalSegments"]) == ("steady_OFFLINE", 40)
    finally:
        changer.join()
