"""Only a removal removes: copies whose bytes are elsewhere keep their sizes."""

import functools
import itertools
import random
import shutil
import time

import pytest

from harness.disk import length_of
from harness.mounting import TABLE, repeating
from harness.programs import cat_json, inventory
from harness.replica import Replica, assert_table_balances, problem_kinds, provenances
from harness.segments import (
    Column,
    Segment,
    default_columns,
    index_path,
    index_sizes,
    reloading,
    remove,
    set_property,
)

VERSIONS = ["v3", "v1"]

BLOOM = ("id", "bloom_filter")
TEXT = ("url", "text_index")


def raw_columns():
    return [
        Column("id", list(range(50)), raw=True, indexes={"bloom_filter": 120}),
        Column("url", [f"/page/{i}" for i in range(50)], raw=True),
    ]


def mixed_segment(name, version, **options):
    return Segment(name, version=version, star_tree=900, **options)


# The life of a remote copy. Each way of going remote yields after each of its steps.


def lose_the_map(replica):
    yield replica.lose_map()


def lose_everything(replica):
    yield replica.lose_everything()


def lose_files_one_by_one(replica):
    for file in replica.index_files:
        yield replica.evict(file)


def life(replica, go_remote):
    yield from go_remote(replica)
    yield replica.add("id", "range_index", 444)
    yield replica.move("cold")
    if replica.segment.version == "v3":
        yield replica.drop("id", "range_index")
    yield replica.move("default")
    yield replica.become_whole()


def lives(server):
    """Every kind of copy, each with its life, side by side."""
    found = {}
    ways = [lose_the_map, lose_everything, lose_files_one_by_one]
    for version, keys, raw, way in itertools.product(VERSIONS, ["kept", None], [False, True], ways):
        if version == "v1" and way is lose_the_map:
            continue
        name = f"{version}-{keys}-{'raw' if raw else 'mixed'}-{way.__name__}"
        segment = Segment(name, raw_columns(), version) if raw else mixed_segment(name, version)
        replica = Replica(server, TABLE, segment, keys)
        found[replica] = life(replica, way)
    return found


def take_a_step(all_lives):
    """False once they have all ended."""
    return any([next(steps, False) is None for steps in all_lives.values()])


def assert_all_served(daemon, replicas):
    whole_sizes = 0
    for replica in replicas:
        stats = daemon.stats(TABLE, replica.name)
        replica.assert_true(stats)
        whole_sizes += stats["diskSizeInBytes"] + stats["remoteSizeInBytes"]
    assert assert_table_balances(daemon.json, TABLE) == whole_sizes
    assert not daemon.json(f"{TABLE}/indexSizeBreakdown.json")["isPartialCoverage"]


@pytest.mark.concurrent
@pytest.mark.parametrize("between", ["running", "restarted", "killed"])
def test_a_remote_copy_keeps_its_sizes(between, empty_server, mount):
    replicas = lives(empty_server)
    daemon = mount(*empty_server.source).wait_idle()
    more = True
    while more:
        if between == "restarted":
            daemon.stop()
        more = take_a_step(replicas)
        if between == "killed":
            daemon.kill()
        if between != "running":
            daemon.start()
        daemon.wait_for(lambda: assert_all_served(daemon, replicas))

    for replica in replicas:
        stats = daemon.stats(TABLE, replica.name)
        assert (stats["partialCopy"], stats["remoteSizeInBytes"]) == (False, 0)
        assert stats["problems"] == []


def test_keys_alone_keep_the_sizes(empty_server):
    replicas = {replica: steps for replica, steps in lives(empty_server).items() if replica.keys}
    while take_a_step(replicas):
        seen = inventory(*empty_server.source)
        for replica in replicas:
            replica.assert_true(seen[replica.name], with_values=False)
            assert "remembered" not in provenances(seen[replica.name]).values()
    assert not (empty_server.data / ".segstat").exists()


@pytest.mark.parametrize("version", VERSIONS)
@pytest.mark.parametrize("columns", [default_columns, raw_columns])
def test_with_neither_keys_nor_ledger_sizes_are_unknown(version, columns, empty_server):
    Segment("whole", columns(), version).write(empty_server.data / TABLE)
    replica = Replica(empty_server, TABLE, Segment("remote", columns(), version))
    replica.lose_everything()
    read = lambda path: cat_json(path, *empty_server.source)  # noqa: E731

    def assert_partial_coverage():
        breakdown = read(f"{TABLE}/indexSizeBreakdown.json")
        compression = read(f"{TABLE}/compressionStats.json")["compressionStats"]
        for figures in (breakdown, compression):
            assert (figures["segmentsWithStats"], figures["totalSegments"]) == (1, 2)
            assert figures["isPartialCoverage"]
        assert_table_balances(read, TABLE)

    stats = read(f"{TABLE}/segments/remote/stats.json")
    unknown = {key: None for key in replica.segment.sizes() if key[1] == "dictionary"}
    assert index_sizes(stats) == unknown
    assert set(provenances(stats).values()) <= {"unknown"}
    assert problem_kinds(stats) == {"partialCopy", "unknownSize"}
    assert_partial_coverage()

    replica.add("id", "range_index", 444)
    added = {("id", "range_index"): replica.segment.sizes()["id", "range_index"]}
    assert index_sizes(read(f"{TABLE}/segments/remote/stats.json")) == unknown | added
    assert_partial_coverage()


@pytest.mark.concurrent
@pytest.mark.parametrize("after_a_reload", [False, True])
def test_an_eviction_may_begin_with_the_optional_files(after_a_reload, empty_server, mount):
    """For a moment such a copy looks whole, as if the indexes had been dropped."""
    segments = [mixed_segment(version, version) for version in VERSIONS]
    segments.append(Segment("raw", raw_columns(), "v1"))
    replicas = [Replica(empty_server, TABLE, segment) for segment in segments]
    daemon = mount(*empty_server.source).wait_idle()
    # From the next second on, the segments may get new versions at once.
    time.sleep(1)
    with daemon.paused():
        for replica in replicas if after_a_reload else []:
            replica.move("cold")
        time.sleep(0.02)
        for replica in replicas:
            optional = BLOOM if replica.segment.version == "v1" else TEXT
            replica.evict(index_path(replica.path, *optional))
    time.sleep(0.3)
    for replica in replicas:
        replica.lose_everything()
    daemon.wait_for(lambda: assert_all_served(daemon, replicas))


# Cases of the rule that need the ledger or real files. tests/unit/test-refresh.c has the rest.


class Case:
    """A segment whose every scan goes into a ledger."""

    def __init__(self, server, version="v3", keys=None, seen=True):
        self.replica = Replica(server, TABLE, mixed_segment("s", version), keys)
        self.source = [f"--state={server.data}/.segstat", *server.source]
        self.sizes = self.replica.segment.sizes()
        if seen:
            self.scan()

    def read(self, path):
        return cat_json(path, *self.source)

    def scan(self):
        self.stats = inventory(*self.source)["s"]
        assert_table_balances(self.read, TABLE)
        return self.stats

    def row(self, key):
        """The size and provenance that another scan gives an index; None if it is gone."""
        sizes = index_sizes(self.scan())
        return (sizes[key], provenances(self.stats)[key]) if key in sizes else None

    def set_key(self, key, value):
        set_property(self.replica.metadata, f"column.{key[0]}.indexSizeInBytes.{key[1]}", value)


@pytest.fixture
def case(empty_server):
    return functools.partial(Case, empty_server)


@pytest.fixture(params=VERSIONS)
def either(case, request):
    """A Case in each layout."""
    return functools.partial(case, request.param)


def test_a_cleared_key_removes_its_index(either):
    c = either(keys="kept")
    c.replica.lose_everything()
    c.scan()
    c.set_key(BLOOM, None)
    c.set_key(("id", "dictionary"), None)
    assert c.row(BLOOM) is None
    assert c.row(("id", "dictionary")) == (c.sizes["id", "dictionary"], "remembered")


def test_keys_that_are_all_cleared_remove_nothing(either):
    """The first version of Pinot's proposal did this on each reload of a remote copy."""
    c = either(keys="kept")
    c.replica.lose_everything()
    c.scan()
    with reloading(c.replica.path):
        lines = c.replica.metadata.read_text().splitlines(True)
        c.replica.metadata.write_text("".join(x for x in lines if "indexSizeInBytes" not in x))
    c.replica.assert_true(c.scan())
    assert set(provenances(c.stats).values()) == {"remembered"}


def test_a_stale_key_does_not_bring_a_dropped_index_back(case):
    c = case(keys="stale")
    c.replica.drop(*BLOOM)
    assert c.row(BLOOM) is None
    c.replica.lose_everything()
    assert c.row(BLOOM) is None
    c.set_key(BLOOM, 999)
    assert c.row(BLOOM) == (999, "recorded")


def test_a_fresh_map_counts_only_against_its_own_entries(case):
    c = case()
    c.replica.lose_everything()
    for index in ("range_index", "json_index"):
        c.replica.add("id", index, 50)
        c.replica.assert_true(c.scan())
    c.replica.drop("id", "json_index")
    assert c.row(("id", "json_index")) is None

    # The scan that finds no map ends what the next fresh one can say of the range index.
    c.replica.lose_everything()
    c.scan()
    c.replica.add("id", "h3_index", 60)
    assert c.row(("id", "range_index")) == (58, "remembered")
    c.replica.assert_true(c.stats)


def test_an_optional_file_missing_from_a_whole_copy_was_dropped(either):
    c = either()
    c.replica.evict(index_path(c.replica.path, *TEXT))
    assert c.row(TEXT) is None
    change = c.read("changes.jsonl")
    assert (change["kind"], change["oldSizeInBytes"]) == ("indexRemoved", c.sizes[TEXT])


def test_an_unpacked_index_dropped_from_a_partial_copy_stays_until_it_is_whole(either):
    c = either()
    c.replica.lose_everything()
    c.replica.drop(*TEXT)
    assert c.row(TEXT) == (c.sizes[TEXT], "remembered")
    c.replica.become_whole()
    assert c.row(TEXT) is None


@pytest.mark.parametrize(
    "keys, seen, provenance",
    [("kept", False, "recorded"), (None, True, "remembered"), (None, False, "unknown")],
)
def test_entries_of_size_zero(keys, seen, provenance, case):
    c = case(keys=keys, seen=seen)
    c.replica.become_stub()
    assert c.row(BLOOM) == (None if provenance == "unknown" else c.sizes[BLOOM], provenance)
    assert c.stats["partialCopy"] and "damaged" not in problem_kinds(c.stats)
    if provenance != "unknown":
        c.replica.assert_true(c.stats, with_values=seen)
        c.replica.drop(*BLOOM)
        assert c.row(BLOOM) is None


@pytest.mark.parametrize("size", [-1, -5000, 2**50 + 1, 2**63 - 1, 2**64 + 5])
@pytest.mark.parametrize("where", ["key", "entry"])
@pytest.mark.parametrize("seen", [True, False])
def test_an_impossible_size_is_damage_and_states_nothing(size, where, seen, case):
    key = ("id", "dictionary")
    c = case(seen=seen)
    if where == "key":
        c.replica.lose_everything()
        c.set_key(key, size)
    else:
        set_property(c.replica.content / "index_map", "id.dictionary.size", size)
    assert c.row(key) == ((c.sizes[key], "remembered") if seen else (None, "unknown"))
    assert "damaged" in problem_kinds(c.stats)


def test_a_key_of_one_pebibyte_is_believed(case):
    c = case(keys="stale", seen=False)
    c.replica.lose_everything()
    c.set_key(BLOOM, 2**50)
    assert c.row(BLOOM) == (2**50, "recorded")


def test_a_new_crc_is_a_new_segment_and_the_old_one_may_return(either):
    c = either()
    first = c.replica.segment
    c.replica.refresh(mixed_segment("s", first.version, crc=2))
    c.replica.lose_everything()
    assert set(index_sizes(c.scan()).values()) == {None}
    c.replica.refresh(first)
    c.replica.lose_everything()
    c.replica.assert_true(c.scan())


def test_a_copy_without_creation_meta_keeps_its_crc(either):
    c = either()
    c.replica.evict(c.replica.content / "creation.meta")
    c.replica.assert_true(c.scan())
    c.replica.lose_everything()
    c.replica.assert_true(c.scan())


@pytest.mark.parametrize("with_crc", [True, False])
def test_a_segment_that_is_gone_may_come_back_as_a_stub(with_crc, either, tmp_path):
    c = either()
    c.replica.lose_everything()
    if not with_crc:
        c.replica.evict(c.replica.content / "creation.meta")
    away = c.replica.path.rename(tmp_path / "away")
    assert inventory(*c.source) == {}
    away.rename(c.replica.path)
    c.replica.assert_true(c.scan())


def test_a_segment_that_cannot_be_read_stays_as_remembered(either):
    c = either()
    metadata = c.replica.metadata.read_bytes()
    c.replica.metadata.write_bytes(b"segment.name = \\uZZZZ\n")
    assert index_sizes(c.scan()) == c.sizes
    assert set(provenances(c.stats).values()) == {"remembered"}
    assert "damaged" in problem_kinds(c.stats)
    c.replica.metadata.write_bytes(metadata)
    c.replica.lose_everything()
    c.replica.assert_true(c.scan())


@pytest.mark.parametrize("missing", ["tier", "table", "segment"])
def test_a_segment_whose_tier_file_names_nothing_stays_as_remembered(missing, either, tmp_path):
    c = either()
    c.replica.move("cold")
    before = c.scan()
    path = c.replica.path
    directory = {"tier": path.parents[1], "table": path.parent, "segment": path}[missing]
    away = directory.rename(tmp_path / "away")
    assert index_sizes(c.scan()) == c.sizes
    assert (c.stats["tier"], set(provenances(c.stats).values())) == ("cold", {"remembered"})
    assert c.stats["compressionRatio"] == before["compressionRatio"]
    assert ("tierUnreachable" in problem_kinds(c.read("problems.json"))) == (missing != "segment")
    away.rename(directory)
    assert c.scan() == before


@pytest.mark.parametrize("keys", ["kept", None])
@pytest.mark.parametrize("order", [sorted, lambda files: sorted(files, reverse=True)])
def test_a_lucene_directory_is_evicted_file_by_file(keys, order, either):
    c = either(keys=keys)
    for file in order(index_path(c.replica.path, *TEXT).iterdir()):
        file.unlink()
        assert c.row(TEXT) == (c.sizes[TEXT], "recorded" if keys else "remembered")
        assert c.stats["partialCopy"]
        c.replica.assert_true(c.stats)


def test_a_lucene_directory_that_is_rebuilt_smaller_is_measured(either):
    c = either(keys="stale")
    c.replica.drop(*TEXT)
    c.replica.add(*TEXT, 200)
    assert c.row(TEXT) == (200, "measured")


def test_uncovered_bytes_are_not_remote(case):
    c = case()
    packed = c.replica.content / "columns.psf"
    length = length_of(packed)
    c.replica.lose_map()
    for kept in (length + 1000, length, 300, 0):
        with open(packed, "r+b") as file:
            file.truncate(kept)
        assert index_sizes(c.scan()) == c.sizes
        assert c.stats["remoteSizeInBytes"] == max(0, length - kept)


def test_an_unsettled_segment_keeps_its_last_figures(either):
    c = either()
    before = c.stats
    mark = c.replica.path / "id.bloom.inprogress"
    mark.touch()
    remove(index_path(c.replica.path, *TEXT))
    assert c.scan() == before
    c.replica.lose_everything()
    remove(mark)
    c.replica.assert_true(c.scan())


def test_an_unsettled_segment_is_read_as_it_stands_but_teaches_nothing(either):
    c = either(seen=False)
    mark = c.replica.path / "id.bloom.inprogress"
    mark.touch()
    assert index_sizes(c.scan()) == c.sizes
    c.replica.lose_everything()
    remove(mark)
    assert set(index_sizes(c.scan()).values()) == {None}


def test_a_reloads_backup_is_the_copy_to_read(either):
    c = either(seen=False)
    with reloading(c.replica.path):
        shutil.rmtree(c.replica.path)
        assert index_sizes(c.scan()) == c.sizes
        Segment("s", raw_columns(), c.replica.segment.version).write(c.replica.path.parent)
        assert index_sizes(c.scan()) == c.sizes


@pytest.mark.concurrent
@pytest.mark.parametrize("pause", [0.005, 0.06])
def test_no_read_misses_a_size_while_copies_come_and_go(pause, empty_server, mount):
    """The steps do not wait for the daemon, so its scans and its kills fall anywhere in them."""
    rng = random.Random(pause)
    kinds = itertools.product(VERSIONS, [None, "kept"])
    replicas = [Replica(empty_server, TABLE, mixed_segment(f"{v}-{k}", v), k) for v, k in kinds]
    daemon = mount(*empty_server.source).wait_idle()

    def step(_):
        replica = rng.choice(replicas)
        tier = rng.choice([tier for tier in ("default", "hot", "cold") if tier != replica.tier])
        steps = [
            replica.become_whole,
            replica.lose_everything,
            lambda: replica.move(tier),
            lambda: replica.evict(*replica.index_files[:1]),
        ]
        rng.choice(steps)()

    with repeating(step, pause):
        for number in range(1, 100):
            for replica in replicas:
                stats = daemon.stats(TABLE, replica.name)
                assert index_sizes(stats) == replica.segment.sizes(), replica
                assert stats["compressionRatio"] and problem_kinds(stats) <= {"partialCopy"}
            time.sleep(0.02)
            if number % 40 == 0:
                daemon.restart(kill=True)
    daemon.wait_for(lambda: assert_all_served(daemon, replicas))
    assert b'"index"' not in daemon.read("changes.jsonl")
