"""Loads that a real Pinot made in place, and evictions that must not be taken for them."""

import contextlib
import time

import pytest

from harness.disk import assert_usage_adds_up, backdate, length_of
from harness.programs import cat_json, inventory, run, segstat, wait_until
from harness.recordings import LOADS, TABLE, assert_matches_pinot, served_segments
from harness.replica import Replica, problem_kinds
from harness.segments import Segment, content_dir, index_sizes, reloading, remove

pytestmark = pytest.mark.concurrent


def segment_dirs(server):
    return {path.name: path for path in server.root.glob(f"*/{TABLE}/visits_?")}


def assert_has_only_what_is_here(segments, replay, stamped):
    """Stamps make the metadata longer than Pinot reported it."""
    assert_matches_pinot(segments, replay.after, with_disk_size=not stamped)
    for name, path in segment_dirs(replay.server).items():
        here = content_dir(path).glob("*.lucene.v912.index")
        text = {key: n for key, n in index_sizes(segments[name]).items() if key[1] == "text_index"}
        assert text == {(d.name.split(".")[0], "text_index"): length_of(d) for d in here}
        assert segments[name]["remoteSizeInBytes"] == 0


@pytest.mark.parametrize("daemon_is", ["running", "stopped", "never run"])
@pytest.mark.parametrize("stamped", [False, True], ids=["plain", "stamped"])
@pytest.mark.parametrize("name", LOADS)
def test_a_load_leaves_no_remote_bytes(name, stamped, daemon_is, recording, mount):
    replay = recording(name)
    source = replay.server.source
    if stamped:
        segstat("stamp", *segment_dirs(replay.server).values())
    daemon = mount(*source).wait_idle() if daemon_is != "never run" else None
    if daemon_is == "stopped":
        daemon.stop()
    replay.play_all()

    # A backup that stays is recognized only after two seconds.
    wait_until(
        lambda: cat_json("diskUsage.json", *source)["buckets"]["reloading"]["apparentBytes"] == 0
    )
    assert_has_only_what_is_here(inventory(*source), replay, stamped)
    if daemon_is == "stopped":
        daemon.start()
    if daemon is not None:
        daemon.wait_for(
            lambda: assert_has_only_what_is_here(served_segments(daemon), replay, stamped)
        )


@pytest.mark.parametrize("stamped", [False, True], ids=["plain", "stamped"])
@pytest.mark.parametrize("name", LOADS)
def test_a_load_that_is_scanned_at_every_step(name, stamped, recording, tmp_path):
    replay = recording(name)
    source = [f"--state={tmp_path}/state", *replay.server.source]
    if stamped:
        segstat("stamp", *segment_dirs(replay.server).values())
    inventory(*source)
    for _ in replay.play():
        inventory(*source)
    wait_until(
        lambda: cat_json("diskUsage.json", *source)["buckets"]["reloading"]["apparentBytes"] == 0
    )
    assert_has_only_what_is_here(inventory(*source), replay, stamped)


@pytest.mark.parametrize("mapping", ["stays", "goes"])
@pytest.mark.parametrize("running", [True, False])
def test_an_eviction_from_a_tier_outlives_a_reload_and_a_restart(
    running, mapping, recording, mount
):
    restart, nothing_to_do = recording("restart-drops-text"), recording("reload-nothing-on-tier")
    path = segment_dirs(restart.server)["visits_0"]
    daemon = mount(*restart.server.source).wait_idle()
    evicted = ("country", "text_index")
    size = index_sizes(daemon.stats(TABLE, "visits_0"))[evicted]

    def assert_evicted():
        stats = daemon.stats(TABLE, "visits_0")
        assert stats["diskSizeInBytes"] == length_of(path)
        assert (index_sizes(stats).get(evicted), stats["remoteSizeInBytes"]) == (size, size)
        assert problem_kinds(stats) == {"partialCopy"}

    remove(path / "v3/country.lucene.v912.index")
    if mapping == "goes":
        remove(path / "v3/country.lucene.mapping")
    daemon.wait_for(assert_evicted)

    def reload():
        with reloading(path):
            (path / "v3/validdocids.bitmap.snapshot").write_bytes(b"changed")
            tier_file = restart.server.data / TABLE / "visits_0.tier"
            tier_file.write_bytes((nothing_to_do.server.data / TABLE / tier_file.name).read_bytes())

    for load in (reload, restart.play_all):
        if not running:
            daemon.stop()
        load()
        if not running:
            daemon.start()
        daemon.wait_for(assert_evicted)
    assert ("agent", "text_index") not in index_sizes(daemon.stats(TABLE, "visits_0"))


def test_a_daemon_sees_a_reset_on_a_tier(empty_server, mount):
    """Only the order of the events shows that the .tier file was also written before the drop."""
    replica = Replica(empty_server, TABLE, Segment("s"), "stamped")
    replica.move("cold")
    daemon = mount(*empty_server.source).wait_idle()
    daemon.wait_until(lambda: daemon.status("watches") >= 7)
    with daemon.paused():
        replica.drop("url", "text_index", by="reset")
    replica.unseen_drops.clear()
    daemon.wait_for(lambda: replica.assert_true(daemon.stats(TABLE, "s")))


def test_the_backup_that_a_forced_download_leaves_is_a_leftover(recording, mount):
    replay = recording("forced-download-on-tier")
    source = replay.server.source
    daemon = mount(*source).wait_idle()
    replay.play_all()
    live = segment_dirs(replay.server)["visits_0"]
    backup = live.with_name("visits_0.segment.bak")

    def assert_live_copy_is_served():
        usage = daemon.json("diskUsage.json")
        assert usage["buckets"]["leftovers"]["apparentBytes"] == length_of(backup)
        assert_usage_adds_up(usage, replay.server.root)
        assert daemon.stats(TABLE, "visits_0")["diskSizeInBytes"] == length_of(live)

    daemon.wait_for(assert_live_copy_is_served)
    sizes = index_sizes(daemon.stats(TABLE, "visits_0"))

    # Neither an eviction nor a change of the backup's ctime brings the backup back.
    remove(live / "v3/columns.psf")
    backdate(backup, minutes=61)
    daemon.restart()
    daemon.wait_for(assert_live_copy_is_served)
    assert index_sizes(daemon.stats(TABLE, "visits_0")) == sizes
    problems = daemon.json("problems.json")["problems"]
    assert [(p["kind"], p["path"]) for p in problems if p["severity"] != "info"] == [
        ("leftover", str(backup))
    ]


def test_a_chmod_does_not_bring_a_stale_backup_back(recording):
    replay = recording("forced-download-on-tier")
    replay.play_all()
    run("chmod", "-R", "go-w", replay.server.root)
    time.sleep(2.1)
    live = segment_dirs(replay.server)["visits_0"]
    assert inventory(*replay.server.source)["visits_0"]["diskSizeInBytes"] == length_of(live)


@pytest.mark.concurrent
def test_a_reload_does_not_end_a_load_that_had_nothing_to_do(empty_server, mount):
    replica = Replica(empty_server, TABLE, Segment("s", mappings=False))
    replica.move("cold")
    daemon = mount(*empty_server.source).wait_idle()
    reads = daemon.status("segmentsRead")
    replica.load("reset")
    daemon.wait_until(lambda: daemon.status("segmentsRead") > reads)
    daemon.wait_idle()
    replica.evict(replica.content / "url.lucene.v912.index")
    daemon.wait_until(lambda: daemon.stats(TABLE, "s")["partialCopy"])
    reads = daemon.wait_idle().status("segmentsRead")
    with contextlib.ExitStack() as reload:
        with daemon.paused():
            replica.load("reset")
            reload.enter_context(reloading(replica.path))
        daemon.wait_until(lambda: daemon.status("segmentsRead") > reads)
    replica.add("id", "range_index", 50)
    daemon.wait_for(lambda: replica.assert_true(daemon.stats(TABLE, "s")))


def test_a_reload_that_pauses_is_still_read_from_its_backup(empty_server):
    replica = Replica(empty_server, TABLE, Segment("s"))
    replica.move("cold")
    sizes = replica.segment.sizes()
    with reloading(replica.path):
        remove(replica.content / "url.lucene.v912.index")
        time.sleep(2.1)
        assert index_sizes(inventory(*empty_server.source)["s"]) == sizes
