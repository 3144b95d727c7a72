"""diskUsage.json has every byte once, and problems.json has each kind when it should."""

import shutil

import pytest

from harness.disk import assert_usage_adds_up, backdate, files_under, length_of
from harness.mounting import TABLE, as_user, needs_root
from harness.programs import SEGSTAT, cat_json, inventory, parse_json, run
from harness.replica import Replica, problem_kinds
from harness.segments import (
    Column,
    Segment,
    add_index,
    index_sizes,
    remove,
    set_property,
    write_tier_file,
)
from harness.servers import Server

SEVERITIES = {
    "critical": ["damaged", "unreadable", "tierUnreachable"],
    "warning": ["leftover", "stuck", "duplicate", "unknownSize", "replicaMismatch"],
    "info": ["partialCopy", "unconfirmed", "drift"],
}


def buckets(server):
    """The apparent bytes of those that are not empty, having checked the sums."""
    usage = cat_json("diskUsage.json", *server.source)
    assert_usage_adds_up(usage, server.root)
    return {name: b["apparentBytes"] for name, b in usage["buckets"].items() if b["apparentBytes"]}


def problems(*source):
    found = cat_json("problems.json", *source)["problems"]
    for problem in found:
        assert problem["kind"] in SEVERITIES[problem["severity"]] and problem["detail"]
    return found


def kinds(*source):
    return sorted(problem["kind"] for problem in problems(*source))


def put(path, length):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(bytes(length))
    return path


@pytest.fixture
def replica(empty_server):
    return Replica(empty_server, TABLE, Segment("s"))


def assert_healthy_and_counted(cluster):
    for server in cluster.servers:
        assert set(buckets(server)) >= {"indexes", "segmentMetadata"}
    assert {problem["severity"] for problem in problems(*cluster.sources)} <= {"info"}


def test_the_sample_is_healthy_and_adds_up(sample):
    assert_healthy_and_counted(sample)


def test_each_release_is_healthy_and_adds_up(shared_cluster):
    assert_healthy_and_counted(shared_cluster)


def test_each_file_is_in_its_bucket(replica, empty_server):
    table, content = replica.path.parent, replica.content
    expected = buckets(empty_server)
    assert expected["indexes"] == sum(replica.segment.sizes().values())
    assert set(expected) == {"indexes", "segmentMetadata"}

    files = {
        "rowIdMappings": [content / "url.lucene.mapping"],
        "upsertState": [
            content / "validdocids.bitmap.snapshot",
            content / "queryabledocids.bitmap.snapshot",
            table / "ttl.watermark.partition.0",
        ],
        "consuming": [table / "consumers/t__0__1__x.0", table / "consumers/t__0__1__x/_0.cfs"],
        "reloading": [table / "s.segment.tmp/v3/columns.psf"],
        "leftovers": [table / "tmp/tmp-s-1/s.tar.compressed", table / "s.tar.gz"],
        "other": [table / "segment-stats.ser", table / "plug-in/a/b", empty_server.data / "notes"],
    }
    for bucket, paths in files.items():
        expected[bucket] = sum(length_of(put(path, 100 + len(path.name))) for path in paths)
    with open(files["consuming"][0], "r+b") as sparse:
        expected["consuming"] += 2**29 - length_of(files["consuming"][0])
        sparse.truncate(2**29)
    assert buckets(empty_server) == expected


def test_a_reloads_second_copy_is_reloading(replica, empty_server):
    before = buckets(empty_server)
    shutil.copytree(replica.path.rename(f"{replica.path}.segment.bak"), replica.path)
    assert buckets(empty_server) == before | {"reloading": sum(before.values())}
    assert problems(*empty_server.source) == []


LEFTOVERS = {
    "download": lambda r: Segment("x").write(r.path.parent / "tmp/tmp-x-1").parent,
    "segment in tmp": lambda r: Segment("x").write(r.path.parent / "tmp"),
    "build": lambda r: Segment("x").write(r.path.parent / "_tmp/tmp-x-1").parent,
    "old download": lambda r: Segment("x").write(r.path.parent / "tmp-x-1").parent,
    "archive": lambda r: put(r.path.parent / "x.tar.compressed", 321),
    "old archive": lambda r: put(r.path.parent / "x.tar.gz", 321),
    "compaction": lambda r: put(r.content / "columns.psf.tmp", 321),
    "star-tree": lambda r: put(r.content / "star_tree_index", 321),
    "star-tree scratch": lambda r: put(r.content / "star_tree_tmp/a.buf", 321).parent,
}


@pytest.mark.parametrize("name", LEFTOVERS)
def test_a_leftover_is_no_segment_or_index_and_a_problem_after_an_hour(name, replica, empty_server):
    before = buckets(empty_server)
    path = LEFTOVERS[name](replica)
    assert buckets(empty_server) == before | {"leftovers": length_of(path)}
    seen = inventory(*empty_server.source)
    assert {n: index_sizes(stats) for n, stats in seen.items()} == {"s": replica.segment.sizes()}

    def leftovers():
        found = (p for p in problems(*empty_server.source) if p["kind"] == "leftover")
        return [(p["tableName"], p["path"], p["sizeInBytes"]) for p in found]

    backdate(empty_server.data, 55)
    assert leftovers() == []
    backdate(empty_server.data, 65)
    assert leftovers() == [(TABLE, str(path), length_of(path))]
    if path.is_dir():
        files_under(path)[0].touch()
        assert leftovers() == []


MARKS = {
    "backup": lambda r: shutil.copytree(r.path, f"{r.path}.segment.bak"),
    "backup alone": lambda r: r.path.rename(f"{r.path}.segment.bak"),
    "marker": lambda r: (r.path / "id.bloom.inprogress").touch(),
    "conversion": lambda r: (r.path / "s.v3.tmp123").mkdir(),
    "entry twice": lambda r: add_index(r.path, "id", "bloom_filter", 120),
    "empty tier file": lambda r: (r.path.parent / "s.tier").touch(),
}


@pytest.mark.parametrize("name", MARKS)
def test_an_unsettled_segment_is_stuck_after_ten_minutes(name, replica, empty_server):
    MARKS[name](replica)
    backdate(empty_server.data, 9)
    assert not {"stuck", "damaged"} & set(kinds(*empty_server.source))
    backdate(empty_server.data, 11)
    (stuck,) = (problem for problem in problems(*empty_server.source) if problem["kind"] == "stuck")
    assert (stuck["tableName"], stuck["segmentName"]) == (TABLE, "s")
    assert index_sizes(inventory(*empty_server.source)["s"]) == replica.segment.sizes()


@pytest.mark.concurrent
def test_problems_ripen_and_clear_under_a_daemon(replica, empty_server, mount):
    archive, mark = put(replica.path.parent / "x.tar.gz", 10), replica.path / "a.inprogress"
    mark.touch()
    backdate(replica.path, 10 - 3 / 60)
    backdate(archive, 60 - 3 / 60)
    daemon = mount(*empty_server.source)
    daemon.wait_until(lambda: problem_kinds(daemon.json("problems.json")) == {"stuck", "leftover"})
    for path in (archive, mark):
        remove(path)
    daemon.wait_until(lambda: daemon.json("problems.json")["problems"] == [])


def test_a_copy_on_two_tiers_is_a_duplicate_and_counts_as_one_segment(replica, empty_server):
    old = replica.path
    replica.move("cold")
    shutil.copytree(replica.path, old)
    (problem,) = problems(*empty_server.source)
    assert (problem["kind"], problem["path"]) == ("duplicate", str(old))
    assert problem["sizeInBytes"] == buckets(empty_server)["leftovers"] == length_of(old)
    replica.assert_true(inventory(*empty_server.source)["s"])


def test_a_tier_without_its_path_map_is_unreachable(replica, empty_server):
    replica.move("cold")
    assert problems(*empty_server.source) == []
    (problem,) = (p for p in problems(empty_server.data) if p["severity"] == "critical")
    assert problem["kind"] == "tierUnreachable" and "path-map" in problem["detail"]


@pytest.mark.parametrize(
    "change, expected",
    [
        (lambda r: set_property(r.content / "index_map", "id.dictionary.size", 5), "damaged"),
        (lambda r: set_property(r.metadata, "column.id.cardinality", 7), "damaged"),
        (lambda r: (r.path.parent / "s.tier").write_bytes(b"\0\0\0\7" + bytes(20)), "damaged"),
        (Replica.lose_everything, "unknownSize"),
        (lambda r: remove(r.content / "columns.psf"), "partialCopy"),
        (
            lambda r: set_property(r.metadata, "column.id.indexSizeInBytes.text_index", 9),
            "unconfirmed",
        ),
    ],
)
def test_a_segments_problem_names_it_and_no_other(change, expected, replica, empty_server):
    Segment("healthy").write(replica.path.parent)
    change(replica)
    found = [problem for problem in problems(*empty_server.source) if problem["kind"] != "drift"]
    assert expected in [problem["kind"] for problem in found]
    assert {(problem["tableName"], problem["segmentName"]) for problem in found} == {(TABLE, "s")}
    buckets(empty_server)


@needs_root
@pytest.mark.parametrize("closed", ["s", "s/v3", "s/v3/metadata.properties", "s/v3/index_map"])
def test_what_may_not_be_read_is_unreadable(closed, public_path):
    program = shutil.copy(SEGSTAT, public_path)
    table = public_path / "index" / TABLE
    Segment("s").write(table)
    (table / closed).chmod(0)
    shown = parse_json(run(*as_user(), program, "cat", "problems.json", table.parent).stdout)
    critical = [(p["kind"], p["path"]) for p in shown["problems"] if p["severity"] == "critical"]
    assert critical == [("unreadable", str(table / closed))]


def test_drift_is_within_one_tier(empty_server):
    def write(name, raw=False, tier=None, sorted_=False, **indexes):
        column = Column("c", [1, 2], raw, indexes, {"isSorted": "true"} if sorted_ else {})
        replica = Replica(empty_server, TABLE, Segment(name, [column]))
        if tier:
            replica.move(tier)
        return replica

    def drifts():
        return [p["detail"] for p in problems(*empty_server.source) if p["kind"] == "drift"]

    write("a", inverted_index=10)
    write("nulls", inverted_index=10, nullvalue_vector=10)
    write("sorted", sorted_=True)
    cold = write("cold", raw=True, tier="cold", bloom_filter=10)
    assert drifts() == []
    cold.move("default")
    for word in ("bloom_filter", "inverted_index", "PASS_THROUGH"):
        assert any(word in detail for detail in drifts())


def test_replicas_on_one_tier_must_match(tmp_path):
    servers = [Server(tmp_path / name, name) for name in ("server-0", "server-1")]
    first, second = (Replica(server, TABLE, Segment("s")) for server in servers)
    source = [f"--path-map=/var/pinot={tmp_path}", *(server.data for server in servers)]
    assert kinds(*source) == []
    first.add("id", "range_index", 50)
    assert "replicaMismatch" in kinds(*source)
    second.move("cold")
    assert kinds(*source) == []


def test_a_tier_that_the_ledger_has_seen_still_counts(replica, empty_server):
    source = [f"--state={empty_server.data}/.segstat", *empty_server.source]
    replica.move("cold")
    inventory(*source)
    replica.move("default")
    put(empty_server.root / "cold" / TABLE / "x.tar.gz", 777)
    assert buckets(empty_server)["leftovers"] == 777


TIER_PLACES = {
    "inside": ["index/cold"],
    "deep inside": ["index/tiers/a/cold"],
    "inside a table": [f"index/{TABLE}/cold"],
    "above": ["."],
    "equal": ["index"],
    "equal, spelled otherwise": ["index/../index/"],
    "equal, by a link": ["link"],
    "inside, by a link": ["link/cold"],
    "shared": ["cold", "cold"],
    "nested": ["cold", "cold/colder"],
}


@pytest.mark.concurrent
@pytest.mark.parametrize("place", TIER_PLACES)
def test_a_tier_may_be_anywhere_and_each_byte_counts_once(place, replica, empty_server, mount):
    root = empty_server.root
    (root / "link").symlink_to("index")
    put(empty_server.data / "stray/file", 1234)
    daemon = mount(*empty_server.source).wait_idle()

    tiers = {"s": "default"}
    for number, directory in enumerate(TIER_PLACES[place]):
        name, tiers[f"on{number}"] = f"on{number}", f"tier{number}"
        Segment(name).write(root / directory / TABLE)
        put(root / directory / f"stray{number}", 77)
        spelled = f"{empty_server.pinot_root}/{directory}/{TABLE}/{name}"
        write_tier_file(empty_server.data / TABLE / f"{name}.tier", tiers[name], spelled)

    def check(read):
        usage = read("diskUsage.json")
        assert_usage_adds_up(usage, root)
        in_indexes = len(tiers) * sum(replica.segment.sizes().values())
        assert usage["buckets"]["indexes"]["apparentBytes"] == in_indexes
        assert {n: read(f"{TABLE}/segments/{n}/stats.json")["tier"] for n in tiers} == tiers
        assert read("problems.json")["problems"] == []

    check(lambda path: cat_json(path, "--no-state", *empty_server.source))
    daemon.wait_for(lambda: check(daemon.json))
    check(daemon.restart().json)
