"""Seeded random lives of segments, against a model of what Pinot really holds."""

import itertools
import os
import random

import pytest

from harness.programs import cat_json, inventory
from harness.replica import Replica, assert_table_balances, problem_kinds
from harness.segments import Column, Segment, default_columns

# SEGSTAT_SEEDS=100 tries more lives than the usual run does.
SEEDS = range(int(os.environ.get("SEGSTAT_SEEDS", 2)))
OPTIONAL = ["bloom_filter", "range_index", "inverted_index", "text_index"]
LOADS = ["reload", "restart", "reset"]


def random_segment(rng, name, crc=1):
    rows = rng.randrange(5, 60)
    raw_columns = [
        Column("id", list(range(rows)), raw=True, indexes={"bloom_filter": 120}),
        Column("url", [f"/page/{i}" for i in range(rows)], raw=True),
    ]
    columns = rng.choice([default_columns(rows), default_columns(rows), raw_columns])
    version, star_tree = rng.choice(["v3", "v1"]), rng.choice([0, 500])
    return Segment(name, columns, version, crc, star_tree=star_tree, mappings=rng.random() < 0.5)


def evictions(replica, rng, was_seen):
    yield replica.lose_everything
    yield lambda: replica.evict(replica.content / "creation.meta")
    if replica.segment.version == "v3":
        yield replica.become_stub
        yield lambda: replica.evict(replica.content / rng.choice(["index_map", "columns.psf"]))
    # One file or directory in each step is an eviction at the slowest pace.
    directories = sorted(path for path in replica.content.iterdir() if path.is_dir())
    for paths in (replica.index_files, replica.index_files, directories, directories):
        if paths:
            yield lambda paths=paths: replica.evict_any(rng.choice(paths), was_seen)
    if replica.is_provably_partial:
        yield from [lambda: replica.begin_download(rng)] * 3


def loads(replica, rng):
    sizes = replica.segment.sizes()
    tier = rng.choice([tier for tier in ("default", "hot", "cold") if tier != replica.tier])
    new = random_segment(rng, replica.name, replica.segment.crc + 1)
    yield from [replica.become_whole] * 3
    yield lambda: replica.move(tier)
    yield lambda: replica.load(rng.choice(LOADS))
    if rng.random() < 0.3:
        yield lambda: replica.refresh(new)
    if replica.keys is None and all(map(replica.is_local, sizes)) and rng.random() < 0.3:
        yield replica.stamp

    # Pinot refuses to load a copy with entries that columns.psf does not hold.
    if replica.entries and not (replica.content / "columns.psf").exists():
        return
    for _ in range(2):
        key = rng.choice(replica.segment.columns).name, rng.choice(OPTIONAL)
        if key not in sizes:
            yield lambda key=key: replica.add(*key, rng.randrange(10, 900))
    for key in sizes:
        if key[1] in OPTIONAL and (key in replica.entries or not replica.uncovered):
            yield lambda key=key: replica.drop(*key, by=rng.choice(LOADS))


def random_replicas(server, rng, count):
    """Each has a table of its own, since a restart leaves its trace in the table's directory."""
    keys = itertools.cycle([None, "kept", "stale", "stamped", None])
    segments = [random_segment(rng, f"s{i}") for i in range(count)]
    return [Replica(server, f"t{i}_OFFLINE", s, next(keys)) for i, s in enumerate(segments)]


def take_random_steps(replicas, rng, unseen=()):
    """Returns the replicas that were loaded. A daemon may not have scanned those in `unseen`."""
    loaded = set()
    for replica in replicas:
        if replica.clean_up:
            replica.clean_up()
        elif rng.random() < 0.5:
            rng.choice(list(evictions(replica, rng, replica not in unseen)))()
        else:
            rng.choice(list(loads(replica, rng)))()
            loaded.add(replica)
    return loaded


@pytest.mark.parametrize("seed", SEEDS)
def test_random_lives_seen_by_commands(seed, empty_server, tmp_path):
    rng = random.Random(seed)
    replicas = random_replicas(empty_server, rng, 30)
    source = [f"--state={tmp_path}/state", *empty_server.source]
    for _ in range(30):
        seen = inventory(*source)
        for replica in replicas:
            replica.assert_true(seen[replica.name])
        one = rng.choice(replicas)
        assert_table_balances(lambda path: cat_json(path, *source), one.table)
        assert cat_json(f"{one.table}/segments/{one.name}/stats.json", *source) == seen[one.name]
        take_random_steps(replicas, rng)


@pytest.mark.concurrent
@pytest.mark.parametrize("seed", SEEDS[1:])
def test_random_lives_seen_by_a_daemon_that_is_often_killed(seed, empty_server, mount):
    rng = random.Random(-seed)
    replicas = random_replicas(empty_server, rng, 40)
    daemon = mount(*empty_server.source).wait_idle()
    loaded = set()
    for _ in range(12):
        loaded = take_random_steps(replicas, rng, unseen=loaded)
        if rng.random() < 0.4:
            daemon.restart(kill=rng.random() < 0.7)
        daemon.wait_for(lambda: [r.assert_true(daemon.stats(r.table, r.name)) for r in replicas])
    assert problem_kinds(daemon.json("problems.json")) <= {"partialCopy", "unconfirmed"}
