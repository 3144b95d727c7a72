"""Backups of a ledger that is in use, and ledgers that appear or are replaced under a daemon."""

import contextlib
import shutil
import time

import pytest

from harness.ledger import assert_remembered, database, wait_for_ledger, wait_served
from harness.mount import WatchedExport
from harness.mounting import TABLE, needs_root
from harness.programs import inventory, run, segstat, strace
from harness.replica import Replica
from harness.segments import Segment, drop_index, index_sizes, remove

pytestmark = pytest.mark.concurrent

MIRROR = "ledger.db-mirror"


def make_remote(server, names, state):
    """Remote copies that only the ledger in `state` knows."""
    replicas = [Replica(server, TABLE, Segment(name)) for name in names]
    inventory(f"--state={state}", *server.source)
    for replica in replicas:
        replica.lose_everything()
    return replicas


@pytest.fixture
def state(empty_server):
    return empty_server.data / ".segstat"


@pytest.fixture
def backup(tmp_path):
    (tmp_path / "backup").mkdir()
    return tmp_path / "backup/.segstat"


@pytest.fixture
def start(watched_export, empty_server, tmp_path):
    return lambda: watched_export(*empty_server.source, to=tmp_path / "out").wait_idle()


def by_rename(backup, state):
    state.rename(backup.with_name("old"))
    backup.rename(state)


def by_tar_over_it(backup, state):
    run("tar", "-C", backup.parent, "-cf", backup.with_name("a.tar"), backup.name)
    run("tar", "-C", state.parent, "-xf", backup.with_name("a.tar"))


def by_rm_and_tar(backup, state):
    run("rm", "-r", state)
    by_tar_over_it(backup, state)


def by_rsync(backup, state):
    run("rsync", "-a", f"{backup}/", state)


def by_cp_in_place(backup, state):
    run("cp", *backup.iterdir(), state)


def by_cp_of_the_database_alone(backup, state):
    run("cp", backup / "ledger.db", state)


@pytest.mark.parametrize(
    "restore",
    [
        by_rename,
        by_rm_and_tar,
        by_tar_over_it,
        by_rsync,
        by_cp_in_place,
        by_cp_of_the_database_alone,
    ],
)
def test_a_restored_ledger_is_merged(restore, empty_server, state, backup, start, tmp_path):
    early, racing, late, absent = make_remote(empty_server, "abcd", backup)
    away = {r: r.path.rename(tmp_path / r.name) for r in (racing, late, absent)}
    ours, ours_absent = make_remote(empty_server, "ef", state)
    away[ours_absent] = ours_absent.path.rename(tmp_path / "f")
    daemon = start()
    assert None in index_sizes(daemon.stats(TABLE, early.name)).values()

    restore(backup, state)
    away.pop(racing).rename(racing.path)
    wait_served(daemon, [early, racing, ours])
    away.pop(late).rename(late.path)
    wait_served(daemon, [late])
    wait_for_ledger(daemon, "ok")
    assert b"index" not in daemon.read("changes.jsonl")
    refusal = segstat("export", "--watch", "--to", tmp_path / "x", *empty_server.source, status=1)
    assert "another segstat daemon" in refusal.stderr

    daemon.kill()
    for replica, path in away.items():
        path.rename(replica.path)
    assert_remembered([early, racing, late, absent, ours, ours_absent])
    assert list(state.glob("*corrupt*")) == []


@pytest.mark.parametrize("end", ["kill", "stop"])
def test_an_end_before_the_merge_costs_no_restored_size(end, empty_server, state, backup, start):
    replicas = make_remote(empty_server, "ab", backup)
    daemon = start()
    by_cp_in_place(backup, state)
    # Something to write, while the daemon still has only nulls.
    new = Replica(empty_server, TABLE, Segment("new"))
    wait_served(daemon, [new])
    getattr(daemon, end)()
    if end == "stop":
        new.lose_everything()
    assert_remembered([*replicas, new])


def test_a_restore_that_pauses_is_waited_for(empty_server, state, backup, start):
    replicas = make_remote(empty_server, "abcd", backup)
    daemon = start()
    mirror = (backup / MIRROR).read_bytes()
    with open(state / MIRROR, "wb", buffering=0) as file:
        file.write(mirror[: len(mirror) // 2])
        daemon.wait_until(lambda: "is writing it" in (daemon.status("ledger")["detail"] or ""))
        file.write(mirror[len(mirror) // 2 :])
    wait_served(daemon, replicas)
    wait_for_ledger(daemon, "ok")


def test_a_merge_restores_the_ratio_beside_a_disabled_forward_index(
    empty_server, state, backup, start
):
    replica = Replica(empty_server, TABLE, Segment("s"))
    drop_index(replica.path, "city", "forward_index")
    ratio = inventory(f"--state={backup}", *empty_server.source)["s"]["compressionRatio"]
    replica.lose_everything()
    daemon = start()
    assert ratio and daemon.stats(TABLE, "s")["compressionRatio"] is None
    by_rename(backup, state)
    daemon.wait_until(lambda: daemon.stats(TABLE, "s")["compressionRatio"] == ratio)


def test_a_merge_brings_the_tier_directories(empty_server, state, backup, start):
    replica = Replica(empty_server, TABLE, Segment("a"))
    replica.move("cold")
    inventory(f"--state={backup}", *empty_server.source)
    replica.move("default")
    (empty_server.root / "cold" / TABLE / "x.tar.gz").write_bytes(bytes(777))
    daemon = start()
    leftovers = lambda: daemon.json("diskUsage.json")["buckets"]["leftovers"]  # noqa: E731
    assert leftovers()["apparentBytes"] == 0
    by_rename(backup, state)
    daemon.wait_until(lambda: leftovers()["apparentBytes"] == 777)


@needs_root
def test_a_disk_that_is_mounted_late(empty_server, state, start, tmp_path, cleanup):
    """Each tmpfs numbers its inodes from the start, so the two ledgers may have the same."""

    def mount(*arguments):
        if (result := run("mount", *arguments, status=None)).returncode != 0:
            pytest.skip(f"cannot mount: {result.stderr}")
        cleanup.callback(run, "umount", "-l", arguments[-1], status=None)

    data, disk = empty_server.data, tmp_path / "disk"
    disk.mkdir()
    mount("-t", "tmpfs", "tmpfs", data)
    inventory(f"--state={state}", data)
    replicas = make_remote(empty_server, "ab", state)
    mount("--bind", data, disk)
    run("umount", data)

    mount("-t", "tmpfs", "tmpfs", data)
    daemon = start()
    mount("--bind", disk, data)
    wait_served(daemon, replicas)
    wait_for_ledger(daemon, "ok")
    daemon.kill()
    assert_remembered(replicas)


def test_a_cp_in_the_middle_of_a_write_is_survived(empty_server, state, backup, tmp_path):
    """SQLite maps the log's index, which cp cuts short. Here it is cut while a write waits."""
    replicas = make_remote(empty_server, "ab", backup)
    inventory(f"--state={state}", *empty_server.source)
    daemon = WatchedExport(*empty_server.source, to=tmp_path / "out")
    log = state / "ledger.db-wal"
    slow = ["-D", "-P", log, "-e", "inject=pwrite64:delay_exit=100ms"]
    daemon.command[:0] = strace("/dev/null", *slow)
    with contextlib.closing(daemon):
        daemon.start().wait_idle()
        size = log.stat().st_size
        new = Replica(empty_server, TABLE, Segment("new"))
        daemon.wait_until(lambda: log.stat().st_size not in (0, size))
        (state / "ledger.db-shm").write_bytes(b"")
        wait_served(daemon, [new])
        by_cp_in_place(backup, state)
        wait_served(daemon, replicas)
        wait_for_ledger(daemon, "ok")
    new.lose_everything()
    assert_remembered([*replicas, new])


@pytest.mark.parametrize("restored", ["while stopped", "while running"])
def test_a_torn_copy_restores_every_size(restored, empty_server, state, backup, start):
    """As a slow tar leaves it: the database ends where it did at first, but has later pages."""
    replicas = make_remote(empty_server, [f"s{i}" for i in range(60)], state)
    daemon = start()
    shutil.copytree(state, backup)
    marked_at = time.time()
    for i in range(200):
        Segment(f"new{i}").write(empty_server.data / "busy_OFFLINE")
    daemon.wait_until(lambda: daemon.status("segments") == 260)
    daemon.stop()
    first, later = (backup / "ledger.db").read_bytes(), (state / "ledger.db").read_bytes()
    (backup / "ledger.db").write_bytes(first[:16384] + later[16384 : len(first)])
    (backup / "ledger.db-wal").write_bytes(b"")
    # A copy is known by being restored over a second after its daemon started.
    time.sleep(max(0, marked_at + 1.1 - time.time()))

    remove(state)
    if restored == "while running":
        daemon.start()
        by_cp_in_place(backup, state)
    else:
        by_tar_over_it(backup, state)
        assert_remembered(replicas)
        daemon.start()
    wait_served(daemon, replicas)
    daemon.wait_until(lambda: "copied while" in (daemon.status("ledger")["detail"] or ""))
    daemon.stop()
    assert list(state.glob("*corrupt*")) == []
    with database(state) as db:
        assert db.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
