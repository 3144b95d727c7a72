"""The daemon finds every change, with inotify's help or without it."""

import contextlib
import os
from pathlib import Path

import pytest

from harness.disk import assert_usage_adds_up
from harness.mount import WatchedExport
from harness.mounting import TABLE, repeating
from harness.programs import inventory, run, strace
from harness.replica import Replica, problem_kinds
from harness.segments import Segment, index_sizes, remove, write_tier_file

pytestmark = pytest.mark.concurrent

NAMES = ["reloaded", "evicted", "moved", "refreshed", "deleted", "still"]


@pytest.fixture
def replicas(empty_server):
    return {name: Replica(empty_server, TABLE, Segment(name)) for name in NAMES}


def change_in_every_way(replicas, server):
    replicas["reloaded"].add("id", "range_index", 444)
    replicas["evicted"].lose_everything()
    replicas["moved"].move("cold")
    replicas["refreshed"].refresh(Segment("refreshed", crc=2, star_tree=70))
    remove(replicas.pop("deleted").path)
    replicas["added"] = Replica(server, TABLE, Segment("added"))
    replicas["new-table"] = Replica(server, "u_REALTIME", Segment("new-table"))


def wait_for_truth(daemon, replicas, server):
    def check():
        served = {path.name for path in daemon.tables.glob("*/segments/*")}
        assert served == replicas.keys()
        for replica in replicas.values():
            replica.assert_true(daemon.stats(replica.table, replica.name))
        assert_usage_adds_up(daemon.json("diskUsage.json"), server.root)

    daemon.wait_for(check)


def test_events_alone_find_every_change(replicas, empty_server, mount):
    """With so slow a sweep and so many segments, it would not come round in time."""
    for number in range(200):
        name = f"z{number}"
        replicas[name] = Replica(empty_server, "z_OFFLINE", Segment(name))
    daemon = mount("--sweep-rate=1", *empty_server.source).wait_idle()
    daemon.wait_until(lambda: daemon.status("watches") >= 2 * len(replicas))
    change_in_every_way(replicas, empty_server)
    wait_for_truth(daemon, replicas, empty_server)
    assert (daemon.status("watchFailures"), daemon.status("eventOverflows")) == (0, 0)


def test_more_events_than_the_queue_holds(replicas, empty_server, mount):
    capacity = int(Path("/proc/sys/fs/inotify/max_queued_events").read_text())
    if capacity > 1_000_000:
        pytest.skip("inotify's queue is too long to fill")
    daemon = mount("--sweep-rate=1", *empty_server.source).wait_idle()
    with daemon.paused():
        # Equal events in a row would be merged.
        for number in range(capacity + 10):
            os.utime(replicas["still" if number % 2 else "deleted"].path)
        change_in_every_way(replicas, empty_server)
    wait_for_truth(daemon, replicas, empty_server)
    daemon.wait_until(lambda: daemon.status("eventOverflows") >= 1)

    replicas["added"].lose_everything()
    replicas["moved"].lose_map()
    wait_for_truth(daemon, replicas, empty_server)


@pytest.mark.parametrize("limit, value", [("watches", 0), ("watches", 3), ("instances", 0)])
def test_the_kernel_refuses_watches(limit, value, replicas, empty_server, tmp_path, cleanup):
    script = f'echo {value} > /proc/sys/user/max_inotify_{limit} && exec "$@"'
    confined = ["unshare", "--user", "--map-root-user", "sh", "-c", script, "sh"]
    if (trial := run(*confined, "true", status=None)).returncode != 0:
        pytest.skip(f"needs a user namespace: {trial.stderr}")
    daemon = WatchedExport(*empty_server.source, to=tmp_path / "out")
    daemon.command[:0] = confined
    cleanup.enter_context(contextlib.closing(daemon)).start().wait_idle()

    daemon.wait_until(lambda: daemon.status("watchFailures") > 0)
    change_in_every_way(replicas, empty_server)
    wait_for_truth(daemon, replicas, empty_server)
    assert daemon.status("watches") <= value


@pytest.mark.parametrize("budget", [0, 3])
def test_segment_watches_keep_to_their_budget(budget, replicas, empty_server, mount):
    daemon = mount(f"--max-watches={budget}", *empty_server.source).wait_idle()
    change_in_every_way(replicas, empty_server)
    wait_for_truth(daemon, replicas, empty_server)

    fdinfo = "".join(path.read_text() for path in Path(f"/proc/{daemon.pid}/fdinfo").iterdir())
    roots_and_tables = 5
    assert fdinfo.count("inotify wd:") <= budget + roots_and_tables


def test_only_the_segment_that_changed_is_read_again(empty_server, mount):
    replicas = [Replica(empty_server, TABLE, Segment(f"s{i}")) for i in range(100)]
    daemon = mount(*empty_server.source).wait_idle()
    daemon.restart().wait_idle()
    before = daemon.status("segmentsRead")
    replicas[7].add("id", "range_index", 444)
    daemon.wait_for(lambda: replicas[7].assert_true(daemon.stats(TABLE, "s7")))
    daemon.wait_until(lambda: daemon.status("segmentsRead") > before)
    assert daemon.wait_idle().status("segmentsRead") - before < 50


def test_a_dropped_table_is_no_longer_swept(empty_server, tmp_path):
    for table in (TABLE, "dropped_OFFLINE"):
        Replica(empty_server, table, Segment("s")).move("cold")
    daemon = WatchedExport(*empty_server.source, to=tmp_path / "out")
    trace = tmp_path / "trace"
    daemon.command[:0] = strace(trace, "-D", "-e", "trace=%file")

    def wait_for_a_sweep():
        """Returns the calls up to the next listing of the table that stays."""
        start = len(trace.read_text())
        daemon.wait_until(lambda: f'{empty_server.data / TABLE}"' in trace.read_text()[start:])
        return trace.read_text()[start:]

    with contextlib.closing(daemon):
        daemon.start()
        for root in (empty_server.data, empty_server.root / "cold"):
            remove(root / "dropped_OFFLINE")
        daemon.wait_until(lambda: not (daemon.tables / "dropped_OFFLINE").exists())
        wait_for_a_sweep()
        assert "dropped_OFFLINE" not in wait_for_a_sweep() + wait_for_a_sweep()
        assert len(daemon.json("summary.json")["tables"]) == 1


def test_tables_and_tiers_come_and_go_at_any_time(empty_server, mount, tmp_path):
    daemon = mount(*empty_server.source).wait_idle()
    assert daemon.json("summary.json")["tables"] == []

    # A new table on a new tier, whose directory then goes and comes back by a rename.
    replicas = {name: Replica(empty_server, TABLE, Segment(name)) for name in "ab"}
    replicas["b"].move("hot")
    wait_for_truth(daemon, replicas, empty_server)
    away = (empty_server.data / TABLE).rename(tmp_path / "away")
    daemon.wait_until(lambda: not (daemon.tables / TABLE / "segments/a").exists())
    away.rename(empty_server.data / TABLE)
    wait_for_truth(daemon, replicas, empty_server)

    # A tier whose disk is mounted late.
    cold = tmp_path / "disk"
    Segment("c").write(cold / TABLE)
    spelled = f"{empty_server.pinot_root}/cold/{TABLE}/c"
    write_tier_file(empty_server.data / TABLE / "c.tier", "cold", spelled)
    daemon.wait_until(lambda: "tierUnreachable" in problem_kinds(daemon.json("problems.json")))
    cold.rename(empty_server.root / "cold")
    daemon.wait_until(lambda: daemon.json("problems.json")["problems"] == [])
    daemon.wait_idle()
    assert daemon.stats(TABLE, "c") == inventory("--no-state", *empty_server.source)["c"]

    # Its disk goes and comes back, and is watched as before.
    remove(empty_server.data / TABLE / "c.tier")
    remove(empty_server.root / "cold")
    hot = (empty_server.root / "hot").rename(tmp_path / "hot")
    daemon.wait_until(lambda: "tierUnreachable" in problem_kinds(daemon.stats(TABLE, "b")))
    hot.rename(empty_server.root / "hot")
    replicas["b"].lose_everything()
    wait_for_truth(daemon, replicas, empty_server)

    for root in (empty_server.data, empty_server.root / "hot"):
        remove(root / TABLE)
    daemon.wait_until(lambda: not (daemon.tables / TABLE).exists())
    wait_for_truth(daemon, {}, empty_server)


@pytest.mark.parametrize("version", ["v3", "v1"])
def test_reloads_without_a_pause_show_only_whole_states(version, empty_server, mount):
    """Commands, which take no notice of time, race with every step of a reload and a move."""
    replica = Replica(empty_server, TABLE, Segment("s", version=version))
    without = replica.segment.sizes()
    replica.add("id", "text_index", 444)
    states = [without, replica.segment.sizes()]
    daemon = mount(*empty_server.source).wait_idle()
    steps = [
        lambda: replica.drop("id", "text_index"),
        lambda: replica.move("cold"),
        lambda: replica.add("id", "text_index", 444),
        lambda: replica.move("default"),
    ]
    with repeating(lambda number: steps[number % len(steps)](), pause=0.003):
        for _ in range(60):
            for stats in (inventory(*empty_server.source)["s"], daemon.stats(TABLE, "s")):
                assert index_sizes(stats) in states
                assert (stats["problems"], stats["remoteSizeInBytes"]) == ([], 0)
    wait_for_truth(daemon, {"s": replica}, empty_server)
